#include "compiler/vectorizer/operations.hpp"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/InstVisitor.h>

#include "compiler/primitives.hpp"
#include "compiler/vectorizer/memory.hpp"

namespace clarify::compiler {
namespace {

using namespace llvm;

/// Computes the parts of a varying instruction. Inactive lanes hold rubbish, so no promise such as `nsw` carries over.
class PartsBuilder : public InstVisitor<PartsBuilder, Values> {
 public:
  PartsBuilder(Lanes& lanes, StrideGuesser& guesser) : lanes_(lanes), guesser_(guesser), builder_(lanes.builder) {}

  Values visitInstruction(Instruction& instruction) { return lanes_.runForEachLane(instruction); }
  Values visitLoadInst(LoadInst& load) { return widenAccess(lanes_, guesser_, load); }
  Values visitStoreInst(StoreInst& store) { return widenAccess(lanes_, guesser_, store); }

  Values visitUnaryOperator(UnaryOperator& operation) {
    return elementwise(operation,
                       [&](ArrayRef<Value*> in) { return builder_.CreateUnOp(operation.getOpcode(), in[0]); });
  }

  Values visitBinaryOperator(BinaryOperator& operation) {
    return elementwise(operation, [&](ArrayRef<Value*> in) {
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
    Type* type = lanes_.vectorOf(cast.getType()->getScalarType());
    if (elementCount(cast.getSrcTy()) != elementCount(cast.getDestTy())) return regroup(cast);
    // An unsigned number that is known to be small converts much faster as a signed one.
    const auto opcode = isa<UIToFPInst>(cast) && cast.hasNonNeg() ? Instruction::SIToFP : cast.getOpcode();
    return elementwise(cast, [&](ArrayRef<Value*> in) { return builder_.CreateCast(opcode, in[0], type); });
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

  /// Lanes that only add to one counter need a single atomic between them.
  Values visitAtomicRMWInst(AtomicRMWInst& update) {
    const bool sums = update.getOperation() == AtomicRMWInst::Add || update.getOperation() == AtomicRMWInst::Sub;
    if (!sums || !update.use_empty() || !lanes_.shapes.of(update.getPointerOperand()).isUniform())
      return visitInstruction(update);
    Value* terms = lanes_.vector(update.getValOperand());
    Value* total =
        builder_.CreateAddReduce(builder_.CreateSelect(lanes_.mask, terms, Constant::getNullValue(terms->getType())));
    builder_.CreateAtomicRMW(update.getOperation(), lanes_.base(update.getPointerOperand()), total, update.getAlign(),
                             update.getOrdering());
    return {};
  }

  Values visitCallInst(CallInst& call) {
    if (!isWidenable(call)) return visitInstruction(call);
    const Intrinsic::ID intrinsic = call.getIntrinsicID();
    Type* type = lanes_.vectorOf(call.getType());
    Values arguments;
    for (const auto [index, argument] : enumerate(call.args())) {
      const bool staysScalar = intrinsic && isVectorIntrinsicWithScalarOpAtArg(intrinsic, index);
      arguments.push_back(staysScalar ? lanes_.base(argument) : lanes_.vector(argument));
    }
    if (intrinsic)
      return {builder_.CreateIntrinsic(type, intrinsic, arguments, isa<FPMathOperator>(call) ? &call : nullptr)};

    // Rubbish in an inactive lane could send SLEEF down its slow path.
    for (Value*& argument : arguments)
      argument = builder_.CreateSelect(lanes_.mask, argument, ConstantFP::get(type, 1));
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

  /// An operand with a single part, such as the condition of a select, goes with every part.
  Values elementwise(Instruction& instruction, function_ref<Value*(ArrayRef<Value*>)> emit) {
    const Builder::FastMathFlagGuard restoreFlags(builder_);
    if (isa<FPMathOperator>(instruction)) builder_.setFastMathFlags(instruction.getFastMathFlags());
    SmallVector<Values, 3> operands;
    for (Value* operand : instruction.operand_values()) operands.push_back(lanes_.parts(operand));
    Values results;
    for (size_t part = 0; part < operands.back().size(); ++part) {
      Values inputs;
      for (const Values& operand : operands) inputs.push_back(operand[operand.size() == 1 ? 0 : part]);
      results.push_back(emit(inputs));
    }
    return results;
  }

  /// x86 divides no integer vectors, but floating point gives exact quotients of narrow integers, and never traps.
  Value* divide(Instruction::BinaryOps opcode, Value* dividend, Value* divisor) {
    Type* type = dividend->getType();
    if (type->getScalarSizeInBits() > 32) {
      return builder_.CreateBinOp(opcode, builder_.CreateFreeze(dividend),
                                  builder_.CreateSelect(lanes_.mask, divisor, ConstantInt::get(type, 1)));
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
  StrideGuesser& guesser_;
  Builder& builder_;
};

/// Whether doing it once does it for all lanes.
bool runsOnce(const Instruction& instruction, const ShapeAnalysis& shapes) {
  const auto isUniform = [&](const Value* value) { return shapes.of(value).isUniform(); };
  const bool repeatable = !instruction.mayWriteToMemory() || isBarrier(instruction) ||
                          isa<StoreInst, FenceInst, MemSetInst, MemCpyInst>(instruction);
  return repeatable && isUniform(&instruction) && all_of(instruction.operand_values(), isUniform);
}

}  // namespace

bool isWidenable(const CallInst& call) {
  if (call.getType()->isVectorTy() || call.getType()->isAggregateType()) return false;
  return calleeName(call).starts_with(kSleefPrefix) ||
         (isTriviallyVectorizable(call.getIntrinsicID()) && call.getIntrinsicID() != Intrinsic::powi);
}

void widenInstruction(Lanes& lanes, StrideGuesser& guesser, Instruction& instruction) {
  const ShapeAnalysis& shapes = lanes.shapes;
  if (calleeName(instruction) == kLaneIndex) return lanes.setBase(&instruction, lanes.builder.getInt64(0));
  if (auto* call = dyn_cast<IntrinsicInst>(&instruction); call && call->getIntrinsicID() == Intrinsic::prefetch)
    return widenPrefetch(lanes, guesser, *call);
  if (runsOnce(instruction, shapes)) {
    Instruction* copy = instruction.clone();
    for (Use& operand : copy->operands()) operand.set(lanes.base(operand));
    return lanes.setBase(&instruction, lanes.builder.Insert(copy));
  }
  if (instruction.getType()->isVoidTy() || shapes.of(&instruction).isVarying()) {
    return lanes.setParts(&instruction, PartsBuilder(lanes, guesser).visit(instruction));
  }
  lanes.setBase(&instruction,
                emitLinearBase(
                    lanes.builder, instruction, [&](const Value* value) { return shapes.of(value).stride; },
                    [&](Value* value) { return lanes.base(value); }, shapes.largeRange()));
}

}  // namespace clarify::compiler
