#include "compiler/checks/exact_checks.hpp"

#include <llvm/IR/IntrinsicInst.h>

#include "compiler/checks/accesses.hpp"
#include "compiler/checks/builtin_calls.hpp"
#include "compiler/checks/image_checks.hpp"
#include "compiler/checks/number_faults.hpp"
#include "compiler/checks/private_choices.hpp"
#include "compiler/checks/sub_group_checks.hpp"
#include "compiler/checks/taint.hpp"
#include "compiler/checks/variables.hpp"
#include "compiler/primitives.hpp"

namespace clarify::compiler {
namespace {

using namespace llvm;

class ExactChecker {
 public:
  ExactChecker(Function& function, CheckWriter& writer, ProvenanceBuilder& provenance, bool followsValues)
      : function_(function),
        writer_(writer),
        provenance_(provenance),
        accesses_(function, writer, provenance),
        followsValues_(followsValues),
        builder_(function.getContext()) {}

  void run() {
    const std::vector<Instruction*> instructions = inOrderOfUse(function_);
    if (followsValues_) addShadows();
    for (Instruction* instruction : instructions) {
      builder_.SetInsertPoint(instruction);
      visit(*instruction);
    }
    taints_.completePhis();
    for (Instruction* copy : replaced_) copy->eraseFromParent();
  }

 private:
  /// Each variable grows by room for its uninitialised bits and its taints, which only the checker touches.
  void addShadows() {
    constexpr uint64_t kShadowAlignment = 16;
    for (AllocaInst* variable : instructionsOf<AllocaInst>(function_)) {
      if (!isOnlyAccessedDirectly(*variable, [&](Value* pointer) { return !provenance_.rootsOf(pointer).hasUnknown; }))
        continue;
      CheckedVariable& description = provenance_.describe(*variable);
      description.offset = alignTo(description.size, kShadowAlignment);
      Type* type = variable->getAllocatedType();
      const CheckSite site{.kind = SiteKind::Declaration,
                           .bytes = static_cast<uint32_t>(description.size),
                           .elements = elementCount(type),
                           .name = description.name};
      variable->setAllocatedType(ArrayType::get(builder_.getInt8Ty(), 3 * description.offset));
      variable->setAlignment(std::max(variable->getAlign(), Align(kShadowAlignment)));
      builder_.SetInsertPoint(variable->getNextNode());
      builder_.SetCurrentDebugLocation(declarationOf(*variable).second);
      writer_.notify(builder_, site, {variable, builder_.getInt32(provenance_.numberOf(*variable))});
    }
  }

  void visit(Instruction& instruction) {
    if (const std::optional<CheckedAccess> access = accesses_.describe(instruction)) return checkAccess(*access);
    if (auto* copy = dyn_cast<MemIntrinsic>(&instruction)) return checkCopy(*copy);
    if (const std::optional<Exchange> exchange = Exchange::of(instruction)) {
      if (followsValues_) followExchange(cast<CallInst>(instruction), *exchange, taints_, writer_);
      return;
    }
    if (isCallOf(instruction, Primitive::SubGroupBarrier)) return describeMeeting(instruction);
    if (followsValues_ && !isPrivateChoice(instruction)) taints_.propagate(instruction);
    if (isa<SelectInst>(instruction) || isPrivateChoice(instruction)) {
      // An uninitialised condition goes on in the result, but a bad number ends here.
      Value* taint = taints_.mergedOf(builder_, instruction.getOperand(0));
      reportUse(builder_.CreateSelect(builder_.CreateIsNeg(taint), builder_.getInt32(0), taint), SiteKind::Branch);
    } else if (auto* branch = dyn_cast<BranchInst>(&instruction); branch && branch->isConditional()) {
      checkUse(branch->getCondition(), SiteKind::Branch);
    }
    if (auto* choice = dyn_cast<SwitchInst>(&instruction)) checkUse(choice->getCondition(), SiteKind::Branch);
    if (instruction.isIntDivRem()) {
      // An uninitialised divisor is reported as such, and not as a division by zero.
      checkDivision(cast<BinaryOperator>(instruction),
                    builder_.CreateIsNotNeg(taints_.mergedOf(builder_, instruction.getOperand(1))), writer_);
    }
    if (auto* call = dyn_cast<CallInst>(&instruction)) checkCall(*call);
    if (const auto operation = NumberOperation::of(instruction); operation && followsValues_) checkNumber(*operation);
    // The checks must see the number that an overflow gives.
    if (followsValues_) instruction.dropPoisonGeneratingFlags();
  }

