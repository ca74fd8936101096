#include "compiler/vectorizer/operations.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/InstVisitor.h>
#include <llvm/Support/KnownBits.h>

#include "compiler/checks/screen_lowering.hpp"
#include "compiler/primitives.hpp"
#include "compiler/sub_groups/in_registers.hpp"
#include "compiler/vectorizer/memory.hpp"

namespace clarify::compiler {
namespace {

using namespace llvm;

bool isDivisionOfShorts(const BinaryOperator& operation) {
  const auto isShort = [&](const Value* value) {
    return computeKnownBits(value, operation.getDataLayout()).countMaxActiveBits() <= 16;
  };
  return is_contained({Instruction::UDiv, Instruction::URem}, operation.getOpcode()) &&
         operation.getType()->getScalarSizeInBits() > 16 && isa<Constant>(operation.getOperand(1)) &&
         all_of(operation.operand_values(), isShort);
}

/// Computes a varying instruction, as parts or packed. Inactive lanes hold arbitrary values, so flags such as `nsw`
/// are dropped.
class VaryingBuilder : public InstVisitor<VaryingBuilder, Values> {
 public:
  explicit VaryingBuilder(Lanes& lanes) : lanes_(lanes), builder_(lanes.builder) {}

  Values visitInstruction(Instruction& instruction) { return lanes_.runForEachLane(instruction); }

  Values visitUnaryOperator(UnaryOperator& operation) {
    return elementwise(operation,
                       [&](ArrayRef<Value*> in) { return builder_.CreateUnOp(operation.getOpcode(), in[0]); });
  }

  Values visitBinaryOperator(BinaryOperator& operation) {
    const bool dividesShorts = isDivisionOfShorts(operation);
    return elementwise(operation, [&](ArrayRef<Value*> in) {
      if (dividesShorts) return divideAsShorts(operation.getOpcode(), in[0], in[1]);
      if (operation.isIntDivRem() && !isa<Constant>(in[1])) return divide(operation.getOpcode(), in[0], in[1]);
      return builder_.CreateBinOp(operation.getOpcode(), in[0], in[1]);
    });
  }

  Values visitCmpInst(CmpInst& comparison) {
    return elementwise(
        comparison, [&](ArrayRef<Value*> in) { return builder_.CreateCmp(comparison.getPredicate(), in[0], in[1]); });
  }

  Values visitFreezeInst(FreezeInst& freeze) {
    return elementwise(freeze, [&](ArrayRef<Value*> in) { return builder_.CreateFreeze(in[0]); });
  }

  Values visitSelectInst(SelectInst& select) {
    Value* condition = select.getCondition();
    const bool isShared = lanes_.shapes.of(condition).isUniform() && !condition->getType()->isVectorTy();
    return elementwise(select, [&](ArrayRef<Value*> in) {
      return builder_.CreateSelect(isShared ? lanes_.base(condition) : in[0], in[1], in[2]);
    });
  }

  Values visitCastInst(CastInst& cast) {
    if (elementCount(cast.getSrcTy()) != elementCount(cast.getDestTy())) return regroup(cast);
    // An unsigned number that is known to be small converts much faster as a signed one.
    const auto opcode = isa<UIToFPInst>(cast) && cast.hasNonNeg() ? Instruction::SIToFP : cast.getOpcode();
    return elementwise(cast, [&](ArrayRef<Value*> in) { return builder_.CreateCast(opcode, in[0], resultType(cast)); });
  }

  Values visitGetElementPtrInst(GetElementPtrInst& address) {
    if (address.getType()->isVectorTy()) return visitInstruction(address);
    Values operands;
    for (Value* operand : address.operand_values()) operands.push_back(scalarOrVector(operand));
    return {builder_.CreateGEP(address.getSourceElementType(), operands.front(), ArrayRef(operands).drop_front())};
  }

  Values visitExtractElementInst(ExtractElementInst& extract) {
    const Values parts = lanes_.parts(extract.getVectorOperand());
    Value* index = scalarOrVector(extract.getIndexOperand());
    Value* result = parts.front();
    for (unsigned i = 1; i < parts.size(); ++i) result = chooseAt(index, i, parts[i], result);
    return {result};
  }

