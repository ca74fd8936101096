#include "compiler/ptx/guards.hpp"

#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Local.h>

#include "compiler/builtins/library.hpp"
#include "compiler/checks/accesses.hpp"
#include "compiler/checks/builtin_calls.hpp"
#include "compiler/checks/screen_calls.hpp"
#include "compiler/checks/variables.hpp"
#include "compiler/passes/inlining.hpp"
#include "compiler/primitives.hpp"
#include "protocol/guard_abi.hpp"

namespace clarify::compiler::ptx {
namespace {

using namespace llvm;

/// Makes the instruction run only if the condition is false. Otherwise its result is zero.
void skipIf(Value* condition, Instruction& instruction) {
  if (isSettled(condition)) return;
  BasicBlock* before = instruction.getParent();
  Instruction* end = SplitBlockAndInsertIfElse(condition, &instruction, /*Unreachable=*/false);
  BasicBlock* after = instruction.getParent();
  instruction.moveBefore(end);
  if (instruction.use_empty()) return;
  PHINode* result = Builder(after, after->begin()).CreatePHI(instruction.getType(), 2);
  instruction.replaceAllUsesWith(result);
  result->addIncoming(&instruction, end->getParent());
  result->addIncoming(Constant::getNullValue(instruction.getType()), before);
}

class GuardWriter {
 public:
  GuardWriter(const Entry& entry, const KernelInfo& kernel, CheckWriter& writer)
      : entry_(entry),
        writer_(writer),
        provenance_(writer, numbers_),
        accesses_(entry.function(), writer, provenance_),
        builder_(&*entry.function().getEntryBlock().getFirstNonPHIOrDbgOrAlloca()) {
    builder_.SetCurrentDebugLocation({});
    for (const auto [index, parameter] : enumerate(kernel.parameters)) {
      const size_t bounds = sizeof(GuardedLaunch) + index * sizeof(ArgumentBounds);
      numbers_[entry.function().getArg(index)] = index;
      parameters_.push_back(
          parameter.kind == ParameterKind::Value
              ? Provenance{builder_.getInt32(index), builder_.getInt64(0), builder_.getInt64(parameter.size)}
              : Provenance{builder_.getInt32(index), entry.readWord(builder_, bounds + offsetof(ArgumentBounds, start)),
                           entry.readWord(builder_, bounds + offsetof(ArgumentBounds, size))});
    }
    provenance_.describeRoot = [this](Builder& builder, Value* root) { return describeRoot(builder, root); };
    writer.onFault = [this](Value* condition, CheckSite site, ArrayRef<Value*> details) {
      site.bytes = cast<ConstantInt>(details[2])->getZExtValue();
      site.elements = cast<ConstantInt>(details[1])->getZExtValue() / std::max(site.bytes, 1U);
      const PossibleFault fault{writer_.addSite(std::move(site), builder_.getCurrentDebugLocation())};
      emitFaultIf(builder_, condition, numberOf(fault), details[0]);
    };
  }

  void run() {
    for (Instruction* instruction : inOrderOfUse(entry_.function())) {
      builder_.SetInsertPoint(instruction);
      if (const std::optional<CheckedAccess> access = accesses_.describe(*instruction)) guardAccess(*access);
      if (auto* copy = dyn_cast<MemIntrinsic>(instruction)) guardCopy(*copy);
    }
    // The last comes first, so that splitting a block moves few instructions.
    for (const auto& [condition, instruction] : reverse(skipped_)) skipIf(condition, *instruction);
  }

 private:
  /// A pointer that comes from memory belongs to the largest argument that it points into, or else just past.
  Provenance describeRoot(Builder& builder, Value* root) {
    if (isa<Argument>(root)) return parameters_[numbers_[root]];
    const unsigned space = root->getType()->getPointerAddressSpace();
    Value* address = builder.CreatePtrToInt(root, builder.getInt64Ty());
    const bool isInNoVariable = space == kGlobalSpace || isa<Constant>(root);
    Provenance found = isInNoVariable ? Provenance{builder.getInt32(kNoObject), address, builder.getInt64(0)}
                                      : unbounded(builder, builder.getInt32(kIgnoredObject));
    Value* best = builder.getInt64(0);
    for (const auto [argument, bounds] : zip(entry_.function().args(), parameters_)) {
      const unsigned own = argument.getType()->getPointerAddressSpace();
      const bool mayMatch = space == own || space == kGenericSpace || (space == kConstantSpace && own == kGlobalSpace);
      if (isa<Constant>(root) || argument.hasByValAttr() || !mayMatch) continue;
      Value* start =
          builder.CreatePtrToInt(builder.CreateAddrSpaceCast(&argument, root->getType()), address->getType());
      Value* offset = builder.CreateAdd(builder.CreateSub(address, start), bounds.offset);
      Value* isPast = isInNoVariable ? builder.CreateICmpEQ(offset, bounds.size) : builder.getFalse();
      Value* rank = builder.CreateSelect(builder.CreateICmpULT(offset, bounds.size),
                                         builder.CreateAdd(bounds.size, builder.getInt64(1)),
                                         builder.CreateZExt(isPast, builder.getInt64Ty()));
      Value* isBetter = builder.CreateICmpUGT(rank, best);
      best = builder.CreateSelect(isBetter, rank, best);
      found = {builder.CreateSelect(isBetter, bounds.object, found.object),
               builder.CreateSelect(isBetter, offset, found.offset),
               builder.CreateSelect(isBetter, bounds.size, found.size)};
    }
    return found;
  }

