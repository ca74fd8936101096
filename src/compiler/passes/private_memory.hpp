#pragma once

#include "compiler/ir_support.hpp"

namespace clarify::compiler {

/// A frame is the memory that one vector of work-items has to itself. The driver provides it, so the size of a kernel's
/// arrays does not depend on any thread's stack.
struct Frame {
  uint64_t usedBytes = 0;
  uint64_t alignment = 1;

  /// Returns the offset of the new part.
  uint64_t allocate(uint64_t bytes, llvm::Align wanted);
  uint64_t size() const { return llvm::alignTo(usedBytes, alignment); }
};

/// Moves the variables that are still in memory into the frame, with room for each lane. Where it can, it interleaves
/// an array by lane, so that the same index in every lane is one vector access.
void placePrivateMemory(llvm::Function& item, unsigned lanes, Frame& frame);

}  // namespace clarify::compiler
