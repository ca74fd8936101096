#include "compiler/spirv/debug_info.hpp"

#include <llvm/IR/DIBuilder.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/InstIterator.h>

namespace clarify::compiler {
namespace {

using namespace llvm;

/// Describes functions of which the module tells nothing but perhaps their lines.
class FunctionDescriber {
 public:
  explicit FunctionDescriber(llvm::Module& module) : builder_(module) {}
  FunctionDescriber(const FunctionDescriber&) = delete;
  FunctionDescriber& operator=(const FunctionDescriber&) = delete;
  ~FunctionDescriber() {
    if (hasUnit_) builder_.finalize();
  }

  /// `placeOf` gives null for an instruction without a place.
  void describe(Function& function, function_ref<const SpirvPlace*(const Instruction&)> placeOf) {
    const auto first = find_if(instructions(function), placeOf);
    const SpirvPlace start =
        first == inst_end(function) ? SpirvPlace{std::string(spirv::kUnknownFile)} : *placeOf(*first);
    DIFile* file = builder_.createFile(start.file, "");
    if (!std::exchange(hasUnit_, true))
      builder_.createCompileUnit(dwarf::DW_LANG_OpenCL, file, "Clarify", false, "", 0);
    DISubprogram* description =
        builder_.createFunction(file, function.getName(), "", file, start.line,
                                builder_.createSubroutineType(builder_.getOrCreateTypeArray({})), start.line,
                                DINode::FlagZero, DISubprogram::SPFlagDefinition);
    function.setSubprogram(description);
    for (Instruction& instruction : instructions(function)) {
      const SpirvPlace* place = placeOf(instruction);
      DIScope* scope = description;
      if (place && place->file != start.file)
        scope = builder_.createLexicalBlockFile(description, builder_.createFile(place->file, ""));
      instruction.dropDbgRecords();
      instruction.setDebugLoc(
          DILocation::get(function.getContext(), place ? place->line : 0, place ? place->column : 0, scope));
    }
  }

 private:
  DIBuilder builder_;
  bool hasUnit_ = false;
};

void declareVersion(llvm::Module& module) {
  constexpr StringLiteral kFlag = "Debug Info Version";
  if (!module.getModuleFlag(kFlag)) module.addModuleFlag(llvm::Module::Warning, kFlag, DEBUG_METADATA_VERSION);
}

}  // namespace

void restorePlaces(llvm::Module& module, ArrayRef<SpirvPlace> places) {
  DenseMap<const Instruction*, const SpirvPlace*> placed;
  for (Function& function : module) {
    for (const Instruction& instruction : instructions(function)) {
      const unsigned line = instruction.getDebugLoc() ? instruction.getDebugLoc().getLine() : 0;
      if (line != 0 && line <= places.size()) placed[&instruction] = &places[line - 1];
    }
  }
  StripDebugInfo(module);
  FunctionDescriber describer(module);
  for (Function& function : module) {
    if (!function.isDeclaration())
      describer.describe(function, [&](const Instruction& at) { return placed.lookup(&at); });
  }
  declareVersion(module);
}

void completeDebugInfo(llvm::Module& module) {
  for (DICompileUnit* unit : module.debug_compile_units()) {
    unit->replaceEnumTypes(nullptr);
    unit->replaceRetainedTypes(nullptr);
    unit->replaceImportedEntities(nullptr);
  }
  FunctionDescriber describer(module);
  for (Function& function : module) {
    DISubprogram* description = function.getSubprogram();
    if (!description && !function.isDeclaration())
      describer.describe(function, [](const Instruction&) { return nullptr; });
    // LLVM demands a place of each call that can be inlined, which a built-in's will be.
    for (Instruction& instruction : instructions(function)) {
      if (description && isa<CallInst>(instruction) && !instruction.getDebugLoc())
        instruction.setDebugLoc(DILocation::get(module.getContext(), 0, 0, description));
    }
  }
  declareVersion(module);
}

StringRef sourceNameOf(Argument& parameter) {
  SmallVector<Value*> holders = {&parameter};
  for (User* user : parameter.users()) {
    if (auto* store = dyn_cast<StoreInst>(user); store && store->getValueOperand() == &parameter)
      holders.push_back(store->getPointerOperand()->stripPointerCasts());
  }
  for (Value* holder : holders) {
    SmallVector<DbgVariableIntrinsic*> intrinsics;
    SmallVector<DbgVariableRecord*> records;
    findDbgUsers(intrinsics, holder, &records);
    for (const DbgVariableRecord* record : records) {
      const DILocalVariable* variable = record->getVariable();
      if (variable->isParameter() && variable->getScope() == parameter.getParent()->getSubprogram())
        return variable->getName();
    }
  }
  return "";
}

}  // namespace clarify::compiler
