#pragma once

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/IntrinsicInst.h>

#include "compiler/checks/accesses.hpp"

namespace clarify::compiler {

/// Screening code's way to notice private variables that are used before they have a value. A flag for each element
/// follows a value only while it is copied, and any other use raises a suspicion. Most flags are constants, or become
/// so when loops are unrolled, and then cost nothing.
class UnassignedFlags {
 public:
  /// Gives a shadow to each variable that stays in memory.
  UnassignedFlags(llvm::Function& function, ProvenanceBuilder& provenance);

  /// Call these in the order of use, with the builder just before the instruction and after its test of bounds.
  void visitAccess(Builder& builder, const CheckedAccess& access);
  void visitCopy(Builder& builder, llvm::MemIntrinsic& copy);
  void visit(Builder& builder, llvm::Instruction& instruction);
  void completePhis();

 private:
  void addShadow(llvm::AllocaInst& variable);
  /// Null unless the pointer is into one variable that has a shadow.
  llvm::Value* shadowAt(Builder& builder, llvm::Value* pointer);
  llvm::Value* flagsOf(llvm::Value* value) const;
  llvm::Value* flagsOfCopy(Builder& builder, llvm::Instruction& instruction);
  void use(Builder& builder, llvm::Value* value);

  ProvenanceBuilder& provenance_;
  llvm::DenseMap<const llvm::Value*, llvm::AllocaInst*> shadows_;  ///< A byte is 0 once the variable's is written.
  llvm::DenseMap<const llvm::Value*, llvm::Value*> flags_;
  llvm::SetVector<const llvm::Value*> mayBeUnassigned_;
  std::vector<llvm::PHINode*> phis_;
};

}  // namespace clarify::compiler
