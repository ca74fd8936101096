#include "compiler/checks/screen_lowering.hpp"

#include <llvm/IR/MDBuilder.h>

#include <map>

#include "compiler/checks/screen_calls.hpp"
#include "compiler/primitives.hpp"

namespace clarify::compiler {

using namespace llvm;

namespace {

using Limit = ScreenLimit;

/// Emits the code of one primitive. Without `lanes` it is for a single work-item.
class ScreenEmitter {
 public:
  ScreenEmitter(Builder& builder, Lanes* lanes, StrideGuesser* guesser)
      : builder_(builder),
        function_(*builder.GetInsertBlock()->getParent()),
        lanes_(lanes),
        guesser_(guesser),
        hooks_(loadInvariant(builder, builder.getPtrTy(), contextArgument(function_, Context::Launch),
                             offsetof(LaunchBlock, checks))) {}

  void emit(CallInst& call) {
    switch (calledPrimitive(call)->kind) {
      case Primitive::ScreenAccess: {
        const ScreenedAccess access = ScreenedAccess::of(call);
        return unless(holdsEverywhere(access.isRepeat), [&] { emitAccess(access); });
      }
      case Primitive::ScreenSuspect: return emitSuspect(call);
      case Primitive::ScreenAbandon:
        return unless(builder_.CreateIsNull(lanesWhere(call.getArgOperand(0))),
                      [&] { callHook(offsetof(ScreenHooks, abandon), {}); });
      case Primitive::RollCall: return emitRollCall(call);
      default: return emitConverge(call);
    }
  }

 private:
  bool isUniform(const Value* value) const { return !lanes_ || lanes_->shapes.of(value).isUniform(); }
  Value* base(Value* value) const { return lanes_ ? lanes_->base(value) : value; }
  Value* activeLanes() { return lanes_ ? lanes_->activeBits() : builder_.getInt64(1); }
  Value* member(size_t offset) { return builder_.CreatePtrAdd(hooks_, builder_.getInt64(offset)); }
  void put(Value* value, size_t offset) { builder_.CreateAlignedStore(value, member(offset), Align(1)); }
  Value* toInteger(Value* address) {
    return builder_.CreatePtrToInt(address, address->getType()->getWithNewType(builder_.getInt64Ty()));
  }

  Value* inFirstLane(Value* value) {
    return isUniform(value) ? base(value) : builder_.CreateExtractElement(lanes_->vector(value), lanes_->firstActive());
  }

  /// Not zero if the condition holds in an active lane.
  Value* lanesWhere(Value* condition) {
    if (isUniform(condition)) return builder_.CreateZExt(builder_.CreateFreeze(base(condition)), builder_.getInt64Ty());
    Value* holds = builder_.CreateAnd(builder_.CreateFreeze(lanes_->vector(condition)), lanes_->mask);
    return builder_.CreateZExt(lanes_->bitsOf(holds), builder_.getInt64Ty());
  }

  Value* holdsEverywhere(Value* condition) {
    return isUniform(condition) ? base(condition) : lanes_->holdsEverywhere(lanes_->vector(condition));
  }

  /// Work-items are numbered along the lanes first.
  Value* firstItem() {
    SmallVector<unsigned, 3> slowestFirst = {2, 1, 0};
    if (lanes_) {
      erase(slowestFirst, lanes_->layout.dimension);
      slowestFirst.push_back(lanes_->layout.dimension);
    }
    Value* item = builder_.getInt32(0);
    for (const unsigned d : slowestFirst) {
      item = builder_.CreateAdd(builder_.CreateMul(item, contextArgument(function_, Context::LocalSize, d)),
                                contextArgument(function_, Context::LocalId, d));
    }
    return item;
  }

  void callHook(size_t offset, ArrayRef<Value*> arguments) {
    SmallVector<Value*> all = {hooks_};
    append_range(all, arguments);
    builder_
        .CreateCall(functionTypeFor(builder_.getVoidTy(), all),
                    builder_.CreateLoad(builder_.getPtrTy(), member(offset)), all)
        ->setDoesNotThrow();
  }

