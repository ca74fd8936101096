#pragma once

#include <llvm/IR/Instructions.h>

// In a small range no object is large, so an offset from the start of one fits in 32 bits. An index need not: in
// `(data - first)[first + i]` the pointer is biased, which means that it lies far outside its object.

namespace clarify::compiler {

/// Whether the pointer may lie far from the start of its object.
bool mayBeBiased(const llvm::Value& pointer, const llvm::DataLayout& layout);

/// Whether other offsets, added before or after this extended 32-bit index, may let it come near 2^31 or -2^31.
bool mayReachLimit(const llvm::CastInst& index, const llvm::GetElementPtrInst& address);

/// Whether the index may hold the distance between two objects, such as two allocations of shared virtual memory.
bool mayLeadToOtherObject(const llvm::Value& index);

}  // namespace clarify::compiler
