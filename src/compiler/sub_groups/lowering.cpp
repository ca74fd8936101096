#include "compiler/sub_groups/lowering.hpp"

#include <llvm/IR/ConstantRange.h>

#include "compiler/passes/item_function.hpp"
#include "compiler/sub_groups/meetings.hpp"
#include "compiler/sub_groups/through_memory.hpp"

namespace clarify::compiler {

using namespace llvm;

namespace {

Builder builderAtStart(Function& item) {
  return {&item.getEntryBlock(), item.getEntryBlock().getFirstNonPHIOrDbgOrAlloca()};
}

void lowerToMemory(Function& item, const Variant& variant, const Target& target, uint64_t& localBytes) {
  std::vector<CallInst*> calls = instructionsOf<CallInst>(item);
  std::erase_if(calls, [](const CallInst* call) { return !isCallOf(*call, Primitive::Exchange); });
  if (calls.empty()) return;
  const uint64_t known = uint64_t{variant.groupSize[0]} * variant.groupSize[1] * variant.groupSize[2];
  const uint64_t offset = alignTo(localBytes, kBlockAlignment);
  localBytes = offset + alignTo(known != 0 ? known : kMaxGroupSize, kMaxLanes) * kExchangeBytes;

  MemoryExchanges exchanges(variant.subGroupSize, target);
  Builder builder = builderAtStart(item);
  MemoryExchanges::Seat seat{
      builder.CreatePtrAdd(contextArgument(item, Context::LocalMemory), builder.getInt64(offset)),
      linearLocalId(builder, variant)};
  exchanges.clearTags(builder, seat);
  for (const auto [index, call] : enumerate(calls)) {
    builder.SetInsertPoint(call);
    seat.tag = builder.getInt32(index + 1);
    exchanges.lower(builder, *call, seat, [&] { emitMeeting(builder); });
  }
}

/// The meetings keep such accesses in their order, and without the mark they can be vector accesses.
void forgetVolatileLocalMemory(Function& item) {
  for (LoadInst* load : instructionsOf<LoadInst>(item)) {
    if (load->getPointerAddressSpace() == kLocalSpace) load->setVolatile(false);
  }
  for (StoreInst* store : instructionsOf<StoreInst>(item)) {
    if (store->getPointerAddressSpace() == kLocalSpace) store->setVolatile(false);
  }
}

}  // namespace

void bindSubGroupQueries(Function& item, const Variant& variant) {
  Builder builder = builderAtStart(item);
  SubGroupPlace place{linearLocalId(builder, variant), groupItems(builder, variant)};
  const std::vector<CallInst*> calls = instructionsOf<CallInst>(item);
  if (hasMeetings(item)) {
    place.lane = emitSubGroupQuery(builder, Primitive::SubGroupLane);
    cast<CallInst>(place.lane)->addRangeRetAttr(ConstantRange(APInt(32, 0), APInt(32, variant.subGroupSize)));
  }
  for (CallInst* call : calls) {
    if (!isCallOf(*call, kIsSubGroupQuery)) continue;
    builder.SetInsertPoint(call);
    replaceAndErase(*call, place.answer(builder, calledPrimitive(*call)->kind, variant.subGroupSize));
  }
}

bool hasWholeSubGroups(const KernelInfo& kernel, const Variant& variant) {
  const auto [x, y, z] = variant.groupSize;
  return kernel.usesSubGroups || !variant.isInLockstep || (x != 0 && (y * z == 1 || x % variant.subGroupSize == 0));
}

void removeMeetings(Function& wide) {
  for (CallInst* call : instructionsOf<CallInst>(wide)) {
    if (isCallOf(*call, Primitive::SubGroupBarrier)) call->eraseFromParent();
  }
}

void fitSubGroupsToLanes(Function& item, const Variant& variant, unsigned lanes, const Target& target,
                         uint64_t& localBytes) {
  // If the optimiser has removed all meetings, the planner has chosen any width.
  const bool meets = hasMeetings(item);
  for (CallInst* call : instructionsOf<CallInst>(item)) {
    if (!isCallOf(*call, Primitive::SubGroupLane)) continue;
    Builder builder(call);
    replaceAndErase(*call, lanes == 1 || !meets ? builder.CreateURem(linearLocalId(builder, variant),
                                                                     builder.getInt32(variant.subGroupSize))
                                                : builder.CreateTrunc(createLaneIndex(builder), builder.getInt32Ty()));
  }
  if (lanes == 1) return lowerToMemory(item, variant, target, localBytes);
  if (meets && movesInLockstep(item)) forgetVolatileLocalMemory(item);
}

}  // namespace clarify::compiler
