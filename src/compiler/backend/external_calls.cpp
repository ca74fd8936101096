#include "compiler/backend/external_calls.hpp"

#include <llvm/Analysis/VectorUtils.h>

#include "compiler/ir_support.hpp"
#include "compiler/primitives.hpp"

namespace clarify::compiler {
namespace {

using namespace llvm;

/// SLEEF's deterministic functions, `finz` with FMA and `cinz` without, give one result at every width. So a
/// work-item's result does not depend on its neighbours or on the group size.
std::string sleefSymbol(const PrimitiveInfo& primitive, const Type* element, unsigned count, const Target& target) {
  const unsigned bits = count * element->getScalarSizeInBits();
  std::string instructions = target.hasFma ? "avx2128" : "sse2";
  if (target.architecture == Architecture::Arm) instructions = "advsimd";
  if (bits > 128) instructions = bits == 512 ? "avx512f" : "avx2";
  return (Twine(target.hasFma ? "Sleef_finz_" : "Sleef_cinz_") + primitive.externalName +
          (element->isFloatTy() ? "f" : "d") + Twine(count) + "_" + primitive.accuracy + instructions)
      .str();
}

Value* callPure(Builder& builder, const std::string& symbol, ArrayRef<Value*> arguments) {
  Type* type = arguments.front()->getType();
  FunctionCallee callee = builder.GetInsertBlock()->getModule()->getOrInsertFunction(
      symbol, FunctionType::get(type, SmallVector<Type*>(arguments.size(), type), false));
  cast<Function>(callee.getCallee())->addFnAttr(Attribute::NonLazyBind);
  CallInst* call = builder.CreateCall(callee, arguments);
  call->setDoesNotAccessMemory();
  return call;
}

Value* callSleef(Builder& builder, CallInst& call, const PrimitiveInfo& primitive, const Target& target) {
  const Type* element = call.getType()->getScalarType();
  const unsigned count = elementCount(call.getType());
  const unsigned bits = element->getScalarSizeInBits();
  const unsigned piece = std::clamp(count, 128 / bits, target.vectorBits / bits);
  SmallVector<Value*> results;
  for (unsigned first = 0; first < count; first += piece) {
    // Spare lanes repeat real ones, since arbitrary bits could send the function down its slow path.
    SmallVector<int> lanes;
    for (unsigned i = 0; i < piece; ++i) lanes.push_back(static_cast<int>((first + i) % count));
    SmallVector<Value*> arguments;
    for (Value* argument : call.args()) {
      arguments.push_back(count == 1 ? builder.CreateVectorSplat(piece, argument)
                                     : builder.CreateShuffleVector(argument, lanes));
    }
    results.push_back(callPure(builder, sleefSymbol(primitive, element, piece, target), arguments));
  }
  if (count == 1) return builder.CreateExtractElement(results.front(), 0UL);
  if (results.size() > 1) return concatenateVectors(builder, results);
  return builder.CreateShuffleVector(results.front(), createSequentialMask(0, count, 0));
}

/// Works on the halves of the words, in the form from which LLVM makes x86's `pmaddwd`. Earlier stages would take that
/// form apart.
Value* dotOfBytes(Builder& builder, CallInst& call, StringRef signs) {
  const unsigned count = elementCount(call.getType());
  Type* halves = FixedVectorType::get(builder.getInt16Ty(), 2 * count);
  const auto sumOfTwoBytes = [&](unsigned bitsAbove) {
    const auto factors = [&](unsigned index) {
      Value* atTop = builder.CreateShl(builder.CreateBitCast(call.getArgOperand(index), halves), bitsAbove);
      Value* bytes = signs[index] == 's' ? builder.CreateAShr(atTop, 8) : builder.CreateLShr(atTop, 8);
      return builder.CreateSExt(bytes, halves->getWithNewBitWidth(32));
    };
    Value* first = factors(0);
    Value* products = builder.CreateMul(first, factors(1));
    Value* even = builder.CreateShuffleVector(products, createStrideMask(0, 2, count));
    return builder.CreateAdd(even, builder.CreateShuffleVector(products, createStrideMask(1, 2, count)));
  };
  Value* low = sumOfTwoBytes(8);
  return builder.CreateBitCast(builder.CreateAdd(low, sumOfTwoBytes(0)), call.getType());
}

Value* codeFor(CallInst& call, const PrimitiveInfo& primitive, const Target& target) {
  Builder builder(&call);
  switch (primitive.kind) {
    case Primitive::SleefFunction: return callSleef(builder, call, primitive, target);
    case Primitive::DotOfBytes: return dotOfBytes(builder, call, primitive.externalName);
    default: return callPure(builder, primitive.externalName.str(), to_vector_of<Value*>(call.args()));
  }
}

}  // namespace

void bindExternalCalls(Function& function, const Target& target) {
  for (CallInst* call : instructionsOf<CallInst>(function)) {
    const PrimitiveInfo* primitive = calledPrimitive(*call);
    if (primitive && primitive->has(kIsExternal)) replaceAndErase(*call, codeFor(*call, *primitive, target));
  }
}

}  // namespace clarify::compiler
