#include "compiler/sub_groups/through_memory.hpp"

#include "compiler/sub_groups/in_registers.hpp"
#include "protocol/launch_abi.hpp"

namespace clarify::compiler {

using namespace llvm;

namespace {

constexpr Align kAlignment = Align::Of<uint32_t>();

Value* toSlot(Builder& builder, Value* value) {
  return builder.CreateZExt(builder.CreateBitCast(value, bitsTypeOf(value->getType())),
                            value->getType()->getWithNewType(builder.getInt64Ty()));
}

Value* fromSlot(Builder& builder, Value* slot, Type* element) {
  Type* type = slot->getType()->getWithNewType(element);
  return builder.CreateBitCast(builder.CreateTrunc(slot, bitsTypeOf(type)), type);
}

}  // namespace

MemoryExchanges::Arrays MemoryExchanges::arraysOf(Builder& builder, Value* area, Value* linearId) const {
  static_assert(kExchangeBytes == sizeof(uint64_t) + 2 * sizeof(uint32_t));
  Value* first = builder.CreateAnd(linearId, -lanes_);
  Value* values = builder.CreateGEP(ArrayType::get(builder.getInt8Ty(), kExchangeBytes), area, first);
  Value* operands = builder.CreateConstGEP1_32(builder.getInt64Ty(), values, lanes_);
  return {values, operands, builder.CreateConstGEP1_32(builder.getInt32Ty(), operands, lanes_),
          builder.CreateAnd(linearId, lanes_ - 1)};
}

void MemoryExchanges::clearTags(Builder& builder, const Seat& seat) const {
  // Each work-item clears the tags from its own on, and so those of the lanes that do not exist. The work-items start
  // in order, so the later ones have set none yet.
  const Arrays arrays = arraysOf(builder, seat.area, seat.linearId);
  Type* words = FixedVectorType::get(builder.getInt32Ty(), lanes_);
  Value* isLater =
      builder.CreateICmpUGE(builder.CreateStepVector(words), builder.CreateVectorSplat(lanes_, arrays.lane));
  Value* old = builder.CreateFreeze(builder.CreateAlignedLoad(words, arrays.tags, kAlignment));
  builder.CreateAlignedStore(builder.CreateSelect(isLater, Constant::getNullValue(words), old), arrays.tags,
                             kAlignment);
}

void MemoryExchanges::resolve(Builder& builder, Exchange exchange, const Arrays& arrays, Value* tag) const {
  const auto load = [&](Value* array, Type* element) {
    return builder.CreateAlignedLoad(FixedVectorType::get(element, lanes_), array, kAlignment);
  };
  Value* tags = load(arrays.tags, builder.getInt32Ty());
  Value* slots = load(arrays.values, builder.getInt64Ty());
  Value* mask = builder.CreateICmpEQ(tags, builder.CreateVectorSplat(lanes_, tag));
  exchange.value = fromSlot(builder, slots, exchange.value->getType());
  exchange.operand = load(arrays.operands, builder.getInt32Ty());
  Value* results = exchangeInRegisters(builder, exchange, mask, target_);
  if (!results->getType()->isVectorTy()) results = builder.CreateVectorSplat(lanes_, results);
  builder.CreateAlignedStore(builder.CreateSelect(mask, toSlot(builder, results), slots), arrays.values, kAlignment);
  builder.CreateAlignedStore(builder.CreateSelect(mask, Constant::getNullValue(tags->getType()), tags), arrays.tags,
                             kAlignment);
}

Function& MemoryExchanges::collectorFor(const Exchange& exchange, Module& module, Type* areaType) {
  Function*& function = collectors_[{exchange.pattern, exchange.operation, exchange.value->getType()}];
  if (function) return *function;
  Builder builder(module.getContext());
  function = Function::Create(FunctionType::get(builder.getInt64Ty(), {areaType, builder.getInt32Ty()}, false),
                              GlobalValue::InternalLinkage, "clarify.collect", module);
  function->addFnAttr(kOutOfLineAttribute);
  function->setDoesNotThrow();
  builder.SetInsertPoint(BasicBlock::Create(module.getContext(), "", function));
  const Arrays arrays = arraysOf(builder, function->getArg(0), function->getArg(1));
  const auto own = [&](Value* array, Type* element) {
    return builder.CreateAlignedLoad(element, builder.CreateGEP(element, array, arrays.lane), kAlignment);
  };
  Value* tag = own(arrays.tags, builder.getInt32Ty());
  emitChoice(
      builder, builder.CreateIsNull(tag), [] { return Values(); },
      [&] { return resolve(builder, exchange, arrays, tag), Values(); });
  builder.CreateRet(own(arrays.values, builder.getInt64Ty()));
  return *function;
}

void MemoryExchanges::lower(Builder& builder, CallInst& call, const Seat& seat, function_ref<void()> wait) {
  const Exchange exchange = *Exchange::of(call);
  const Arrays arrays = arraysOf(builder, seat.area, seat.linearId);
  const auto put = [&](Value* array, Value* value) {
    builder.CreateAlignedStore(value, builder.CreateGEP(value->getType(), array, arrays.lane), kAlignment);
  };
  put(arrays.values, toSlot(builder, builder.CreateFreeze(exchange.value)));
  put(arrays.operands, builder.CreateFreeze(exchange.operand));
  put(arrays.tags, seat.tag);
  wait();
  Value* slot =
      builder.CreateCall(&collectorFor(exchange, *call.getModule(), seat.area->getType()), {seat.area, seat.linearId});
  replaceAndErase(call, fromSlot(builder, slot, call.getType()));
}

}  // namespace clarify::compiler