  void unless(Value* condition, function_ref<void()> emitRarePath) {
    if (condition == builder_.getTrue()) return;
    if (condition == builder_.getFalse()) return emitRarePath();
    BasicBlock* rare = BasicBlock::Create(function_.getContext(), "screen", &function_);
    BasicBlock* join = BasicBlock::Create(function_.getContext(), "screened", &function_);
    builder_.CreateCondBr(condition, join, rare, MDBuilder(function_.getContext()).createLikelyBranchWeights());
    builder_.SetInsertPoint(rare);
    emitRarePath();
    builder_.CreateBr(join);
    builder_.SetInsertPoint(join);
  }

  void emitConverge(CallInst& call) {
    Value* operand = call.getArgOperand(1);
    Value* shared = inFirstLane(operand);
    if (!isUniform(operand)) {
      unless(lanes_->holdsEverywhere(builder_.CreateICmpEQ(lanes_->vector(operand), lanes_->splat(shared).front())),
             [&] { callHook(offsetof(ScreenHooks, abandon), {}); });
    }
    callHook(offsetof(ScreenHooks, converge), {call.getArgOperand(0), shared, firstItem(), activeLanes()});
  }

  void emitRollCall(CallInst& call) {
    Type* pointer = builder_.getPtrTy();
    Value* rollCall =
        loadInvariant(builder_, pointer, contextArgument(function_, Context::Launch), offsetof(LaunchBlock, rollCall));
    static_assert(offsetof(RollCall, isAsked) == 0);
    LoadInst* isAsked =
        builder_.CreateAlignedLoad(builder_.getInt32Ty(), rollCall, Align(alignof(uint32_t)), /*isVolatile=*/true);
    unless(builder_.CreateIsNull(isAsked), [&] {
      SmallVector<Value*> arguments = {rollCall, call.getArgOperand(0)};
      for (unsigned d = 0; d < 3; ++d) arguments.push_back(contextArgument(function_, Context::LocalId, d));
      arguments.push_back(activeLanes());
      CallInst* answer =
          builder_.CreateCall(functionTypeFor(builder_.getVoidTy(), arguments),
                              loadInvariant(builder_, pointer, rollCall, offsetof(RollCall, answer)), arguments);
      answer->setOnlyAccessesInaccessibleMemOrArgMem();
      answer->setDoesNotThrow();
      answer->addFnAttr(Attribute::Cold);
    });
  }

  void emitSuspect(CallInst& call) {
    const uint64_t suspicion = cast<ConstantInt>(call.getArgOperand(1))->getZExtValue();
    Value* flag = member(offsetof(ScreenHooks, suspicions) + suspicion * sizeof(uint64_t));
    Value* raised = lanesWhere(call.getArgOperand(0));
    builder_.CreateStore(builder_.CreateOr(builder_.CreateLoad(builder_.getInt64Ty(), flag), raised), flag);
  }

  /// Whether `bytes` from each of the addresses lie within the limit. `addresses` is an integer, or a vector of them.
  Value* isWithinLimit(const ScreenedAccess& access, Value* addresses, uint64_t bytes) {
    Type* word = builder_.getInt64Ty();
    Value* entry =
        builder_.CreateGEP(ArrayType::get(builder_.getInt8Ty(), sizeof(ScreenBounds)),
                           loadInvariant(builder_, builder_.getPtrTy(), hooks_, offsetof(ScreenHooks, bounds)),
                           builder_.CreateZExt(base(access.object), word));
    const size_t place = offsetof(ScreenBounds, limits) + static_cast<size_t>(access.limit) * sizeof(uint64_t);
    Value* limit = loadInvariant(builder_, word, entry, place);
    Value* start = loadInvariant(builder_, word, entry, offsetof(ScreenBounds, base));
    Value* end = builder_.CreateBinaryIntrinsic(Intrinsic::usub_sat, limit, builder_.getInt64(bytes - 1));
    addresses = builder_.CreateFreeze(addresses);
    if (!addresses->getType()->isVectorTy()) return builder_.CreateICmpULT(builder_.CreateSub(addresses, start), end);
    return lanes_->holdsEverywhere(builder_.CreateICmpULT(builder_.CreateSub(addresses, lanes_->splat(start).front()),
                                                          lanes_->splat(end).front()));
  }

  void putStoredValue(const ScreenedAccess& access) {
    if (access.stored) put(lanes_ ? lanes_->packed(access.stored) : access.stored, offsetof(ScreenHooks, values));
  }

