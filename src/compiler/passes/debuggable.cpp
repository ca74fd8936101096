#include "compiler/passes/debuggable.hpp"

#include <llvm/IR/DIBuilder.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/ReplaceConstant.h>

#include "compiler/link/program_variables.hpp"
#include "compiler/passes/entry_point.hpp"
#include "compiler/passes/optimizer.hpp"
#include "compiler/passes/shared_memory.hpp"
#include "compiler/primitives.hpp"
#include "compiler/sub_groups/meetings.hpp"
#include "compiler/sub_groups/through_memory.hpp"
#include "protocol/launch_abi.hpp"

namespace clarify::compiler {
namespace {

using namespace llvm;

/// Clang ends each location with its address space, in a form that gdb cannot read.
DIExpression* withoutAddressSpace(DIExpression* expression) {
  SmallVector<uint64_t> kept(expression->getElements());
  const std::array<uint64_t, 2> suffix = {dwarf::DW_OP_swap, dwarf::DW_OP_xderef};
  auto* found = std::search(kept.begin(), kept.end(), suffix.begin(), suffix.end());
  if (found != kept.end()) kept.erase(found - 2, found + 2);
  return DIExpression::get(expression->getContext(), kept);
}

void makeLocationsReadable(llvm::Module& program) {
  for (Function& function : program) {
    for (Instruction& instruction : instructions(function)) {
      for (DbgVariableRecord& record : filterDbgVars(instruction.getDbgRecordRange()))
        record.setExpression(withoutAddressSpace(record.getExpression()));
    }
  }
  for (GlobalVariable& variable : program.globals()) {
    SmallVector<DIGlobalVariableExpression*> locations;
    variable.getDebugInfo(locations);
    variable.eraseMetadata(LLVMContext::MD_dbg);
    for (DIGlobalVariableExpression* location : locations) {
      location->replaceOperandWith(1, withoutAddressSpace(location->getExpression()));
      variable.addDebugInfo(location);
    }
  }
}

/// Within a block, the back end shares equal constants and reorders instructions, so a step would jump back and forth.
void giveEachLineItsBlock(Function& function) {
  for (BasicBlock* block : to_vector(make_pointer_range(function))) {
    SmallVector<Instruction*> starts;
    unsigned line = 0;
    for (Instruction& instruction : *block) {
      if (isa<AllocaInst, PHINode>(instruction)) starts.clear();
      const unsigned own = instruction.getDebugLoc() ? instruction.getDebugLoc().getLine() : 0;
      if (own == 0 || own == line || isa<AllocaInst, PHINode>(instruction)) continue;
      if (std::exchange(line, own) != 0) starts.push_back(&instruction);
    }
    for (Instruction* start : reverse(starts)) {
      block->splitBasicBlock(start);
      block->getTerminator()->setDebugLoc({});
    }
  }
}

/// gdb looks for a returned vector or struct in other registers than these functions use. It is told that it cannot
/// know the value, so that `finish` does not show a wrong one.
void hideUnusualResult(Function& function) {
  DISubprogram& description = *function.getSubprogram();
  if (!function.getReturnType()->isVectorTy() && !function.hasStructRetAttr()) return;
  description.replaceType(MDNode::replaceWithPermanent(description.getType()->cloneWithCC(dwarf::DW_CC_nocall)));
}

/// Only one work-item runs at a time, so a single global variable can point to its DebugItem.
class DebugItemBinder {
 public:
  DebugItemBinder(llvm::Module& program, unsigned subGroupSize)
      : builder_(program.getContext()),
        subGroupSize_(subGroupSize),
        current_(new GlobalVariable(program, builder_.getPtrTy(), false, GlobalValue::PrivateLinkage,
                                    ConstantPointerNull::get(builder_.getPtrTy()), "clarify.current")) {}

