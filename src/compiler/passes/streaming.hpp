#pragma once

#include "compiler/ir_support.hpp"

// An ordinary store first reads the cache line that it overwrites. Output that is larger than the cache can go past it.

namespace clarify::compiler {

/// Marks the stores that a work-item makes once, to a buffer that the kernel never reads.
void markStreamedStores(llvm::Function& item);

/// Stores the block for all lanes of `original`, past the cache if that is marked and whole lines are written.
void storeWholeBlock(Builder& builder, const llvm::Instruction& original, llvm::Value* block, llvm::Value* address,
                     llvm::Align alignment);

/// Streamed stores are not ordered by anything else.
void awaitStreamedStores(llvm::Function& entry);

}  // namespace clarify::compiler
