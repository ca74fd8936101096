#pragma once

#include "compiler/checks/check_writer.hpp"

// The operations that can make a bad number from good ones.

namespace clarify::compiler {

/// Marks the operations that the program itself makes, so that they can be told from those of inlined built-ins. Also
/// drops their promise that all numbers are finite, so that the checks see what is really computed.
void markOwnOperations(llvm::Function& function, bool assumesFinite);

struct NumberOperation {
  /// Empty if the instruction is not the program's own, or surely makes no bad number.
  static std::optional<NumberOperation> of(llvm::Instruction& instruction);

  /// For each element, whether the operation makes a bad number. The builder must be after the instruction. Unless
  /// `isExact`, this may also be true for a good one.
  llvm::Value* emitTest(Builder& builder, bool isExact) const;
  /// Whether it only asks if a number is finite, which is pointless under the promise that all are.
  bool isTest() const { return kind == SiteKind::NotFiniteInFastMath && name.starts_with("is"); }
  CheckSite site() const { return {.kind = kind, .elements = static_cast<uint32_t>(operands.size()), .name = name}; }

  llvm::Instruction* instruction;
  SiteKind kind;
  std::string name;  ///< The operator or the function, or for a conversion the type that it gives.
  Values operands;
  bool isSigned = true;  ///< Of the result.
};

llvm::Value* isNotFinite(Builder& builder, llvm::Value* number);
void checkDivision(llvm::BinaryOperator& division, llvm::Value* isDivisorKnown, CheckWriter& writer);

}  // namespace clarify::compiler
