#pragma once

#include "compiler/ir_support.hpp"

// Ways round the parts of LLVM whose time grows with the square of a function's size.

namespace clarify::compiler {

/// In such a function, hoisting makes every value live across every block.
bool hasManyBlocks(const llvm::Function& function);

/// LLVM searches all dominators of each `freeze`, in every pass. While this exists, they are calls of an opaque
/// function.
class HiddenFreezes {
 public:
  explicit HiddenFreezes(llvm::Function& function);
  HiddenFreezes(const HiddenFreezes&) = delete;
  HiddenFreezes& operator=(const HiddenFreezes&) = delete;
  ~HiddenFreezes();

 private:
  llvm::DenseMap<llvm::Type*, llvm::Function*> standIns_;
};

/// As mem2reg, in time that depends only on how long each slot lives.
void promoteStackSlots(llvm::Function& function);

/// Cuts long blocks, and sets the back end's options for this module.
void prepareLargeFunctions(llvm::Module& module);

}  // namespace clarify::compiler
