#include "compiler/passes/shared_memory.hpp"

#include <llvm/IR/ReplaceConstant.h>

#include "compiler/checks/provenance.hpp"
#include "compiler/link/program_variables.hpp"
#include "compiler/primitives.hpp"
#include "protocol/launch_abi.hpp"

namespace clarify::compiler {
namespace {

using namespace llvm;

class SharedMemoryBinder {
 public:
  SharedMemoryBinder(Function& item, CheckTables& checks)
      : item_(item),
        checks_(checks),
        builder_(&item.getEntryBlock(), item.getEntryBlock().getFirstNonPHIOrDbgOrAlloca()) {}

  void bindVariables() {
    SmallVector<Constant*> variables;
    for (GlobalVariable& variable : item_.getParent()->globals()) {
      if (variable.isDeclaration()) variables.push_back(&variable);
    }
    convertUsersOfConstantsToInstructions(variables);
    builder_.SetInsertPoint(item_.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
    for (Constant* constant : variables) {
      auto& variable = *cast<GlobalVariable>(constant);
      const auto isInstruction = [](const Use& use) { return isa<Instruction>(use.getUser()); };
      if (any_of(variable.uses(), isInstruction)) variable.replaceUsesWithIf(addressOf(variable), isInstruction);
    }
  }

  void bindPrimitives(uint64_t groupSize) {
    for (CallInst* call : instructionsOf<CallInst>(item_)) {
      builder_.SetInsertPoint(call);
      if (Value* value = valueOf(*call, groupSize)) replaceAndErase(*call, value);
    }
  }

  uint64_t localBytes() const { return localBytes_; }

 private:
  Value* member(Type* type, size_t offset) {
    return loadInvariant(builder_, type, contextArgument(item_, Context::Launch), offset);
  }

  Value* offsetFrom(Value* base, uint64_t offset) {
    return builder_.CreateConstInBoundsGEP1_64(builder_.getInt8Ty(), base, offset);
  }

  uint64_t allocateLocal(uint64_t bytes, Align alignment) {
    // An array starts on a cache line, so that a vector access to its start does not span two lines.
    const uint64_t offset = alignTo(localBytes_, bytes >= 64 ? std::max(alignment, Align(64)) : alignment);
    localBytes_ = offset + bytes;
    return offset;
  }

  Value* addressOf(const GlobalVariable& variable) {
    if (const auto offset = programVariableOffset(variable)) {
      return offsetFrom(member(variable.getType(), offsetof(LaunchBlock, variables)), *offset);
    }
    const uint64_t bytes = item_.getDataLayout().getTypeAllocSize(variable.getValueType());
    const uint64_t offset = allocateLocal(bytes, variable.getAlign().valueOrOne());
    recordLocalOffset(variable, offset, checks_);
    return offsetFrom(contextArgument(item_, Context::LocalMemory), offset);
  }

  Value* valueOf(CallInst& call, uint64_t groupSize) {
    const PrimitiveInfo* primitive = calledPrimitive(call);
    if (!primitive) return nullptr;
    Type* type = call.getType();
    switch (primitive->kind) {
      case Primitive::ExchangeArea:
        if (!exchangeOffset_) exchangeOffset_ = allocateLocal(sizeof(uint64_t) * groupSize, Align::Of<uint64_t>());
        return offsetFrom(contextArgument(item_, Context::LocalMemory), *exchangeOffset_);
      case Primitive::PrivateBytes: return member(type, offsetof(LaunchBlock, frameBytes));
      case Primitive::LocalBegin: return builder_.CreatePtrToInt(contextArgument(item_, Context::LocalMemory), type);
      case Primitive::PrivateBegin: return builder_.CreatePtrToInt(contextArgument(item_, Context::AllFrames), type);
      default: return launchPrimitive(builder_, call, contextArgument(item_, Context::Launch));
    }
  }

  Function& item_;
  CheckTables& checks_;
  Builder builder_;
  uint64_t localBytes_ = 0;
  std::optional<uint64_t> exchangeOffset_;
};

}  // namespace

Value* launchPrimitive(Builder& builder, CallInst& call, Value* launch) {
  const auto member = [&](Type* type, size_t offset) { return loadInvariant(builder, type, launch, offset); };
  if (isCallOf(call, Primitive::CheckHooks)) return member(call.getType(), offsetof(LaunchBlock, checks));
  if (isCallOf(call, Primitive::WorkDim)) return member(call.getType(), offsetof(LaunchBlock, dimensions));
  if (isCallOf(call, Primitive::LocalBytes)) return member(call.getType(), offsetof(LaunchBlock, localBytes));
  if (!isCallOf(call, Primitive::Print)) return nullptr;
  SmallVector<Value*> arguments = {member(builder.getPtrTy(), offsetof(LaunchBlock, printSink))};
  append_range(arguments, call.args());
  SmallVector<Type*> types;
  for (const Value* argument : arguments) types.push_back(argument->getType());
  return builder.CreateCall(FunctionType::get(call.getType(), types, false),
                            member(builder.getPtrTy(), offsetof(LaunchBlock, print)), arguments);
}

uint64_t bindSharedMemory(Function& item, const Variant& variant, CheckTables& checks) {
  const uint64_t groupSize = uint64_t{variant.groupSize[0]} * variant.groupSize[1] * variant.groupSize[2];
  SharedMemoryBinder binder(item, checks);
  binder.bindVariables();
  binder.bindPrimitives(groupSize ? groupSize : kMaxGroupSize);
  return binder.localBytes();
}

}  // namespace clarify::compiler
