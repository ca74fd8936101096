#include "compiler/vectorizer/lanes.hpp"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Analysis/VectorUtils.h>

namespace clarify::compiler {

using namespace llvm;

namespace {

unsigned memberCount(const Type* aggregate) {
  return aggregate->isStructTy() ? aggregate->getStructNumElements() : aggregate->getArrayNumElements();
}

Values split(Builder& builder, Value* value) {
  if (!value->getType()->isAggregateType()) return elementsOf(builder, value);
  Values leaves;
  for (unsigned i = 0; i < memberCount(value->getType()); ++i) {
    append_range(leaves, split(builder, builder.CreateExtractValue(value, i)));
  }
  return leaves;
}

/// Builds a value of the type from the front of `leaves`, and drops what it used.
Value* assemble(Builder& builder, Type* type, ArrayRef<Value*>& leaves) {
  if (!type->isAggregateType()) {
    Value* value = fromElements(builder, type, leaves);
    leaves = leaves.drop_front(elementCount(type));
    return value;
  }
  Value* value = PoisonValue::get(type);
  for (unsigned i = 0; i < memberCount(type); ++i) {
    value = builder.CreateInsertValue(value, assemble(builder, ExtractValueInst::getIndexedType(type, i), leaves), i);
  }
  return value;
}

}  // namespace

ShapeAnalysis analyzeLanes(Function& item, const LaneLayout& layout) {
  return {item, {{contextArgument(item, Context::LocalId, layout.dimension), Shape{1}}}, layout.largeRange};
}

SmallVector<Type*, 4> leavesOf(Type* type) {
  if (type->isVoidTy()) return {};
  if (!type->isAggregateType()) return SmallVector<Type*, 4>(elementCount(type), type->getScalarType());
  SmallVector<Type*, 4> leaves;
  for (unsigned i = 0; i < memberCount(type); ++i)
    append_range(leaves, leavesOf(ExtractValueInst::getIndexedType(type, i)));
  return leaves;
}

Value* Lanes::base(Value* original) const {
  return isa<Instruction, Argument>(original) ? bases_.at(original) : original;
}

bool Lanes::isPacked(const Value* original) const {
  const auto found = varying_.find(original);
  return found != varying_.end() && found->second.size() == 1 && elementCount(original->getType()) > 1;
}

Values Lanes::parts(Value* original) {
  // The vector is made again at each use, so that only the scalar stays live between uses.
  if (const Stride stride = shapes.of(original).stride)
    return *stride == 0 ? splat(base(original)) : Values{spread(base(original), *stride)};
  if (!isPacked(original)) return varying_.at(original);
  const unsigned elements = elementCount(original->getType());
  Values separated;
  for (unsigned i = 0; i < elements; ++i)
    separated.push_back(builder.CreateShuffleVector(packed(original), createStrideMask(i, elements, count)));
  return separated;
}

Value* Lanes::packed(Value* original) {
  if (isPacked(original)) return varying_.at(original).front();
  if (!original->getType()->isVectorTy() || shapes.of(original).isVarying()) return pack(parts(original));
  const unsigned elements = elementCount(original->getType());
  if (Value* scalar = getSplatValue(base(original))) return builder.CreateVectorSplat(count * elements, scalar);
  SmallVector<int> picks;
  for (unsigned lane = 0; lane < count; ++lane) append_range(picks, createSequentialMask(0, elements, 0));
  return builder.CreateShuffleVector(base(original), picks);
}

SmallVector<Type*, 4> Lanes::preferredTypes(Type* type) const {
  if (packs(type)) return {FixedVectorType::get(type->getScalarType(), count * elementCount(type))};
  return map_to_vector<4>(leavesOf(type), [&](Type* leaf) { return vectorOf(leaf); });
}

Value* Lanes::pack(ArrayRef<Value*> parts) {
  if (parts.size() == 1) return parts.front();
  if (all_equal(parts)) return builder.CreateShuffleVector(parts.front(), createReplicatedMask(parts.size(), count));
  return builder.CreateShuffleVector(concatenateVectors(builder, parts), createInterleaveMask(count, parts.size()));
}

Value* Lanes::stretch(Value* perLane, const Value* like) {
  return pack(Values(std::max(elementCount(like->getType()) / count, 1U), perLane));
}

Values Lanes::splat(Value* value) {
  Values parts = split(builder, value);
  for (Value*& part : parts) part = builder.CreateVectorSplat(count, part);
  return parts;
}

Value* Lanes::atLane(Value* base, int64_t stride, Value* lane) {
  const bool isPointer = base->getType()->isPtrOrPtrVectorTy();
  Type* type = lane->getType()->getWithNewType(isPointer ? builder.getInt64Ty() : base->getType()->getScalarType());
  Value* offset = builder.CreateMul(builder.CreateZExtOrTrunc(lane, type), ConstantInt::getSigned(type, stride));
  return isPointer ? builder.CreatePtrAdd(base, offset) : builder.CreateAdd(base, offset);
}

Value* Lanes::spread(Value* base, int64_t stride) {
  Value* start = base->getType()->isPointerTy() ? base : builder.CreateVectorSplat(count, base);
  return atLane(start, stride, builder.CreateStepVector(vectorOf(builder.getInt32Ty())));
}

bool Lanes::allActive() const { return isa<Constant>(mask) && cast<Constant>(mask)->isAllOnesValue(); }

Value* Lanes::holdsEverywhere(Value* condition) {
  return builder.CreateNot(any(builder.CreateLogicalAnd(mask, builder.CreateNot(condition))));
}

Value* Lanes::firstActive() {
  if (allActive()) return builder.getInt64(0);
  return builder.CreateBinaryIntrinsic(Intrinsic::cttz, activeBits(), builder.getTrue());
}

Value* Lanes::lastActive() {
  if (allActive()) return builder.getInt64(count - 1);
  return builder.CreateXor(builder.CreateBinaryIntrinsic(Intrinsic::ctlz, activeBits(), builder.getTrue()), 63);
}

class Lanes::LaneLoop {
 public:
  explicit LaneLoop(Lanes& lanes) : lanes_(lanes), builder_(lanes.builder) {}

