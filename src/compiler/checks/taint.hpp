#pragma once

#include "compiler/checks/check_writer.hpp"

namespace clarify::compiler {

/// Puts the function's variables in SSA form as far as they can be, without dropping any access to memory. Until a
/// variable is assigned, it holds a value that Taints knows as uninitialised.
void promoteVariables(llvm::Function& function, CheckWriter& writer);

/// Tracks uninitialised values. Each element of each value has a taint, which is 0 if it is initialised, and otherwise
/// one more than the site that it came from. kComputedTaint is added once the value has been used in arithmetic.
class Taints {
 public:
  /// Emits the code that propagates taints. The taint of a load is a placeholder until `define` sets it.
  Taints(llvm::Function& function, llvm::ArrayRef<llvm::Instruction*> instructions, bool isEnabled);
  Taints(const Taints&) = delete;
  Taints& operator=(const Taints&) = delete;
  /// Removes the placeholders and the marks of promoteVariables.
  ~Taints();

  /// The value's taint: an i32, or a vector with an i32 for each element.
  llvm::Value* of(llvm::Value* value) const;
  /// The taints of all elements, merged into one i32.
  llvm::Value* mergedOf(Builder& builder, llvm::Value* value) const;
  void define(const llvm::LoadInst& load, llvm::Value* taint);
  /// Gives `after` the taint of the value that it replaces.
  void rename(const llvm::Value& before, const llvm::Value& after);
  static llvm::Type* typeFor(llvm::Type* type);

 private:
  llvm::Value* propagate(Builder& builder, llvm::Instruction& instruction);
  llvm::Value* taintOfArithmetic(Builder& builder, llvm::Instruction& instruction) const;

  llvm::DenseMap<const llvm::Value*, llvm::WeakTrackingVH> taints_;
  llvm::DenseMap<const llvm::Value*, llvm::Instruction*> placeholders_;
  std::vector<llvm::Instruction*> marks_;
};

}  // namespace clarify::compiler
