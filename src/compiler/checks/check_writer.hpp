#pragma once

#include <map>

#include "compiler/ir_support.hpp"
#include "protocol/check_abi.hpp"

namespace clarify::compiler {

/// Fills in the CheckTables, and emits calls of the checker's hooks. A site is a place in the source that is checked.
class CheckWriter {
 public:
  explicit CheckWriter(CheckTables& tables) : tables(tables) {}

  CheckTables& tables;

  /// Gives the site its source location, and returns its number in the tables. Equal sites share a number.
  uint32_t addSite(CheckSite site, const llvm::DebugLoc& place);
  /// Adds the write site of a copy and returns its number. The read site has the next number.
  uint32_t addCopySites(const llvm::DebugLoc& place);

  enum class Hook : uint8_t { Access, Copy, Locate, Notify };
  /// Calls a function of CheckHooks. The first two arguments, `checker` and `item`, are added here.
  static llvm::Value* call(Builder& builder, Hook hook, llvm::ArrayRef<llvm::Value*> arguments);
  /// Loads the member at `offset` of the CheckedObject with the number `object`.
  static llvm::Value* objectMember(Builder& builder, llvm::Value* object, size_t offset);
  static llvm::Value* itemIndex(Builder& builder);

  /// Emits a call of the `notify` hook before the instruction, which is made only if the condition holds.
  void notifyIf(llvm::Value* condition, llvm::Instruction& before, SiteKind kind, llvm::Value* detail,
                llvm::ArrayRef<llvm::Value*> place = {});

 private:
  std::map<CheckSite, uint32_t> numbers_;
};

/// Inserts an unlikely block before the instruction, which `emit` fills and which runs only if the condition holds.
/// Returns the value from `emit`, which is zero where the block was skipped, or null if `emit` returns null.
llvm::Value* emitIf(llvm::Value* condition, llvm::Instruction& before, llvm::function_ref<llvm::Value*(Builder&)> emit);
/// Makes the instruction run only if the condition holds. Returns the value that replaces it, which is otherwise zero.
llvm::Value* executeOnlyIf(llvm::Instruction& instruction, llvm::Value* condition);

}  // namespace clarify::compiler