  void callScattered(const ScreenedAccess& access) {
    put(toInteger(lanes_->vector(access.address)), offsetof(ScreenHooks, addresses));
    if (!isUniform(access.object)) put(lanes_->vector(access.object), offsetof(ScreenHooks, objects));
    Value* object = isUniform(access.object) ? base(access.object) : builder_.getInt32(kObjectsDiffer);
    callHook(offsetof(ScreenHooks, scattered), {builder_.getInt32(access.site), object, firstItem(), activeLanes()});
  }

  void emitAccess(const ScreenedAccess& access) {
    const bool hasLimit = access.limit != Limit::None && isUniform(access.object);
    Stride stride = lanes_ ? guesser_->strideOf(access.address) : 0;
    if (!isUniform(access.object) || magnitude(stride.value_or(0)) > kSmallRangeLimit) stride.reset();
    if (!stride) {
      Value* isFine = hasLimit ? isWithinLimit(access, toInteger(lanes_->vector(access.address)), access.bytes)
                               : builder_.getFalse();
      return unless(isFine, [&] { putStoredValue(access), callScattered(access); });
    }
    const StrideGuesser::Guess guess =
        lanes_ ? guesser_->emit(*lanes_, access.address) : StrideGuesser::Guess{access.address, builder_.getTrue()};
    Value* first = toInteger(guess.base);
    Value* isFine = builder_.getFalse();
    if (hasLimit) {
      const int64_t reach = *stride * (lanes_ ? lanes_->count - 1 : 0);
      Value* lowest = builder_.CreateAdd(first, builder_.getInt64(std::min<int64_t>(reach, 0)));
      isFine = builder_.CreateAnd(isWithinLimit(access, lowest, magnitude(reach) + access.bytes), guess.holds);
    }
    unless(isFine, [&] {
      putStoredValue(access);
      const auto callStrided = [&] {
        callHook(offsetof(ScreenHooks, strided), {builder_.getInt32(access.site), base(access.object), firstItem(),
                                                  activeLanes(), first, builder_.getInt64(*stride)});
        return Values();
      };
      emitChoice(builder_, guess.holds, callStrided, [&] { return callScattered(access), Values(); });
    });
  }

  Builder& builder_;
  Function& function_;
  Lanes* lanes_;
  StrideGuesser* guesser_;
  Value* hooks_;
};

}  // namespace

void widenScreenCall(Lanes& lanes, StrideGuesser& guesser, CallInst& call) {
  ScreenEmitter(lanes.builder, &lanes, &guesser).emit(call);
}

void lowerScreenCalls(Function& item) {
  // From the last to the first, so that splitting a block moves few instructions.
  const std::vector<CallInst*> calls = instructionsOf<CallInst>(item);
  for (CallInst* call : reverse(calls)) {
    if (!isCallOf(*call, kIsScreening)) continue;
    BasicBlock* before = call->getParent();
    BasicBlock* after = before->splitBasicBlock(call);
    before->getTerminator()->eraseFromParent();
    Builder builder(before);
    ScreenEmitter(builder, nullptr, nullptr).emit(*call);
    builder.CreateBr(after);
    call->eraseFromParent();
  }
}

void hoistScreenBounds(Function& entry, size_t objects) {
  Builder builder(&*entry.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  // Returns the hoisted loads of a part of a table, by their offsets.
  const auto hoist = [&](Value* table, uint64_t begin, uint64_t end) {
    std::map<uint64_t, Value*> hoisted;
    for (LoadInst* load : instructionsOf<LoadInst>(entry)) {
      APInt offset(64, 0);
      if (!load->hasMetadata(LLVMContext::MD_invariant_load) || load->getPointerAddressSpace() != 0 ||
          load->getPointerOperand()->stripAndAccumulateConstantOffsets(entry.getDataLayout(), offset, true) != table ||
          offset.ult(begin) || offset.uge(end))
        continue;
      Value*& first = hoisted[offset.getZExtValue()];
      if (!first) first = loadInvariant(builder, load->getType(), table, offset.getZExtValue());
      if (first->getType() == load->getType()) load->replaceAllUsesWith(first);
    }
    return hoisted;
  };
  Value* table = entry.getArg(0);
  for (const size_t member : {offsetof(LaunchBlock, checks), offsetof(ScreenHooks, bounds)}) {
    table = hoist(table, member, member + 1)[member];
    if (!table) return;
  }
  hoist(table, 0, objects * sizeof(ScreenBounds));
}

}  // namespace clarify::compiler
