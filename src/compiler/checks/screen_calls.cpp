#include "compiler/checks/screen_calls.hpp"

#include "compiler/primitives.hpp"

namespace clarify::compiler {

using namespace llvm;

namespace {

constexpr unsigned kStoredOperand = 6;

CallInst* callScreen(Builder& builder, Primitive kind, ArrayRef<Value*> arguments) {
  const FunctionCallee callee = builder.GetInsertBlock()->getModule()->getOrInsertFunction(
      symbolOf(kind), FunctionType::get(builder.getVoidTy(), /*isVarArg=*/true));
  CallInst* call = builder.CreateCall(callee, arguments);
  call->setOnlyAccessesInaccessibleMemory();
  call->setDoesNotThrow();
  // The others lack this, so that no access is moved before its test.
  if (kind == Primitive::ScreenSuspect || kind == Primitive::FaultIf) call->addFnAttr(Attribute::WillReturn);
  return call;
}

}  // namespace

bool isSettled(const Value* condition) {
  return isa<UndefValue>(condition) || (isa<ConstantInt>(condition) && cast<ConstantInt>(condition)->isZero());
}

ScreenedAccess ScreenedAccess::of(const CallInst& call) {
  const auto number = [&](unsigned operand) {
    return static_cast<uint32_t>(cast<ConstantInt>(call.getArgOperand(operand))->getZExtValue());
  };
  return {call.getArgOperand(0),
          call.getArgOperand(1),
          number(2),
          number(3),
          static_cast<ScreenLimit>(number(4)),
          call.arg_size() > kStoredOperand ? call.getArgOperand(kStoredOperand) : nullptr,
          call.getArgOperand(5)};
}

void ScreenedAccess::emit(Builder& builder) const {
  SmallVector<Value*> arguments = {address,
                                   object,
                                   builder.getInt32(site),
                                   builder.getInt32(bytes),
                                   builder.getInt32(static_cast<uint32_t>(limit)),
                                   isRepeat ? isRepeat : builder.getFalse()};
  if (stored) arguments.push_back(stored);
  CallInst* call = callScreen(builder, Primitive::ScreenAccess, arguments);
  call->addParamAttr(0, Attribute::NoCapture);
  // Two calls that became one would no longer have constant operands.
  call->addFnAttr(Attribute::NoMerge);
}

void emitConverge(Builder& builder, uint32_t site, Value* shared) {
  callScreen(builder, Primitive::ScreenConverge, {builder.getInt32(site), shared})->addFnAttr(Attribute::NoMerge);
}

void emitSuspect(Builder& builder, Value* condition, Suspicion suspicion) {
  if (isSettled(condition)) return;
  callScreen(builder, Primitive::ScreenSuspect, {condition, builder.getInt32(static_cast<uint32_t>(suspicion))})
      ->addFnAttr(Attribute::NoMerge);
}

void emitAbandonIf(Builder& builder, Value* condition) {
  if (!isSettled(condition)) callScreen(builder, Primitive::ScreenAbandon, condition);
}

void emitRollCall(Builder& builder, uint32_t site) {
  callScreen(builder, Primitive::RollCall, {builder.getInt32(site)})->addFnAttr(Attribute::NoMerge);
}

void emitFaultIf(Builder& builder, Value* condition, Value* fault, Value* offset) {
  if (!isSettled(condition)) callScreen(builder, Primitive::FaultIf, {condition, fault, offset});
}

bool removeSettledScreens(Function& function, function_ref<bool(ICmpInst&)> neverHolds) {
  std::vector<CallInst*> calls = instructionsOf<CallInst>(function);
  std::erase_if(calls, [&](const CallInst* call) {
    const bool hasCondition = isCallOf(*call, Primitive::ScreenSuspect) || isCallOf(*call, Primitive::ScreenAbandon) ||
                              isCallOf(*call, Primitive::FaultIf);
    if (!hasCondition) return true;
    auto* test = dyn_cast<ICmpInst>(call->getArgOperand(0));
    return test ? !neverHolds(*test) : !isSettled(call->getArgOperand(0));
  });
  for (CallInst* call : calls) {
    // In guarded code, the condition also decides whether the access is made.
    if (auto* test = dyn_cast<ICmpInst>(call->getArgOperand(0)); test && isCallOf(*call, Primitive::FaultIf))
      test->replaceAllUsesWith(ConstantInt::getFalse(call->getContext()));
    call->eraseFromParent();
  }
  return !calls.empty();
}

}  // namespace clarify::compiler
