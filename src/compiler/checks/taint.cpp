#include "compiler/checks/taint.hpp"

#include "compiler/checks/builtin_calls.hpp"
#include "compiler/checks/variables.hpp"

namespace clarify::compiler {

using namespace llvm;

namespace {

constexpr std::array kParts = {&ValueState::uninitialisedBits, &ValueState::taint};

bool isClean(const Value* part) { return isa<Constant>(part) && cast<Constant>(part)->isNullValue(); }
Value* cleanLike(const Value* part) { return Constant::getNullValue(part->getType()); }

Value* mergeTaints(Builder& builder, Value* a, Value* b) {
  if (!a || isClean(a)) return b;
  return isClean(b) ? a : builder.CreateBinaryIntrinsic(Intrinsic::umax, a, b);
}

/// Converts a taint to another number of elements. Each new element merges the taints of those that it overlaps.
Value* reshape(Builder& builder, Value* taint, Type* type) {
  if (taint->getType() == type) return taint;
  if (isClean(taint)) return Constant::getNullValue(type);
  const Values from = elementsOf(builder, taint);
  const size_t count = elementCount(type);
  Values to(count, nullptr);
  for (size_t i = 0; i < count; ++i) {
    for (size_t j = i * from.size() / count; j * count < (i + 1) * from.size(); ++j)
      to[i] = mergeTaints(builder, to[i], from[j]);
  }
  return fromElements(builder, type, to);
}

/// Drops the taint of an element whose uninitialised bits have all been masked away.
ValueState withBits(Builder& builder, Value* bits, Value* taint) {
  Value* isGone = builder.CreateAnd(builder.CreateIsNull(bits), builder.CreateIsNeg(taint));
  return {bits, builder.CreateSelect(isGone, cleanLike(taint), taint)};
}

ValueState ofDeclaration(Builder& builder, Type* type, uint32_t site) {
  Values taints;
  for (unsigned i = 0; i < elementCount(type); ++i)
    taints.push_back(builder.getInt32(taintOfDeclaration(site, i * type->getScalarSizeInBits() / 8)));
  return {Constant::getAllOnesValue(bitsTypeOf(type)), fromElements(builder, Taints::typeFor(type), taints)};
}

}  // namespace

Value* asComputed(Builder& builder, Value* taint) {
  static_assert(kUninitialised >> 1 == kComputed);
  return builder.CreateOr(taint, builder.CreateAnd(builder.CreateLShr(taint, 1), kComputed));
}

Type* Taints::typeFor(Type* type) { return type->getWithNewType(Type::getInt32Ty(type->getContext())); }

ValueState Taints::of(Value* value) const {
  if (const auto known = states_.find(value); known != states_.end()) return known->second;
  return {Constant::getNullValue(bitsTypeOf(value->getType())), Constant::getNullValue(typeFor(value->getType()))};
}

Value* Taints::mergedOf(Builder& builder, Value* value) const {
  return reshape(builder, of(value).taint, builder.getInt32Ty());
}

void Taints::define(Builder& builder, Value& value, Value* taint) {
  taint = reshape(builder, taint, typeFor(value.getType()));
  define(value, {builder.CreateSExt(builder.CreateIsNeg(taint), bitsTypeOf(value.getType())), taint});
}

void Taints::propagate(Instruction& instruction) {
  Type* type = instruction.getType();
  if (type->isVoidTy() || type->isAggregateType() || isa<AllocaInst>(instruction)) return;
  Builder builder(&instruction);
  if (const std::optional<uint32_t> site = unassignedSite(instruction)) {
    define(instruction, ofDeclaration(builder, type, *site));
  } else if (auto* phi = dyn_cast<PHINode>(&instruction)) {
    phis_.push_back(phi);
    define(instruction, {builder.CreatePHI(bitsTypeOf(type), 2), builder.CreatePHI(typeFor(type), 2)});
  } else if (any_of(instruction.operand_values(), [&](Value* operand) { return states_.contains(operand); })) {
    const ValueState state = compute(builder, instruction);
    if (!isClean(state.taint)) define(instruction, state);
  }
}

void Taints::completePhis() {
  for (PHINode* phi : phis_) {
    for (unsigned i = 0; i < phi->getNumIncomingValues(); ++i) {
      for (const auto part : kParts)
        cast<PHINode>(of(phi).*part)->addIncoming(of(phi->getIncomingValue(i)).*part, phi->getIncomingBlock(i));
    }
  }
}

Value* Taints::taintOfOperands(Builder& builder, Instruction& instruction) const {
  Type* type = typeFor(instruction.getType());
  Value* taint = Constant::getNullValue(type);
  for (Value* operand : instruction.operand_values()) {
    if (states_.contains(operand)) taint = mergeTaints(builder, taint, reshape(builder, of(operand).taint, type));
  }
  return taint;
}

Value* Taints::exactBitsOfCall(Builder& builder, CallInst& call) const {
  const std::string name = builtinName(call);
  const auto bitsOf = [&](unsigned index) { return of(call.getArgOperand(index)).uninitialisedBits; };
  if (name == "rotate") {
    Value* rotated =
        builder.CreateIntrinsic(call.getType(), Intrinsic::fshl, {bitsOf(0), bitsOf(0), call.getArgOperand(1)});
    return builder.CreateOr(rotated, builder.CreateSExt(builder.CreateIsNotNull(bitsOf(1)), call.getType()));
  }
  if (name != "bitselect") return nullptr;
  Value* mask = builder.CreateBitCast(builder.CreateFreeze(call.getArgOperand(2)), bitsOf(2)->getType());
  return builder.CreateOr(
      {builder.CreateAnd(bitsOf(0), builder.CreateNot(mask)), builder.CreateAnd(bitsOf(1), mask), bitsOf(2)});
}

/// Null unless the operation can make an initialised result from operands that are not wholly initialised.
Value* Taints::exactBits(Builder& builder, Instruction& instruction) const {
  if (auto* call = dyn_cast<CallInst>(&instruction)) return exactBitsOfCall(builder, *call);
  if (!isa<BinaryOperator, ICmpInst>(instruction) || !instruction.getOperand(0)->getType()->isIntOrIntVectorTy())
    return nullptr;
  Value* a = builder.CreateFreeze(instruction.getOperand(0));
  Value* b = builder.CreateFreeze(instruction.getOperand(1));
  Value* inA = of(instruction.getOperand(0)).uninitialisedBits;
  Value* inB = of(instruction.getOperand(1)).uninitialisedBits;
  Value* inEither = builder.CreateOr(inA, inB);
  const auto unless = [&](Value* decidedByA, Value* decidedByB) {
    return builder.CreateAnd(inEither,
                             builder.CreateAnd(builder.CreateOr(decidedByA, inA), builder.CreateOr(decidedByB, inB)));
  };
  const auto allIf = [&](Value* bits) { return builder.CreateSExt(builder.CreateIsNotNull(bits), bits->getType()); };
  // A carry spreads to all higher bits.
  const auto upwards = [&](Value* bits) { return builder.CreateOr(bits, builder.CreateNeg(bits)); };
  // The zeros at the low end of one factor shift the other.
  const auto shifted = [&](Value* bits, Value* factor) {
    return builder.CreateMul(bits, builder.CreateAnd(factor, builder.CreateNeg(factor)));
  };
  switch (instruction.getOpcode()) {
    case Instruction::And: return unless(a, b);
    case Instruction::Or: return unless(builder.CreateNot(a), builder.CreateNot(b));
    case Instruction::Xor: return inEither;
    case Instruction::Add:
    case Instruction::Sub: return upwards(inEither);
    case Instruction::Mul:
      return upwards(builder.CreateOr(shifted(inA, builder.CreateOr(b, inB)), shifted(inB, builder.CreateOr(a, inA))));
    case Instruction::Shl:
    case Instruction::LShr:
    case Instruction::AShr:
      return builder.CreateOr(
          builder.CreateFreeze(builder.CreateBinOp(cast<BinaryOperator>(instruction).getOpcode(), inA, b)), allIf(inB));
    case Instruction::ICmp:
      if (!cast<ICmpInst>(instruction).isEquality()) return nullptr;
      // An initialised bit that differs decides it.
      return builder.CreateAnd(
          builder.CreateIsNotNull(inEither),
          builder.CreateIsNull(builder.CreateAnd(builder.CreateXor(a, b), builder.CreateNot(inEither))));
    default: return nullptr;
  }
}

ValueState Taints::compute(Builder& builder, Instruction& instruction) {
  Type* bitsType = bitsTypeOf(instruction.getType());
  const auto operand = [&](unsigned index) { return of(instruction.getOperand(index)); };
  const auto eachPart = [&](auto emit) { return ValueState{emit(kParts[0]), emit(kParts[1])}; };
  // An index or a condition that is uninitialised makes all of the result so.
  const auto decidedBy = [&](unsigned index, ValueState state) {
    Value* taint = reshape(builder, operand(index).taint, state.taint->getType());
    if (isClean(taint)) return state;
    Value* isUnknown = builder.CreateIsNeg(taint);
    return ValueState{builder.CreateOr(state.uninitialisedBits, builder.CreateSExt(isUnknown, bitsType)),
                      builder.CreateSelect(isUnknown, builder.CreateOr(taint, kComputed), state.taint)};
  };
  switch (instruction.getOpcode()) {
    case Instruction::ExtractElement:
      return decidedBy(
          1, eachPart([&](auto part) {
            return builder.CreateFreeze(builder.CreateExtractElement(operand(0).*part, instruction.getOperand(1)));
          }));
    case Instruction::InsertElement:
      return decidedBy(2, eachPart([&](auto part) {
                         return builder.CreateInsertElement(operand(0).*part, operand(1).*part,
                                                            instruction.getOperand(2));
                       }));
    case Instruction::ShuffleVector:
      return eachPart([&](auto part) {
        return shuffleLike(builder, cast<ShuffleVectorInst>(instruction), operand(0).*part, operand(1).*part);
      });
    case Instruction::Select: {
      Value* condition = builder.CreateFreeze(instruction.getOperand(0));
      const ValueState chosen =
          eachPart([&](auto part) { return builder.CreateSelect(condition, operand(1).*part, operand(2).*part); });
      const ValueState decided = decidedBy(0, chosen);
      if (!instruction.getType()->isIntegerTy(1)) return decided;
      // In `a && b`, a `b` that is false leaves nothing for `a` to decide.
      Value* isMoot = builder.CreateAnd(builder.CreateICmpEQ(builder.CreateFreeze(instruction.getOperand(1)),
                                                             builder.CreateFreeze(instruction.getOperand(2))),
                                        builder.CreateIsNull(builder.CreateOr(operand(1).taint, operand(2).taint)));
      return eachPart([&](auto part) { return builder.CreateSelect(isMoot, chosen.*part, decided.*part); });
    }
    // These count as copies and not as computations, since C promotes a narrow integer even to copy it.
    case Instruction::SExt:
    case Instruction::ZExt:
    case Instruction::Trunc:
    case Instruction::BitCast: {
      Value* bits = builder.CreateCast(cast<CastInst>(instruction).getOpcode(), operand(0).uninitialisedBits, bitsType);
      return withBits(builder, bits, taintOfOperands(builder, instruction));
    }
    case Instruction::AddrSpaceCast:
    case Instruction::Freeze: return operand(0);
    default: break;
  }
  Value* taint = asComputed(builder, taintOfOperands(builder, instruction));
  if (isa<FCmpInst>(instruction) || (isa<CallInst>(instruction) && !instruction.getType()->isFPOrFPVectorTy())) {
    // Testing a number is the right thing to do with one that may be infinite.
    taint = builder.CreateSelect(builder.CreateICmpSGE(taint, ConstantInt::get(taint->getType(), kNotFinite)),
                                 cleanLike(taint), taint);
  }
  if (Value* bits = exactBits(builder, instruction)) return withBits(builder, bits, taint);
  return {builder.CreateSExt(builder.CreateIsNeg(taint), bitsType), taint};
}

}  // namespace clarify::compiler