  Value* numberOf(const PossibleFault& fault) {
    std::vector<PossibleFault>& faults = writer_.tables.faults;
    const auto [entry, isNew] = faultNumbers_.try_emplace(fault, faults.size());
    if (isNew) faults.push_back(fault);
    return builder_.getInt32(entry->second);
  }

  /// Each object that the address may point into has a record of its own.
  void noteFaultIf(Value* condition, Value* address, PossibleFault fault) {
    if (isSettled(condition)) return;
    const Roots& roots = provenance_.rootsOf(address);
    const Provenance provenance = provenance_.of(address);
    auto objects = roots.objects;
    if (roots.hasUnknown) {
      objects.push_back(kNoObject);
      append_range(objects, seq<uint32_t>(parameters_.size()));
    }
    Value* number = nullptr;
    for (const uint32_t object : objects) {
      fault.object = object;
      Value* isMeant = builder_.CreateICmpEQ(provenance.object, builder_.getInt32(object));
      number = number ? builder_.CreateSelect(isMeant, numberOf(fault), number) : numberOf(fault);
    }
    emitFaultIf(builder_, condition, number, provenance.offset);
  }

  /// Gives whether the access must not be made.
  Value* test(Value* address, const CheckSite& site) {
    provenance_.noteAccess(address, site);
    const Roots& roots = provenance_.rootsOf(address);
    if (roots.hasConstant && site.kind != SiteKind::Read) throw Unsupported("it may write a constant");
    const Provenance provenance = provenance_.of(address);
    const uint32_t number = writer_.addSite(site, builder_.getCurrentDebugLocation());
    Value* bytes = builder_.getInt64(site.bytes);
    // This stays one comparison, as the sure loops need it to. LLVM would make two of `isOutside`.
    Value* end =
        builder_.CreateBinaryIntrinsic(Intrinsic::usub_sat, provenance.size, builder_.getInt64(site.bytes - 1));
    Value* isBad = builder_.CreateICmpUGE(provenance.offset, end);
    noteFaultIf(isBad, address, {number});
    accesses_.checkMemberArrays(builder_, address, bytes);
    const bool mayBeIgnored = roots.hasUnknown && address->getType()->getPointerAddressSpace() != kGlobalSpace;
    if (site.alignment == 1 || mayBeIgnored || (!roots.hasUnknown && provenance_.isAligned(address, site.alignment)))
      return isBad;
    Value* isMisaligned = builder_.CreateIsNotNull(builder_.CreateAnd(provenance.offset, site.alignment - 1));
    noteFaultIf(isMisaligned, address, {.site = number, .isMisalignment = true});
    return builder_.CreateOr(isBad, isMisaligned);
  }

  /// A variable's own start keeps it known to the optimiser which variable is read.
  Value* readableAddress(Value* address, Value* isBad) {
    const Roots& roots = provenance_.rootsOf(address);
    const unsigned space = address->getType()->getPointerAddressSpace();
    if (space != kLocalSpace && (roots.hasUnknown || (roots.hasParameter && space != kPrivateSpace)))
      return builder_.CreateSelect(isBad, builder_.CreateAddrSpaceCast(entry_.records(), address->getType()), address);
    Value* back = builder_.CreateNeg(provenance_.of(address).offset);
    // Outside its object, an address that is marked as inside would be poison.
    for (auto* step = dyn_cast<GetElementPtrInst>(address->stripPointerCasts()); step;
         step = dyn_cast<GetElementPtrInst>(step->getPointerOperand()->stripPointerCasts()))
      step->setIsInBounds(false);
    return builder_.CreatePtrAdd(address, builder_.CreateSelect(isBad, back, builder_.getInt64(0)));
  }

  void guardAccess(const CheckedAccess& access) {
    Value* isBad = test(access.address(), access.site);
    if (isSettled(isBad)) return;
    auto* load = dyn_cast<LoadInst>(access.instruction);
    auto* store = dyn_cast<StoreInst>(access.instruction);
    // Without a branch, the store stays in one block with its neighbours, and is tested with them.
    if (store && store->getPointerAddressSpace() == kGlobalSpace && access.site.bytes <= kSinkBytes)
      return store->setOperand(1, builder_.CreateSelect(isBad, entry_.records(), access.address()));
    if (!load || access.site.bytes > kSinkBytes) return skipped_.emplace_back(isBad, access.instruction), void();
    load->setOperand(0, readableAddress(access.address(), isBad));
    builder_.SetInsertPoint(load->getNextNode());
    auto* value =
        SelectInst::Create(isBad, Constant::getNullValue(load->getType()), load, "", builder_.GetInsertPoint());
    load->replaceUsesWithIf(value, [&](const Use& use) { return use.getUser() != value; });
  }

