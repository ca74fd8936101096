#include "compiler/checks/number_faults.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>

#include <cmath>

#include "compiler/builtins/signature.hpp"
#include "compiler/checks/builtin_calls.hpp"
#include "compiler/primitives.hpp"

namespace clarify::compiler {

using namespace llvm;

namespace {

/// Metadata on an operation of the program. It has an operand if the program was built to assume finite numbers.
constexpr StringLiteral kOwn = "clarify.own";
constexpr size_t kMostOperands = 3;

std::string integerName(const Type* type, bool isSigned) {
  constexpr std::array kNames = {"char", "short", "int", "long"};
  return std::string(isSigned ? "" : "u") + kNames.at(Log2_32(std::max(type->getScalarSizeInBits(), 8U)) - 3);
}

/// Whether it steps a loop's counter by a constant. Overflowing would take thousands of millions of iterations.
bool isLoopStep(const Instruction& operation) {
  const auto* counter = dyn_cast<PHINode>(operation.getOperand(0));
  return counter && operation.getOpcode() != Instruction::Mul && isa<ConstantInt>(operation.getOperand(1)) &&
         is_contained(counter->incoming_values(), &operation) &&
         cast<ConstantInt>(operation.getOperand(1))->getValue().abs().isOne();
}

bool mayOverflow(const BinaryOperator& operation) {
  if (operation.getOpcode() == Instruction::SDiv) return !isa<Constant>(operation.getOperand(1));
  if (!isa<OverflowingBinaryOperator>(operation) || !operation.hasNoSignedWrap() || isLoopStep(operation)) return false;
  const Value* a = operation.getOperand(0);
  const Value* b = operation.getOperand(1);
  const SimplifyQuery query(operation.getDataLayout());
  switch (operation.getOpcode()) {
    case Instruction::Add: return computeOverflowForSignedAdd(a, b, query) != OverflowResult::NeverOverflows;
    case Instruction::Sub: return computeOverflowForSignedSub(a, b, query) != OverflowResult::NeverOverflows;
    case Instruction::Mul: return computeOverflowForSignedMul(a, b, query) != OverflowResult::NeverOverflows;
    default: return false;
  }
}

std::string symbolOfOperator(unsigned opcode) {
  if (opcode == Instruction::Add || opcode == Instruction::FAdd) return "+";
  if (opcode == Instruction::Sub || opcode == Instruction::FSub) return "-";
  return opcode == Instruction::Mul || opcode == Instruction::FMul ? "*" : "/";
}

std::optional<NumberOperation> ofCall(CallInst& call, SiteKind notFinite) {
  const std::string name = call.getIntrinsicID() == Intrinsic::fmuladd ? "*+" : builtinName(call);
  Values operands(call.arg_begin(), call.arg_begin() + std::min<size_t>(call.arg_size(), kMostOperands));
  if (name.empty() || operands.empty()) return std::nullopt;
  const bool takesReal = operands[0]->getType()->isFPOrFPVectorTy();
  if (name == "mul24" || name == "mad24") {
    const bool isSigned = Signature::demangle(calleeName(call))->parameters[0].isSigned();
    return NumberOperation{&call, SiteKind::WideOperand, name, operands, isSigned};
  }
  if (name.starts_with("convert_") && takesReal && call.getType()->isIntOrIntVectorTy()) {
    if (StringRef(name).contains("_sat")) return std::nullopt;
    const bool isSigned = !name.starts_with("convert_u");
    return NumberOperation{&call, SiteKind::Conversion, integerName(call.getType(), isSigned), operands, isSigned};
  }
  if (notFinite == SiteKind::NotFiniteInFastMath && (name == "isnan" || name == "isinf" || name == "isfinite"))
    return NumberOperation{&call, notFinite, name, operands};
  // A function of a group makes its result from other work-items' operands.
  if (!takesReal || !call.getType()->isFPOrFPVectorTy() || convergentKind(name)) return std::nullopt;
  return NumberOperation{&call, notFinite, name, operands};
}

Value* overflows(Builder& builder, unsigned opcode, Value* a, Value* b, bool isExact) {
  Type* type = a->getType();
  const unsigned bits = type->getScalarSizeInBits();
  const APInt lowest = APInt::getSignedMinValue(bits);
  const APInt highest = APInt::getSignedMaxValue(bits);
  if (opcode == Instruction::SDiv)
    return builder.CreateAnd(builder.CreateICmpEQ(a, ConstantInt::get(type, lowest)),
                             builder.CreateICmpEQ(b, Constant::getAllOnesValue(type)));
  if (opcode != Instruction::Sub && isa<Constant>(a)) std::swap(a, b);
  // These tests do not repeat the operation, since LLVM would merge the two and forget that one cannot overflow.
  if (opcode == Instruction::Add)
    return builder.CreateXor(builder.CreateICmpSGT(a, builder.CreateSub(ConstantInt::get(type, highest), b)),
                             builder.CreateIsNeg(b));
  if (opcode == Instruction::Sub)
    return builder.CreateXor(builder.CreateICmpSLT(a, builder.CreateAdd(ConstantInt::get(type, lowest), b)),
                             builder.CreateIsNeg(b));
  if (const auto* factor = dyn_cast<ConstantInt>(b)) {
    CmpInst::Predicate predicate{};
    APInt bound;
    APInt offset;
    ConstantRange::makeExactNoWrapRegion(Instruction::Mul, factor->getValue(), OverflowingBinaryOperator::NoSignedWrap)
        .inverse()
        .getEquivalentICmp(predicate, bound, offset);
    return builder.CreateICmp(predicate, builder.CreateAdd(a, ConstantInt::get(type, offset)),
                              ConstantInt::get(type, bound));
  }
  if (isExact) return builder.CreateExtractValue(builder.CreateBinaryIntrinsic(Intrinsic::smul_with_overflow, a, b), 1);
  // Vectors have no instruction for the high half of a product.
  if (bits > 32) {
    Value* half = ConstantInt::get(type, uint64_t{1} << 31);
    return builder.CreateIsNotNull(
        builder.CreateLShr(builder.CreateOr(builder.CreateAdd(a, half), builder.CreateAdd(b, half)), 32));
  }
  Type* real = type->getWithNewType(builder.getFloatTy());
  Value* product = builder.CreateFMul(builder.CreateSIToFP(a, real), builder.CreateSIToFP(b, real));
  return builder.CreateFCmpOGE(builder.CreateUnaryIntrinsic(Intrinsic::fabs, product),
                               ConstantFP::get(real, std::ldexp(1 - 1e-6, static_cast<int>(bits) - 1)));
}

Value* isOutOfRange(Builder& builder, Value* number, unsigned bits, bool isSigned) {
  if (number->getType()->getScalarType()->isHalfTy())
    number = builder.CreateFPExt(number, number->getType()->getWithNewType(builder.getFloatTy()));
  const double limit = std::ldexp(1.0, static_cast<int>(isSigned ? bits - 1 : bits));
  const auto constant = [&](double value) { return ConstantFP::get(number->getType(), value); };
  // The fraction is cut off. Where the type cannot hold one less than the lowest integer, it has no fractions there.
  const bool hasFractions = static_cast<int>(bits) < number->getType()->getScalarType()->getFPMantissaWidth();
  Value* isTooLow = !isSigned || hasFractions ? builder.CreateFCmpOLE(number, constant(isSigned ? -limit - 1 : -1))
                                              : builder.CreateFCmpOLT(number, constant(-limit));
  return builder.CreateOr(builder.CreateFCmpUGE(number, constant(limit)), isTooLow);
}

/// An infinity or a NaN is made if no operand is one, and a NaN also if no operand is a NaN.
Value* makesNotFinite(Builder& builder, Instruction& operation, ArrayRef<Value*> operands) {
  Value* infinity = isNotFinite(builder, &operation);
  Value* nan = builder.CreateFCmpUNO(&operation, &operation);
  const auto without = [&](Value* result, Value* cause) {
    if (cause->getType() != result->getType()) cause = anyOf(builder, cause);
    if (cause->getType() != result->getType())
      cause = builder.CreateVectorSplat(elementCount(result->getType()), cause);
    return builder.CreateAnd(result, builder.CreateNot(cause));
  };
  for (Value* operand : operands) {
    if (!operand->getType()->isFPOrFPVectorTy()) continue;
    infinity = without(infinity, isNotFinite(builder, operand));
    nan = without(nan, builder.CreateFCmpUNO(operand, operand));
  }
  return builder.CreateOr(infinity, nan);
}

}  // namespace

void markOwnOperations(Function& function, bool assumesFinite) {
  LLVMContext& context = function.getContext();
  for (Instruction& instruction : instructions(function)) {
    if (isCheckCall(instruction)) continue;
    if (isa<FPMathOperator>(instruction)) {
      instruction.setHasNoNaNs(false);
      instruction.setHasNoInfs(false);
    }
    if (isa<BinaryOperator, CastInst, CallInst, FCmpInst>(instruction)) {
      instruction.setMetadata(
          kOwn, assumesFinite ? MDNode::get(context, MDString::get(context, "finite")) : MDNode::get(context, {}));
    }
  }
}

std::optional<NumberOperation> NumberOperation::of(Instruction& instruction) {
  const MDNode* mark = instruction.getMetadata(kOwn);
  // The rounding inside vstore_half counts as the program's own.
  if (isa<FPTruncInst>(instruction) && instruction.getType()->getScalarType()->isHalfTy() && !mark)
    return NumberOperation{&instruction, SiteKind::NotFinite, "(half)", {instruction.getOperand(0)}};
  if (!mark) return std::nullopt;
  const SiteKind notFinite = mark->getNumOperands() == 0 ? SiteKind::NotFinite : SiteKind::NotFiniteInFastMath;
  // One that is made from constants, as by log(0.0f), is meant.
  if (instruction.getType()->isFPOrFPVectorTy() && all_of(instruction.operand_values(), IsaPred<Constant>))
    return std::nullopt;
  if (auto* call = dyn_cast<CallInst>(&instruction)) return ofCall(*call, notFinite);
  const Values operands(instruction.operand_values());
  if (isa<FCmpInst>(instruction)) {
    if (notFinite == SiteKind::NotFinite || operands[0] != operands[1]) return std::nullopt;
    return NumberOperation{&instruction, notFinite, "isnan", {operands[0]}};
  }
  if (isa<FPToSIInst, FPToUIInst>(instruction)) {
    const bool isSigned = isa<FPToSIInst>(instruction);
    return NumberOperation{&instruction, SiteKind::Conversion, integerName(instruction.getType(), isSigned), operands,
                           isSigned};
  }
  if (isa<FPTruncInst>(instruction)) {
    const char* type = instruction.getType()->getScalarType()->isHalfTy() ? "(half)" : "(float)";
    return NumberOperation{&instruction, notFinite, type, operands};
  }
  const auto* operation = dyn_cast<BinaryOperator>(&instruction);
  const bool isReal = instruction.getType()->isFPOrFPVectorTy();
  if (!operation || (!isReal && !mayOverflow(*operation))) return std::nullopt;
  return NumberOperation{&instruction, isReal ? notFinite : SiteKind::Overflow,
                         symbolOfOperator(operation->getOpcode()), operands};
}

Value* NumberOperation::emitTest(Builder& builder, bool isExact) const {
  constexpr uint32_t kLimit = 1U << 24;
  const auto isWide = [&](Value* factor) {
    Type* type = factor->getType();
    return builder.CreateICmpUGE(builder.CreateAdd(factor, ConstantInt::get(type, isSigned ? kLimit / 2 : 0)),
                                 ConstantInt::get(type, kLimit));
  };
  switch (kind) {
    case SiteKind::Overflow: return overflows(builder, instruction->getOpcode(), operands[0], operands[1], isExact);
    case SiteKind::WideOperand: return builder.CreateOr(isWide(operands[0]), isWide(operands[1]));
    case SiteKind::Conversion:
      return isOutOfRange(builder, operands[0], instruction->getType()->getScalarSizeInBits(), isSigned);
    case SiteKind::NotFiniteInFastMath: return isNotFinite(builder, isTest() ? operands.front() : instruction);
    default: return isExact ? makesNotFinite(builder, *instruction, operands) : isNotFinite(builder, instruction);
  }
}

Value* isNotFinite(Builder& builder, Value* number) {
  // The bits are tested, since LLVM may take a comparison of floats to be false under the program's options.
  Type* type = bitsTypeOf(number->getType());
  Value* exponent = builder.CreateBitCast(ConstantFP::getInfinity(number->getType()), type);
  return builder.CreateICmpEQ(builder.CreateAnd(builder.CreateBitCast(number, type), exponent), exponent);
}

void checkDivision(BinaryOperator& division, Value* isDivisorKnown, CheckWriter& writer) {
  Builder builder(&division);
  Value* isZero = anyOf(builder, builder.CreateIsNull(division.getOperand(1)));
  writer.reportIf(builder, builder.CreateAnd(isZero, isDivisorKnown), Check::Numbers, {.kind = SiteKind::Division});
}

}  // namespace clarify::compiler