  void bindMeetings(Function& item, const Target& target) {
    MemoryExchanges exchanges(subGroupSize_, target);
    for (const auto& [call, number] : numberMeetings(item)) {
      builder_.SetInsertPoint(call);
      Value* first = itemNumber(offsetof(DebugItem, firstMeeting));
      Value* meeting = builder_.CreateAdd(first, builder_.getInt32(number));
      if (isCallOf(*call, Primitive::Exchange)) {
        const MemoryExchanges::Seat seat{itemMember(builder_.getPtrTy(), offsetof(DebugItem, subGroupArea)),
                                         itemNumber(offsetof(DebugItem, linearId)),
                                         builder_.CreateAdd(meeting, builder_.getInt32(1))};
        exchanges.lower(builder_, *call, seat, [&] { wait(meeting); });
      } else if (isCallOf(*call, Primitive::SubGroupBarrier)) {
        replaceAndErase(*call, wait(meeting));
      } else {
        Value* place = builder_.CreatePtrAdd(this->item(), builder_.getInt64(offsetof(DebugItem, firstMeeting)));
        builder_.CreateStore(meeting, place);
        Builder(call->getNextNode()).CreateStore(first, place);
      }
    }
  }

  void bindPrimitives(Function& function) {
    for (CallInst* call : instructionsOf<CallInst>(function)) {
      const PrimitiveInfo* primitive = calledPrimitive(*call);
      if (!primitive || primitive->has(kIsExternal)) continue;
      builder_.SetInsertPoint(call);
      replaceAndErase(*call, valueOf(*call, *primitive));
    }
  }

  /// Only one group runs at a time, so a variable in local memory can stay a global variable, which gdb can print.
  void bindVariable(GlobalVariable& variable) {
    const std::optional<uint64_t> offset = programVariableOffset(variable);
    if (!offset) {
      variable.setInitializer(Constant::getNullValue(variable.getValueType()));
      return variable.setLinkage(GlobalValue::InternalLinkage);
    }
    convertUsersOfConstantsToInstructions({&variable});
    for (Use& use : make_early_inc_range(variable.uses())) {
      auto* user = dyn_cast<Instruction>(use.getUser());
      if (!user) continue;
      builder_.SetInsertPoint(isa<PHINode>(user) ? cast<PHINode>(user)->getIncomingBlock(use)->getTerminator() : user);
      use.set(builder_.CreatePtrAdd(launchMember(variable.getType(), offsetof(LaunchBlock, variables)),
                                    builder_.getInt64(*offset)));
    }
    variable.eraseMetadata(LLVMContext::MD_dbg);
  }

  void createEntry(Function& item, const KernelInfo& info) {
    Function* entry = Function::Create(FunctionType::get(builder_.getVoidTy(), {builder_.getPtrTy()}, false),
                                       GlobalValue::ExternalLinkage, entrySymbol(info.name), item.getParent());
    builder_.SetInsertPoint(BasicBlock::Create(item.getContext(), "", entry));
    builder_.SetCurrentDebugLocation({});
    builder_.CreateStore(entry->getArg(0), current_);
    SmallVector<Value*> arguments;
    for (const Argument& argument : item.args()) arguments.push_back(Constant::getNullValue(argument.getType()));
    Value* launch = itemMember(builder_.getPtrTy(), offsetof(DebugItem, launch));
    Value* localMemory = itemMember(builder_.getPtrTy(kLocalSpace), offsetof(DebugItem, localMemory));
    for (const auto [index, parameter] : enumerate(info.parameters)) {
      Value*& argument = arguments[static_cast<size_t>(Context::Count) + index];
      argument = kernelArgument(builder_, launch, localMemory, parameter, argument->getType());
    }
    builder_.CreateCall(&item, arguments);
    builder_.CreateRetVoid();
  }

 private:
  Value* item() { return builder_.CreateLoad(builder_.getPtrTy(), current_); }
  Value* itemMember(Type* type, size_t offset) {
    return builder_.CreateLoad(type, builder_.CreatePtrAdd(item(), builder_.getInt64(offset)));
  }
  Value* launchMember(Type* type, size_t offset) {
    return loadInvariant(builder_, type, itemMember(builder_.getPtrTy(), offsetof(DebugItem, launch)), offset);
  }

  Value* itemNumber(size_t offset) { return itemMember(builder_.getInt32Ty(), offset); }

