#include "compiler/vectorizer/load_store.hpp"

namespace clarify::compiler {

using namespace llvm;

int64_t elementBytes(const Type* type) {
  if (type->isPtrOrPtrVectorTy()) return sizeof(void*);
  const unsigned bits = type->isAggregateType() ? 0 : type->getScalarSizeInBits();
  return bits >= 8 && bits <= 64 && isPowerOf2_32(bits) ? bits / 8 : 0;
}

LoadOrStore::LoadOrStore(Lanes& lanes, Instruction& instruction)
    : lanes(lanes),
      instruction(instruction),
      stored(isa<StoreInst>(instruction) ? cast<StoreInst>(instruction).getValueOperand() : nullptr),
      address(getLoadStorePointerOperand(&instruction)),
      type(getLoadStoreType(&instruction)),
      element(type->getScalarType()),
      elements(static_cast<int>(elementCount(type))),
      bytes(elementBytes(type)),
      alignment(commonAlignment(getLoadStoreAlignment(&instruction), bytes)) {}

Values LoadOrStore::fromParts(const Values& parts) const {
  return !stored && lanes.packs(type) ? Values{lanes.pack(parts)} : parts;
}

Values LoadOrStore::fromBlock(Value* block, function_ref<int(int lane, int part)> place) const {
  const int together = lanes.packs(type) ? elements : 1;
  Values values;
  for (int first = 0; first < elements; first += together) {
    SmallVector<int> picks;
    for (int lane = 0; lane < static_cast<int>(lanes.count); ++lane) {
      for (int part = first; part < first + together; ++part) picks.push_back(place(lane, part));
    }
    values.push_back(lanes.builder.CreateShuffleVector(block, picks));
  }
  return values;
}

Values LoadOrStore::fromPacked(Value* packed) const {
  return fromBlock(packed, [&](int lane, int part) { return lane * elements + part; });
}

}  // namespace clarify::compiler
