#include "compiler/passes/source_lines.hpp"

#include <llvm/IR/DIBuilder.h>
#include <llvm/IR/DebugInfo.h>

namespace clarify::compiler {
namespace {

using namespace llvm;

const OwnLine* findOwnLine(const OwnLines& lines, const DILocation& location) {
  const auto text = lines.find(location.getFilename().str());
  if (text == lines.end()) return nullptr;
  const auto found = std::ranges::lower_bound(text->second, location.getLine(), {}, &OwnLine::line);
  return found != text->second.end() && found->line == location.getLine() ? &*found : nullptr;
}

DILocation* locationIn(DILocalScope* scope, const DILocation& old, const OwnLine* own) {
  LLVMContext& context = old.getContext();
  DIFile* file = own ? DIFile::get(context, own->file, "") : old.getFile();
  const int column = own && old.getColumn() != 0 ? static_cast<int>(old.getColumn()) + own->columnShift
                                                 : static_cast<int>(old.getColumn());
  return DILocation::get(context, own ? own->fileLine : old.getLine(), std::max(column, 0),
                         DILexicalBlockFile::get(context, scope, file, 0));
}

}  // namespace

void moveToOwnFiles(llvm::Module& program, const OwnLines& lines) {
  for (Function& function : program) {
    for (Instruction& instruction : instructions(function)) {
      const DILocation* location = instruction.getDebugLoc();
      if (const OwnLine* own = location && !location->getInlinedAt() ? findOwnLine(lines, *location) : nullptr)
        instruction.setDebugLoc(locationIn(location->getScope(), *location, own));
    }
  }
}

void keepOnlyLineTable(llvm::Module& program, const OwnLines& lines) {
  std::vector<std::pair<Instruction*, const DILocation*>> located;
  for (Function& function : program) {
    for (Instruction& instruction : instructions(function)) {
      // An instruction that was merged from several lines has no line, but the call that it was inlined at may have
      // one.
      const DILocation* location = instruction.getDebugLoc();
      while (location && location->getLine() == 0) location = location->getInlinedAt();
      if (location) located.emplace_back(&instruction, location);
    }
  }
  StripDebugInfo(program);
  if (located.empty()) return;
  DIBuilder builder(program);
  const DILocation& first = *located.front().second;
  const OwnLine* firstOwn = findOwnLine(lines, first);
  DIFile* file = firstOwn ? builder.createFile(firstOwn->file, "") : first.getFile();
  builder.createCompileUnit(dwarf::DW_LANG_OpenCL, file, "Clarify", /*isOptimized=*/true, "", 0, "",
                            DICompileUnit::FullDebug);
  for (const auto& [instruction, location] : located) {
    Function& function = *instruction->getFunction();
    const OwnLine* own = findOwnLine(lines, *location);
    if (!function.getSubprogram()) {
      const unsigned line = own ? own->fileLine : location->getLine();
      function.setSubprogram(builder.createFunction(file, function.getName(), "", file, line,
                                                    builder.createSubroutineType(builder.getOrCreateTypeArray({})),
                                                    line, DINode::FlagZero, DISubprogram::SPFlagDefinition));
    }
    instruction->setDebugLoc(locationIn(function.getSubprogram(), *location, own));
  }
  builder.finalize();
}

}  // namespace clarify::compiler