  /// The wait has a function without source lines, so that gdb does not step into the driver.
  Value* wait(Value* meeting) {
    if (!waiter_) {
      const Builder::InsertPointGuard restore(builder_);
      waiter_ = Function::Create(functionTypeFor(builder_.getVoidTy(), meeting), GlobalValue::InternalLinkage,
                                 "clarify.wait", current_->getParent());
      builder_.SetInsertPoint(BasicBlock::Create(builder_.getContext(), "", waiter_));
      builder_.SetCurrentDebugLocation({});
      const Values arguments = {item(), waiter_->getArg(0)};
      builder_.CreateCall(functionTypeFor(builder_.getVoidTy(), arguments),
                          itemMember(builder_.getPtrTy(), offsetof(DebugItem, wait)), arguments);
      builder_.CreateStore(arguments.front(), current_);
      builder_.CreateRetVoid();
    }
    return builder_.CreateCall(waiter_, meeting);
  }

  Value* answerQuery(CallInst& call, Primitive query) {
    static_assert(static_cast<size_t>(Primitive::GlobalOffset) + 1 == kWorkItemQueries.size());
    Value* axis = builder_.CreateBinaryIntrinsic(Intrinsic::umin, call.getArgOperand(0), builder_.getInt32(3));
    const size_t offset = offsetof(DebugItem, answers) + static_cast<size_t>(query) * sizeof(DebugItem::answers[0]);
    Value* answers = builder_.CreatePtrAdd(item(), builder_.getInt64(offset));
    return builder_.CreateLoad(call.getType(), builder_.CreateGEP(call.getType(), answers, axis));
  }

  Value* valueOf(CallInst& call, const PrimitiveInfo& primitive) {
    if (primitive.has(kIsWorkItemQuery)) return answerQuery(call, primitive.kind);
    if (primitive.kind == Primitive::GroupBarrier) return wait(builder_.getInt32(kGroupMeeting));
    // The others have been bound, so this one cannot be reached.
    if (primitive.has(kIsMeeting)) return call.use_empty() ? nullptr : PoisonValue::get(call.getType());
    if (primitive.has(kIsSubGroupQuery)) {
      const SubGroupPlace place{itemNumber(offsetof(DebugItem, linearId)), itemNumber(offsetof(DebugItem, groupItems))};
      return place.answer(builder_, primitive.kind, subGroupSize_);
    }
    Type* type = call.getType();
    switch (primitive.kind) {
      case Primitive::ExchangeArea: return itemMember(type, offsetof(DebugItem, exchangeArea));
      case Primitive::LocalBegin: return itemMember(type, offsetof(DebugItem, localMemory));
      case Primitive::PrivateBegin: return itemMember(type, offsetof(DebugItem, stack));
      case Primitive::PrivateBytes: return itemMember(type, offsetof(DebugItem, stackBytes));
      default: return launchPrimitive(builder_, call, itemMember(builder_.getPtrTy(), offsetof(DebugItem, launch)));
    }
  }

  Builder builder_;
  unsigned subGroupSize_;
  GlobalVariable* current_;
  Function* waiter_ = nullptr;
};

}  // namespace

void makeDebuggable(Function& item, const KernelInfo& info, const Variant& variant, const Target& target) {
  llvm::Module& program = *item.getParent();
  makeLocationsReadable(program);
  DebugItemBinder binder(program, variant.subGroupSize);
  if (variant.subGroupSize != 0) binder.bindMeetings(item, target);
  for (GlobalVariable& variable : program.globals()) {
    if (variable.isDeclaration()) binder.bindVariable(variable);
  }
  for (Function& function : program) {
    if (function.isDeclaration()) continue;
    binder.bindPrimitives(function);
    forgetAlignment(function);
    function.setLinkage(GlobalValue::InternalLinkage);
    function.setUWTableKind(UWTableKind::Default);
    // Built-ins were optimised when the library was built, and the program's own functions must not be.
    if (!function.getSubprogram()) continue;
    giveEachLineItsBlock(function);
    hideUnusualResult(function);
    function.removeFnAttr(Attribute::AlwaysInline);
    function.addFnAttr(Attribute::NoInline);
    function.addFnAttr(Attribute::OptimizeNone);
    function.addFnAttr("frame-pointer", "all");
  }
  binder.createEntry(item, info);
}

}  // namespace clarify::compiler
