#include "compiler/link/program_variables.hpp"

#include <llvm/ADT/SetVector.h>

#include "compiler/ir_support.hpp"
#include "compiler/primitives.hpp"
#include "protocol/launch_abi.hpp"

namespace clarify::compiler {
namespace {

using namespace llvm;

constexpr StringLiteral kOffsetAnnotation = "clarify.offset";

/// Adds the variables whose initialisers contain this address. The address is only known at run time, so they must live
/// in the driver's block too.
void addReferringVariables(Constant& constant, SetVector<GlobalVariable*>& shared) {
  for (User* user : constant.users()) {
    if (auto* referrer = dyn_cast<GlobalVariable>(user)) {
      if (shared.insert(referrer)) addReferringVariables(*referrer, shared);
    } else if (auto* outer = dyn_cast<Constant>(user)) {
      addReferringVariables(*outer, shared);
    }
  }
}

/// Emits the stores that give a variable its initial value. Zeros are skipped, since the driver clears the block.
void initialize(Builder& builder, Value* address, Constant* value) {
  if (value->isNullValue() || isa<UndefValue>(value)) return;
  llvm::Module& program = *builder.GetInsertBlock()->getModule();
  Type* type = value->getType();
  if (!type->isAggregateType()) {
    builder.CreateAlignedStore(value, address, Align(1));
  } else if (!value->needsRelocation()) {
    auto* data = new GlobalVariable(program, type, true, GlobalValue::PrivateLinkage, value, "", nullptr,
                                    GlobalValue::NotThreadLocal, kConstantSpace);
    builder.CreateMemCpy(address, Align(1), data, Align(1), program.getDataLayout().getTypeAllocSize(type));
  } else {
    for (unsigned i = 0; i < value->getNumOperands(); ++i) {
      initialize(builder, builder.CreateConstGEP2_32(type, address, 0, i), value->getAggregateElement(i));
    }
  }
}

}  // namespace

void layOutProgramVariables(llvm::Module& program, Module& result) {
  const DataLayout& layout = program.getDataLayout();
  SetVector<GlobalVariable*> shared;
  for (GlobalVariable& variable : program.globals()) {
    if (variable.getAddressSpace() != kGlobalSpace || variable.isDeclaration() || variable.hasAppendingLinkage())
      continue;
    result.globalVariableBytes += layout.getTypeAllocSize(variable.getValueType());
    if (shared.insert(&variable)) addReferringVariables(variable, shared);
  }
  if (shared.empty() && !result.hasConstructors) return;

  LLVMContext& context = program.getContext();
  // The constant values come first, since constructors may read them.
  Builder builder(&initializerOf(program).front().front());
  for (GlobalVariable* variable : shared) {
    if (variable->hasAppendingLinkage()) continue;
    const uint64_t offset = alignTo(result.variableBytes, layout.getPreferredAlign(variable));
    result.variableBytes = offset + layout.getTypeAllocSize(variable->getValueType());
    variable->setMetadata(kOffsetAnnotation, MDNode::get(context, ConstantAsMetadata::get(builder.getInt64(offset))));
    initialize(builder, variable, variable->getInitializer());
    variable->setConstant(false);
    variable->setInitializer(nullptr);
    variable->setLinkage(GlobalValue::ExternalLinkage);
  }
  // The driver runs the kernel only for a block that is not empty.
  result.variableBytes = std::max<uint64_t>(result.variableBytes, 1);
}

Function& initializerOf(llvm::Module& program) {
  if (Function* known = program.getFunction(kInitializerKernel)) return *known;
  LLVMContext& context = program.getContext();
  Function* initializer = Function::Create(FunctionType::get(Type::getVoidTy(context), false),
                                           GlobalValue::ExternalLinkage, kInitializerKernel, program);
  ReturnInst::Create(context, BasicBlock::Create(context, "", initializer));
  return *initializer;
}

std::optional<uint64_t> programVariableOffset(const GlobalVariable& variable) {
  const MDNode* annotation = variable.getMetadata(kOffsetAnnotation);
  if (!annotation) return std::nullopt;
  return mdconst::extract<ConstantInt>(annotation->getOperand(0))->getZExtValue();
}

}  // namespace clarify::compiler
