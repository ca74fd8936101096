#include "compiler/vectorizer/memory.hpp"

#include <llvm/Analysis/VectorUtils.h>

#include "compiler/passes/streaming.hpp"
#include "compiler/vectorizer/scattered_access.hpp"
#include "compiler/vectorizer/shared_updates.hpp"

namespace clarify::compiler {
namespace {

using namespace llvm;

/// Emits the strategies that make one access for all lanes: Broadcast and Dense.
class StridedAccessWidener {
 public:
  StridedAccessWidener(Lanes& lanes, const AccessSite& site)
      : lanes_(lanes), builder_(lanes.builder), site_(site), access_(lanes, *site.instruction) {}

  Values run(StrideGuesser& guesser, const AccessPlan& plan) {
    const StrideGuesser::Guess guess = guesser.emit(lanes_, access_.address);
    const bool isDense = plan.strategy == AccessStrategy::Dense;
    const bool testsMask = isDense && needsFullMask(site_, lanes_.target);
    Value* usable = testsMask ? builder_.CreateAnd(guess.holds, lanes_.holdsForAll(lanes_.mask)) : guess.holds;
    return emitChoice(
        builder_, usable,
        [&] {
          return isDense ? dense(guess.base, *site_.stride / access_.bytes, testsMask || mayIgnoreMask(site_))
                         : broadcast(guess.base);
        },
        [&] { return widenScattered(access_, plan.fallback.value_or(AccessStrategy::LaneLoop)); });
  }

 private:
  /// All lanes have one address. Of several stores, the last lane's stays, as it would at width 1.
  Values broadcast(Value* address) {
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

  /// A load may read the gaps between lanes, which lie inside the object, but nothing past the last lane. Two
  /// overlapping loads of whole registers cover exactly that range.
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
    if (mask && exact && !lanes_.target.hasMaskRegisters) useWhole = lanes_.holdsForAll(lanes_.mask);
    emitChoice(builder_, useWhole, whole, partial);
  }

  Value* maskFor(ArrayRef<int> laneAt) {
    return builder_.CreateShuffleVector(lanes_.mask, Constant::getNullValue(lanes_.mask->getType()), laneAt);
  }

  Lanes& lanes_;
  Builder& builder_;
  const AccessSite& site_;
  const LoadOrStore access_;
};

Values widenAtomic(Lanes& lanes, Instruction& atomic, AccessStrategy strategy) {
  if (strategy == AccessStrategy::LaneLoop) return lanes.runForEachLane(atomic);
  auto& update = cast<AtomicRMWInst>(atomic);
  if (strategy != AccessStrategy::Reduction) return updateEachLane(lanes, update);
  emitSharedUpdate(lanes, update);
  return {};
}

}  // namespace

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

void widenAccess(Lanes& lanes, StrideGuesser& guesser, const AccessSite& site, const AccessPlan& plan) {
  Instruction& access = *site.instruction;
  if (plan.strategy == AccessStrategy::Uniform) {
    lanes.runOnce(access);
  } else if (plan.kind == AccessKind::Atomic) {
    lanes.setVarying(&access, widenAtomic(lanes, access, plan.strategy));
  } else if (plan.strategy == AccessStrategy::Broadcast || plan.strategy == AccessStrategy::Dense) {
    lanes.setVarying(&access, StridedAccessWidener(lanes, site).run(guesser, plan));
  } else {
    lanes.setVarying(&access, widenScattered(LoadOrStore(lanes, access), plan.strategy));
  }
}

}  // namespace clarify::compiler
