#pragma once

#include <map>

#include "compiler/ir_support.hpp"
#include "protocol/messages.hpp"

namespace clarify::compiler {

/// Fills in the CheckTables, and emits calls of the checker. It never splits a block, so that checks add no control
/// flow for later stages to work through.
class CheckWriter {
 public:
  CheckWriter(CheckTables& tables, const Variant& variant, const llvm::DataLayout& layout)
      : tables(tables),
        layout(layout),
        isScreening(variant.kind == CodeKind::Screening),
        checks(isScreening ? variant.checks : CheckSet::all()) {}

  CheckTables& tables;
  const llvm::DataLayout& layout;
  const bool isScreening;
  const CheckSet checks;
  uint32_t meetings = 0;  ///< How many have been numbered.
  /// From `findUnlistedVariables`, if the whole kernel is one function.
  std::optional<std::vector<llvm::Value*>> unlistedVariables;
  /// Guarded code sets this, and it then takes the place of `reportIf`.
  std::function<void(llvm::Value* condition, CheckSite site, llvm::ArrayRef<llvm::Value*> details)> onFault;

  /// Gives the site its source location, and returns its number in the tables. Equal sites share a number.
  uint32_t addSite(CheckSite site, const llvm::DebugLoc& place);
  /// Adds the write site of a copy and returns its number. The read site has the next number.
  uint32_t addCopySites(bool isGroupCopy, const llvm::DebugLoc& place);

  /// Has a fault reported if the condition holds for any element. Screening code only raises a suspicion.
  void reportIf(Builder& builder, llvm::Value* condition, Check family, CheckSite site,
                llvm::ArrayRef<llvm::Value*> details = {});
  llvm::Value* locate(Builder& builder, llvm::Value* pointer);
  /// The first place in the function at which the checker can be called.
  llvm::Instruction* endOfPrologue(llvm::Function& function);

  // The rest is for exact code.
  /// Calls ExactHooks::notify if the condition holds, and gives its result or else 0. Details are made 64 bits wide.
  llvm::Value* notifyIf(Builder& builder, llvm::Value* condition, uint32_t site, llvm::ArrayRef<llvm::Value*> details);
  llvm::Value* notify(Builder& builder, CheckSite site, llvm::ArrayRef<llvm::Value*> details);
  /// Calls the function at that offset in the ExactHooks. The first two arguments are added here.
  llvm::Value* callHook(Builder& builder, size_t offset, llvm::Type* result, llvm::ArrayRef<llvm::Value*> arguments);
  llvm::Value* hooksMember(Builder& builder, size_t offset);
  /// The linear local id.
  llvm::Value* itemIndex(Builder& builder) { return prologueOf(builder).item; }

 private:
  struct Prologue {
    llvm::Value* hooks;
    llvm::Value* item;
  };
  const Prologue& prologueOf(Builder& builder);
  llvm::Value* mayPointToUnlisted(Builder& builder, llvm::Value* address, unsigned space) const;

  std::map<CheckSite, uint32_t> numbers_;
  std::map<const llvm::Function*, Prologue> prologues_;
};

/// Whether the instruction is a call that a CheckWriter made.
bool isCheckCall(const llvm::Instruction& instruction);
/// Whether any element of the condition is true.
llvm::Value* anyOf(Builder& builder, llvm::Value* condition);
/// Shuffles flags or bits as the instruction shuffles its operands. An element that it leaves out gets 0.
llvm::Value* shuffleLike(Builder& builder, const llvm::ShuffleVectorInst& shuffle, llvm::Value* first,
                         llvm::Value* second);
/// Lets the test in each `notifyIf` be inlined, which is faster but adds two blocks.
void allowInlinedTests(llvm::Module& module);

}  // namespace clarify::compiler
