#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IntrinsicInst.h>

#include "compiler/builtins/families.hpp"

namespace clarify::compiler {
namespace {

using namespace llvm;

/// Integer division is excluded. A copy outside the library would get a guard against zero, which it does not need.
bool hasVectorForm(const Instruction& instruction) {
  const auto isNumber = [](const Value* value) {
    return value->getType()->isIntegerTy() || value->getType()->isFloatingPointTy();
  };
  if (const auto* call = dyn_cast<IntrinsicInst>(&instruction)) return isTriviallyVectorizable(call->getIntrinsicID());
  return isa<BinaryOperator, UnaryOperator, CmpInst, SelectInst, CastInst, FreezeInst>(instruction) &&
         !instruction.isIntDivRem() && isNumber(&instruction) && all_of(instruction.operand_values(), isNumber);
}

bool isPlainArithmetic(const Function& function) {
  return function.size() == 1 && all_of(drop_end(function.front()), hasVectorForm);
}

/// Repeats a function's arithmetic on whole vectors.
Value* applyToAllElements(const Overload& overload, Function& scalar) {
  Builder& builder = overload.builder;
  const unsigned count = elementCount(overload.resultType());
  DenseMap<const Value*, Value*> copies;
  for (Argument& argument : scalar.args()) copies[&argument] = overload.argument(argument.getArgNo());
  const auto vectorFor = [&](Value* original) {
    Value* copy = copies.contains(original) ? copies[original] : original;
    return copy->getType()->isVectorTy() ? copy : builder.CreateVectorSplat(count, copy);
  };
  for (Instruction& original : drop_end(scalar.front())) {
    Type* type = FixedVectorType::get(original.getType(), count);
    Value* copy = nullptr;
    if (auto* call = dyn_cast<IntrinsicInst>(&original)) {
      copy = createVectorIntrinsic(builder, *call, type, [&](const Use& argument, bool staysScalar) {
        return staysScalar ? argument.get() : vectorFor(argument);
      });
    } else {
      Instruction* clone = original.clone();
      clone->mutateType(type);
      for (Use& operand : clone->operands()) operand.set(vectorFor(operand));
      copy = builder.Insert(clone);
    }
    copies[&original] = copy;
  }
  return vectorFor(cast<ReturnInst>(scalar.front().getTerminator())->getReturnValue());
}

Value* callForEachElement(const Overload& overload, Function& scalar) {
  Builder& builder = overload.builder;
  const unsigned count = elementCount(overload.resultType());
  Values results;
  for (unsigned element = 0; element < count; ++element) {
    Values arguments;
    for (const auto [index, type] : enumerate(overload.signature.parameters)) {
      Value* argument = overload.argument(index);
      if (type.isPointer) {
        argument = builder.CreateConstInBoundsGEP1_32(overload.elementType(index), argument, element);
      } else if (type.width > 1) {
        argument = builder.CreateExtractElement(argument, element);
      }
      arguments.push_back(argument);
    }
    results.push_back(overload.call(scalar, arguments));
  }
  return fromElements(builder, FixedVectorType::get(scalar.getReturnType(), count), results);
}

}  // namespace

Emitted emitElementwise(const Overload& overload) {
  const Signature& signature = overload.signature;
  if (!signature.hasVectors() || !overload.resultType()->isVectorTy()) return std::nullopt;
  const Signature scalarForm = signature.scalarForm();
  Function* scalar = overload.library.import(Signature{scalarForm.name + "_element", scalarForm.parameters}.key());
  if (!scalar) scalar = overload.library.import(scalarForm.key());
  if (!scalar) return std::nullopt;
  Value* result =
      isPlainArithmetic(*scalar) ? applyToAllElements(overload, *scalar) : callForEachElement(overload, *scalar);
  const bool isComparison = signature.name.starts_with("is") || signature.name == "signbit";
  return isComparison ? overload.builder.CreateSExt(overload.builder.CreateIsNotNull(result), overload.resultType())
                      : result;
}

}  // namespace clarify::compiler
