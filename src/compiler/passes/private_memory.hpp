#pragma once

#include "compiler/ir_support.hpp"

namespace clarify::compiler {

/// The layout of the memory that one vector of work-items has to itself. The driver provides it, so the size of a
/// kernel's arrays does not depend on any thread's stack.
class Frame {
 public:
  uint64_t allocate(uint64_t bytes, llvm::Align alignment);
  uint64_t size() const { return llvm::alignTo(size_, alignment_); }

 private:
  uint64_t size_ = 0;
  llvm::Align alignment_;
};

/// Moves the variables that are still in memory into the frame, with room for each lane. Where it can, it interleaves
/// an array by lane, so that the same index in every lane is one vector access.
void placePrivateMemory(llvm::Function& item, unsigned lanes, Frame& frame);

}  // namespace clarify::compiler
