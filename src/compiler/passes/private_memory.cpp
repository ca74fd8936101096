#include "compiler/passes/private_memory.hpp"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Support/KnownBits.h>

#include "compiler/passes/item_function.hpp"
#include "compiler/primitives.hpp"
#include "protocol/launch_abi.hpp"

namespace clarify::compiler {
namespace {

using namespace llvm;

/// Changes the layout of one variable so that the lanes' copies alternate in pieces, called granules. A granule is as
/// large as the largest element that is accessed.
class Interleaver {
 public:
  explicit Interleaver(AllocaInst& variable) : variable_(variable), layout_(variable.getDataLayout()) {}

  /// False if some use could see the layout: the address escapes, or an access straddles granules.
  bool findAccesses() {
    SetVector<Value*> addresses;
    addresses.insert(&variable_);
    for (size_t next = 0; next < addresses.size(); ++next) {
      for (const Use& use : addresses[next]->uses()) {
        auto* user = cast<Instruction>(use.getUser());
        if (isa<GetElementPtrInst, AddrSpaceCastInst>(user) ||
            (isa<PHINode, SelectInst>(user) && pointsIntoVariable(*user))) {
          addresses.insert(user);
        } else if (!isa<ICmpInst>(user) && !addAccess(*user, use)) {
          return false;
        }
      }
    }
    return all_of(fills_, [&](const MemIntrinsic* fill) { return isWholeElements(*fill); });
  }

  uint64_t granule() const { return granule_; }

  void rewrite(Value* lane, unsigned lanes) {
    for (MemIntrinsic* fill : fills_) expand(*fill);
    for (Instruction* access : accesses_) {
      Builder builder(access);
      Value* offset =
          builder.CreateSub(builder.CreatePtrToInt(getLoadStorePointerOperand(access), builder.getInt64Ty()),
                            builder.CreatePtrToInt(&variable_, builder.getInt64Ty()));
      Type* type = getLoadStoreType(access);
      const uint64_t elementBytes = layout_.getTypeStoreSize(type->getScalarType());
      const auto addressOf = [&](unsigned element) {
        Value* at = builder.CreateAdd(offset, builder.getInt64(element * elementBytes));
        Value* within = elementBytes == granule_ ? builder.getInt64(0) : builder.CreateAnd(at, granule_ - 1);
        Value* row =
            builder.CreateAdd(builder.CreateMul(builder.CreateSub(at, within), builder.getInt64(lanes)), within);
        return builder.CreateInBoundsPtrAdd(builder.CreateInBoundsPtrAdd(&variable_, row),
                                            builder.CreateMul(lane, builder.getInt64(granule_)));
      };
      splitAccess(builder, *access, addressOf, Align(elementBytes));
    }
  }

 private:
  bool pointsIntoVariable(const Value& address) const {
    SmallVector<const Value*> objects;
    getUnderlyingObjects(&address, objects, nullptr, /*MaxLookup=*/0);
    return objects.size() == 1 && objects.front() == &variable_;
  }

  bool addAccess(Instruction& user, const Use& use) {
    if (auto* fill = dyn_cast<MemIntrinsic>(&user)) {
      fills_.insert(fill);
      return !isa<MemMoveInst>(fill);
    }
    const bool isAddress = isa<LoadInst>(user) || (isa<StoreInst>(user) && use.getOperandNo() == 1);
    if (!isAddress || user.isAtomic() || getLoadStoreType(&user)->isAggregateType()) return false;
    Type* element = getLoadStoreType(&user)->getScalarType();
    const uint64_t bytes = layout_.getTypeStoreSize(element);
    granule_ = std::max(granule_, bytes);
    accesses_.push_back(&user);
    return isPowerOf2_64(bytes) && layout_.typeSizeEqualsStoreSize(element) && getLoadStoreAlignment(&user) >= bytes;
  }

  bool isWholeElements(const MemIntrinsic& fill) const {
    const auto* copy = dyn_cast<MemCpyInst>(&fill);
    const auto isAligned = [&](const Value* address, MaybeAlign alignment) {
      return !pointsIntoVariable(*address) || alignment.valueOrOne() >= granule_;
    };
    return computeKnownBits(fill.getLength(), layout_).countMinTrailingZeros() >= Log2_64(granule_) &&
           isAligned(fill.getRawDest(), fill.getDestAlign()) &&
           (!copy || isAligned(copy->getRawSource(), copy->getSourceAlign()));
  }