  uint32_t addSite(CheckSite site) { return writer_.addSite(std::move(site), builder_.getCurrentDebugLocation()); }
  void put(Value* value, size_t offset) {
    builder_.CreateAlignedStore(value, writer_.hooksMember(builder_, offset), Align(1));
  }
  Value* get(Type* type, size_t offset) {
    return builder_.CreateAlignedLoad(type, writer_.hooksMember(builder_, offset), Align(1));
  }
  Value* flat(Value* address) { return builder_.CreateAddrSpaceCast(address, builder_.getPtrTy()); }

  void moveAfter(Instruction& instruction) {
    builder_.SetInsertPoint(instruction.getNextNode());
    builder_.SetCurrentDebugLocation(instruction.getDebugLoc());
  }

  void reportUse(Value* taint, SiteKind kind) {
    Value* isTainted = builder_.CreateIsNotNull(taint);
    if (isTainted != builder_.getFalse()) writer_.notifyIf(builder_, isTainted, addSite({.kind = kind}), taint);
  }
  void checkUse(Value* value, SiteKind kind) { reportUse(taints_.mergedOf(builder_, value), kind); }

  Value* callAccess(const CheckSite& site, Value* object, Value* offset, Value* address, Value* taint) {
    return writer_.callHook(builder_, offsetof(ExactHooks, access), builder_.getPtrTy(),
                            {builder_.getInt32(addSite(site)), object, offset, flat(address), taint});
  }

  void putState(const ValueState& state) {
    put(state.uninitialisedBits, offsetof(ExactHooks, uninitialisedBits));
    put(state.taint, offsetof(ExactHooks, taints));
  }

  void checkAccess(const CheckedAccess& access) {
    Instruction& instruction = *access.instruction;
    Value* address = access.address();
    if (const auto* variable = dyn_cast<AllocaInst>(address);
        variable && !followsValues_ && access.site.bytes <= *variable->getAllocationSize(writer_.layout))
      return;
    provenance_.noteAccess(address, access.site);
    accesses_.checkMemberArrays(builder_, address, builder_.getInt64(access.site.bytes));
    if (access.stored) {
      put(access.stored, offsetof(ExactHooks, value));
      putState(taints_.of(access.stored));
    } else if (instruction.isAtomic() && access.writes()) {
      checkUse(access.atomicOperand(), SiteKind::Result);
    }
    const Provenance provenance = provenance_.of(address);
    Value* granted = callAccess(access.site, provenance.object, provenance.offset, address, taints_.of(address).taint);
    instruction.setOperand(access.addressOperand, builder_.CreateAddrSpaceCast(granted, address->getType()));
    if (access.writes() || !access.site.hasValue || !followsValues_) return;
    Type* type = instruction.getType();
    taints_.define(instruction, {get(bitsTypeOf(type), offsetof(ExactHooks, uninitialisedBits)),
                                 get(Taints::typeFor(type), offsetof(ExactHooks, taints))});
  }

  void putSide(unsigned index, Value* address, Value* stride) {
    using Side = ExactHooks::Side;
    const size_t side = offsetof(ExactHooks, sides) + index * sizeof(Side);
    Provenance provenance{builder_.getInt32(kIgnoredObject)};
    Value* start = ConstantPointerNull::get(builder_.getPtrTy());
    if (address->getType()->isPointerTy()) {
      checkUse(address, SiteKind::Address);
      provenance_.noteAccess(address, {.kind = index == 0 ? SiteKind::Write : SiteKind::Read});
      provenance = provenance_.of(address);
      start = flat(address);
    } else {
      provenance.offset = builder_.CreateZExt(address, builder_.getInt64Ty());
    }
    put(builder_.CreateZExt(provenance.object, builder_.getInt64Ty()), side + offsetof(Side, object));
    put(provenance.offset, side + offsetof(Side, offset));
    put(start, side + offsetof(Side, address));
    put(stride, side + offsetof(Side, stride));
  }

