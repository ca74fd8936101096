#include "compiler/vectorizer/memory.hpp"

#include "compiler/primitives.hpp"
#include "protocol/launch_abi.hpp"

#include <llvm/ADT/MapVector.h>
#include <llvm/Analysis/VectorUtils.h>

namespace clarify::compiler {
namespace {

using namespace llvm;

/// Zero if the type's elements cannot be the elements of a vector in memory.
int64_t elementBytes(const Type* type) {
  if (type->isPtrOrPtrVectorTy()) return sizeof(void*);
  const unsigned bits = type->isAggregateType() ? 0 : type->getScalarSizeInBits();
  return bits >= 8 && bits <= 64 && isPowerOf2_32(bits) ? bits / 8 : 0;
}

bool hasMaskedAccess(int64_t bytes, const Target& target) { return target.hasAvx512 || (target.hasAvx2 && bytes >= 4); }

/// Addresses as `base + offsets`, where the offsets are 32-bit counts of `unit` bytes: what a gather takes.
struct NarrowAddresses {
  Value* base;
  Value* offsets;
  int64_t unit;
};

class AccessWidener {
 public:
  AccessWidener(Lanes& lanes, Instruction& access)
      : lanes_(lanes),
        builder_(lanes.builder),
        access_(access),
        store_(dyn_cast<StoreInst>(&access)),
        address_(getLoadStorePointerOperand(&access)),
        type_(getLoadStoreType(&access)),
        element_(type_->getScalarType()),
        elements_(static_cast<int>(elementCount(type_))),
        bytes_(elementBytes(type_)) {}

  Values run(StrideGuesser& guesser) {
    if (bytes_ == 0 || access_.isAtomic() || access_.isVolatile()) return lanes_.runForEachLane(access_);
    const Stride stride = guesser.strideOf(address_);
    if (!stride || !isDenseAccess(type_, *stride, store_ != nullptr, lanes_.target)) return scattered(/*isRare=*/false);
    const auto [base, holds] = guesser.emit(lanes_, address_);
    Value* usable = holds;
    const bool needsAllLanes = *stride != 0 && !ignoresMask() && !hasMaskedAccess(bytes_, lanes_.target);
    if (needsAllLanes) usable = builder_.CreateAnd(holds, lanes_.holdsForAll(lanes_.mask));
    Value* start = base;
    return emitChoice(
        builder_, usable, [&] { return *stride == 0 ? shared(start) : dense(start, *stride / bytes_, needsAllLanes); },
        [&] { return scattered(/*isRare=*/true); });
  }

 private:
  Align alignment() const { return std::min(getLoadStoreAlignment(&access_), Align(bytes_)); }
  bool isLocal() const { return address_->getType()->getPointerAddressSpace() == kLocalSpace; }
  /// Local memory has a margin, so what the inactive lanes would load is there.
  bool ignoresMask() const { return lanes_.allActive() || (!store_ && isLocal()); }
  Values storedParts() { return lanes_.parts(store_->getValueOperand()); }

  /// All lanes have one address. Of several stores, the last lane's stays, as it would at width 1.
  Values shared(Value* address) {
    if (!store_) return lanes_.splat(builder_.CreateAlignedLoad(type_, address, alignment()));
    Value* lane = lanes_.lastActive();
    Values last = storedParts();
    for (Value*& part : last) part = builder_.CreateExtractElement(part, lane);
    builder_.CreateAlignedStore(fromElements(builder_, type_, last), address, alignment());
    return {};
  }

  /// Lanes lie `step` elements apart, so one access covers them all.
  Values dense(Value* base, int64_t step, bool allActive) {
    const int count = static_cast<int>(lanes_.count);
    const int lowest = static_cast<int>(std::min<int64_t>(0, step * (count - 1)));
    const auto place = [&](int lane, int part) { return static_cast<int>(lane * step + part - lowest); };
    const int span = static_cast<int>(std::abs(step)) * (count - 1) + elements_;
    const bool hasGaps = std::abs(step) > elements_;
    allActive |= ignoresMask();
    if (!store_ && allActive && hasGaps) return loadWithGaps(base, lowest, span, place);
    const bool masked = !allActive || hasGaps;
    const int length = masked ? static_cast<int>(PowerOf2Ceil(span)) : span;
    const bool isPlainTransposition = elements_ > 1 && step == elements_ && length == span;

    SmallVector<int> laneAt(length, count);
    SmallVector<int> sourceAt(length, PoisonMaskElem);
    for (int lane = 0; lane < count; ++lane) {
      for (int part = 0; part < elements_; ++part) {
        laneAt[place(lane, part)] = lane;
        sourceAt[place(lane, part)] = part * count + lane;
      }
    }
    Value* start = builder_.CreateGEP(element_, base, builder_.getInt64(lowest));
    if (store_) {
      const Values parts = storedParts();
      Value* block = builder_.CreateShuffleVector(concatenate(parts), sourceAt);
      if (isPlainTransposition) lanes_.transpositions.beforeStores.push_back({block, {parts.begin(), parts.end()}});
      storeDense(block, start, masked ? maskFor(laneAt) : nullptr, hasGaps);
      return {};
    }
    Type* blockType = FixedVectorType::get(element_, length);
    const auto whole = [&] { return Values{builder_.CreateAlignedLoad(blockType, start, alignment())}; };
    const auto partial = [&] {
      return Values{builder_.CreateMaskedLoad(blockType, start, alignment(), maskFor(laneAt))};
    };
    // Spreading a mask over the elements costs more than testing it.
    Value* useWhole = masked && isPlainTransposition ? lanes_.holdsForAll(lanes_.mask) : builder_.getInt1(!masked);
    Value* block = emitChoice(builder_, useWhole, whole, partial).front();
    Values parts = separate(block, place);
    if (isPlainTransposition) lanes_.transpositions.afterLoads.push_back({block, {parts.begin(), parts.end()}});
    return parts;
  }

