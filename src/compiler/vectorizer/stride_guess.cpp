#include "compiler/vectorizer/stride_guess.hpp"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>

namespace clarify::compiler {

using namespace llvm;
using namespace llvm::PatternMatch;

namespace {

constexpr unsigned kDeepestGuess = 24;
constexpr unsigned kDeepestTest = 6;
/// A remainder is guessed to have a stride if it wraps at most once in this many vectors.
constexpr uint64_t kShortestPeriod = 3;

bool treatsOperandAsSigned(const Instruction& instruction) {
  if (const auto* extreme = dyn_cast<MinMaxIntrinsic>(&instruction)) return extreme->isSigned();
  return is_contained<unsigned>(
      {Instruction::SExt, Instruction::AShr, Instruction::SDiv, Instruction::SRem, Instruction::Call},
      instruction.getOpcode());
}

CmpInst::Predicate predicateFor(const ICmpInst& comparison, bool expected) {
  return expected ? comparison.getPredicate() : comparison.getInversePredicate();
}

}  // namespace

Stride StrideGuesser::strideOf(const Value* value) {
  if (const Stride proven = shapes_.of(value).stride) return proven;
  const auto* instruction = dyn_cast<Instruction>(value);
  if (!instruction || !value->getType()->isIntOrPtrTy() || value->getType()->getScalarSizeInBits() > 64) return {};
  if (derivations_.try_emplace(value).second && depth_ < kDeepestGuess && !value->getType()->isIntegerTy(1)) {
    ++depth_;
    const std::optional<Derivation> derivation = derive(*instruction);
    --depth_;
    derivations_[value] = derivation;
  }
  const std::optional<Derivation> derivation = derivations_[value];
  return derivation ? derivation->stride : Stride();
}

std::optional<StrideGuesser::Derivation> StrideGuesser::derive(const Instruction& instruction) {
  if (const Stride stride =
          linearStride(instruction, [&](const Value* v) { return strideOf(v); }, shapes_.largeRange())) {
    return Derivation{Rule::Linear, *stride};
  }
  if (const auto* phi = dyn_cast<PHINode>(&instruction)) {
    // At a loop's header only the initial value is asked, since the guesses inside the loop depend on this one.
    const Loop* loop = shapes_.loops().getLoopFor(phi->getParent());
    if (!loop || loop->getHeader() != phi->getParent()) return deriveFromSide(Rule::Compare, phi->operands());
    const Use* start = phi->op_begin() + phi->getBasicBlockIndex(loop->getLoopPreheader());
    return deriveFromSide(Rule::Compare, {start, start + 1});
  }
  if (isa<SelectInst>(instruction)) return deriveFromSide(Rule::Choice, drop_begin(instruction.operands()));
  if (isa<SExtInst, ZExtInst>(instruction)) return deriveFromRun(instruction, 0);
  if (!isa<BinaryOperator, MinMaxIntrinsic>(instruction) && !match(&instruction, m_Intrinsic<Intrinsic::abs>()))
    return {};
  if (shapes_.of(instruction.getOperand(1)).isUniform()) return deriveFromRun(instruction, 0);
  if (instruction.isCommutative() && shapes_.of(instruction.getOperand(0)).isUniform())
    return deriveFromRun(instruction, 1);
  const auto* extreme = dyn_cast<MinMaxIntrinsic>(&instruction);
  if (extreme && isRun(extreme->getLHS()) && isRun(extreme->getRHS()))
    return deriveFromSide(Rule::Extreme, extreme->args());
  return {};
}

/// Of several possible values, the one with the largest stride is usually taken, and the others only at edges.
std::optional<StrideGuesser::Derivation> StrideGuesser::deriveFromSide(Rule rule, User::const_op_range sides) {
  std::optional<Derivation> best;
  for (const Use& side : sides) {
    const int64_t stride = strideOf(side).value_or(0);
    if (stride != 0 && (!best || stride > best->stride)) best = Derivation{rule, stride, side.getOperandNo()};
  }
  return best;
}

bool StrideGuesser::isRun(const Value* value) {
  const unsigned bits = value->getType()->getScalarSizeInBits();
  const Stride stride = strideOf(value);
  return stride && value->getType()->isIntegerTy() && bits >= 8 && bits <= 64 &&
         magnitude(*stride) <= (uint64_t{1} << (bits - 1)) / lanes_;
}

std::optional<StrideGuesser::Derivation> StrideGuesser::deriveFromRun(const Instruction& instruction,
                                                                      unsigned operand) {
  if (!isRun(instruction.getOperand(operand))) return {};
  const unsigned bits = instruction.getOperand(operand)->getType()->getScalarSizeInBits();
  const int64_t stride = *strideOf(instruction.getOperand(operand));
  const uint64_t span = magnitude(stride) * lanes_;
  const Derivation window{Rule::Window, stride, operand};
  const Derivation plateau{Rule::Plateau, 0, operand};
  if (isa<CastInst>(instruction)) return Derivation{Rule::Rescale, stride, operand};
  if (isa<CallInst>(instruction)) return window;

  const APInt* constant = nullptr;
  const bool isConstant = match(instruction.getOperand(1 - operand), m_APInt(constant));
  const auto when = [](bool condition, const Derivation& derivation) {
    return condition ? std::optional(derivation) : std::nullopt;
  };
  // With a small divisor that is no multiple of the run, most runs would wrap and fail the test.
  const auto isRarelyCut = [&] {
    return !isConstant || span == 0 || constant->abs().uge(kShortestPeriod * span) || constant->abs().urem(span) == 0;
  };
  switch (instruction.getOpcode()) {
    case Instruction::URem:
    case Instruction::SRem: return when(isRarelyCut(), window);
    case Instruction::UDiv:
    case Instruction::SDiv: return when(isRarelyCut(), plateau);
    case Instruction::Xor:
      return when(stride == 1 && (!isConstant || constant->countr_zero() >= Log2_32(lanes_)),
                  {Rule::BlockSwap, 1, operand});
    case Instruction::And:
      if (!isConstant) return when(stride == 1, {Rule::Compare, 1});
      if (constant->isMask()) return when(constant->uge(span - 1), window);
      return when(constant->isNegatedPowerOf2() && (-*constant).uge(span), plateau);
    case Instruction::LShr:
    case Instruction::AShr: {
      if (!isConstant || constant->uge(bits - 1)) return {};
      const int64_t divisor = int64_t{1} << constant->getZExtValue();
      if (stride % divisor == 0) return Derivation{Rule::Rescale, stride / divisor, operand};
      return when(static_cast<uint64_t>(divisor) >= span, plateau);
    }
    default: return {};
  }
}

bool StrideGuesser::canTest(const Value* condition, bool expected, unsigned depth) {
  if (shapes_.of(condition).isUniform()) return true;
  const Value* first = nullptr;
  const Value* second = nullptr;
  if (depth == kDeepestTest) return false;
  if (match(condition, m_Not(m_Value(first)))) return canTest(first, !expected, depth + 1);
  if (match(condition, m_LogicalOp(m_Value(first), m_Value(second))))
    return canTest(first, expected, depth + 1) && canTest(second, expected, depth + 1);
  const auto* comparison = dyn_cast<ICmpInst>(condition);
  return comparison && predicateFor(*comparison, expected) != CmpInst::ICMP_EQ && isRun(comparison->getOperand(0)) &&
         isRun(comparison->getOperand(1));
}

bool StrideGuesser::isNarrowIndex(const Instruction& extension) const {
  return !shapes_.largeRange() && isa<CastInst>(extension) && extension.getOperand(0)->getType()->isIntegerTy(32) &&
         all_of(extension.users(), IsaPred<GetElementPtrInst>);
}

bool StrideGuesser::needsTest(const Value* address, bool hasAllLanes) const {
  SmallSetVector<const Value*, 8> sources;
  sources.insert(address);
  for (size_t next = 0; next < sources.size(); ++next) {
    if (!shapes_.of(sources[next]).isVarying()) continue;
    const auto& instruction = *cast<Instruction>(sources[next]);
    const std::optional<Derivation> derivation = derivations_.lookup(&instruction);
    if (!derivation || (derivation->rule != Rule::Linear && !(hasAllLanes && isNarrowIndex(instruction)))) return true;
    sources.insert(instruction.value_op_begin(), instruction.value_op_end());
  }
  return false;
}

class StrideGuesser::Emitter {
 public:
  Emitter(StrideGuesser& guesser, Lanes& lanes, bool forAccess)
      : guesser_(guesser), lanes_(lanes), builder_(lanes.builder), forAccess_(forAccess) {}

