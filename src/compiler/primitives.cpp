#include "compiler/primitives.hpp"

#include <llvm/ADT/StringMap.h>
#include <llvm/IR/InstIterator.h>

namespace clarify::compiler {
namespace {

using namespace llvm;

constexpr unsigned kGroupQuery = kIsWorkItemQuery | kObservesGroup;
constexpr unsigned kSubGroupQuery = kIsSubGroupQuery | kObservesGroup;
constexpr unsigned kVectorMath = kIsExternal | kHasVectorForm;

constexpr auto kPrimitives = std::to_array<PrimitiveInfo>({
    {"__clarify_local_id", Primitive::LocalId, kGroupQuery},
    {"__clarify_local_size", Primitive::LocalSize, kGroupQuery},
    {"__clarify_enqueued_local_size", Primitive::EnqueuedLocalSize, kGroupQuery},
    {"__clarify_group_id", Primitive::GroupId, kGroupQuery},
    {"__clarify_num_groups", Primitive::NumGroups, kGroupQuery},
    {"__clarify_global_id", Primitive::GlobalId, kIsWorkItemQuery},
    {"__clarify_global_size", Primitive::GlobalSize, kIsWorkItemQuery},
    {"__clarify_global_offset", Primitive::GlobalOffset, kIsWorkItemQuery},
    {"__clarify_work_dim", Primitive::WorkDim},
    {"__clarify_group_barrier", Primitive::GroupBarrier, kIsBarrier | kObservesGroup},
    {"__clarify_sub_group_barrier", Primitive::SubGroupBarrier, kIsBarrier | kIsMeeting | kObservesGroup},
    {"__clarify_sub_group_exchange", Primitive::Exchange, kIsMeeting | kObservesGroup},
    {"__clarify_sub_group_size", Primitive::SubGroupSize, kSubGroupQuery},
    {"__clarify_sub_group_items", Primitive::SubGroupItems, kSubGroupQuery},
    {"__clarify_sub_group_id", Primitive::SubGroupId, kSubGroupQuery},
    {"__clarify_sub_group_lane", Primitive::SubGroupLane, kSubGroupQuery},
    {"__clarify_exchange_area", Primitive::ExchangeArea, kObservesGroup},
    {"__clarify_local_begin", Primitive::LocalBegin, kObservesGroup},
    {"__clarify_local_bytes", Primitive::LocalBytes, kObservesGroup},
    {"__clarify_private_begin", Primitive::PrivateBegin},
    {"__clarify_private_bytes", Primitive::PrivateBytes},
    {"__clarify_print", Primitive::Print},
    {"__clarify_check_hooks", Primitive::CheckHooks},
    {"__clarify_screen_access", Primitive::ScreenAccess, kIsScreening},
    {"__clarify_screen_converge", Primitive::ScreenConverge, kIsScreening},
    {"__clarify_screen_suspect", Primitive::ScreenSuspect, kIsScreening},
    {"__clarify_screen_abandon", Primitive::ScreenAbandon, kIsScreening},
    {"__clarify_roll_call", Primitive::RollCall, kIsScreening},
    {"__clarify_fault_if", Primitive::FaultIf, kIsScreening},
    {"__clarify_lane", Primitive::LaneIndex},
    {"__clarify_all_lanes", Primitive::AllLanes},
    {"__clarify_sleef_acos_u35", Primitive::SleefFunction, kVectorMath, "acos", "u35"},
    {"__clarify_sleef_asin_u35", Primitive::SleefFunction, kVectorMath, "asin", "u35"},
    {"__clarify_sleef_atan_u10", Primitive::SleefFunction, kVectorMath, "atan", "u10"},
    {"__clarify_sleef_atan_u35", Primitive::SleefFunction, kVectorMath, "atan", "u35"},
    {"__clarify_sleef_atan2_u35", Primitive::SleefFunction, kVectorMath, "atan2", "u35"},
    {"__clarify_sleef_cbrt_u10", Primitive::SleefFunction, kVectorMath, "cbrt", "u10"},
    {"__clarify_sleef_cos_u35", Primitive::SleefFunction, kVectorMath, "cos", "u35"},
    {"__clarify_sleef_exp10_u10", Primitive::SleefFunction, kVectorMath, "exp10", "u10"},
    {"__clarify_sleef_exp2_u10", Primitive::SleefFunction, kVectorMath, "exp2", "u10"},
    {"__clarify_sleef_expm1_u10", Primitive::SleefFunction, kVectorMath, "expm1", "u10"},
    {"__clarify_sleef_hypot_u35", Primitive::SleefFunction, kVectorMath, "hypot", "u35"},
    {"__clarify_sleef_log10_u10", Primitive::SleefFunction, kVectorMath, "log10", "u10"},
    {"__clarify_sleef_log2_u10", Primitive::SleefFunction, kVectorMath, "log2", "u10"},
    {"__clarify_sleef_pow_u10", Primitive::SleefFunction, kVectorMath, "pow", "u10"},
    {"__clarify_sleef_sin_u10", Primitive::SleefFunction, kVectorMath, "sin", "u10"},
    {"__clarify_sleef_sin_u35", Primitive::SleefFunction, kVectorMath, "sin", "u35"},
    {"__clarify_sleef_tan_u35", Primitive::SleefFunction, kVectorMath, "tan", "u35"},
    {"__clarify_sleef_tanh_u35", Primitive::SleefFunction, kVectorMath, "tanh", "u35"},
    {"__clarify_sleef_tgamma_u10", Primitive::SleefFunction, kVectorMath, "tgamma", "u10"},
    {"__clarify_dot_ss", Primitive::DotOfBytes, kVectorMath, "ss"},
    {"__clarify_dot_us", Primitive::DotOfBytes, kVectorMath, "us"},
    {"__clarify_dot_uu", Primitive::DotOfBytes, kVectorMath, "uu"},
    {"__clarify_libm_pow", Primitive::LibmFunction, kIsExternal, "pow"},
    {"__clarify_libm_tgamma", Primitive::LibmFunction, kIsExternal, "tgamma"},
});

const Function* calleeOf(const Value& value) {
  const auto* call = dyn_cast<CallInst>(&value);
  return call ? call->getCalledFunction() : nullptr;
}

}  // namespace

const PrimitiveInfo* findPrimitive(const Function& function) {
  static const auto kBySymbol = [] {
    StringMap<const PrimitiveInfo*> rows;
    for (const PrimitiveInfo& row : kPrimitives) rows[row.symbol] = &row;
    return rows;
  }();
  return function.isIntrinsic() ? nullptr : kBySymbol.lookup(function.getName().split('.').first);
}

const PrimitiveInfo* calledPrimitive(const Value& value) {
  const Function* callee = calleeOf(value);
  return callee ? findPrimitive(*callee) : nullptr;
}

StringRef symbolOf(Primitive kind) { return std::ranges::find(kPrimitives, kind, &PrimitiveInfo::kind)->symbol; }

bool isPrimitive(const Function& function, Primitive kind) {
  const PrimitiveInfo* primitive = findPrimitive(function);
  return primitive && primitive->kind == kind;
}

bool isPrimitive(const Function& function, PrimitiveProperty property) {
  const PrimitiveInfo* primitive = findPrimitive(function);
  return primitive && primitive->has(property);
}

bool isCallOf(const Value& value, Primitive kind) {
  const Function* callee = calleeOf(value);
  return callee && isPrimitive(*callee, kind);
}

bool isCallOf(const Value& value, PrimitiveProperty property) {
  const Function* callee = calleeOf(value);
  return callee && isPrimitive(*callee, property);
}

bool hasBarriers(const Function& function) { return any_of(instructions(function), isBarrier); }

bool hasMeetings(const Function& function) {
  return any_of(instructions(function),
                [](const Instruction& instruction) { return isCallOf(instruction, kIsMeeting); });
}

}  // namespace clarify::compiler
