#include "compiler/checks/sub_group_checks.hpp"

#include "compiler/checks/screen_calls.hpp"

namespace clarify::compiler {

using namespace llvm;

namespace {

using Pattern = Exchange::Pattern;

Value* namesNoLane(Builder& builder, const Exchange& shuffle) {
  return builder.CreateICmpUGE(builder.CreateFreeze(shuffle.operand),
                               emitSubGroupQuery(builder, Primitive::SubGroupSize));
}

class CallChecker {
 public:
  CallChecker(CallInst& call, StringRef builtin, CheckWriter& writer)
      : call_(call), builtin_(builtin), writer_(writer), builder_(&call) {}

  void run() {
    const StringRef name = builtin_.split("sub_group_").second;
    const bool isBlock = name.starts_with("block_");
    if (isBlock || name.starts_with("reduce_") || name.starts_with("scan_") ||
        is_contained<StringRef>({"all", "any", "broadcast"}, name))
      checkAllArrive();
    if (name.ends_with("broadcast") || name.ends_with("rotate")) checkUniform(1);
    if (name == "inverse_ballot") checkUniform(0);
    if (name.starts_with("clustered_")) checkClusterSize();
    if (isBlock) checkBlock(name.starts_with("block_write"));
  }

 private:
  Value* query(Primitive kind) { return emitSubGroupQuery(builder_, kind); }
  CheckSite site(SiteKind kind) const { return {.kind = kind, .name = builtin_.str()}; }

  void checkAllArrive() {
    if (!writer_.checks.has(Check::Races)) return;
    Value* active = emitBallot(builder_, builder_.getTrue());
    Value* arrived =
        builder_.CreateTrunc(builder_.CreateUnaryIntrinsic(Intrinsic::ctpop, active), builder_.getInt32Ty());
    Value* expected = query(Primitive::SubGroupItems);
    writer_.reportIf(builder_, builder_.CreateICmpNE(arrived, expected), Check::Races, site(SiteKind::SubGroupFunction),
                     {active, expected});
  }

  /// A pointer, a pair of coordinates or the first half of a ballot becomes one integer.
  Value* asInteger(Value* value) {
    Type* type = value->getType();
    if (type->isPointerTy()) return builder_.CreatePtrToInt(value, builder_.getInt64Ty());
    if (!type->isVectorTy()) return value;
    Type* halves = FixedVectorType::get(builder_.getInt64Ty(), type->getPrimitiveSizeInBits() / 64);
    return builder_.CreateExtractElement(builder_.CreateBitCast(value, halves), uint64_t{0});
  }

  void checkUniform(unsigned index) {
    Value* argument = call_.getArgOperand(index);
    if (isa<Constant>(argument) || !writer_.checks.has(Check::Races)) return;
    Value* own = builder_.CreateFreeze(asInteger(argument));
    Value* lane = emitFirstLane(builder_);
    Value* first = Exchange{Pattern::First, own}.emit(builder_);
    CheckSite where = site(SiteKind::UniformOperand);
    where.elements = index + 1;
    where.hasValue = argument->getType()->isIntegerTy();
    writer_.reportIf(builder_, builder_.CreateICmpNE(own, first), Check::Races, where, {own, first, lane});
  }

  void checkClusterSize() {
    checkUniform(call_.arg_size() - 1);
    Value* size = builder_.CreateZExtOrTrunc(call_.getArgOperand(call_.arg_size() - 1), builder_.getInt32Ty());
    Value* below = builder_.CreateSub(size, builder_.getInt32(1));
    Value* isBad = builder_.CreateOr(builder_.CreateIsNotNull(builder_.CreateAnd(size, below)),
                                     builder_.CreateICmpUGE(below, query(Primitive::SubGroupSize)));
    writer_.reportIf(builder_, isBad, Check::Bounds, site(SiteKind::ClusterSize), {size});
  }

  void checkBlock(bool writes) {
    Value* target = call_.getArgOperand(0);
    const bool isImage = !target->getType()->isPointerTy();
    checkUniform(isImage ? 1 : 0);
    Value* items = query(Primitive::SubGroupItems);
    writer_.reportIf(builder_, builder_.CreateICmpNE(items, query(Primitive::SubGroupSize)), Check::Bounds,
                     site(SiteKind::PartialBlock), {items});
    if (!writes) return;
    CheckSite where = site(SiteKind::BlockAlignment);
    where.alignment = isImage ? 4 : 16;
    Value* excess = builder_.CreateAnd(asInteger(call_.getArgOperand(isImage ? 1 : 0)), where.alignment - 1);
    writer_.reportIf(builder_, builder_.CreateIsNotNull(excess), Check::Bounds, where, {excess});
  }