  Value* baseOf(Value* value) {
    if (!lanes_.shapes.of(value).isVarying()) return lanes_.base(value);
    if (Value* known = bases_.lookup(value)) return known;
    Value* base = follow(*cast<Instruction>(value), *guesser_.derivations_[value]);
    bases_[value] = base;
    return base;
  }

  /// Whether the condition is surely `expected` in all active lanes, given that the guesses hold.
  Value* isEverywhere(Value* condition, bool expected) {
    if (lanes_.allActive() && guesser_.canTest(condition, expected)) return test(condition, expected);
    return lanes_.holdsEverywhere(expected ? lanes_.vector(condition) : builder_.CreateNot(lanes_.vector(condition)));
  }

  Value* holds() {
    return conditions_.empty() ? builder_.getTrue() : builder_.CreateFreeze(builder_.CreateAnd(conditions_));
  }

 private:
  struct Run {
    Value* first;
    Value* last;
  };

  /// The value runs evenly from its first lane to its last, so what holds at both ends holds between them.
  Run runOf(Value* value, bool isSigned) {
    const int64_t stride = *guesser_.strideOf(value);
    Value* first = baseOf(value);
    if (stride == 0) return {first, first};
    Value* last = lanes_.atLane(first, stride, builder_.getInt64(lanes_.count - 1));
    const auto ascending = isSigned ? CmpInst::ICMP_SLT : CmpInst::ICMP_ULT;
    conditions_.push_back(stride > 0 ? builder_.CreateICmp(ascending, first, last)
                                     : builder_.CreateICmp(ascending, last, first));
    return {first, last};
  }

