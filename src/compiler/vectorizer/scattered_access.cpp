#include "compiler/vectorizer/scattered_access.hpp"

#include <llvm/ADT/MapVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IntrinsicsX86.h>

#include "compiler/analysis/pointer_bias.hpp"
#include "compiler/primitives.hpp"
#include "compiler/vectorizer/transposition.hpp"

namespace clarify::compiler {
namespace {

using namespace llvm;

/// `base + offsets`, where the offsets are 32-bit counts of `unit` bytes, as a gather takes them. Without a base, the
/// offsets are whole addresses.
struct Addresses {
  Value* base;
  Value* offsets;
  int64_t unit = 1;
};

/// An address as a uniform root, plus a constant, plus indices that each have a scale in bytes.
struct AddressSum {
  Value* root;
  APInt constant{64, 0};
  MapVector<Value*, APInt> terms;

  bool mayLeaveRootsObject() const {
    return any_of(terms, [](const auto& term) { return mayLeadToOtherObject(*term.first); });
  }

  /// The root plus the constant and the terms, with the scalar that `valueOf` gives for each index.
  Value* emit(Lanes& lanes, function_ref<Value*(Value*)> valueOf) const {
    Builder& builder = lanes.builder;
    Value* bytes = builder.getInt(constant);
    for (const auto& [index, scale] : terms) {
      Value* value = builder.CreateSExtOrTrunc(valueOf(index), builder.getInt64Ty());
      bytes = builder.CreateAdd(builder.CreateMul(value, builder.getInt(scale)), bytes);
    }
    return builder.CreatePtrAdd(lanes.base(root), bytes);
  }
};

/// Empty unless the lanes' addresses are known to be less than 2^31 bytes apart.
std::optional<AddressSum> decompose(Value* address, const ShapeAnalysis& shapes) {
  if (shapes.largeRange()) return std::nullopt;
  AddressSum sum{address};
  while (!shapes.of(sum.root).isUniform()) {
    auto* step = dyn_cast<GetElementPtrInst>(sum.root);
    if (!step || !step->collectOffset(step->getDataLayout(), 64, sum.terms, sum.constant)) return std::nullopt;
    sum.root = step->getPointerOperand();
  }
  const bool isInScratch = is_contained({kPrivateSpace, kLocalSpace}, address->getType()->getPointerAddressSpace());
  if (!isInScratch && sum.mayLeaveRootsObject()) return std::nullopt;
  return sum;
}

/// The low 32 bits of each lane's distance from the root. They are all of it if the root lies in the small object.
Addresses relativeToRoot(Lanes& lanes, const AddressSum& sum) {
  Builder& builder = lanes.builder;
  int64_t unit = int64_t{1} << std::min(sum.constant.countr_zero(), 3U);
  for (const auto& [index, scale] : sum.terms) unit = std::min(unit, int64_t{1} << std::min(scale.countr_zero(), 3U));
  Type* offsetType = lanes.vectorOf(builder.getInt32Ty());
  Value* offsets = ConstantInt::get(offsetType, sum.constant.sdiv(unit).trunc(32));
  for (const auto& [index, scale] : sum.terms) {
    Value* narrow = builder.CreateSExtOrTrunc(lanes.vector(index), offsetType);
    offsets =
        builder.CreateAdd(builder.CreateMul(narrow, ConstantInt::get(offsetType, scale.sdiv(unit).trunc(32))), offsets);
  }
  return {lanes.base(sum.root), offsets, unit};
}

/// If only one index differs between lanes, and a gather can take it as it is, no bias can make it overflow.
std::optional<Addresses> withIndexAsOffset(Lanes& lanes, const AddressSum& sum, int64_t elementBytes) {
  Builder& builder = lanes.builder;
  const auto differs = [&](const auto& term) { return !lanes.shapes.of(term.first).isUniform(); };
  if (count_if(sum.terms, differs) != 1) return std::nullopt;
  const auto [index, scale] = *find_if(sum.terms, differs);
  const DataLayout& layout = builder.GetInsertBlock()->getDataLayout();
  // Elements narrower than a word are gathered by byte offsets, which are rounded down to words.
  const bool fits = elementBytes >= kWordBytes ? scale.isPowerOf2() && scale.ule(8)
                                               : scale == 1 && isKnownNonNegative(index, SimplifyQuery(layout));
  const auto* extension = dyn_cast<ZExtInst>(index);
  const bool has32Bits = ComputeMaxSignificantBits(index, layout) <= 32 ||
                         (extension && extension->hasNonNeg() && extension->getSrcTy()->isIntegerTy(32));
  if (!fits || !has32Bits) return std::nullopt;
  Value* base = sum.emit(lanes, [&](Value* term) { return term == index ? builder.getInt64(0) : lanes.base(term); });
  return Addresses{base, builder.CreateSExtOrTrunc(lanes.vector(index), lanes.vectorOf(builder.getInt32Ty())),
                   scale.getSExtValue()};
}

/// All lanes access one small object, so their distances from an active lane fit in 32 bits wherever the root lies.
Addresses relativeToActiveLane(Lanes& lanes, const AddressSum& sum) {
  Builder& builder = lanes.builder;
  const Addresses fromRoot = relativeToRoot(lanes, sum);
  Value* lane = lanes.firstActive();
  Value* base = sum.emit(lanes, [&](Value* index) { return builder.CreateExtractElement(lanes.vector(index), lane); });
  Value* origin = lanes.splat(builder.CreateExtractElement(fromRoot.offsets, lane)).front();
  return {base, builder.CreateSub(fromRoot.offsets, origin), fromRoot.unit};
}

Addresses addressesOf(Lanes& lanes, Value* address, int64_t elementBytes) {
  const std::optional<AddressSum> sum = decompose(address, lanes.shapes);
  if (!sum) return {nullptr, lanes.vector(address)};
  // A term may lead all lanes far from the root, as the distance from local memory to the checker's marks does.
  if (!sum->mayLeaveRootsObject() && !mayBeBiased(*sum->root, lanes.builder.GetInsertBlock()->getDataLayout()))
    return relativeToRoot(lanes, *sum);
  const std::optional<Addresses> exact = withIndexAsOffset(lanes, *sum, elementBytes);
  return exact ? *exact : relativeToActiveLane(lanes, *sum);
}

/// Turns a vector of offsets, or a single one, into addresses.
Value* resolve(Builder& builder, const Addresses& addresses, Value* offsets) {
  return addresses.base ? builder.CreateGEP(builder.getIntNTy(8 * addresses.unit), addresses.base, offsets) : offsets;
}

/// One store and a load for each element. Extracting them in registers takes more work, and where they are the
/// addresses of updates, it can make AMD's processors ten times slower. The accesses are volatile, or LLVM would do
/// just that.
Values elementsThroughStack(Builder& builder, Value* vector) {
  Type* element = vector->getType()->getScalarType();
  AllocaInst* slot = createStackSlot(builder, vector->getType());
  slot->setAlignment(std::min(slot->getAlign(), Align(64)));
  builder.CreateAlignedStore(vector, slot, slot->getAlign(), /*isVolatile=*/true);
  Values elements;
  for (unsigned index = 0; index < elementCount(vector->getType()); ++index)
    elements.push_back(
        builder.CreateLoad(element, builder.CreateConstGEP1_32(element, slot, index), /*isVolatile=*/true));
  return elements;
}

/// A scalar address for each lane. An inactive lane gets the address of an active one, so that it cannot fault.
Values eachAddress(Lanes& lanes, const Addresses& addresses, bool throughStack = false) {
  Builder& builder = lanes.builder;
  Value* offsets = addresses.offsets;
  if (!lanes.allActive()) {
    Value* harmless = builder.CreateExtractElement(offsets, lanes.firstActive());
    offsets = builder.CreateSelect(lanes.mask, offsets, lanes.splat(harmless).front());
  }
  Values each = throughStack ? elementsThroughStack(builder, offsets) : elementsOf(builder, offsets);
  for (Value*& offset : each) offset = resolve(builder, addresses, offset);
  return each;
}

class ScatteredWidener {
 public:
  ScatteredWidener(const LoadOrStore& access, AccessStrategy strategy)
      : access_(access),
        lanes_(access.lanes),
        builder_(lanes_.builder),
        isUnrolled_(strategy == AccessStrategy::Unrolled),
        addresses_(addressesOf(lanes_, access.address, access.bytes)) {}

