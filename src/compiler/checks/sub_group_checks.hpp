#pragma once

#include <llvm/ADT/SetVector.h>

#include "compiler/checks/taint.hpp"
#include "compiler/sub_groups/exchange.hpp"

// The checks of sub-group functions. They are made of exchanges themselves, so screening code makes them in registers.

namespace clarify::compiler {

/// True for all functions whose name has `sub_group_` at its start or after `intel_`, except the barrier.
bool isSubGroupFunction(llvm::StringRef builtin);

/// Checks, before the call is inlined, who makes it and which arguments they give.
void checkSubGroupCall(llvm::CallInst& call, llvm::StringRef builtin, CheckWriter& writer);

/// Whether it is a shuffle whose lane the program chooses.
bool isChosenShuffle(const llvm::Value& value);

/// In exact code, makes the taints go where the values of an exchange go. What a shuffle takes from an inactive lane
/// counts as uninitialised.
void followExchange(llvm::CallInst& call, const Exchange& exchange, Taints& taints, CheckWriter& writer);

/// Screening code's way to notice that what a shuffle took from an inactive lane is used. A flag follows such a value
/// through arithmetic and further shuffles, since most reductions compute with it in lanes that they then ignore.
class UndefinedFlags {
 public:
  explicit UndefinedFlags(llvm::Function& function);

  /// Call it in the order of use, with the builder just before the instruction.
  void visit(Builder& builder, llvm::Instruction& instruction);
  void completePhis();

 private:
  llvm::Value* flagOf(llvm::Value* value) const;
  llvm::Value* flagOfOperands(Builder& builder, llvm::Instruction& instruction) const;
  llvm::Value* flagOfShuffle(Builder& builder, const Exchange& shuffle) const;

  llvm::SetVector<const llvm::Value*> mayBeUndefined_;
  llvm::DenseMap<const llvm::Value*, llvm::Value*> flags_;
  std::vector<llvm::PHINode*> phis_;
};

}  // namespace clarify::compiler