  /// A load may read the gaps, which lie inside the object, but not past the last lane. Two halves that overlap do
  /// that in whole registers.
  Values loadWithGaps(Value* base, int lowest, int span, function_ref<int(int lane, int part)> place) {
    const int half = static_cast<int>(PowerOf2Ceil(span) / 2);
    const auto loadAt = [&](int offset) -> Value* {
      return builder_.CreateAlignedLoad(FixedVectorType::get(element_, half),
                                        builder_.CreateGEP(element_, base, builder_.getInt64(lowest + offset)),
                                        alignment());
    };
    return separate(concatenate({loadAt(0), loadAt(span - half)}), [&](int lane, int part) {
      return place(lane, part) + (place(lane, part) < half ? 0 : 2 * half - span);
    });
  }

  /// Masked stores are slow without mask registers, so a full vector avoids them.
  void storeDense(Value* block, Value* start, Value* mask, bool hasGaps) {
    const auto whole = [&] { return builder_.CreateAlignedStore(block, start, alignment()), Values(); };
    const auto partial = [&] { return builder_.CreateMaskedStore(block, start, alignment(), mask), Values(); };
    const bool exact = elementCount(block->getType()) == lanes_.count * elements_ && !hasGaps;
    Value* useWhole = builder_.getInt1(!mask);
    if (mask && exact && !lanes_.target.hasAvx512) useWhole = lanes_.holdsForAll(lanes_.mask);
    emitChoice(builder_, useWhole, whole, partial);
  }

  Value* maskFor(ArrayRef<int> laneAt) {
    return builder_.CreateShuffleVector(lanes_.mask, Constant::getNullValue(lanes_.mask->getType()), laneAt);
  }

  Value* concatenate(ArrayRef<Value*> vectors) {
    return vectors.size() == 1 ? vectors.front() : concatenateVectors(builder_, vectors);
  }

  Values separate(Value* block, function_ref<int(int lane, int part)> place) {
    Values parts;
    for (int part = 0; part < elements_; ++part) {
      SmallVector<int> picks;
      for (int lane = 0; lane < static_cast<int>(lanes_.count); ++lane) picks.push_back(place(lane, part));
      parts.push_back(builder_.CreateShuffleVector(block, picks));
    }
    return parts;
  }

  /// Each lane has an address of its own. Where that is rare, short code matters more than fast code.
  Values scattered(bool isRare) {
    const Target& target = lanes_.target;
    if (store_ && target.hasAvx512 && bytes_ >= 4 && elements_ <= 2) return scatter();
    // Groups shuffle data in local memory, so there a guess fails often.
    const bool isWorthUnrolling = !isRare || isLocal();
    if (store_)
      return lanes_.allActive() && isWorthUnrolling && elements_ <= 4 ? storeEachLane()
                                                                      : lanes_.runForEachLane(access_);
    if (elements_ * bytes_ >= 16 && !isRare) return loadEachVector();
    if (!target.hasAvx2 || (isRare && elements_ > 1)) return lanes_.runForEachLane(access_);
    if (bytes_ >= 4) return gather();
    const auto narrow = narrowAddresses();
    return narrow && alignment() >= bytes_ ? gatherWords(*narrow) : lanes_.runForEachLane(access_);
  }

  std::optional<NarrowAddresses> narrowAddresses() {
    if (lanes_.shapes.largeRange()) return std::nullopt;
    MapVector<Value*, APInt> terms;
    APInt constant(64, 0);
    Value* root = address_;
    while (!lanes_.shapes.of(root).isUniform()) {
      auto* step = dyn_cast<GetElementPtrInst>(root);
      if (!step || !step->collectOffset(access_.getDataLayout(), 64, terms, constant)) return std::nullopt;
      root = step->getPointerOperand();
    }
    // Offsets fit 32 bits if the root lies in the small object that is accessed. LLVM's rewrites can move it outside.
    if (!isa<Argument, GlobalVariable>(root->stripInBoundsOffsets()) && !isInBoundsChain(root)) return std::nullopt;
    int64_t unit = int64_t{1} << std::min(constant.countr_zero(), 3U);
    for (const auto& [index, scale] : terms) unit = std::min(unit, int64_t{1} << std::min(scale.countr_zero(), 3U));
    Type* offsetType = lanes_.vectorOf(builder_.getInt32Ty());
    Value* offsets = ConstantInt::get(offsetType, constant.sdiv(unit).trunc(32));
    for (const auto& [index, scale] : terms) {
      Value* narrow = builder_.CreateSExtOrTrunc(lanes_.vector(index), offsetType);
      offsets = builder_.CreateAdd(builder_.CreateMul(narrow, ConstantInt::get(offsetType, scale.sdiv(unit).trunc(32))),
                                   offsets);
    }
    return NarrowAddresses{lanes_.base(root), offsets, unit};
  }

