#include "compiler/sub_groups/exchange.hpp"

namespace clarify::compiler {

using namespace llvm;

namespace {

constexpr StringLiteral kBuiltinMark = "clarify.builtin";

Function& declareExchange(Module& module, FunctionType* type) {
  std::string name = symbolOf(Primitive::Exchange).str();
  raw_string_ostream(name) << '.' << *type->getParamType(0);
  Function& function = *cast<Function>(module.getOrInsertFunction(name, type).getCallee());
  // The result depends on who else makes the call. So LLVM must not move it, merge it or take it for an earlier one.
  function.setConvergent();
  function.addFnAttr(Attribute::NoMerge);
  function.setOnlyAccessesInaccessibleMemory();
  function.setDoesNotThrow();
  function.setWillReturn();
  return function;
}

}  // namespace

std::optional<Exchange> Exchange::of(const Value& value) {
  if (!isCallOf(value, Primitive::Exchange)) return std::nullopt;
  const auto& call = cast<CallInst>(value);
  const auto number = [&](unsigned index) { return cast<ConstantInt>(call.getArgOperand(index))->getZExtValue(); };
  const MDNode* mark = call.getMetadata(kBuiltinMark);
  return Exchange{static_cast<Pattern>(number(2)), call.getArgOperand(0), call.getArgOperand(1),
                  static_cast<Operation>(number(3)), mark ? cast<MDString>(mark->getOperand(0))->getString() : ""};
}

CallInst* Exchange::emit(Builder& builder) const {
  const Values arguments = {value, operand ? operand : builder.getInt32(0),
                            builder.getInt32(static_cast<uint32_t>(pattern)),
                            builder.getInt32(static_cast<uint32_t>(operation))};
  Type* result = pattern == Pattern::Ballot ? builder.getInt64Ty() : value->getType();
  CallInst* call = builder.CreateCall(
      &declareExchange(*builder.GetInsertBlock()->getModule(), functionTypeFor(result, arguments)), arguments);
  LLVMContext& context = builder.getContext();
  if (!builtin.empty()) call->setMetadata(kBuiltinMark, MDNode::get(context, MDString::get(context, builtin)));
  return call;
}

Value* emitBallot(Builder& builder, Value* condition) {
  return Exchange{Exchange::Pattern::Ballot, condition}.emit(builder);
}

Value* emitFirstLane(Builder& builder) {
  Value* active = emitBallot(builder, builder.getTrue());
  return builder.CreateTrunc(builder.CreateBinaryIntrinsic(Intrinsic::cttz, active, builder.getFalse()),
                             builder.getInt32Ty());
}

Value* emitSubGroupQuery(Builder& builder, Primitive query) {
  CallInst* call = builder.CreateCall(
      builder.GetInsertBlock()->getModule()->getOrInsertFunction(symbolOf(query), builder.getInt32Ty()));
  call->setDoesNotAccessMemory();
  call->setDoesNotThrow();
  call->addFnAttr(Attribute::WillReturn);
  return call;
}

Value* SubGroupPlace::answer(Builder& builder, Primitive query, unsigned size) const {
  Value* whole = builder.getInt32(size);
  if (query == Primitive::SubGroupSize) return whole;
  const auto* known = dyn_cast<ConstantInt>(groupItems);
  if (query == Primitive::SubGroupItems && known && known->getZExtValue() % size == 0) return whole;
  Value* own = lane ? lane : builder.CreateURem(linearId, whole);
  if (query == Primitive::SubGroupLane) return own;
  // In this form, the vectoriser sees that all lanes agree.
  Value* first = builder.CreateNUWSub(linearId, own);
  if (query == Primitive::SubGroupId) return builder.CreateUDiv(lane ? first : linearId, whole);
  return builder.CreateBinaryIntrinsic(Intrinsic::umin, builder.CreateSub(groupItems, first), whole);
}

}  // namespace clarify::compiler