  Value* test(Value* condition, bool expected) {
    Value* first = nullptr;
    Value* second = nullptr;
    // Each test is frozen, since a logical operation may ignore a side that is poison.
    if (lanes_.shapes.of(condition).isUniform())
      return builder_.CreateFreeze(builder_.CreateICmpEQ(lanes_.base(condition), builder_.getInt1(expected)));
    if (match(condition, m_Not(m_Value(first)))) return test(first, !expected);
    if (match(condition, m_LogicalOp(m_Value(first), m_Value(second)))) {
      const Values sides = {test(first, expected), test(second, expected)};
      return match(condition, m_LogicalAnd()) == expected ? builder_.CreateAnd(sides) : builder_.CreateOr(sides);
    }
    auto& comparison = *cast<ICmpInst>(condition);
    first = comparison.getOperand(0);
    second = comparison.getOperand(1);
    if (comparison.isRelational()) return isOrdered(predicateFor(comparison, expected), first, second);
    // LLVM writes `id > 0` as `id != 0`. Two runs differ everywhere if one lies above the other.
    return builder_.CreateOr(
        {isOrdered(CmpInst::ICMP_UGT, first, second), isOrdered(CmpInst::ICMP_ULT, first, second)});
  }

  Value* isOrdered(CmpInst::Predicate predicate, Value* first, Value* second) {
    const Run left = runOf(first, CmpInst::isSigned(predicate));
    const Run right = runOf(second, CmpInst::isSigned(predicate));
    return builder_.CreateFreeze(builder_.CreateAnd({builder_.CreateICmp(predicate, left.first, right.first),
                                                     builder_.CreateICmp(predicate, left.last, right.last)}));
  }