  bool isInBoundsChain(const Value* root) const {
    return address_->stripInBoundsOffsets() == root->stripInBoundsOffsets();
  }

  Value* addressesOf(int part) {
    const auto narrow = narrowAddresses();
    Value* start = builder_.CreateConstGEP1_64(element_, narrow ? narrow->base : lanes_.vector(address_), part);
    if (!narrow) return start;
    return builder_.CreateGEP(builder_.getIntNTy(8 * narrow->unit), start, narrow->offsets);
  }

  Values gather() {
    Values parts;
    for (int part = 0; part < elements_; ++part) {
      parts.push_back(
          builder_.CreateMaskedGather(lanes_.vectorOf(element_), addressesOf(part), alignment(), lanes_.mask));
    }
    return parts;
  }

  Values scatter() {
    for (const auto [part, values] : enumerate(storedParts())) {
      builder_.CreateMaskedScatter(values, addressesOf(static_cast<int>(part)), alignment(), lanes_.mask);
    }
    return {};
  }

  Values storeEachLane() {
    const auto narrow = narrowAddresses();
    const Values places = elementsOf(builder_, narrow ? narrow->offsets : lanes_.vector(address_));
    Value* values =
        builder_.CreateShuffleVector(concatenate(storedParts()), createInterleaveMask(lanes_.count, elements_));
    for (const auto [lane, place] : enumerate(places)) {
      Value* address = narrow ? builder_.CreateGEP(builder_.getIntNTy(8 * narrow->unit), narrow->base, place) : place;
      builder_.CreateAlignedStore(
          builder_.CreateShuffleVector(values, createSequentialMask(lane * elements_, elements_, 0)), address,
          alignment());
    }
    return {};
  }

  /// x86 gathers no bytes. The aligned word around an element is safe to read, since it lies in the same page.
  Values gatherWords(const NarrowAddresses& narrow) {
    Type* words = narrow.offsets->getType();
    const auto number = [&](int64_t value) { return ConstantInt::getSigned(words, value); };
    Value* skew = builder_.CreateAnd(builder_.CreatePtrToInt(narrow.base, builder_.getInt32Ty()), 3);
    Value* base = builder_.CreatePtrAdd(narrow.base, builder_.CreateNeg(skew));
    Value* first =
        builder_.CreateAdd(builder_.CreateMul(narrow.offsets, number(narrow.unit)), lanes_.splat(skew).front());
    Values parts;
    for (int part = 0; part < elements_; ++part) {
      Value* offsets = builder_.CreateAdd(first, number(part * bytes_));
      Value* word = builder_.CreateMaskedGather(
          words, builder_.CreatePtrAdd(base, builder_.CreateAnd(offsets, number(-4))), Align(4), lanes_.mask);
      Value* bits = builder_.CreateLShr(word, builder_.CreateShl(builder_.CreateAnd(offsets, 3), 3));
      parts.push_back(builder_.CreateBitCast(builder_.CreateTrunc(bits, words->getWithNewBitWidth(8 * bytes_)),
                                             lanes_.vectorOf(element_)));
    }
    return parts;
  }

  /// One load for each lane and a transposition beat a gather for each element.
  Values loadEachVector() {
    Value* addresses = lanes_.vector(address_);
    if (!lanes_.allActive()) {
      Value* harmless = builder_.CreateExtractElement(addresses, lanes_.firstActive());
      addresses = builder_.CreateSelect(lanes_.mask, addresses, lanes_.splat(harmless).front());
    }
    Values rows;
    for (Value* address : elementsOf(builder_, addresses))
      rows.push_back(builder_.CreateAlignedLoad(type_, address, alignment()));
    return separate(concatenate(rows), [&](int lane, int part) { return lane * elements_ + part; });
  }

  Lanes& lanes_;
  Builder& builder_;
  Instruction& access_;
  StoreInst* store_;
  Value* address_;
  Type* type_;
  Type* element_;
  int elements_;
  int64_t bytes_;
};

}  // namespace

bool isDenseAccess(Type* type, int64_t stride, bool isStore, const Target& target) {
  constexpr int64_t kSparsest = 4;
  const int64_t bytes = elementBytes(type);
  if (bytes == 0 || stride % bytes != 0 || magnitude(stride) > kLocalMargin / kMaxLanes) return false;
  const int64_t step = std::abs(stride / bytes);
  const int64_t elements = elementCount(type);
  if (step == 0 || step == elements) return true;
  return step > elements && step <= kSparsest * elements && (!isStore || target.hasAvx512);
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
