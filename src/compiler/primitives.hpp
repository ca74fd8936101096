#pragma once

#include <llvm/ADT/StringRef.h>
#include <llvm/IR/Instructions.h>

// The vocabulary that the built-in library and the passes share.

namespace clarify::compiler {

/// The address spaces of spir64. The x86 back end treats them all as flat memory.
enum AddressSpace : uint8_t { kPrivateSpace, kGlobalSpace, kConstantSpace, kLocalSpace, kGenericSpace };

/// Functions with this prefix have no body: a pass gives them their meaning.
inline constexpr llvm::StringLiteral kPrimitivePrefix = "__clarify_";
inline constexpr llvm::StringLiteral kGroupBarrier = "__clarify_group_barrier";
inline constexpr llvm::StringLiteral kSubGroupBarrier = "__clarify_sub_group_barrier";
/// The work-item's place in its vector.
inline constexpr llvm::StringLiteral kLaneIndex = "__clarify_lane";
/// Whether a condition surely holds in all lanes of the vector.
inline constexpr llvm::StringLiteral kAllLanes = "__clarify_all_lanes";
/// Takes the last four arguments of a PrintFunction.
inline constexpr llvm::StringLiteral kPrint = "__clarify_print";
/// Local memory for work-group functions, with 8 bytes for each work-item.
inline constexpr llvm::StringLiteral kExchangeArea = "__clarify_exchange_area";
/// The address of the CheckHooks.
inline constexpr llvm::StringLiteral kCheckHooks = "__clarify_check_hooks";
/// On a call of one of them.
inline constexpr llvm::StringLiteral kCheckAttribute = "clarify.check";
/// Followed by SLEEF's name and accuracy, as in `sin_u35`, and then by a dot and the type.
inline constexpr llvm::StringLiteral kSleefPrefix = "__clarify_sleef_";
/// Followed by the name of a function of the C library.
inline constexpr llvm::StringLiteral kLibmPrefix = "__clarify_libm_";

/// The name of the function that `value` calls, or nothing.
inline llvm::StringRef calleeName(const llvm::Value& value) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&value);
  return call && call->getCalledFunction() ? call->getCalledFunction()->getName() : "";
}

inline bool isBarrier(const llvm::Value& value) {
  const llvm::StringRef name = calleeName(value);
  return name == kGroupBarrier || name == kSubGroupBarrier;
}

}  // namespace clarify::compiler