  Values store() { return isUnrolled_ ? storeEachLane() : scatter(); }

  Values load() {
    const int64_t size = access_.elements * access_.bytes;
    if (isUnrolled_ && loadsWholeValuePerLane(size))
      return size >= kLargeValueBytes ? loadEachVector() : loadAsOneNumber(size);
    return access_.bytes >= kWordBytes ? gatherElements() : gatherWords();
  }

  /// If the lanes of each register read within one aligned block, the block is loaded and its elements are permuted.
  Values permute() {
    if (!addresses_.base || addresses_.unit != kWordBytes) return gatherElements();
    const unsigned width = lanes_.target.nativeLanes();
    Values offsets;
    Values origins;
    Values spreads;
    for (unsigned first = 0; first < lanes_.count; first += width) {
      offsets.push_back(builder_.CreateShuffleVector(addresses_.offsets, createSequentialMask(first, width, 0)));
      origins.push_back(
          builder_.CreateAnd(builder_.CreateExtractElement(offsets.back(), uint64_t{0}), -int64_t{width}));
      spreads.push_back(builder_.CreateXor(offsets.back(), builder_.CreateVectorSplat(width, origins.back())));
    }
    Type* words = offsets.front()->getType();
    Value* leaves = builder_.CreateICmpUGE(builder_.CreateOr(spreads), ConstantInt::get(words, width));
    const auto fromBlocks = [&] {
      const Intrinsic::ID instruction = width == 16 ? Intrinsic::x86_avx512_permvar_si_512 : Intrinsic::x86_avx2_permd;
      Values pieces;
      for (const auto [offset, origin] : zip(offsets, origins)) {
        Value* block = builder_.CreateAlignedLoad(words, resolve(builder_, addresses_, origin), Align(1));
        pieces.push_back(builder_.CreateIntrinsic(instruction, {}, {block, offset}));
      }
      Value* whole = pieces.size() == 1 ? pieces.front() : concatenateVectors(builder_, pieces);
      return Values{builder_.CreateBitCast(whole, lanes_.vectorOf(access_.element))};
    };
    return emitChoice(builder_, builder_.CreateIsNull(builder_.CreateBitCast(leaves, builder_.getIntNTy(width))),
                      fromBlocks, [&] { return gatherElements(); });
  }

