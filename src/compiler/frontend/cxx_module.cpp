#include "compiler/frontend/cxx_module.hpp"

#include <llvm/IR/Constants.h>
#include <llvm/IR/DebugInfo.h>

namespace clarify::compiler {
namespace {

using namespace llvm;

/// The linkage alone merges the copies of a template, and a member of a comdat could not be removed by itself.
void removeComdats(llvm::Module& module) {
  for (GlobalObject& object : module.global_objects()) object.setComdat(nullptr);
  module.getComdatSymbolTable().clear();
  // A constructor's entry names its comdat's variable, with a pointer of the wrong address space that no reader takes.
  GlobalVariable* list = module.getNamedGlobal("llvm.global_ctors");
  if (!list) return;
  SmallVector<Constant*> entries;
  for (const Use& use : list->getInitializer()->operands()) {
    const auto* entry = cast<ConstantStruct>(use);
    Constant* noVariable = Constant::getNullValue(entry->getType()->getElementType(2));
    entries.push_back(ConstantStruct::get(entry->getType(), entry->getOperand(0), entry->getOperand(1), noVariable));
  }
  list->setInitializer(ConstantArray::get(cast<ArrayType>(list->getValueType()), entries));
}

/// gdb cannot demangle the address space in a method's symbol. Without the symbol, it makes up the name from the class.
void forgetSymbolsInDebugInfo(const llvm::Module& module) {
  DebugInfoFinder finder;
  finder.processModule(module);
  for (DISubprogram* function : finder.subprograms()) {
    if (function->getRawLinkageName() && !function->getName().empty()) function->replaceLinkageName(nullptr);
  }
}

}  // namespace

void normalizeCxxModule(llvm::Module& module, const SourceUnit& unit) {
  removeComdats(module);
  forgetSymbolsInDebugInfo(module);
  // Clang demands uniform groups as if this were OpenCL C 1.x.
  if (is_contained(unit.options, "-cl-uniform-work-group-size")) return;
  for (Function& function : module) function.removeFnAttr("uniform-work-group-size");
}

}  // namespace clarify::compiler
