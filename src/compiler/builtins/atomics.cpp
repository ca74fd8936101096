// The atomic functions of OpenCL C 1.x, of C11 and of cl_ext_float_atomics. All are sequentially consistent across the
// machine. On x86 a weaker order or scope saves next to nothing, and on Arm this order is what lets a barrier do
// without a fence. Types are taken from the values, since the SPIR-V translator has to guess what a pointer points to.

#include <llvm/ADT/StringSwitch.h>

#include "compiler/builtins/families.hpp"

namespace clarify::compiler {
namespace {

using namespace llvm;

constexpr AtomicOrdering kOrder = AtomicOrdering::SequentiallyConsistent;

AtomicRMWInst::BinOp floatOperationOf(StringRef name) {
  return StringSwitch<AtomicRMWInst::BinOp>(name)
      .Case("add", AtomicRMWInst::FAdd)
      .Case("sub", AtomicRMWInst::FSub)
      .Cases("xchg", "exchange", AtomicRMWInst::Xchg)
      .Case("min", AtomicRMWInst::FMin)
      .Case("max", AtomicRMWInst::FMax)
      .Default(AtomicRMWInst::BAD_BINOP);
}

AtomicRMWInst::BinOp integerOperationOf(StringRef name, bool isSigned) {
  return StringSwitch<AtomicRMWInst::BinOp>(name)
      .Cases("add", "inc", AtomicRMWInst::Add)
      .Cases("sub", "dec", AtomicRMWInst::Sub)
      .Cases("xchg", "exchange", AtomicRMWInst::Xchg)
      .Case("and", AtomicRMWInst::And)
      .Case("or", AtomicRMWInst::Or)
      .Case("xor", AtomicRMWInst::Xor)
      .Case("min", isSigned ? AtomicRMWInst::Min : AtomicRMWInst::UMin)
      .Case("max", isSigned ? AtomicRMWInst::Max : AtomicRMWInst::UMax)
      .Default(AtomicRMWInst::BAD_BINOP);
}

/// Gives the value that was found, and whether it was the expected one.
std::pair<Value*, Value*> compareExchange(Builder& builder, Value* object, Value* expected, Value* desired) {
  Type* bits = builder.getIntNTy(desired->getType()->getScalarSizeInBits());
  Value* outcome = builder.CreateAtomicCmpXchg(object, builder.CreateBitCast(expected, bits),
                                               builder.CreateBitCast(desired, bits), std::nullopt, kOrder, kOrder);
  return {builder.CreateBitCast(builder.CreateExtractValue(outcome, 0), desired->getType()),
          builder.CreateExtractValue(outcome, 1)};
}

Value* store(Builder& builder, Value* object, Value* value) {
  StoreInst* instruction = builder.CreateStore(value, object);
  instruction->setAtomic(kOrder);
  return instruction;
}

/// The parameters between the object and any memory order.
size_t operandCount(StringRef name) {
  if (name == "cmpxchg" || name.starts_with("compare_exchange_")) return 2;
  return name == "load" || name == "inc" || name == "dec" || name.starts_with("flag_") ? 0 : 1;
}

/// Whether the overload has the parameters that the built-in of that name needs. A program may declare others.
bool hasOperands(const Function& function, StringRef name, bool isExplicit) {
  const ArrayRef<Type*> types = function.getFunctionType()->params();
  const size_t last = operandCount(name);
  if (types.size() <= last || (!isExplicit && types.size() > last + 1) || !types[0]->isPointerTy()) return false;
  if (name.starts_with("flag_")) return true;
  const Type* value = last == 0 ? function.getReturnType() : types[last];
  if (!value->isIntegerTy() && !value->isFloatingPointTy()) return false;
  if (name.starts_with("compare_exchange_")) return types[1]->isPointerTy();
  return name == "init" || name == "store" || value == function.getReturnType();
}

}  // namespace

Emitted emitAtomic(const Overload& overload) {
  StringRef name = overload.signature.name;
  if (!name.consume_front("atomic_") && !name.consume_front("atom_")) return std::nullopt;
  const bool isExplicit = name.consume_back("_explicit");
  name.consume_front("fetch_");
  if (!hasOperands(overload.function, name, isExplicit)) return std::nullopt;
  Builder& builder = overload.builder;
  Value* object = overload.argument(0);
  Type* type = overload.resultType();

  if (name == "init") return builder.CreateStore(overload.argument(1), object);
  if (name == "store") return store(builder, object, overload.argument(1));
  if (name == "flag_clear") return store(builder, object, builder.getInt32(0));
  if (name == "load") {
    LoadInst* load = builder.CreateLoad(type, object);
    load->setAtomic(kOrder);
    return load;
  }
  if (name == "flag_test_and_set") {
    return builder.CreateIsNotNull(
        builder.CreateAtomicRMW(AtomicRMWInst::Xchg, object, builder.getInt32(1), std::nullopt, kOrder));
  }
  if (name == "cmpxchg") return compareExchange(builder, object, overload.argument(1), overload.argument(2)).first;
  if (name.starts_with("compare_exchange_")) {
    Value* expected = overload.argument(1);
    Value* desired = overload.argument(2);
    const auto [found, exchanged] =
        compareExchange(builder, object, builder.CreateLoad(desired->getType(), expected), desired);
    // On success `expected` must not be written: it may be the object itself, or shared with other work-items.
    emitChoice(
        builder, exchanged, [] { return Values(); },
        [&] {
          builder.CreateStore(found, expected);
          return Values();
        });
    return exchanged;
  }
  const AtomicRMWInst::BinOp operation = type->isFloatingPointTy()
                                             ? floatOperationOf(name)
                                             : integerOperationOf(name, overload.signature.parameters[0].isSigned());
  if (operation == AtomicRMWInst::BAD_BINOP) return std::nullopt;
  Value* operand = name == "inc" || name == "dec" ? ConstantInt::get(type, 1) : overload.argument(1);
  return builder.CreateAtomicRMW(operation, object, operand, std::nullopt, kOrder);
}

}  // namespace clarify::compiler
