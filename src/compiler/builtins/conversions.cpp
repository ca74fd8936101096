// The conversions, whose names have the form convert_TYPE[_sat][_ROUNDING].

#include <cmath>

#include "compiler/builtins/families.hpp"

namespace clarify::compiler {
namespace {

using namespace llvm;

struct IntegerRange {
  unsigned bits;
  bool isSigned;

  static constexpr unsigned kWide = 66;
  APInt lowest() const { return isSigned ? APInt::getSignedMinValue(bits).sext(kWide) : APInt::getZero(kWide); }
  APInt highest() const { return APInt::getLowBitsSet(kWide, isSigned ? bits - 1 : bits); }
  /// The first power of two above the range, which every floating-point type but half holds exactly.
  double limit() const { return std::ldexp(1.0, static_cast<int>(isSigned ? bits - 1 : bits)); }
};

Constant* integer(Type* type, const APInt& value) {
  return ConstantInt::get(type, value.trunc(type->getScalarSizeInBits()));
}

Value* saturateInteger(Builder& builder, Value* value, IntegerRange from, IntegerRange to) {
  Type* type = value->getType();
  if (to.lowest().sgt(from.lowest())) {
    value = builder.CreateBinaryIntrinsic(Intrinsic::smax, value, integer(type, to.lowest()));
  }
  if (to.highest().slt(from.highest())) {
    value = builder.CreateBinaryIntrinsic(from.isSigned ? Intrinsic::smin : Intrinsic::umin, value,
                                          integer(type, to.highest()));
  }
  return value;
}

Value* truncateToInteger(Builder& builder, Value* value, Type* type, bool isSigned) {
  // Out of range, the result is unspecified but still a number. Narrow types wrap, as they do on other drivers.
  Type* wide = type->getScalarSizeInBits() < 32 ? type->getWithNewBitWidth(32) : type;
  Value* converted = isSigned || wide != type ? builder.CreateFPToSI(value, wide) : builder.CreateFPToUI(value, wide);
  return builder.CreateTrunc(builder.CreateFreeze(converted), type);
}

Value* floatToInteger(Builder& builder, Value* value, Type* type, IntegerRange to, Rounding rounding, bool saturate) {
  if (value->getType()->getScalarType()->isHalfTy()) {
    value = builder.CreateFPExt(value, type->getWithNewType(builder.getFloatTy()));
  }
  if (rounding == Rounding::ToNearestEven) value = builder.CreateUnaryIntrinsic(Intrinsic::roundeven, value);
  if (rounding == Rounding::Up) value = builder.CreateUnaryIntrinsic(Intrinsic::ceil, value);
  if (rounding == Rounding::Down) value = builder.CreateUnaryIntrinsic(Intrinsic::floor, value);
  Value* result = truncateToInteger(builder, value, type, to.isSigned);
  if (!saturate) return result;
  // LLVM's saturating intrinsics would be simpler, but x86 runs them one element at a time.
  const auto number = [&](double x) { return ConstantFP::get(value->getType(), x); };
  result = builder.CreateSelect(builder.CreateFCmpOGE(value, number(to.limit())), integer(type, to.highest()), result);
  result = builder.CreateSelect(builder.CreateFCmpOLE(value, number(to.isSigned ? -to.limit() : 0)),
                                integer(type, to.lowest()), result);
  return builder.CreateSelect(builder.CreateFCmpUNO(value, value), Constant::getNullValue(type), result);
}

/// Turns rounding to nearest into a directed rounding: the result moves by one ULP if it lies on the wrong side of the
/// exact value.
Value* applyDirectedRounding(Builder& builder, Value* nearest, Value* tooHigh, Value* tooLow, Rounding rounding) {
  Type* bitsType = nearest->getType()->getWithNewType(builder.getIntNTy(nearest->getType()->getScalarSizeInBits()));
  Value* bits = builder.CreateBitCast(nearest, bitsType);
  Value* negative = builder.CreateIsNeg(bits);
  Value* wrong = rounding == Rounding::Up ? tooLow : tooHigh;
  if (rounding == Rounding::TowardZero) wrong = builder.CreateSelect(negative, tooLow, tooHigh);
  Value* outward = ConstantInt::getFalse(negative->getType());
  if (rounding == Rounding::Up) outward = builder.CreateNot(negative);
  if (rounding == Rounding::Down) outward = negative;
  Value* step = builder.CreateSelect(outward, ConstantInt::get(bitsType, 1), Constant::getAllOnesValue(bitsType));
  return builder.CreateBitCast(builder.CreateSelect(wrong, builder.CreateAdd(bits, step), bits), nearest->getType());
}

Value* integerToFloat(Builder& builder, Value* value, Type* type, IntegerRange from, Rounding rounding) {
  if (type->getScalarType()->isHalfTy()) {
    // Rounding twice is harmless, since any integer that a float cannot hold exactly overflows a half anyway.
    Value* single = integerToFloat(builder, value, type->getWithNewType(builder.getFloatTy()), from, rounding);
    return narrowFloat(builder, single, type, rounding);
  }
  Value* nearest = from.isSigned ? builder.CreateSIToFP(value, type) : builder.CreateUIToFP(value, type);
  if (rounding == Rounding::ToNearestEven || static_cast<int>(from.bits) <= type->getFPMantissaWidth()) return nearest;
  Value* back = truncateToInteger(builder, nearest, value->getType(), from.isSigned);
  Value* beyond = builder.CreateFCmpOGE(nearest, ConstantFP::get(type, from.limit()));
  const auto greater = from.isSigned ? CmpInst::ICMP_SGT : CmpInst::ICMP_UGT;
  Value* tooHigh = builder.CreateOr(beyond, builder.CreateICmp(greater, back, value));
  Value* tooLow = builder.CreateAnd(builder.CreateNot(beyond), builder.CreateICmp(greater, value, back));
  return applyDirectedRounding(builder, nearest, tooHigh, tooLow, rounding);
}

}  // namespace

std::optional<Rounding> roundingOf(StringRef name) {
  if (name.ends_with("_rte")) return Rounding::ToNearestEven;
  if (name.ends_with("_rtz")) return Rounding::TowardZero;
  if (name.ends_with("_rtp")) return Rounding::Up;
  if (name.ends_with("_rtn")) return Rounding::Down;
  return std::nullopt;
}

Value* narrowFloat(Builder& builder, Value* value, Type* type, Rounding rounding) {
  Value* nearest = builder.CreateFPTrunc(value, type);
  if (rounding == Rounding::ToNearestEven) return nearest;
  Value* back = builder.CreateFPExt(nearest, value->getType());
  return applyDirectedRounding(builder, nearest, builder.CreateFCmpOGT(back, value), builder.CreateFCmpOLT(back, value),
                               rounding);
}

Emitted emitConversion(const Overload& overload) {
  StringRef name = overload.signature.name;
  if (!name.consume_front("convert_") || overload.signature.parameters.size() != 1) return std::nullopt;
  Builder& builder = overload.builder;
  Value* value = overload.argument(0);
  Type* type = overload.resultType();
  const IntegerRange from{value->getType()->getScalarSizeInBits(), overload.signature.parameters[0].isSigned()};
  const IntegerRange to{type->getScalarSizeInBits(), !name.starts_with("u")};
  const bool fromFloat = value->getType()->isFPOrFPVectorTy();
  const bool saturate = name.contains("_sat");

  if (type->isFPOrFPVectorTy()) {
    const Rounding rounding = roundingOf(name).value_or(Rounding::ToNearestEven);
    if (!fromFloat) return integerToFloat(builder, value, type, from, rounding);
    return to.bits < from.bits ? narrowFloat(builder, value, type, rounding) : builder.CreateFPExt(value, type);
  }
  if (fromFloat) {
    return floatToInteger(builder, value, type, to, roundingOf(name).value_or(Rounding::TowardZero), saturate);
  }
  return builder.CreateIntCast(saturate ? saturateInteger(builder, value, from, to) : value, type, from.isSigned);
}

}  // namespace clarify::compiler
