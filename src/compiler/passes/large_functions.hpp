#pragma once

#include "compiler/ir_support.hpp"
#include "protocol/messages.hpp"

// Workarounds for the parts of LLVM whose time grows with the square of a function's size.

namespace clarify::compiler {

/// Such a function is not worth hoisting in, since each hoisted value is then live across all its blocks.
bool hasManyBlocks(const llvm::Function& function);
/// Whether it is checked code so large that it is compiled in the quickest way, although it then runs slower.
bool isHurried(const llvm::Function& function, CodeKind kind);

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
void prepareLargeFunctions(llvm::Module& module, CodeKind kind);

/// Whether LLVM's back end would take seconds to optimise it, mostly for its branches.
bool isHuge(const llvm::Function& function);

/// InstCombine consults every branch on a value at each use of it, which is quadratic in a long chain of `else if`.
/// While this exists, the conditions of such branches are hidden behind calls.
class HiddenConditions {
 public:
  explicit HiddenConditions(llvm::Function& function);
  HiddenConditions(const HiddenConditions&) = delete;
  HiddenConditions& operator=(const HiddenConditions&) = delete;
  ~HiddenConditions();

 private:
  llvm::Function* standIn_ = nullptr;
};

}  // namespace clarify::compiler
