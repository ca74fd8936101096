// Built-ins that load, store or rearrange vector elements: vload, vstore, shuffle, any, all and the asynchronous
// copies.

#include "compiler/builtins/families.hpp"
#include "compiler/primitives.hpp"

namespace clarify::compiler {
namespace {

using namespace llvm;

/// The address for vload or vstore, whose last two arguments are an offset and a pointer.
Value* addressOf(const Overload& overload, unsigned width) {
  const unsigned pointer = overload.function.arg_size() - 1;
  const bool padded = width == 3 && StringRef(overload.signature.name).contains("a_half");
  Type* stride = ArrayType::get(overload.elementType(pointer), padded ? 4 : width);
  return overload.builder.CreateInBoundsGEP(stride, overload.argument(pointer), overload.argument(pointer - 1));
}

Align elementAlignment(const Type* type) { return Align(type->getScalarSizeInBits() / 8); }

Value* emitLoad(const Overload& overload) {
  Type* type = overload.resultType();
  Type* stored = type->getWithNewType(overload.elementType(1));
  Value* value =
      overload.builder.CreateAlignedLoad(stored, addressOf(overload, elementCount(type)), elementAlignment(stored));
  return stored == type ? value : overload.builder.CreateFPExt(value, type);
}

Value* emitStore(const Overload& overload) {
  Value* value = overload.argument(0);
  Type* stored = value->getType()->getWithNewType(overload.elementType(2));
  if (stored != value->getType()) {
    value = narrowFloat(overload.builder, value, stored,
                        roundingOf(overload.signature.name).value_or(Rounding::ToNearestEven));
  }
  return overload.builder.CreateAlignedStore(value, addressOf(overload, elementCount(stored)),
                                             elementAlignment(stored));
}

Value* emitShuffle(const Overload& overload) {
  Builder& builder = overload.builder;
  const unsigned sources = overload.function.arg_size() - 1;
  SmallVector<Value*> pool;
  for (unsigned i = 0; i < sources; ++i) append_range(pool, elementsOf(builder, overload.argument(i)));
  Value* all = fromElements(builder, FixedVectorType::get(pool.front()->getType(), pool.size()), pool);
  SmallVector<Value*> chosen;
  for (Value* index : elementsOf(builder, overload.argument(sources))) {
    chosen.push_back(builder.CreateExtractElement(all, builder.CreateAnd(index, pool.size() - 1)));
  }
  return fromElements(builder, overload.resultType(), chosen);
}

Value* emitSignTest(const Overload& overload, Instruction::BinaryOps combine) {
  Builder& builder = overload.builder;
  Value* combined = nullptr;
  for (Value* element : elementsOf(builder, overload.argument(0))) {
    combined = combined ? builder.CreateBinOp(combine, combined, element) : element;
  }
  return builder.CreateZExt(builder.CreateIsNeg(combined), overload.resultType());
}

Value* emitGroupCopy(const Overload& overload, bool strided) {
  Builder& builder = overload.builder;
  const uint64_t elementBytes =
      elementAlignment(overload.elementType(0)).value() * PowerOf2Ceil(overload.signature.parameters[0].width);
  // The stride applies to the pointer into global memory.
  Value* stride = strided ? overload.argument(3) : builder.getInt64(1);
  const bool toLocal = overload.argument(0)->getType()->getPointerAddressSpace() == kLocalSpace;
  overload.call(*overload.library.import("__library_group_copy"),
                {overload.argument(0), overload.argument(1), overload.argument(2), builder.getInt64(elementBytes),
                 toLocal ? builder.getInt64(1) : stride, toLocal ? stride : builder.getInt64(1)});
  return builder.getInt64(1);
}

}  // namespace

Emitted emitVectorData(const Overload& overload) {
  const std::string& name = overload.signature.name;
  const size_t count = overload.signature.parameters.size();
  if (name.starts_with("vload") && count == 2) return emitLoad(overload);
  if (name.starts_with("vstore") && count == 3) return emitStore(overload);
  if ((name == "shuffle" && count == 2) || (name == "shuffle2" && count == 3)) return emitShuffle(overload);
  if (name == "any" && count == 1) return emitSignTest(overload, Instruction::Or);
  if (name == "all" && count == 1) return emitSignTest(overload, Instruction::And);
  if (name == "async_work_group_copy" && count == 4) return emitGroupCopy(overload, false);
  if (name == "async_work_group_strided_copy" && count == 5) return emitGroupCopy(overload, true);
  if (name == "prefetch") return nullptr;
  return std::nullopt;
}

}  // namespace clarify::compiler