  /// The checker makes the copy itself.
  void replaceCopy(Instruction& copy, bool isGroupCopy, Value* bytes, Value* count) {
    const uint32_t site = writer_.addCopySites(isGroupCopy, copy.getDebugLoc());
    writer_.callHook(builder_, offsetof(ExactHooks, copy), builder_.getVoidTy(),
                     {builder_.getInt32(site), bytes, count});
    replaced_.push_back(&copy);
  }

  void checkCopy(MemIntrinsic& copy) {
    Value* bytes = builder_.CreateZExt(copy.getLength(), builder_.getInt64Ty());
    for (const unsigned side : {0, 1}) {
      accesses_.checkMemberArrays(builder_, copy.getArgOperand(side), bytes);
      putSide(side, copy.getArgOperand(side), builder_.getInt64(1));
    }
    replaceCopy(copy, false, bytes, builder_.getInt64(1));
  }

  void describeMeeting(Instruction& meeting) {
    if (!writer_.tables.isInLockstep) return;
    moveAfter(meeting);
    writer_.notify(builder_, {.kind = SiteKind::Meeting}, builder_.getInt32(++writer_.meetings));
  }

  void checkCall(CallInst& call) {
    const std::string builtin = builtinName(call);
    if (builtin.empty()) return;
    describeOrdering(call, builtin, writer_);
    if (convergentKind(builtin) == SiteKind::GroupFunction) return checkCollective(call, builtin);
    if (std::optional<PixelAccess> pixel = PixelAccess::of(call, builtin)) return checkPixel(call, *pixel);
    if (builtin != kGroupCopy) return;
    for (const unsigned side : {0, 1}) putSide(side, call.getArgOperand(side), call.getArgOperand(4 + side));
    replaceCopy(call, true, call.getArgOperand(3), call.getArgOperand(2));
  }

  /// The result depends on the operands of other work-items, whose taints the checker keeps.
  void checkCollective(CallInst& call, StringRef builtin) {
    writer_.notify(builder_, {.kind = SiteKind::GroupFunction, .name = builtin.str()},
                   taints_.mergedOf(builder_, call.getArgOperand(0)));
    if (!followsValues_) return;
    Values source = to_vector_of<Value*, 4>(drop_begin(call.args()));
    for (Value* id : source) checkUse(id, SiteKind::Address);
    moveAfter(call);
    taints_.define(builder_, call,
                   writer_.notify(builder_, {.kind = SiteKind::SharedResult, .name = builtin.str()}, source));
  }

  void checkPixel(CallInst& call, PixelAccess& pixel) {
    checkUse(pixel.place, SiteKind::Address);
    pixel.locate(builder_, writer_);
    if (pixel.colour) {
      const Values taints = elementsOf(builder_, taints_.of(pixel.colour).taint);
      for (const unsigned channel : pixel.storedChannels()) reportUse(taints[channel], SiteKind::Result);
    }
    const Roots& roots = provenance_.rootsOf(pixel.image);
    if (!pixel.address || roots.hasUnknown) {
      writer_.tables.tracksPixels = false;
      return;
    }
    const CheckSite site{.kind = pixel.colour ? SiteKind::Write : SiteKind::Read,
                         .bytes = pixel.bytes(),
                         .alignment = pixel.bytes(),
                         .hasValue = true};
    provenance_.noteAccess(pixel.image, site);
    if (pixel.colour) {
      // The checker compares the bytes of the pixel with those that are there.
      Value* encoder = builder_.CreateAddrSpaceCast(writer_.hooksMember(builder_, offsetof(ExactHooks, encoder)),
                                                    pixel.image->getType());
      builder_.CreateCall(call.getCalledFunction(), {encoder, call.getArgOperand(1),
                                                     Constant::getNullValue(pixel.place->getType()), pixel.colour});
      putState(taints_.of(Constant::getNullValue(pixel.colour->getType())));
    }
    callAccess(
        site,
        builder_.CreateSelect(pixel.isInside, provenance_.of(pixel.image).object, builder_.getInt32(kIgnoredObject)),
        builder_.getInt64(0), pixel.address, builder_.getInt32(0));
    if (!pixel.colour) taints_.define(builder_, call, get(builder_.getInt32Ty(), offsetof(ExactHooks, taints)));
  }

