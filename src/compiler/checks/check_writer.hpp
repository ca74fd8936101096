#pragma once

#include <map>

#include "compiler/ir_support.hpp"
#include "protocol/check_abi.hpp"

namespace clarify::compiler {

/// Fills the tables, and emits the calls of the checker for one function.
class CheckWriter {
 public:
  explicit CheckWriter(CheckTables& tables) : tables(tables) {}

  CheckTables& tables;

  /// Completes the site with the place. Equal sites share a number.
  uint32_t addSite(CheckSite site, const llvm::DebugLoc& place);
  /// A write, and a read with the next number.
  uint32_t addCopySites(const llvm::DebugLoc& place);

  enum class Hook : uint8_t { Access, Copy, Locate, Notify };
  /// The arguments are those after `item`.
  static llvm::Value* call(Builder& builder, Hook hook, llvm::ArrayRef<llvm::Value*> arguments);
  /// The member at that offset of an object's CheckedObject.
  static llvm::Value* objectMember(Builder& builder, llvm::Value* object, size_t offset);
  static llvm::Value* itemIndex(Builder& builder);

  /// Before the instruction, tells the checker if the condition holds.
  void notifyIf(llvm::Value* condition, llvm::Instruction& before, SiteKind kind, llvm::Value* detail,
                llvm::ArrayRef<llvm::Value*> place = {});

 private:
  std::map<CheckSite, uint32_t> numbers_;
};

/// Emits code before the instruction that only runs if the condition holds, which is rare. Gives the code's value, or
/// else zero; null if it has none.
llvm::Value* emitIf(llvm::Value* condition, llvm::Instruction& before, llvm::function_ref<llvm::Value*(Builder&)> emit);
/// Skips the instruction unless the condition holds. Its users then get zero, through the value that this gives.
llvm::Value* guard(llvm::Instruction& instruction, llvm::Value* condition);

}  // namespace clarify::compiler
