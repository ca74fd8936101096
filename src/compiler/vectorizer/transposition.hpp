#pragma once

#include "compiler/ir_support.hpp"

// LLVM makes poor code of one large shuffle, so these transpose in steps that are each a single instruction.

namespace clarify::compiler {

/// Whether the two functions below can take values of this vector type in so many lanes.
bool canTranspose(const llvm::Type* type, unsigned lanes);

/// Turns a value for each lane into a part for each element.
Values partsFromRows(Builder& builder, llvm::ArrayRef<llvm::Value*> rows);
/// The inverse of partsFromRows.
Values rowsFromParts(Builder& builder, llvm::ArrayRef<llvm::Value*> parts);

}  // namespace clarify::compiler
