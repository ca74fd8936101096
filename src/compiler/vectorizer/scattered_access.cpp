#include "compiler/vectorizer/scattered_access.hpp"

#include <llvm/ADT/MapVector.h>
#include <llvm/Analysis/VectorUtils.h>

#include "compiler/primitives.hpp"

namespace clarify::compiler {
namespace {

using namespace llvm;

constexpr int64_t kWord = 4;

/// `base + offsets`, where the offsets are 32-bit counts of `unit` bytes, as a gather takes them. Without a base, the
/// offsets are whole addresses.
struct Addresses {
  Value* base;
  Value* offsets;
  int64_t unit = 1;
};

/// Offsets fit 32 bits if the root lies in the small object that is accessed. LLVM's rewrites can move it outside.
bool liesInObjectOf(const Value* root, const Value* address) {
  return isa<Argument, GlobalVariable>(root->stripInBoundsOffsets()) ||
         address->stripInBoundsOffsets() == root->stripInBoundsOffsets();
}

std::optional<Addresses> narrowAddresses(Lanes& lanes, Value* address) {
  Builder& builder = lanes.builder;
  if (lanes.shapes.largeRange()) return std::nullopt;
  MapVector<Value*, APInt> terms;
  APInt constant(64, 0);
  Value* root = address;
  while (!lanes.shapes.of(root).isUniform()) {
    auto* step = dyn_cast<GetElementPtrInst>(root);
    if (!step || !step->collectOffset(step->getDataLayout(), 64, terms, constant)) return std::nullopt;
    root = step->getPointerOperand();
  }
  if (!liesInObjectOf(root, address)) return std::nullopt;
  int64_t unit = int64_t{1} << std::min(constant.countr_zero(), 3U);
  for (const auto& [index, scale] : terms) unit = std::min(unit, int64_t{1} << std::min(scale.countr_zero(), 3U));
  Type* offsetType = lanes.vectorOf(builder.getInt32Ty());
  Value* offsets = ConstantInt::get(offsetType, constant.sdiv(unit).trunc(32));
  for (const auto& [index, scale] : terms) {
    Value* narrow = builder.CreateSExtOrTrunc(lanes.vector(index), offsetType);
    offsets =
        builder.CreateAdd(builder.CreateMul(narrow, ConstantInt::get(offsetType, scale.sdiv(unit).trunc(32))), offsets);
  }
  return Addresses{lanes.base(root), offsets, unit};
}

Addresses addressesOf(Lanes& lanes, Value* address) {
  const std::optional<Addresses> narrow = narrowAddresses(lanes, address);
  return narrow ? *narrow : Addresses{nullptr, lanes.vector(address)};
}

/// For a vector of offsets, or for one.
Value* resolve(Builder& builder, const Addresses& addresses, Value* offsets) {
  return addresses.base ? builder.CreateGEP(builder.getIntNTy(8 * addresses.unit), addresses.base, offsets) : offsets;
}

/// An inactive lane gets the address of an active one.
Values eachAddress(Lanes& lanes, const Addresses& addresses) {
  Builder& builder = lanes.builder;
  Value* offsets = addresses.offsets;
  if (!lanes.allActive()) {
    Value* harmless = builder.CreateExtractElement(offsets, lanes.firstActive());
    offsets = builder.CreateSelect(lanes.mask, offsets, lanes.splat(harmless).front());
  }
  Values each = elementsOf(builder, offsets);
  for (Value*& offset : each) offset = resolve(builder, addresses, offset);
  return each;
}

class ScatteredWidener {
 public:
  ScatteredWidener(const Access& access, bool isRare)
      : access_(access),
        lanes_(access.lanes),
        builder_(lanes_.builder),
        target_(lanes_.target),
        isRare_(isRare),
        addresses_(addressesOf(lanes_, access.address)) {}

  Values store() {
    if (target_.hasAvx512 && access_.bytes >= kWord && access_.elements <= 2) return scatter();
    // Groups shuffle data in local memory, so there a guess fails often.
    const bool isWorthUnrolling =
        (!isRare_ || access_.isLocal()) && (access_.elements <= 4 || lanes_.packs(access_.type));
    return lanes_.allActive() && isWorthUnrolling && lanes_.claimUnrolling() ? storeEachLane()
                                                                             : access_.runForEachLane();
  }

