#include "compiler/checks/builtin_calls.hpp"

#include "compiler/builtins/signature.hpp"
#include "compiler/checks/screen_calls.hpp"
#include "compiler/checks/sub_group_checks.hpp"
#include "compiler/primitives.hpp"

namespace clarify::compiler {

using namespace llvm;

namespace {

template <class Enum>
Value* constantOf(Builder& builder, Enum value) {
  return builder.getInt32(static_cast<uint32_t>(value));
}

bool isGroupCopy(StringRef builtin) { return builtin.starts_with("async_work_group_"); }

void describeAtomic(CallInst& call, StringRef builtin, CheckWriter& writer) {
  // The functions of OpenCL C 1.2 are relaxed, which is what the checker assumes unless it is told otherwise.
  if (!calleeName(call).contains("_Atomic") || builtin == "atomic_init") return;
  Builder builder(&call);
  Value* order = constantOf(builder, MemoryOrder::Sequential);
  Value* scope = constantOf(builder, MemoryScope::Device);
  if (builtin.ends_with("_explicit")) {
    const bool compares = builtin.contains("compare_exchange");
    const unsigned first = compares ? 3 : builtin.contains("load") || builtin.contains("flag") ? 1 : 2;
    order = call.getArgOperand(first);
    if (const unsigned last = first + (compares ? 2 : 1); last < call.arg_size()) scope = call.getArgOperand(last);
  }
  const auto* known = dyn_cast<ConstantInt>(scope);
  const bool isLocal =
      call.getArgOperand(0)->stripInBoundsOffsets()->getType()->getPointerAddressSpace() == kLocalSpace;
  writer.tables.hasNarrowAtomics |=
      !isLocal && !(known && spansGroups(static_cast<MemoryScope>(known->getZExtValue())));
  if (!writer.isScreening) {
    writer.notify(builder, {.kind = SiteKind::AtomicOrder}, {order, scope});
  } else if (writer.checks.has(Check::Races)) {
    // Screening takes the atomics of one group never to race with each other.
    const auto is = [&](MemoryScope narrow) { return builder.CreateICmpEQ(scope, constantOf(builder, narrow)); };
    emitSuspect(builder, builder.CreateOr(is(MemoryScope::SubGroup), is(MemoryScope::WorkItem)), Suspicion::Fault);
  }
}

void describeCopy(CallInst& call, StringRef builtin, CheckWriter& writer) {
  constexpr uint64_t kMixer = 0x9e3779b97f4a7c15;
  Builder builder(&call);
  if (writer.isScreening && !writer.checks.has(Check::Races)) return;
  Value* hash = builder.getInt64(0);
  for (Value* argument : drop_end(call.args())) {
    hash = builder.CreateAdd(builder.CreateMul(hash, builder.getInt64(kMixer)),
                             builder.CreateBitOrPointerCast(argument, builder.getInt64Ty()));
  }
  const CheckSite site{.kind = SiteKind::CopyStart, .name = builtin.str()};
  Value* event = call.getArgOperand(call.arg_size() - 1);
  if (writer.isScreening) {
    // The hash serves as the event, unless the program gives one.
    hash = builder.CreateLShr(builder.CreateMul(hash, builder.getInt64(kMixer)), 32);
    hash = builder.CreateOr(builder.CreateTrunc(hash, builder.getInt32Ty()), 1);
    event = builder.CreateSelect(builder.CreateIsNull(event), hash, builder.CreateTrunc(event, builder.getInt32Ty()));
    for (Value* shared : {hash, event}) emitConverge(builder, writer.addSite(site, call.getDebugLoc()), shared);
  } else {
    event = writer.notify(builder, site, {hash, event});
  }
  call.replaceAllUsesWith(builder.CreateZExt(event, call.getType()));
}

MemoryOrder orderOfFence(StringRef builtin) {
  if (builtin == "read_mem_fence") return MemoryOrder::Acquire;
  return builtin == "write_mem_fence" ? MemoryOrder::Release : MemoryOrder::AcquireRelease;
}

}  // namespace

std::string builtinName(const Function& function) {
  StringRef symbol = function.getName();
  if (symbol.consume_front("library.")) return symbol.split('(').first.str();
  if (function.getSubprogram() || !function.hasLocalLinkage()) return "";
  const std::optional<Signature> signature = Signature::demangle(symbol);
  return signature ? signature->name : "";
}

std::string builtinName(const CallInst& call) {
  return call.getCalledFunction() ? builtinName(*call.getCalledFunction()) : "";
}

bool isInlinedForChecks(const Function& builtin) {
  const std::string text = builtinName(builtin);
  const StringRef name = text;
  if (name.starts_with("__") || name == "wait_group_events" || name == "get_fence") return false;
  if (name == "select" || name.starts_with("shuffle") || name.starts_with("read_image") ||
      name.starts_with("write_image") || isSubGroupFunction(name))
    return true;
  return any_of(builtin.args(), [](const Argument& argument) { return argument.getType()->isPointerTy(); });
}

std::optional<SiteKind> convergentKind(StringRef builtin) {
  if (builtin == "barrier" || builtin == "work_group_barrier") return SiteKind::Barrier;
  if (builtin == "sub_group_barrier") return SiteKind::SubGroupBarrier;
  if (builtin == "wait_group_events") return SiteKind::CopyWait;
  if (builtin.starts_with("work_group_")) return SiteKind::GroupFunction;
  return std::nullopt;
}

void describeBeforeInlining(CallInst& call, StringRef builtin, CheckWriter& writer) {
  if (builtin.starts_with("atomic_")) describeAtomic(call, builtin, writer);
  if (isGroupCopy(builtin)) describeCopy(call, builtin, writer);
  checkSubGroupCall(call, builtin, writer);
}

void describeOrdering(CallInst& call, StringRef builtin, CheckWriter& writer) {
  // This comes after the call, when every work-item has done all that comes before it.
  Builder builder(call.getNextNode());
  builder.SetCurrentDebugLocation(call.getDebugLoc());
  Value* group = constantOf(builder, MemoryScope::WorkGroup);
  const std::optional<SiteKind> kind = convergentKind(builtin);
  const SmallVector<Value*> arguments(call.args());
  if (kind == SiteKind::Barrier || kind == SiteKind::SubGroupBarrier) {
    writer.notify(builder, {.kind = *kind, .name = builtin.str()},
                  {arguments[0], arguments.size() > 1 ? arguments[1] : group});
  } else if (kind == SiteKind::CopyWait) {
    writer.notify(builder, {.kind = *kind, .name = builtin.str()}, arguments);
  } else if (builtin == "atomic_work_item_fence") {
    writer.notify(builder, {.kind = SiteKind::Fence}, {arguments[0], arguments[2], arguments[1]});
  } else if (builtin.ends_with("mem_fence")) {
    writer.notify(builder, {.kind = SiteKind::Fence},
                  {arguments[0], group, constantOf(builder, orderOfFence(builtin))});
  }
}

}  // namespace clarify::compiler
