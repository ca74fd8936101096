#pragma once

#include "compiler/checks/check_writer.hpp"

namespace clarify::compiler {

/// What exact code computes beside each value.
struct ValueState {
  llvm::Value* uninitialisedBits;  ///< An integer for each element.
  llvm::Value* taint;              ///< A Taint for each element.
};

/// Adds kComputed to the taint of an uninitialised value, and leaves any other as it is.
llvm::Value* asComputed(Builder& builder, llvm::Value* taint);

/// Emits the code that follows uninitialised bits and bad numbers from one value to the next.
class Taints {
 public:
  static llvm::Type* typeFor(llvm::Type* type);

  /// Clean, unless `define` or `propagate` has said otherwise.
  ValueState of(llvm::Value* value) const;
  /// The most serious taint of any element.
  llvm::Value* mergedOf(Builder& builder, llvm::Value* value) const;

  void define(llvm::Value& value, ValueState state) { states_[&value] = state; }
  /// Gives the value that taint. Where it is that of an uninitialised value, all bits count as uninitialised.
  void define(Builder& builder, llvm::Value& value, llvm::Value* taint);
  /// For an instruction that does not read memory. Its operands must have been visited, unless it is a phi.
  void propagate(llvm::Instruction& instruction);
  /// Call it once all instructions have been visited.
  void completePhis();

 private:
  ValueState compute(Builder& builder, llvm::Instruction& instruction);
  llvm::Value* taintOfOperands(Builder& builder, llvm::Instruction& instruction) const;
  llvm::Value* exactBitsOfCall(Builder& builder, llvm::CallInst& call) const;
  llvm::Value* exactBits(Builder& builder, llvm::Instruction& instruction) const;

  llvm::DenseMap<const llvm::Value*, ValueState> states_;
  std::vector<llvm::PHINode*> phis_;
};

}  // namespace clarify::compiler
