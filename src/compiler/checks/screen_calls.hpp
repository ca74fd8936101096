#pragma once

#include "compiler/ir_support.hpp"
#include "protocol/check_abi.hpp"

// The primitives of screening code. Each is one call without control flow, which LLVM knows to leave the program's
// memory alone. So the optimiser and the planner see nearly the kernel that they would see without checks.

namespace clarify::compiler {

/// A call of Primitive::ScreenAccess, which comes before the access and abandons the group if that is out of bounds.
struct ScreenedAccess {
  static ScreenedAccess of(const llvm::CallInst& call);
  void emit(Builder& builder) const;

  llvm::Value* address;
  llvm::Value* object;
  uint32_t site;
  uint32_t bytes;
  ScreenLimit limit;
  llvm::Value* stored;  ///< Null unless the checker is to see the value. For a group's copy, its count and stride.
  llvm::Value* isRepeat = nullptr;  ///< Holds if the work-item has made the same access since its last barrier.
};

/// Its operands are the site and a number that all work-items must agree on: the fence flags, or an event.
void emitConverge(Builder& builder, uint32_t site, llvm::Value* shared);
/// Its operands are the condition and the Suspicion.
void emitSuspect(Builder& builder, llvm::Value* condition, Suspicion suspicion);
/// Its operand is the condition.
void emitAbandonIf(Builder& builder, llvm::Value* condition);
/// Its operand is the site of a loop. Exact code has it too.
void emitRollCall(Builder& builder, uint32_t site);
/// For guarded code, as ptx/guards.hpp describes it.
void emitFaultIf(Builder& builder, llvm::Value* condition, llvm::Value* fault, llvm::Value* offset);

/// Whether the condition is known not to hold.
bool isSettled(const llvm::Value* condition);
/// Removes the calls whose condition has become false, or never holds. Returns whether there were any.
bool removeSettledScreens(llvm::Function& function, llvm::function_ref<bool(llvm::ICmpInst&)> neverHolds);

}  // namespace clarify::compiler
