#pragma once

#include "compiler/checks/check_writer.hpp"

namespace clarify::compiler {

/// Puts the function's variables in SSA form as far as they can be, without dropping any access to memory. Until a
/// variable is assigned, it holds a value that Taints knows as uninitialised.
void promoteVariables(llvm::Function& function, CheckWriter& writer);

/// For each element of each value, whether it is uninitialised and where it came from; see kComputedTaint.
class Taints {
 public:
  /// Adds the code that carries taints along. Those of loads are placeholders until `define` gives them.
  Taints(llvm::Function& function, llvm::ArrayRef<llvm::Instruction*> instructions, bool isEnabled);
  Taints(const Taints&) = delete;
  Taints& operator=(const Taints&) = delete;
  /// Removes the placeholders and the marks of promoteVariables.
  ~Taints();

  /// Integers of 32 bits, in the value's shape.
  llvm::Value* of(llvm::Value* value) const;
  /// The worst among the elements.
  llvm::Value* worstOf(Builder& builder, llvm::Value* value) const;
  void define(const llvm::LoadInst& load, llvm::Value* taint);
  /// For a value that has taken another's place.
  void rename(const llvm::Value& before, const llvm::Value& after);
  static llvm::Type* typeFor(llvm::Type* type);

 private:
  llvm::Value* propagate(Builder& builder, llvm::Instruction& instruction);
  llvm::Value* computed(Builder& builder, llvm::Instruction& instruction) const;

  llvm::DenseMap<const llvm::Value*, llvm::WeakTrackingVH> taints_;
  llvm::DenseMap<const llvm::Value*, llvm::Instruction*> placeholders_;
  std::vector<llvm::Instruction*> marks_;
};

}  // namespace clarify::compiler
