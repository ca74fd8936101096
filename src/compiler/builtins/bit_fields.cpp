// The functions of cl_khr_extended_bit_ops. SPIR-V allows any integer type for an offset or a count.

#include "compiler/builtins/families.hpp"

namespace clarify::compiler {
namespace {

using namespace llvm;

/// A range of bits. One that does not fit its type gives an unspecified number, so no shift may be too long.
class BitField {
 public:
  /// The offset and the count are the overload's last two arguments.
  explicit BitField(const Overload& overload)
      : builder_(overload.builder),
        type_(overload.resultType()),
        width_(ConstantInt::get(type_, type_->getScalarSizeInBits())),
        offset_(asOperand(overload.argument(overload.function.arg_size() - 2))),
        count_(asOperand(overload.argument(overload.function.arg_size() - 1))) {}

  Value* insert(Value* base, Value* bits) {
    Value* mask = builder_.CreateShl(lowBits(), wrapped(offset_));
    return builder_.CreateOr(builder_.CreateAnd(base, builder_.CreateNot(mask)),
                             builder_.CreateAnd(builder_.CreateShl(bits, wrapped(offset_)), mask));
  }

  Value* extractUnsigned(Value* base) {
    return builder_.CreateAnd(builder_.CreateLShr(base, wrapped(offset_)), lowBits());
  }

  Value* extractSigned(Value* base) {
    Value* atTop = builder_.CreateShl(base, wrapped(builder_.CreateSub(otherBits(), offset_)));
    return unlessEmpty(builder_.CreateAShr(atTop, wrapped(otherBits())));
  }

 private:
  Value* asOperand(Value* scalar) {
    scalar = builder_.CreateZExtOrTrunc(scalar, type_->getScalarType());
    return type_->isVectorTy() ? builder_.CreateVectorSplat(elementCount(type_), scalar) : scalar;
  }

  Value* wrapped(Value* shift) { return builder_.CreateURem(shift, width_); }
  Value* otherBits() { return builder_.CreateSub(width_, count_); }
  Value* lowBits() { return unlessEmpty(builder_.CreateLShr(Constant::getAllOnesValue(type_), wrapped(otherBits()))); }
  Value* unlessEmpty(Value* bits) {
    return builder_.CreateSelect(builder_.CreateIsNull(count_), Constant::getNullValue(type_), bits);
  }

  Builder& builder_;
  Type* type_;
  Value* width_;
  Value* offset_;
  Value* count_;
};

}  // namespace

Emitted emitBitOperation(const Overload& overload) {
  const auto is = [&](StringRef name, size_t values, size_t scalars) {
    const ArrayRef<Type*> types = overload.function.getFunctionType()->params();
    return overload.signature.name == name && overload.resultType()->isIntOrIntVectorTy() &&
           types.size() == values + scalars &&
           all_of(types.take_front(values), [&](const Type* type) { return type == overload.resultType(); }) &&
           all_of(types.take_back(scalars), [](const Type* type) { return type->isIntegerTy(); });
  };
  if (is("bit_reverse", 1, 0))
    return overload.builder.CreateUnaryIntrinsic(Intrinsic::bitreverse, overload.argument(0));
  if (is("bitfield_insert", 2, 2)) return BitField(overload).insert(overload.argument(0), overload.argument(1));
  if (is("bitfield_extract_signed", 1, 2)) return BitField(overload).extractSigned(overload.argument(0));
  if (is("bitfield_extract_unsigned", 1, 2)) return BitField(overload).extractUnsigned(overload.argument(0));
  return std::nullopt;
}

}  // namespace clarify::compiler
