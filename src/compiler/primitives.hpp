#pragma once

#include <llvm/ADT/StringRef.h>
#include <llvm/IR/Instructions.h>

// A primitive is a function without a body, which the built-in library or a stage calls and a later stage replaces.

namespace clarify::compiler {

/// The address spaces of spir64. The x86 back end treats them all as flat memory.
enum AddressSpace : uint8_t { kPrivateSpace, kGlobalSpace, kConstantSpace, kLocalSpace, kGenericSpace };

enum class Primitive : uint8_t {
  // The work-item queries take a dimension. They are in the order of kWorkItemQueries.
  LocalId,
  LocalSize,
  EnqueuedLocalSize,
  GroupId,
  NumGroups,
  GlobalId,
  GlobalSize,
  GlobalOffset,

  WorkDim,
  GroupBarrier,
  SubGroupBarrier,  ///< This and the next are described in sub_groups/meetings.hpp and exchange.hpp.
  Exchange,
  SubGroupSize,   ///< That of a whole sub-group.
  SubGroupItems,  ///< The size of this one.
  SubGroupId,
  SubGroupLane,
  ExchangeArea,  ///< Local memory for the work-group functions, with 8 bytes for each work-item.
  LocalBegin,    ///< This and the next three tell which address space a generic pointer points into.
  LocalBytes,
  PrivateBegin,
  PrivateBytes,
  Print,         ///< Takes the last four arguments of a PrintFunction.
  CheckHooks,    ///< The address of the ExactHooks or the ScreenHooks.
  ScreenAccess,  ///< This and the next four are described in checks/screen_calls.hpp.
  ScreenConverge,
  ScreenSuspect,
  ScreenAbandon,
  RollCall,
  FaultIf,        ///< Described in ptx/guards.hpp.
  LaneIndex,      ///< The work-item's position in its vector.
  AllLanes,       ///< True only if its argument is true in all active lanes.
  SleefFunction,  ///< One of SLEEF's mathematical functions, which exist for every vector width.
  LibmFunction,   ///< A scalar function of the C library.
  DotOfBytes,     ///< The dot product of the bytes in two words.
};

enum PrimitiveProperty : uint8_t {
  kIsWorkItemQuery = 1 << 0,
  kIsBarrier = 1 << 1,      ///< Work-items wait for each other in it.
  kObservesGroup = 1 << 2,  ///< A kernel that uses it can tell how its work-items are grouped.
  kIsExternal = 1 << 3,     ///< It stays until `external-calls`, and most become calls of a shared library.
  kHasVectorForm = 1 << 4,  ///< One call on vectors does the work of a call in each lane.
  kIsScreening = 1 << 5,    ///< It is a test of screening code, which one vector makes for all its lanes.
  kIsSubGroupQuery = 1 << 6,
  kIsMeeting = 1 << 7,  ///< The active work-items of a sub-group reach it together.
};

/// A row of the table of primitives.
struct PrimitiveInfo {
  /// As with LLVM's intrinsics, an overload appends a dot and its type, as in `__clarify_sleef_sin_u35.float`.
  llvm::StringLiteral symbol;
  Primitive kind;
  unsigned properties = 0;
  llvm::StringLiteral externalName = "";  ///< The shared library's name for it, or the signs of a dot product.
  llvm::StringLiteral accuracy = "";      ///< SLEEF's error bound: `u10` is 1 ULP and `u35` is 3.5.

  bool has(PrimitiveProperty property) const { return (properties & property) != 0; }
};

/// Null if the function is not a primitive.
const PrimitiveInfo* findPrimitive(const llvm::Function& function);
/// Null if the value is not a call of a primitive.
const PrimitiveInfo* calledPrimitive(const llvm::Value& value);
/// For the kinds that have a single row in the table.
llvm::StringRef symbolOf(Primitive kind);

bool isPrimitive(const llvm::Function& function, Primitive kind);
bool isPrimitive(const llvm::Function& function, PrimitiveProperty property);
bool isCallOf(const llvm::Value& value, Primitive kind);
bool isCallOf(const llvm::Value& value, PrimitiveProperty property);
inline bool isBarrier(const llvm::Value& value) { return isCallOf(value, kIsBarrier); }

/// These two look at the function's own instructions, so its calls must have been inlined.
bool hasBarriers(const llvm::Function& function);
bool hasMeetings(const llvm::Function& function);

/// The attribute that marks a call of the checker, and a function that only makes such a call.
inline constexpr llvm::StringLiteral kCheckAttribute = "clarify.check";

/// The attribute of a function that the compiler has made, and that is not to be inlined.
inline constexpr llvm::StringLiteral kOutOfLineAttribute = "clarify.out-of-line";

/// The name of the function that `value` calls, or an empty string.
inline llvm::StringRef calleeName(const llvm::Value& value) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&value);
  return call && call->getCalledFunction() ? call->getCalledFunction()->getName() : "";
}

}  // namespace clarify::compiler
