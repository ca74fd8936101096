#include "compiler/vectorizer/memory.hpp"

#include <llvm/Analysis/VectorUtils.h>

#include "compiler/passes/streaming.hpp"
#include "compiler/vectorizer/scattered_access.hpp"
#include "protocol/launch_abi.hpp"

namespace clarify::compiler {
namespace {

using namespace llvm;

bool hasMaskedAccess(int64_t bytes, const Target& target) { return target.hasAvx512 || (target.hasAvx2 && bytes >= 4); }

class AccessWidener {
 public:
  AccessWidener(Lanes& lanes, Instruction& access) : lanes_(lanes), builder_(lanes.builder), access_(lanes, access) {}

  Values run(StrideGuesser& guesser) {
    if (access_.bytes == 0 || access_.instruction.isAtomic() || access_.instruction.isVolatile())
      return access_.runForEachLane();
    const Stride stride = guesser.strideOf(access_.address);
    if (!stride || !isDenseAccess(access_.type, *stride, access_.stored != nullptr, lanes_.target))
      return widenScattered(access_, /*isRare=*/false);
    const auto [base, holds] = guesser.emit(lanes_, access_.address);
    Value* usable = holds;
    const bool overlaps = std::abs(*stride) < access_.elements * access_.bytes;
    const bool needsAllLanes =
        *stride != 0 && !ignoresMask() && (overlaps || !hasMaskedAccess(access_.bytes, lanes_.target));
    if (needsAllLanes) usable = builder_.CreateAnd(holds, lanes_.holdsForAll(lanes_.mask));
    Value* start = base;
    return emitChoice(
        builder_, usable,
        [&] { return *stride == 0 ? shared(start) : dense(start, *stride / access_.bytes, needsAllLanes); },
        [&] { return widenScattered(access_, /*isRare=*/true); });
  }

 private:
  /// Local memory has a margin, so what the inactive lanes would load is there.
  bool ignoresMask() const { return lanes_.allActive() || (!access_.stored && access_.isLocal()); }

  /// All lanes have one address. Of several stores, the last lane's stays, as it would at width 1.
  Values shared(Value* address) {
    if (!access_.stored)
      return access_.fromParts(lanes_.splat(builder_.CreateAlignedLoad(access_.type, address, access_.alignment)));
    Value* lane = lanes_.lastActive();
    Values last = lanes_.parts(access_.stored);
    for (Value*& part : last) part = builder_.CreateExtractElement(part, lane);
    builder_.CreateAlignedStore(fromElements(builder_, access_.type, last), address, access_.alignment);
    return {};
  }

  /// Lanes lie `step` elements apart, so one access covers them all.
  Values dense(Value* base, int64_t step, bool allActive) {
    const int count = static_cast<int>(lanes_.count);
    const int lowest = static_cast<int>(std::min<int64_t>(0, step * (count - 1)));
    const auto place = [&](int lane, int part) { return static_cast<int>(lane * step + part - lowest); };
    const int span = static_cast<int>(std::abs(step)) * (count - 1) + access_.elements;
    const bool hasGaps = std::abs(step) > access_.elements;
    allActive |= ignoresMask();
    if (!access_.stored && allActive && std::abs(step) != access_.elements)
      return loadInHalves(base, lowest, span, place);
    const bool masked = !allActive || hasGaps;
    const int length = masked ? static_cast<int>(PowerOf2Ceil(span)) : span;
    const bool isPlainTransposition = access_.elements > 1 && step == access_.elements && length == span;

    SmallVector<int> laneAt(length, count);
    SmallVector<int> sourceAt(length, PoisonMaskElem);
    for (int lane = 0; lane < count; ++lane) {
      for (int part = 0; part < access_.elements; ++part) {
        laneAt[place(lane, part)] = lane;
        sourceAt[place(lane, part)] = lane * access_.elements + part;
      }
    }
    Value* start = builder_.CreateGEP(access_.element, base, builder_.getInt64(lowest));
    if (access_.stored) {
      Value* block = builder_.CreateShuffleVector(lanes_.packed(access_.stored), sourceAt);
      storeDense(block, start, masked ? maskFor(laneAt) : nullptr, hasGaps);
      return {};
    }
    Type* blockType = FixedVectorType::get(access_.element, length);
    const auto whole = [&] { return Values{builder_.CreateAlignedLoad(blockType, start, access_.alignment)}; };
    const auto partial = [&] {
      return Values{builder_.CreateMaskedLoad(blockType, start, access_.alignment, maskFor(laneAt))};
    };
    // Spreading a mask over the elements costs more than testing it.
    Value* useWhole = masked && isPlainTransposition ? lanes_.holdsForAll(lanes_.mask) : builder_.getInt1(!masked);
    return access_.fromBlock(emitChoice(builder_, useWhole, whole, partial).front(), place);
  }

