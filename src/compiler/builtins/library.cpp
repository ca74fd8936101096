#include "compiler/builtins/library.hpp"

#include <llvm/Transforms/Utils/Cloning.h>

#include "compiler/embedded_files.hpp"

namespace clarify::compiler {

using namespace llvm;

Library::Library(llvm::Module& program)
    : program_(program), library_(readBitcode(builtinLibrary(), program.getContext(), /*lazy=*/true)) {}

Function* Library::import(StringRef name) {
  const Function* original = library_->getFunction(name);
  if (!original || original->isDeclaration()) return nullptr;
  auto* copy = cast<Function>(MapValue(original, copies_, RF_None, nullptr, this));
  while (!awaitingDefinition_.empty()) {
    GlobalObject* next = awaitingDefinition_.back();
    awaitingDefinition_.pop_back();
    copyDefinition(*next);
  }
  return copy;
}

Value* Library::materialize(Value* value) {
  auto* original = dyn_cast<GlobalObject>(value);
  if (!original) return nullptr;
  auto* function = dyn_cast<Function>(original);
  if (function && function->isDeclaration()) {
    return program_.getOrInsertFunction(function->getName(), function->getFunctionType(), function->getAttributes())
        .getCallee();
  }
  awaitingDefinition_.push_back(original);
  const std::string name = "library." + original->getName().str();
  if (function) return Function::Create(function->getFunctionType(), GlobalValue::InternalLinkage, name, program_);
  auto* table = new GlobalVariable(program_, original->getValueType(), true, GlobalValue::PrivateLinkage, nullptr, name,
                                   nullptr, GlobalValue::NotThreadLocal, original->getAddressSpace());
  table->setAlignment(original->getAlign());
  return table;
}

void Library::copyDefinition(GlobalObject& original) {
  Value* copy = copies_[&original];
  if (const auto* table = dyn_cast<GlobalVariable>(&original)) {
    cast<GlobalVariable>(copy)->setInitializer(MapValue(table->getInitializer(), copies_, RF_None, nullptr, this));
    return;
  }
  auto& from = cast<Function>(original);
  auto& to = *cast<Function>(copy);
  cantFail(from.materialize());
  for (auto [before, after] : zip(from.args(), to.args())) copies_[&before] = &after;
  SmallVector<ReturnInst*> returns;
  CloneFunctionInto(&to, &from, copies_, CloneFunctionChangeType::ClonedModule, returns, "", nullptr, nullptr, this);
  to.setLinkage(GlobalValue::InternalLinkage);
}

}  // namespace clarify::compiler