  Values run(Instruction& instruction) {
    SmallVector<SmallVector<LaneArray>> inputs;
    for (Value* operand : instruction.operand_values()) inputs.push_back(spill(operand));
    SmallVector<LaneArray> outputs;
    for (Type* leaf : leavesOf(instruction.getType())) outputs.push_back(claimArray(leaf));

    forEachActiveLane([&](Value* lane) {
      Instruction* copy = instruction.clone();
      for (const auto [operand, arrays] : zip(copy->operands(), inputs)) operand.set(operandFor(lane, operand, arrays));
      builder_.Insert(copy);
      if (outputs.empty()) return;
      for (const auto [leaf, array] : zip(split(builder_, copy), outputs)) {
        builder_.CreateStore(builder_.CreateZExt(leaf, array.stored),
                             builder_.CreateGEP(array.stored, array.memory, lane));
      }
    });
    Values results;
    for (const LaneArray& array : outputs) {
      Value* stored = builder_.CreateAlignedLoad(lanes_.vectorOf(array.stored), array.memory, array.memory->getAlign());
      results.push_back(builder_.CreateTrunc(stored, lanes_.vectorOf(array.leaf)));
    }
    return results;
  }

 private:
  struct LaneArray {
    AllocaInst* memory;
    Type* leaf;
    Type* stored;  ///< Rounded up to whole bytes, since LLVM stores a vector of `i1` as bits.
  };

  LaneArray claimArray(Type* leaf) {
    Type* stored = leaf;
    if (leaf->isIntegerTy()) stored = builder_.getIntNTy(PowerOf2Ceil(std::max(leaf->getIntegerBitWidth(), 8U)));
    Type* type = ArrayType::get(builder_.getInt64Ty(),
                                lanes_.count * divideCeil(std::max(stored->getScalarSizeInBits(), 1U), 64));
    auto& pool = lanes_.laneArrays_;
    if (used_ == pool.size()) pool.push_back(nullptr);
    AllocaInst*& memory = pool[used_++];
    if (!memory || memory->getAllocatedType() != type) {
      memory = createStackSlot(builder_, type);
      memory->setAlignment(Align(64));
    }
    return {memory, leaf, stored};
  }

  SmallVector<LaneArray> spill(Value* operand) {
    SmallVector<LaneArray> arrays;
    if (!lanes_.shapes.of(operand).isVarying()) return arrays;
    for (Value* part : lanes_.parts(operand)) {
      const LaneArray& array = arrays.emplace_back(claimArray(part->getType()->getScalarType()));
      builder_.CreateAlignedStore(builder_.CreateZExt(part, lanes_.vectorOf(array.stored)), array.memory,
                                  array.memory->getAlign());
    }
    return arrays;
  }

  Value* operandFor(Value* lane, Value* operand, ArrayRef<LaneArray> arrays) {
    if (const Stride stride = lanes_.shapes.of(operand).stride) {
      return *stride == 0 ? lanes_.base(operand) : lanes_.atLane(lanes_.base(operand), *stride, lane);
    }
    Values leaves;
    for (const LaneArray& array : arrays) {
      Value* stored = builder_.CreateLoad(array.stored, builder_.CreateGEP(array.stored, array.memory, lane));
      leaves.push_back(builder_.CreateTrunc(stored, array.leaf));
    }
    ArrayRef<Value*> rest = leaves;
    return assemble(builder_, operand->getType(), rest);
  }

  void forEachActiveLane(function_ref<void(Value*)> body) {
    if (lanes_.allActive()) {
      const CountedLoop loop(builder_, builder_.getInt64(0), builder_.getInt64(lanes_.count));
      body(loop.index());
      return loop.close(builder_);
    }
    Value* active = lanes_.activeBits();
    BasicBlock* before = builder_.GetInsertBlock();
    BasicBlock* loop = BasicBlock::Create(builder_.getContext(), "lane", before->getParent());
    BasicBlock* after = BasicBlock::Create(builder_.getContext(), "lane.end", before->getParent());
    builder_.CreateBr(loop);
    builder_.SetInsertPoint(loop);
    PHINode* remaining = builder_.CreatePHI(active->getType(), 2);
    body(builder_.CreateBinaryIntrinsic(Intrinsic::cttz, remaining, builder_.getTrue()));
    Value* rest = builder_.CreateAnd(remaining, builder_.CreateSub(remaining, builder_.getInt64(1)));
    remaining->addIncoming(active, before);
    remaining->addIncoming(rest, loop);
    builder_.CreateCondBr(builder_.CreateIsNotNull(rest), loop, after);
    builder_.SetInsertPoint(after);
  }

  Lanes& lanes_;
  Builder& builder_;
  size_t used_ = 0;
};

void Lanes::runOnce(Instruction& instruction) {
  Instruction* copy = instruction.clone();
  for (Use& operand : copy->operands()) operand.set(base(operand));
  setBase(&instruction, builder.Insert(copy));
}

Values Lanes::runForEachLane(Instruction& instruction) { return LaneLoop(*this).run(instruction); }

}  // namespace clarify::compiler