 private:
  Addresses advance(Addresses addresses, int64_t bytes) {
    Value*& start = addresses.base ? addresses.base : addresses.offsets;
    start = builder_.CreatePtrAdd(start, builder_.getInt64(bytes));
    return addresses;
  }

  Values loadEach(Type* type, const Addresses& addresses) {
    Values each = eachAddress(lanes_, addresses);
    for (Value*& value : each) value = builder_.CreateAlignedLoad(type, value, Align(1));
    return each;
  }

  Value* gather(Type* scalar, const Addresses& addresses) {
    Type* type = lanes_.vectorOf(scalar);
    if (isUnrolled_) return fromElements(builder_, type, loadEach(scalar, addresses));
    return builder_.CreateMaskedGather(type, resolve(builder_, addresses, addresses.offsets), Align(1), lanes_.mask);
  }

  Values gatherElements() {
    Values parts;
    for (int part = 0; part < access_.elements; ++part)
      parts.push_back(gather(access_.element, advance(addresses_, part * access_.bytes)));
    return access_.fromParts(parts);
  }

  Values loadAsOneNumber(int64_t size) {
    if (access_.elements == 1) return gatherElements();
    Type* packed = FixedVectorType::get(access_.element, lanes_.count * access_.elements);
    return access_.fromPacked(builder_.CreateBitCast(gather(builder_.getIntNTy(8 * size), addresses_), packed));
  }

  bool transposes() const { return !lanes_.packs(access_.type) && canTranspose(access_.type, lanes_.count); }

  Values loadEachVector() {
    const Values rows = loadEach(access_.type, addresses_);
    return transposes() ? partsFromRows(builder_, rows) : access_.fromPacked(concatenateVectors(builder_, rows));
  }