  Values visitInsertElementInst(InsertElementInst& insert) {
    Values parts = lanes_.parts(insert.getOperand(0));
    Value* element = lanes_.vector(insert.getOperand(1));
    Value* index = scalarOrVector(insert.getOperand(2));
    for (unsigned i = 0; i < parts.size(); ++i) parts[i] = chooseAt(index, i, element, parts[i]);
    return parts;
  }

  Values visitShuffleVectorInst(ShuffleVectorInst& shuffle) {
    if (lanes_.isPacked(shuffle.getOperand(0)) || lanes_.isPacked(shuffle.getOperand(1)))
      return {shufflePacked(shuffle)};
    Values pool = lanes_.parts(shuffle.getOperand(0));
    append_range(pool, lanes_.parts(shuffle.getOperand(1)));
    Values parts;
    for (const int pick : shuffle.getShuffleMask())
      parts.push_back(pick < 0 ? PoisonValue::get(pool[0]->getType()) : pool[pick]);
    return parts;
  }

  Values visitExtractValueInst(ExtractValueInst& extract) {
    const Values parts = lanes_.parts(extract.getAggregateOperand());
    const size_t first = firstLeaf(extract.getAggregateOperand()->getType(), extract.getIndices());
    return Values(ArrayRef(parts).slice(first, leavesOf(extract.getType()).size()));
  }

  Values visitInsertValueInst(InsertValueInst& insert) {
    Values parts = lanes_.parts(insert.getAggregateOperand());
    copy(lanes_.parts(insert.getInsertedValueOperand()),
         parts.begin() + firstLeaf(insert.getType(), insert.getIndices()));
    return parts;
  }

  Values visitCallInst(CallInst& call) {
    if (!isWidenable(call)) return visitInstruction(call);
    if (call.getIntrinsicID()) return widenIntrinsic(call);
    Type* type = lanes_.vectorOf(call.getType());
    Values arguments;
    for (Value* argument : call.args()) {
      Value* all = lanes_.vector(argument);
      // An arbitrary value in an inactive lane could send SLEEF down its slow path.
      if (isCallOf(call, Primitive::SleefFunction))
        all = builder_.CreateSelect(lanes_.mask, all, ConstantFP::get(type, 1));
      arguments.push_back(all);
    }
    const FunctionCallee callee = call.getModule()->getOrInsertFunction(
        (calleeName(call) + "." + Twine(lanes_.count)).str(),
        FunctionType::get(type, SmallVector<Type*>(arguments.size(), type), false),
        AttributeList::get(call.getContext(), call.getCalledFunction()->getAttributes().getFnAttrs(), {}, {}));
    return {builder_.CreateCall(callee, arguments)};
  }

 private:
  Value* scalarOrVector(Value* value) {
    return lanes_.shapes.of(value).isUniform() ? lanes_.base(value) : lanes_.vector(value);
  }

  Value* chooseAt(Value* index, unsigned place, Value* there, Value* elsewhere) {
    Value* isThere = builder_.CreateICmpEQ(index, ConstantInt::get(index->getType(), place));
    if (const auto* known = dyn_cast<ConstantInt>(isThere)) return known->isOne() ? there : elsewhere;
    return builder_.CreateSelect(isThere, there, elsewhere);
  }

  static size_t firstLeaf(Type* aggregate, ArrayRef<unsigned> path) {
    size_t first = 0;
    for (const unsigned index : path) {
      for (unsigned i = 0; i < index; ++i) first += leavesOf(ExtractValueInst::getIndexedType(aggregate, i)).size();
      aggregate = ExtractValueInst::getIndexedType(aggregate, index);
    }
    return first;
  }

  Type* resultType(const Instruction& instruction) const {
    return lanes_.preferredTypes(instruction.getType()).front();
  }

