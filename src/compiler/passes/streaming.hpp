#pragma once

#include "compiler/ir_support.hpp"

// An ordinary store first reads the cache line that it overwrites. A streamed (non-temporal) store bypasses the cache,
// which is faster for output that would not fit in it anyway.

namespace clarify::compiler {

/// Marks the stores that a work-item makes once, to a buffer that the kernel never reads.
void markStreamedStores(llvm::Function& item);

/// Emits one store for all lanes of `original`. It is streamed if `original` is marked and whole cache lines are
/// written.
void storeWholeBlock(Builder& builder, const llvm::Instruction& original, llvm::Value* block, llvm::Value* address,
                     llvm::Align alignment);

/// Adds a fence before each return, since nothing else on x86 makes streamed stores visible to other threads in time.
/// On Arm they are ordered like any others.
void awaitStreamedStores(llvm::Function& entry);

}  // namespace clarify::compiler