  void guardCopy(MemIntrinsic& copy) {
    const auto* length = dyn_cast<ConstantInt>(copy.getLength());
    if (!length || length->getZExtValue() > kSmallRangeLimit) throw Unsupported("it copies a varying number of bytes");
    const uint64_t bytes = length->getZExtValue();
    const auto testSide = [&](Value* address, SiteKind kind, MaybeAlign alignment) {
      return test(address,
                  {.kind = kind,
                   .bytes = static_cast<uint32_t>(bytes),
                   .alignment = static_cast<uint32_t>(commonAlignment(alignment.valueOrOne(), bytes).value())});
    };
    if (bytes == 0) return;
    Value* isBad = testSide(copy.getRawDest(), SiteKind::Write, copy.getDestAlign());
    if (auto* transfer = dyn_cast<MemTransferInst>(&copy)) {
      Value* lacksSource = testSide(transfer->getRawSource(), SiteKind::Read, transfer->getSourceAlign());
      Value* isNotCleared = builder_.CreateOr(isBad, builder_.CreateNot(lacksSource));
      isBad = builder_.CreateOr(isBad, lacksSource);
      if (!isSettled(lacksSource))
        skipped_.emplace_back(
            isNotCleared, builder_.CreateMemSet(copy.getRawDest(), builder_.getInt8(0), bytes, copy.getDestAlign()));
    }
    skipped_.emplace_back(isBad, &copy);
  }

  const Entry& entry_;
  CheckWriter& writer_;
  ProvenanceBuilder::Numbers numbers_;
  ProvenanceBuilder provenance_;
  AccessDescriber accesses_;
  Builder builder_;
  std::vector<Provenance> parameters_;
  std::map<PossibleFault, uint32_t> faultNumbers_;
  std::vector<std::pair<Value*, Instruction*>> skipped_;
};

void refuseUnsupportedCalls(Function& function) {
  for (const CallInst* call : instructionsOf<CallInst>(function)) {
    const std::string builtin = builtinName(*call);
    if (builtin.starts_with("async_work_group_")) throw Unsupported("it makes asynchronous copies");
    if (!builtin.empty() && calleeName(*call).contains("_Atomic")) throw Unsupported("it uses the atomics of C11");
  }
}

}  // namespace

CheckTables addGuards(const Entry& entry, const KernelInfo& kernel, const Variant& variant) {
  Function& function = entry.function();
  CheckTables tables{.uses = std::vector<ObjectUse>(kernel.parameters.size())};
  CheckWriter writer(tables, variant, function.getDataLayout());
  for (Function* reached : reachableFunctions(function)) markFirstMembers(*reached);
  inlineEverything(function, [](const Function& callee) { return builtinName(callee).empty(); });
  removeUnreachableBlocks(function);
  refuseUnsupportedCalls(function);
  promoteVariables(function, writer);
  inlineEverything(function, isInlinedForChecks);
  removeUnreachableBlocks(function);
  promoteVariables(function, writer);
  removeUnassignedMarks(function);
  GuardWriter(entry, kernel, writer).run();
  return tables;
}

void lowerFaults(const Entry& entry) {
  Function& function = entry.function();
  removeSettledScreens(function, [](ICmpInst& /*test*/) { return false; });
  std::vector<CallInst*> faults = instructionsOf<CallInst>(function);
  std::erase_if(faults, [](const CallInst* call) { return !isCallOf(*call, Primitive::FaultIf); });
  if (faults.empty()) return;
  Function& note = *Library(*function.getParent()).import("__library_note_fault");
  note.setName("clarify_note_fault");
  MDNode* isRare = MDBuilder(function.getContext()).createUnlikelyBranchWeights();
  for (CallInst* fault : reverse(faults)) {
    Builder builder(SplitBlockAndInsertIfThen(fault->getArgOperand(0), fault, /*Unreachable=*/false, isRare));
    Value* record =
        builder.CreateGEP(ArrayType::get(builder.getInt8Ty(), sizeof(FaultRecord)),
                          builder.CreatePtrAdd(entry.records(), builder.getInt64(kSinkBytes)), fault->getArgOperand(1));
    builder.CreateCall(&note, {record, entry.flag(), entry.readWord(builder, offsetof(GuardedLaunch, serial)),
                               fault->getArgOperand(2)});
    fault->eraseFromParent();
  }
}

}  // namespace clarify::compiler::ptx