  CallInst& call_;
  StringRef builtin_;
  CheckWriter& writer_;
  Builder builder_;
};

ValueState followShuffle(Builder& builder, const Exchange& shuffle, const Taints& taints, CheckWriter& writer) {
  // An inactive lane gives zeros. So its complement has all bits uninitialised, and a taint that no value has.
  const auto moved = [&](Value* part) {
    return builder.CreateNot(Exchange{shuffle.pattern, builder.CreateNot(part), shuffle.operand}.emit(builder));
  };
  const ValueState given = taints.of(shuffle.value);
  Value* bits = moved(given.uninitialisedBits);
  Value* taint = moved(given.taint);
  if (shuffle.builtin.empty()) return {bits, taint};

  // The taint remembers which lane was asked for.
  Value* asked = builder.CreateAdd(builder.CreateFreeze(shuffle.operand), builder.getInt32(kLaneZeroInTaint));
  asked = builder.CreateBinaryIntrinsic(Intrinsic::umin, asked, builder.getInt32(kLargestTaintOffset));
  const uint32_t site =
      writer.addSite({.kind = SiteKind::Shuffle, .name = shuffle.builtin.str()}, builder.getCurrentDebugLocation());
  Value* undefined =
      builder.CreateOr(builder.CreateShl(asked, kTaintOffsetShift), taintOfDeclaration(site, 0) | kComputed);
  Value* isUndefined = builder.CreateOr(builder.CreateIsNull(builder.CreateNot(taint)), namesNoLane(builder, shuffle));
  taint = builder.CreateSelect(isUndefined, undefined, taint);

  Value* ofLane = taints.of(shuffle.operand).taint;
  Value* isLaneUnknown = builder.CreateIsNeg(ofLane);
  return {builder.CreateOr(bits, builder.CreateSExt(builder.CreateOr(isUndefined, isLaneUnknown), bits->getType())),
          builder.CreateSelect(isLaneUnknown, asComputed(builder, ofLane), taint)};
}

}  // namespace

bool isSubGroupFunction(StringRef builtin) {
  builtin.consume_front("intel_");
  return builtin.starts_with("sub_group_") && builtin != "sub_group_barrier";
}

void checkSubGroupCall(CallInst& call, StringRef builtin, CheckWriter& writer) {
  if (isSubGroupFunction(builtin)) CallChecker(call, builtin, writer).run();
}

bool isChosenShuffle(const Value& value) {
  const std::optional<Exchange> exchange = Exchange::of(value);
  return exchange && !exchange->builtin.empty();
}

void followExchange(CallInst& call, const Exchange& exchange, Taints& taints, CheckWriter& writer) {
  const ValueState given = taints.of(exchange.value);
  if (isa<Constant>(given.taint) && exchange.builtin.empty()) return;
  Builder builder(&call);
  if (exchange.pattern == Pattern::Shuffle || exchange.pattern == Pattern::First)
    return taints.define(call, followShuffle(builder, exchange, taints, writer));
  const bool isBallot = exchange.pattern == Pattern::Ballot;
  const Exchange worst{isBallot ? Pattern::Reduce : exchange.pattern, given.taint, exchange.operand,
                       Exchange::Operation::UnsignedMax};
  Value* taint = asComputed(builder, worst.emit(builder));
  if (!isBallot) return taints.define(builder, call, taint);
  taints.define(call, {emitBallot(builder, given.uninitialisedBits), taint});
}

UndefinedFlags::UndefinedFlags(Function& function) {
  for (const Instruction& instruction : instructions(function)) {
    if (isChosenShuffle(instruction)) mayBeUndefined_.insert(&instruction);
  }
  for (size_t next = 0; next < mayBeUndefined_.size(); ++next) {
    for (const User* user : mayBeUndefined_[next]->users()) {
      const std::optional<Exchange> exchange = Exchange::of(*user);
      const bool passesItOn = exchange
                                  ? exchange->pattern == Pattern::First
                                  : !user->getType()->isVoidTy() && !cast<Instruction>(user)->mayReadOrWriteMemory();
      if (passesItOn) mayBeUndefined_.insert(user);
    }
  }
}

Value* UndefinedFlags::flagOf(Value* value) const {
  Value* flag = flags_.lookup(value);
  return flag ? flag : ConstantInt::getFalse(value->getContext());
}

Value* UndefinedFlags::flagOfOperands(Builder& builder, Instruction& instruction) const {
  Value* any = builder.getFalse();
  for (const Value* operand : instruction.operand_values()) {
    if (Value* flag = flags_.lookup(operand)) any = builder.CreateOr(flag, any);
  }
  return any;
}

Value* UndefinedFlags::flagOfShuffle(Builder& builder, const Exchange& shuffle) const {
  Value* isDefined = builder.CreateZExt(builder.CreateNot(flagOf(shuffle.value)), builder.getInt32Ty());
  isDefined = Exchange{shuffle.pattern, isDefined, shuffle.operand}.emit(builder);
  return builder.CreateOr({builder.CreateIsNull(isDefined), namesNoLane(builder, shuffle), flagOf(shuffle.operand)});
}

void UndefinedFlags::visit(Builder& builder, Instruction& instruction) {
  if (!mayBeUndefined_.contains(&instruction))
    return emitSuspect(builder, flagOfOperands(builder, instruction), Suspicion::Fault);
  Value* flag = nullptr;
  auto* choice = dyn_cast<SelectInst>(&instruction);
  if (auto* phi = dyn_cast<PHINode>(&instruction)) {
    phis_.push_back(phi);
    flag = builder.CreatePHI(builder.getInt1Ty(), 2);
  } else if (const std::optional<Exchange> shuffle = Exchange::of(instruction)) {
    flag = flagOfShuffle(builder, *shuffle);
  } else if (choice && !choice->getCondition()->getType()->isVectorTy()) {
    flag = builder.CreateSelect(builder.CreateFreeze(choice->getCondition()), flagOf(choice->getTrueValue()),
                                flagOf(choice->getFalseValue()));
    flag = builder.CreateOr(flag, flagOf(choice->getCondition()));
  } else {
    flag = flagOfOperands(builder, instruction);
  }
  flags_[&instruction] = flag;
}

void UndefinedFlags::completePhis() {
  for (PHINode* phi : phis_) {
    for (unsigned i = 0; i < phi->getNumIncomingValues(); ++i)
      cast<PHINode>(flags_[phi])->addIncoming(flagOf(phi->getIncomingValue(i)), phi->getIncomingBlock(i));
  }
}

}  // namespace clarify::compiler