  /// A scalar operand, such as the condition of a select, is repeated for every element.
  Values elementwise(Instruction& instruction, function_ref<Value*(ArrayRef<Value*>)> emit) {
    const Builder::FastMathFlagGuard restoreFlags(builder_);
    if (isa<FPMathOperator>(instruction)) builder_.setFastMathFlags(instruction.getFastMathFlags());
    SmallVector<Values, 3> operands;
    auto* call = dyn_cast<CallInst>(&instruction);
    for (Value* operand : call ? call->args() : instruction.operands()) {
      const bool isStretched = lanes_.packs(instruction.getType()) && !operand->getType()->isVectorTy();
      operands.push_back(isStretched
                             ? Values{lanes_.pack(Values(elementCount(instruction.getType()), lanes_.vector(operand)))}
                             : lanes_.preferred(operand));
    }
    Values results;
    for (size_t part = 0; part < lanes_.preferredTypes(instruction.getType()).size(); ++part) {
      Values inputs;
      for (const Values& operand : operands) inputs.push_back(operand[operand.size() == 1 ? 0 : part]);
      results.push_back(emit(inputs));
    }
    return results;
  }

  Values widenIntrinsic(CallInst& call) {
    return elementwise(call, [&](ArrayRef<Value*> in) {
      return createVectorIntrinsic(builder_, call, resultType(call), [&](const Use& argument, bool staysScalar) {
        return staysScalar ? lanes_.base(argument) : in[argument.getOperandNo()];
      });
    });
  }

  Value* shufflePacked(ShuffleVectorInst& shuffle) {
    const int elements = static_cast<int>(elementCount(shuffle.getOperand(0)->getType()));
    const int count = static_cast<int>(lanes_.count);
    SmallVector<int> picks;
    for (int lane = 0; lane < count; ++lane) {
      for (const int pick : shuffle.getShuffleMask())
        picks.push_back(pick < 0 ? pick : (pick / elements * count + lane) * elements + pick % elements);
    }
    return builder_.CreateShuffleVector(lanes_.packed(shuffle.getOperand(0)), lanes_.packed(shuffle.getOperand(1)),
                                        picks);
  }

  /// x86 multiplies shorts by a constant's reciprocal in one instruction, and wider numbers in many.
  Value* divideAsShorts(Instruction::BinaryOps opcode, Value* dividend, Value* divisor) {
    Type* shorts = dividend->getType()->getWithNewBitWidth(16);
    return builder_.CreateZExt(
        builder_.CreateBinOp(opcode, builder_.CreateTrunc(dividend, shorts), builder_.CreateTrunc(divisor, shorts)),
        dividend->getType());
  }

  /// x86 has no division of integer vectors, but floating point gives exact quotients of narrow integers, and never
  /// traps.
  Value* divide(Instruction::BinaryOps opcode, Value* dividend, Value* divisor) {
    Type* type = dividend->getType();
    if (type->getScalarSizeInBits() > 32) {
      return builder_.CreateBinOp(
          opcode, builder_.CreateFreeze(dividend),
          builder_.CreateSelect(lanes_.stretch(lanes_.mask, divisor), divisor, ConstantInt::get(type, 1)));
    }
    const bool isSigned = opcode == Instruction::SDiv || opcode == Instruction::SRem;
    Type* real =
        type->getWithNewType(type->getScalarSizeInBits() > 16 ? builder_.getDoubleTy() : builder_.getFloatTy());
    const auto toReal = isSigned ? Instruction::SIToFP : Instruction::UIToFP;
    Value* ratio =
        builder_.CreateFDiv(builder_.CreateCast(toReal, dividend, real), builder_.CreateCast(toReal, divisor, real));
    Value* quotient = builder_.CreateCast(isSigned ? Instruction::FPToSI : Instruction::FPToUI, ratio, type);
    if (opcode == Instruction::SDiv || opcode == Instruction::UDiv) return quotient;
    return builder_.CreateSub(dividend, builder_.CreateMul(quotient, divisor));
  }