  Values load() {
    const int64_t size = access_.elements * access_.bytes;
    if (isRare_ && (!target_.hasAvx2 || access_.elements > 1)) return access_.runForEachLane();
    if (size >= 4 * kWord) return loadEachVector();
    usesGatherInstructions_ = target_.hasAvx2 && (isRare_ || target_.hasFastGathers || !lanes_.claimUnrolling());
    if (!usesGatherInstructions_ && isPowerOf2_64(size)) return loadAsOneNumber(size);
    if (access_.bytes >= kWord) return gatherElements();
    return addresses_.base ? gatherWords() : access_.runForEachLane();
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
    if (!usesGatherInstructions_) return fromElements(builder_, type, loadEach(scalar, addresses));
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

  /// One load for each lane and a transposition beat a gather for each element.
  Values loadEachVector() {
    return access_.fromPacked(concatenateVectors(builder_, loadEach(access_.type, addresses_)));
  }

  /// Bytes and shorts come with the rest of a word.
  Values gatherWords() {
    const int64_t size = access_.elements * access_.bytes;
    Type* words = addresses_.offsets->getType();
    const Addresses inBytes{addresses_.base,
                            builder_.CreateMul(addresses_.offsets, ConstantInt::get(words, addresses_.unit))};
    Values parts;
    for (int64_t at = 0; at < size; at += kWord) {
      const int64_t wanted = std::min(kWord, size - at);
      Value* word = gatherBytes(advance(inBytes, at), wanted);
      for (int64_t byte = 0; byte < wanted; byte += access_.bytes) {
        Value* bits =
            builder_.CreateTrunc(builder_.CreateLShr(word, 8 * byte), words->getWithNewBitWidth(8 * access_.bytes));
        parts.push_back(builder_.CreateBitCast(bits, lanes_.vectorOf(access_.element)));
      }
    }
    return access_.fromParts(parts);
  }

  /// Gives words that start with the wanted bytes. What else is read lies in an aligned word with one of them, and so
  /// in the same page.
  Value* gatherBytes(const Addresses& addresses, int64_t wanted) {
    Value* skew = lanes_.splat(builder_.CreatePtrToInt(addresses.base, builder_.getInt32Ty())).front();
    Value* misalignment = builder_.CreateAnd(builder_.CreateAdd(addresses.offsets, skew), kWord - 1);
    Value* before = builder_.CreateBinaryIntrinsic(Intrinsic::umin, misalignment,
                                                   ConstantInt::get(skew->getType(), kWord - wanted));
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

  Values storeEachLane() {
    Value* values = lanes_.packed(access_.stored);
    for (const auto [lane, address] : enumerate(eachAddress(lanes_, addresses_))) {
      const auto picks = createSequentialMask(lane * access_.elements, access_.elements, 0);
      builder_.CreateAlignedStore(builder_.CreateShuffleVector(values, picks), address, access_.alignment);
    }
    return {};
  }

  const Access& access_;
  Lanes& lanes_;
  Builder& builder_;
  const Target& target_;
  bool isRare_;
  bool usesGatherInstructions_ = false;
  Addresses addresses_;
};

}  // namespace

Values widenScattered(const Access& access, bool isRare) {
  ScatteredWidener widener(access, isRare);
  return access.stored ? widener.store() : widener.load();
}

Values updateEachLane(Lanes& lanes, AtomicRMWInst& update) {
  if (!lanes.allActive() || update.getPointerAddressSpace() != kLocalSpace || !lanes.claimUnrolling())
    return lanes.runForEachLane(update);
  Builder& builder = lanes.builder;
  Values results = elementsOf(builder, lanes.vector(update.getValOperand()));
  for (const auto [value, address] : zip(results, eachAddress(lanes, addressesOf(lanes, update.getPointerOperand()))))
    value = builder.CreateAtomicRMW(update.getOperation(), address, value, update.getAlign(), update.getOrdering());
  return {fromElements(builder, lanes.vectorOf(update.getType()), results)};
}

}  // namespace clarify::compiler
