#pragma once

#include "compiler/ir_support.hpp"

// Workarounds for the parts of LLVM whose time grows with the square of a function's size.

namespace clarify::compiler {

/// Such a function is not worth hoisting in, since each hoisted value is then live across all its blocks.
bool hasManyBlocks(const llvm::Function& function);
/// Exact code seldom runs for long, so beyond this size it is compiled in the quickest way.
bool isLargeExactCode(const llvm::Function& function);

/// In every pass, LLVM searches all dominators of each `freeze`. While this object exists, the `freeze` instructions
/// of a large function are replaced by calls of an opaque function.
class HiddenFreezes {
 public:
  explicit HiddenFreezes(llvm::Function& function);
  HiddenFreezes(const HiddenFreezes&) = delete;
  HiddenFreezes& operator=(const HiddenFreezes&) = delete;
  ~HiddenFreezes();

 private:
  llvm::DenseMap<llvm::Type*, llvm::Function*> standIns_;
};

/// Does what mem2reg does, in time that depends only on how long each slot lives.
void promoteStackSlots(llvm::Function& function);

/// Cuts long blocks, and sets the back end's options for this module.
void prepareLargeFunctions(llvm::Module& module);

}  // namespace clarify::compiler