  /// Tells the checker the operands of the first element that is bad.
  void showOperands(const NumberOperation& operation, Value* isMade, uint32_t site) {
    Value* first = builder_.getInt32(0);
    const Values flags = elementsOf(builder_, isMade);
    for (size_t i = flags.size(); i-- > 1;) first = builder_.CreateSelect(flags[i], builder_.getInt32(i), first);
    if (flags.size() > 1) first = builder_.CreateSelect(flags.front(), builder_.getInt32(0), first);
    Values details;
    for (Value* operand : operation.operands) {
      if (operand->getType()->isVectorTy()) operand = builder_.CreateExtractElement(operand, first);
      const bool isReal = operation.kind != SiteKind::Overflow && operation.kind != SiteKind::WideOperand;
      if (operand->getType()->isIntegerTy()) {
        operand = isReal ? builder_.CreateSIToFP(operand, builder_.getDoubleTy())
                         : builder_.CreateIntCast(operand, builder_.getInt64Ty(), operation.isSigned);
      }
      details.push_back(operand);
    }
    writer_.notifyIf(builder_, anyOf(builder_, isMade), site, details);
  }

  void checkNumber(const NumberOperation& operation) {
    Instruction& instruction = *operation.instruction;
    moveAfter(instruction);
    ValueState state = taints_.of(&instruction);
    const auto constant = [&](Taint taint) { return ConstantInt::get(state.taint->getType(), taint); };
    const uint32_t site = addSite(operation.site());
    const bool isReal = instruction.getType()->isFPOrFPVectorTy();
    if (isReal) {
      // A result that is finite again is no longer to blame for anything.
      Value* isCured = builder_.CreateAnd(builder_.CreateICmpSGE(state.taint, constant(kNotFinite)),
                                          builder_.CreateNot(isNotFinite(builder_, &instruction)));
      state.taint = builder_.CreateSelect(isCured, constant(0), state.taint);
    }
    Value* isFirst = builder_.CreateIsNull(state.taint);
    if (operation.kind == SiteKind::Conversion) {
      // No integer shows that it came from a NaN, so the conversion is to blame.
      isFirst = builder_.CreateOr(isFirst, builder_.CreateICmpSGE(state.taint, constant(kNotFinite)));
    } else if (operation.isTest()) {
      isFirst = builder_.CreateIsNull(taints_.of(operation.operands.front()).taint);
    }
    Value* isMade = builder_.CreateAnd(builder_.CreateFreeze(operation.emitTest(builder_, /*isExact=*/true)), isFirst);
    showOperands(operation, isMade, site);
    state.taint = builder_.CreateSelect(isMade, constant((site + 1) | (isReal ? kNotFinite : 0)), state.taint);
    taints_.define(instruction, state);
  }

  Function& function_;
  CheckWriter& writer_;
  ProvenanceBuilder& provenance_;
  AccessDescriber accesses_;
  bool followsValues_;
  Builder builder_;
  Taints taints_;
  std::vector<Instruction*> replaced_;
};

}  // namespace

void addExactChecks(Function& function, CheckWriter& writer, ProvenanceBuilder& provenance, bool followsValues) {
  ExactChecker(function, writer, provenance, followsValues).run();
}

}  // namespace clarify::compiler