  Value* follow(Instruction& instruction, Derivation derivation) {
    switch (derivation.rule) {
      case Rule::Linear:
        return emitLinearBase(
            builder_, instruction, [&](const Value* v) { return guesser_.strideOf(v); },
            [&](Value* v) { return baseOf(v); }, lanes_.shapes.largeRange());
      case Rule::Choice: {
        conditions_.push_back(isEverywhere(instruction.getOperand(0), derivation.operand == 1));
        return baseOf(instruction.getOperand(derivation.operand));
      }
      case Rule::Extreme: {
        Value* chosen = instruction.getOperand(derivation.operand);
        const auto predicate = CmpInst::getNonStrictPredicate(cast<MinMaxIntrinsic>(instruction).getPredicate());
        conditions_.push_back(isOrdered(predicate, chosen, instruction.getOperand(1 - derivation.operand)));
        return baseOf(chosen);
      }
      case Rule::Compare: {
        Value* vector = lanes_.vector(&instruction);
        Value* lane = lanes_.firstActive();
        Value* base = lanes_.atLane(builder_.CreateExtractElement(vector, lane), -derivation.stride, lane);
        conditions_.push_back(
            lanes_.holdsEverywhere(builder_.CreateICmpEQ(vector, lanes_.spread(base, derivation.stride))));
        return base;
      }
      default: return followRun(instruction, derivation);
    }
  }

  Value* followRun(Instruction& instruction, Derivation derivation) {
    Value* operand = instruction.getOperand(derivation.operand);
    Value* result = apply(instruction, derivation.operand, baseOf(operand));
    if (derivation.rule == Rule::BlockSwap) {
      conditions_.push_back(
          builder_.CreateIsNull(builder_.CreateAnd(builder_.CreateOr(baseOf(operand), result), lanes_.count - 1)));
      return result;
    }
    if (forAccess_ && lanes_.allActive() && guesser_.isNarrowIndex(instruction)) return result;
    const Run run = runOf(operand, treatsOperandAsSigned(instruction));
    if (run.first != run.last && derivation.rule != Rule::Rescale) {
      Value* expected = lanes_.atLane(result, derivation.stride, builder_.getInt64(lanes_.count - 1));
      conditions_.push_back(builder_.CreateICmpEQ(apply(instruction, derivation.operand, run.last), expected));
    }
    return result;
  }

  Value* apply(const Instruction& instruction, unsigned operand, Value* value) {
    Instruction* copy = instruction.clone();
    for (Use& use : copy->operands()) use.set(use.getOperandNo() == operand ? value : lanes_.base(use));
    copy->dropPoisonGeneratingAnnotations();
    if (match(copy, m_Intrinsic<Intrinsic::abs>())) copy->setOperand(1, builder_.getFalse());
    return builder_.Insert(copy);
  }

  StrideGuesser& guesser_;
  Lanes& lanes_;
  Builder& builder_;
  bool forAccess_;
  DenseMap<const Value*, Value*> bases_;
  SmallVector<Value*> conditions_;
};

StrideGuesser::Guess StrideGuesser::emit(Lanes& lanes, Value* value) {
  Emitter emitter(*this, lanes, /*forAccess=*/true);
  Value* base = emitter.baseOf(value);
  return {base, emitter.holds()};
}

Value* StrideGuesser::emitTest(Lanes& lanes, Value* condition) {
  Emitter emitter(*this, lanes, /*forAccess=*/false);
  Value* passes = emitter.isEverywhere(condition, true);
  return lanes.builder.CreateAnd(passes, emitter.holds());
}

}  // namespace clarify::compiler