  /// A bitcast that splits elements into narrower ones, or joins them.
  Values regroup(CastInst& cast) {
    if (lanes_.packs(cast.getSrcTy()) || lanes_.packs(cast.getDestTy()))
      return {builder_.CreateBitCast(builder_.CreateFreeze(lanes_.packed(cast.getOperand(0))), resultType(cast))};
    const unsigned fromBits = cast.getSrcTy()->getScalarSizeInBits();
    const unsigned toBits = cast.getDestTy()->getScalarSizeInBits();
    if (fromBits % toBits != 0 && toBits % fromBits != 0) return visitInstruction(cast);
    Type* toIntegers = lanes_.vectorOf(builder_.getIntNTy(toBits));
    Values results;
    for (const auto [index, part] : enumerate(lanes_.parts(cast.getOperand(0)))) {
      Value* bits = builder_.CreateBitCast(part, lanes_.vectorOf(builder_.getIntNTy(fromBits)));
      const unsigned within = index * fromBits % toBits;
      if (fromBits > toBits) {
        for (unsigned at = 0; at < fromBits; at += toBits)
          results.push_back(builder_.CreateTrunc(builder_.CreateLShr(bits, at), toIntegers));
        continue;
      }
      // An undefined element, such as the fourth of a three-element vector, must not spoil the others.
      Value* shifted = builder_.CreateShl(builder_.CreateZExt(builder_.CreateFreeze(bits), toIntegers), within);
      results.push_back(within == 0 ? shifted : builder_.CreateOr(results.pop_back_val(), shifted));
    }
    for (Value*& result : results)
      result = builder_.CreateBitCast(result, lanes_.vectorOf(cast.getType()->getScalarType()));
    return results;
  }

  Lanes& lanes_;
  Builder& builder_;
};

void widenExchange(Lanes& lanes, Instruction& call, Exchange exchange) {
  const auto isUniform = [&](const Value* value) { return lanes.shapes.of(value).isUniform(); };
  if (exchange.pattern == Exchange::Pattern::First && isUniform(exchange.value))
    return lanes.setBase(&call, lanes.base(exchange.value));
  exchange.value = lanes.vector(exchange.value);
  exchange.operand = isUniform(exchange.operand) ? lanes.base(exchange.operand) : lanes.vector(exchange.operand);
  Value* result = exchangeInRegisters(lanes.builder, exchange, lanes.mask, lanes.target);
  if (isUniform(&call)) return lanes.setBase(&call, result);
  lanes.setVarying(&call, result->getType()->isVectorTy() ? Values{result} : lanes.splat(result));
}

}  // namespace

bool runsOnce(const Instruction& instruction, const ShapeAnalysis& shapes) {
  const auto isUniform = [&](const Value* value) { return shapes.of(value).isUniform(); };
  const bool repeatable = !instruction.mayWriteToMemory() || isBarrier(instruction) ||
                          isa<StoreInst, FenceInst, MemSetInst, MemCpyInst>(instruction);
  return repeatable && isUniform(&instruction) && all_of(instruction.operand_values(), isUniform);
}

bool isWidenable(const CallInst& call) {
  if (call.getType()->isAggregateType()) return false;
  if (isCallOf(call, kHasVectorForm)) return !call.getType()->isVectorTy();
  return isTriviallyVectorizable(call.getIntrinsicID()) && call.getIntrinsicID() != Intrinsic::powi;
}

void widenInstruction(Lanes& lanes, StrideGuesser& guesser, Instruction& instruction) {
  const ShapeAnalysis& shapes = lanes.shapes;
  if (isCallOf(instruction, Primitive::LaneIndex)) return lanes.setBase(&instruction, lanes.builder.getInt64(0));
  if (isCallOf(instruction, Primitive::AllLanes))
    return lanes.setBase(&instruction, guesser.emitTest(lanes, instruction.getOperand(0)));
  if (auto* call = dyn_cast<IntrinsicInst>(&instruction); call && call->getIntrinsicID() == Intrinsic::prefetch)
    return widenPrefetch(lanes, guesser, *call);
  if (isCallOf(instruction, kIsScreening)) return widenScreenCall(lanes, guesser, cast<CallInst>(instruction));
  if (const std::optional<Exchange> exchange = Exchange::of(instruction))
    return widenExchange(lanes, instruction, *exchange);
  if (runsOnce(instruction, shapes)) return lanes.runOnce(instruction);
  if (instruction.getType()->isVoidTy() || shapes.of(&instruction).isVarying()) {
    return lanes.setVarying(&instruction, VaryingBuilder(lanes).visit(instruction));
  }
  lanes.setBase(&instruction,
                emitLinearBase(
                    lanes.builder, instruction, [&](const Value* value) { return shapes.of(value).stride; },
                    [&](Value* value) { return lanes.base(value); }, shapes.largeRange()));
}

}  // namespace clarify::compiler
