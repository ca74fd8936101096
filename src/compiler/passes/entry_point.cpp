#include "compiler/passes/entry_point.hpp"

#include <llvm/Analysis/CFG.h>
#include <llvm/IR/IntrinsicInst.h>

#include "compiler/passes/inlining.hpp"
#include "compiler/primitives.hpp"
#include "protocol/launch_abi.hpp"

namespace clarify::compiler {
namespace {

using namespace llvm;

enum EntryParameter : uint8_t { kLaunch, kLocalMemory, kFrames, kFirstX, kEndX, kY, kZ };

Function& declareEntry(llvm::Module& program, const std::string& kernel) {
  Builder types(program.getContext());
  SmallVector<Type*> parameters = {types.getPtrTy(), types.getPtrTy(kLocalSpace), types.getPtrTy()};
  parameters.resize(kZ + 1, types.getInt64Ty());
  Function& entry = *Function::Create(FunctionType::get(types.getVoidTy(), parameters, false),
                                      GlobalValue::ExternalLinkage, entrySymbol(kernel), program);
  entry.setDoesNotThrow();
  entry.setUWTableKind(UWTableKind::Default);
  entry.addFnAttr("prefer-vector-width", "512");
  // Without a frame pointer, LLVM leaves the stack unaligned, and most spilled vectors straddle two cache lines.
  entry.addFnAttr("frame-pointer", "all");
  // An estimated quotient misses even the relaxed bound of 2.5 ULP.
  entry.addFnAttr("reciprocal-estimates", "!divf,!vec-divf");
  for (const unsigned memory : {kLocalMemory, kFrames}) entry.addParamAttr(memory, Attribute::NoAlias);
  entry.addDereferenceableParamAttr(kLaunch, sizeof(LaunchBlock));
  return entry;
}

void removeUnusedVariables(llvm::Module& program) {
  for (bool removed = true; removed;) {
    removed = false;
    for (GlobalVariable& variable : make_early_inc_range(program.globals())) {
      variable.removeDeadConstantUsers();
      if (!variable.use_empty()) continue;
      variable.eraseFromParent();
      removed = true;
    }
  }
}

}  // namespace

Value* kernelArgument(Builder& builder, Value* launch, Value* localMemory, const Parameter& parameter, Type* type) {
  Value* block = loadInvariant(builder, builder.getPtrTy(), launch, offsetof(LaunchBlock, arguments));
  if (parameter.kind == ParameterKind::LocalPointer) {
    return builder.CreateInBoundsPtrAdd(localMemory,
                                        loadInvariant(builder, builder.getInt64Ty(), block, parameter.offset));
  }
  const bool byAddress =
      parameter.kind == ParameterKind::Image || (parameter.kind == ParameterKind::Value && type->isPointerTy());
  if (!byAddress) return loadInvariant(builder, type, block, parameter.offset);
  return builder.CreateAddrSpaceCast(builder.CreateInBoundsPtrAdd(block, builder.getInt64(parameter.offset)), type);
}

Function& createEntryPoint(Function& group, const KernelInfo& info, const std::array<uint32_t, 3>& groupSize) {
  Function& entry = declareEntry(*group.getParent(), info.name);
  Builder builder(BasicBlock::Create(entry.getContext(), "", &entry));
  SmallVector<Value*> arguments;
  for (const Argument& argument : group.args()) arguments.push_back(Constant::getNullValue(argument.getType()));
  const auto pass = [&](Context which, unsigned offset, Value* value) {
    Value*& slot = arguments[static_cast<unsigned>(which) + offset];
    slot = builder.CreateTrunc(value, slot->getType());
  };
  pass(Context::Launch, 0, entry.getArg(kLaunch));
  pass(Context::LocalMemory, 0, entry.getArg(kLocalMemory));
  pass(Context::AllFrames, 0, entry.getArg(kFrames));
  for (const auto [index, parameter] : enumerate(info.parameters)) {
    pass(Context::Count, index,
         kernelArgument(builder, entry.getArg(kLaunch), entry.getArg(kLocalMemory), parameter,
                        contextArgument(group, Context::Count, index)->getType()));
  }

  const CountedLoop groups(builder, entry.getArg(kFirstX), entry.getArg(kEndX));
  const std::array<Value*, 3> groupId = {groups.index(), entry.getArg(kY), entry.getArg(kZ)};
  for (unsigned d = 0; d < 3; ++d) {
    const auto member = [&](size_t offset) {
      return loadInvariant(builder, builder.getInt64Ty(), entry.getArg(kLaunch), offset + d * sizeof(uint64_t));
    };
    Value* size = groupSize[d] ? builder.getInt64(groupSize[d]) : member(offsetof(LaunchBlock, groupSize));
    Value* globalSize = member(offsetof(LaunchBlock, globalSize));
    Value* globalOffset = member(offsetof(LaunchBlock, globalOffset));
    Value* before = builder.CreateMul(groupId[d], size);
    pass(Context::LocalSize, d,
         builder.CreateBinaryIntrinsic(Intrinsic::umin, size, builder.CreateSub(globalSize, before)));
    pass(Context::EnqueuedSize, d, size);
    pass(Context::GroupOrigin, d, builder.CreateAdd(globalOffset, before));
    pass(Context::GroupId, d, groupId[d]);
    pass(Context::GroupCount, d, member(offsetof(LaunchBlock, groupCount)));
    pass(Context::GlobalSize, d, globalSize);
    pass(Context::GlobalOffset, d, globalOffset);
  }
  // `restrict` holds within one work-item, and the function now runs many.
  for (Argument& argument : group.args()) argument.removeAttr(Attribute::NoAlias);
  builder.CreateCall(&group, arguments);
  groups.close(builder);
  builder.CreateRetVoid();
  inlineEverything(entry);
  removeUnusedVariables(*entry.getParent());
  return entry;
}

uint64_t boundOnWork(Function& function) {
  constexpr uint64_t kCallCost = 100;
  SmallVector<std::pair<const BasicBlock*, const BasicBlock*>> backEdges;
  FindFunctionBackedges(function, backEdges);
  if (!backEdges.empty()) return 0;
  uint64_t work = function.getInstructionCount();
  for (const CallInst* call : instructionsOf<CallInst>(function)) {
    if (call->isIndirectCall() || isa<MemIntrinsic>(call)) return 0;
    if (!isa<IntrinsicInst>(call)) work += kCallCost;
  }
  return work;
}

}  // namespace clarify::compiler