  /// There are no gathers of bytes or shorts, so this gathers whole words and cuts them out.
  Values gatherWords() {
    const int64_t size = access_.elements * access_.bytes;
    Type* words = addresses_.offsets->getType();
    const Addresses inBytes{addresses_.base,
                            builder_.CreateMul(addresses_.offsets, ConstantInt::get(words, addresses_.unit))};
    Values parts;
    for (int64_t at = 0; at < size; at += kWordBytes) {
      const int64_t wanted = std::min(kWordBytes, size - at);
      Value* word = gatherBytes(advance(inBytes, at), wanted);
      for (int64_t byte = 0; byte < wanted; byte += access_.bytes) {
        Value* bits =
            builder_.CreateTrunc(builder_.CreateLShr(word, 8 * byte), words->getWithNewBitWidth(8 * access_.bytes));
        parts.push_back(builder_.CreateBitCast(bits, lanes_.vectorOf(access_.element)));
      }
    }
    return access_.fromParts(parts);
  }

  /// Returns words that start with the wanted bytes. Each other byte that is read shares an aligned word with a wanted
  /// one, so it lies in the same page and cannot fault.
  Value* gatherBytes(const Addresses& addresses, int64_t wanted) {
    Value* skew = lanes_.splat(builder_.CreatePtrToInt(addresses.base, builder_.getInt32Ty())).front();
    Value* misalignment = builder_.CreateAnd(builder_.CreateAdd(addresses.offsets, skew), kWordBytes - 1);
    Value* before = builder_.CreateBinaryIntrinsic(Intrinsic::umin, misalignment,
                                                   ConstantInt::get(skew->getType(), kWordBytes - wanted));
    Value* word = gather(builder_.getInt32Ty(), {addresses.base, builder_.CreateSub(addresses.offsets, before)});
    return builder_.CreateLShr(word, builder_.CreateShl(before, 3));
  }

  Values scatter() {
    for (const auto [part, values] : enumerate(lanes_.parts(access_.stored))) {
      const Addresses addresses = advance(addresses_, static_cast<int64_t>(part) * access_.bytes);
      builder_.CreateMaskedScatter(values, resolve(builder_, addresses, addresses.offsets), access_.alignment,
                                   lanes_.mask);
    }
    return {};
  }

  Values storedRows() {
    if (transposes()) return rowsFromParts(builder_, lanes_.parts(access_.stored));
    Value* values = lanes_.packed(access_.stored);
    Values rows;
    for (unsigned lane = 0; lane < lanes_.count; ++lane)
      rows.push_back(
          builder_.CreateShuffleVector(values, createSequentialMask(lane * access_.elements, access_.elements, 0)));
    return rows;
  }

  Values storeEachLane() {
    const Values rows = storedRows();
    for (const auto [row, address] : zip(rows, eachAddress(lanes_, addresses_)))
      builder_.CreateAlignedStore(row, address, access_.alignment);
    return {};
  }

  const LoadOrStore& access_;
  Lanes& lanes_;
  Builder& builder_;
  bool isUnrolled_;
  Addresses addresses_;
};

}  // namespace

bool hasNarrowOffsets(Value* address, const ShapeAnalysis& shapes) { return decompose(address, shapes).has_value(); }

Values widenScattered(const LoadOrStore& access, AccessStrategy strategy) {
  if (strategy == AccessStrategy::LaneLoop) return access.runForEachLane();
  ScatteredWidener widener(access, strategy);
  if (strategy == AccessStrategy::Permute) return widener.permute();
  return access.stored ? widener.store() : widener.load();
}

Values updateEachLane(Lanes& lanes, AtomicRMWInst& update) {
  Builder& builder = lanes.builder;
  Values results = elementsOf(builder, lanes.vector(update.getValOperand()));
  const Addresses addresses = addressesOf(lanes, update.getPointerOperand(), elementBytes(update.getType()));
  for (const auto [value, address] : zip(results, eachAddress(lanes, addresses, /*throughStack=*/true)))
    value = builder.CreateAtomicRMW(update.getOperation(), address, value, update.getAlign(), update.getOrdering());
  return {fromElements(builder, lanes.vectorOf(update.getType()), results)};
}

}  // namespace clarify::compiler