  /// Turns memset or memcpy into a loop over granules.
  void expand(MemIntrinsic& fill) {
    BasicBlock* before = fill.getParent();
    BasicBlock* after = before->splitBasicBlock(&fill);
    before->getTerminator()->eraseFromParent();
    Builder builder(before);
    if (!isKnownNonZero(fill.getLength(), SimplifyQuery(layout_))) {
      BasicBlock* some = BasicBlock::Create(fill.getContext(), "fill", before->getParent());
      builder.CreateCondBr(builder.CreateIsNull(fill.getLength()), after, some);
      builder.SetInsertPoint(some);
    }
    const CountedLoop loop(builder, builder.getInt64(0), builder.CreateZExt(fill.getLength(), builder.getInt64Ty()),
                           granule_);
    Type* type = builder.getIntNTy(8 * granule_);
    const auto alignment = [&](MaybeAlign given) { return std::min(given.valueOrOne(), Align(granule_)); };
    Value* value = nullptr;
    if (const auto* copy = dyn_cast<MemCpyInst>(&fill)) {
      value = builder.CreateAlignedLoad(type, builder.CreateInBoundsPtrAdd(copy->getRawSource(), loop.index()),
                                        alignment(copy->getSourceAlign()));
      if (pointsIntoVariable(*copy->getRawSource())) accesses_.push_back(cast<Instruction>(value));
    } else {
      value = builder.CreateMul(builder.CreateZExt(cast<MemSetInst>(fill).getValue(), type),
                                builder.getInt(APInt::getSplat(8 * granule_, APInt(8, 1))));
    }
    Instruction* store = builder.CreateAlignedStore(
        value, builder.CreateInBoundsPtrAdd(fill.getRawDest(), loop.index()), alignment(fill.getDestAlign()));
    if (pointsIntoVariable(*fill.getRawDest())) accesses_.push_back(store);
    loop.close(builder);
    builder.CreateBr(after);
    fill.eraseFromParent();
  }

  static void splitAccess(Builder& builder, Instruction& access, function_ref<Value*(unsigned)> addressOf,
                          Align alignment) {
    if (auto* store = dyn_cast<StoreInst>(&access)) {
      for (const auto [index, element] : enumerate(elementsOf(builder, store->getValueOperand()))) {
        builder.CreateAlignedStore(element, addressOf(index), alignment);
      }
      store->eraseFromParent();
      return;
    }
    SmallVector<Value*> elements;
    for (unsigned i = 0; i < elementCount(access.getType()); ++i) {
      elements.push_back(builder.CreateAlignedLoad(access.getType()->getScalarType(), addressOf(i), alignment));
    }
    replaceAndErase(access, fromElements(builder, access.getType(), elements));
  }

  AllocaInst& variable_;
  const DataLayout& layout_;
  uint64_t granule_ = 1;
  std::vector<Instruction*> accesses_;
  SetVector<MemIntrinsic*> fills_;
};

}  // namespace

uint64_t Frame::allocate(uint64_t bytes, Align wanted) {
  const uint64_t granted = std::min(wanted.value(), kFrameAlignment);
  alignment = std::max(alignment, granted);
  const uint64_t offset = alignTo(usedBytes, granted);
  usedBytes = offset + bytes;
  return offset;
}

void placePrivateMemory(Function& item, unsigned lanes, Frame& frame) {
  const std::vector<AllocaInst*> variables = instructionsOf<AllocaInst>(item);
  if (variables.empty()) return;
  BasicBlock* start = BasicBlock::Create(item.getContext(), "private", &item, &item.getEntryBlock());
  Builder builder(BranchInst::Create(start->getNextNode(), start));
  Value* lane = lanes > 1 ? createLaneIndex(builder) : builder.getInt64(0);
  for (AllocaInst* variable : variables) {
    const auto size = variable->getAllocationSize(item.getDataLayout());
    if (!size) throw std::runtime_error("a private array has no fixed size");
    Interleaver interleaver(*variable);
    const bool interleaved = lanes > 1 && interleaver.findAccesses();
    const uint64_t bytes =
        alignTo(size->getFixedValue(), interleaved ? Align(interleaver.granule()) : variable->getAlign());
    const Align alignment = lanes > 1 ? std::max(variable->getAlign(), Align(64)) : variable->getAlign();
    Value* address = builder.CreateInBoundsPtrAdd(contextArgument(item, Context::Frame),
                                                  builder.getInt64(frame.allocate(bytes * lanes, alignment)));
    if (interleaved) {
      interleaver.rewrite(lane, lanes);
    } else {
      address = builder.CreateInBoundsPtrAdd(address, builder.CreateMul(lane, builder.getInt64(bytes)));
    }
    replaceAndErase(*variable, address);
  }
}

}  // namespace clarify::compiler