  /// A load may read the gaps, which lie inside the object, but not past the last lane. Two halves that overlap do
  /// that in whole registers.
  Values loadInHalves(Value* base, int lowest, int span, function_ref<int(int lane, int part)> place) {
    const int half = static_cast<int>(PowerOf2Ceil(span) / 2);
    const auto loadAt = [&](int offset) -> Value* {
      return builder_.CreateAlignedLoad(FixedVectorType::get(access_.element, half),
                                        builder_.CreateGEP(access_.element, base, builder_.getInt64(lowest + offset)),
                                        access_.alignment);
    };
    return access_.fromBlock(concatenateVectors(builder_, {loadAt(0), loadAt(span - half)}), [&](int lane, int part) {
      return place(lane, part) + (place(lane, part) < half ? 0 : 2 * half - span);
    });
  }

  /// Masked stores are slow without mask registers, so a full vector avoids them.
  void storeDense(Value* block, Value* start, Value* mask, bool hasGaps) {
    const auto whole = [&] {
      return storeWholeBlock(builder_, access_.instruction, block, start, access_.alignment), Values();
    };
    const auto partial = [&] { return builder_.CreateMaskedStore(block, start, access_.alignment, mask), Values(); };
    const bool exact = elementCount(block->getType()) == lanes_.count * access_.elements && !hasGaps;
    Value* useWhole = builder_.getInt1(!mask);
    if (mask && exact && !lanes_.target.hasAvx512) useWhole = lanes_.holdsForAll(lanes_.mask);
    emitChoice(builder_, useWhole, whole, partial);
  }

  Value* maskFor(ArrayRef<int> laneAt) {
    return builder_.CreateShuffleVector(lanes_.mask, Constant::getNullValue(lanes_.mask->getType()), laneAt);
  }

  Lanes& lanes_;
  Builder& builder_;
  const Access access_;
};

}  // namespace

bool isDenseAccess(Type* type, int64_t stride, bool isStore, const Target& target) {
  constexpr int64_t kSparsest = 4;
  const int64_t bytes = elementBytes(type);
  if (bytes == 0 || stride % bytes != 0 || magnitude(stride) > kLocalMargin / kMaxLanes) return false;
  const int64_t step = std::abs(stride / bytes);
  const int64_t elements = elementCount(type);
  if (step == 0 || step == elements) return true;
  return step < elements ? !isStore : step <= kSparsest * elements && (!isStore || target.hasAvx512);
}

void widenPrefetch(Lanes& lanes, StrideGuesser& guesser, IntrinsicInst& prefetch) {
  constexpr int64_t kLine = 64;
  Value* address = prefetch.getArgOperand(0);
  const int64_t stride = guesser.strideOf(address).value_or(0);
  if (stride <= 0 || stride >= kLine) return;
  // A wrong guess does no harm here.
  Value* base = guesser.emit(lanes, address).base;
  for (int64_t offset = 0; offset < stride * lanes.count; offset += kLine) {
    Instruction* copy = prefetch.clone();
    copy->setOperand(0, lanes.builder.CreatePtrAdd(base, lanes.builder.getInt64(offset)));
    lanes.builder.Insert(copy);
  }
}

Values widenAccess(Lanes& lanes, StrideGuesser& guesser, Instruction& access) {
  return AccessWidener(lanes, access).run(guesser);
}

}  // namespace clarify::compiler
