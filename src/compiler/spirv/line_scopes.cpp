#include "compiler/spirv/line_scopes.hpp"

#include <llvm/ADT/STLExtras.h>
#include <spirv/unified1/OpenCLDebugInfo100.h>

#include <cstring>
#include <map>
#include <set>

namespace clarify::compiler {
namespace {

using spirv::Instruction;
using Words = std::vector<uint32_t>;

bool importsDebugSet(const Instruction& instruction) {
  if (instruction.opcode() != spv::OpExtInstImport) return false;
  const std::string_view name = instruction.text(1);
  return name == "SPIRV.debug" || name.find("DebugInfo") != std::string_view::npos;
}

/// The translator knows only a few of the sets that a reader may ignore.
bool importsIgnorableSet(const Instruction& instruction) {
  return instruction.opcode() == spv::OpExtInstImport && instruction.text(1).starts_with("NonSemantic.");
}

class LineKeeper {
 public:
  explicit LineKeeper(const spirv::Binary& module) : module_(module) {}

  ModuleWithLines run() && {
    out_.words.assign(module_.words().begin(), module_.words().begin() + spirv::Binary::kHeaderWords);
    for (const Instruction& instruction : module_.instructions()) visit(instruction);
    return std::move(out_);
  }

 private:
  void visit(const Instruction& instruction) {
    if (importsDebugSet(instruction) || importsIgnorableSet(instruction)) {
      droppedSets_.insert(instruction.operand(0));
      return;
    }
    switch (instruction.opcode()) {
      case spv::OpExtInst:
      case spv::OpExtInstWithForwardRefsKHR:
        if (droppedSets_.contains(instruction.operand(2))) return;
        break;
      case spv::OpString: strings_[instruction.operand(0)] = instruction.text(1); break;
      case spv::OpTypeVoid: void_ = instruction.operand(0); break;
      case spv::OpFunction:
        if (scope_ == 0) declareScope();
        break;
      case spv::OpLine:
        out_.places.push_back({strings_[instruction.operand(0)], instruction.operand(1), instruction.operand(2)});
        return add(spv::OpLine, {instruction.operand(0), static_cast<uint32_t>(out_.places.size()), 0});
      default: break;
    }
    llvm::append_range(out_.words, instruction.words);
    if (instruction.opcode() == spv::OpLabel) addDebug(OpenCLDebugInfo100DebugScope, {scope_});
  }

  /// The translator does not mind that these stand later than the specification's layout has them.
  void declareScope() {
    set_ = addNamed(spv::OpExtInstImport, "OpenCL.DebugInfo.100");
    const uint32_t name = addNamed(spv::OpString, "lines");
    if (void_ == 0) add(spv::OpTypeVoid, {void_ = newId()});
    const uint32_t none = addDebug(OpenCLDebugInfo100DebugInfoNone, {});
    const uint32_t source = addDebug(OpenCLDebugInfo100DebugSource, {name});
    const uint32_t unit =
        addDebug(OpenCLDebugInfo100DebugCompilationUnit, {spv::Version, kDwarf, source, spv::SourceLanguageOpenCL_C});
    const uint32_t type = addDebug(OpenCLDebugInfo100DebugTypeFunction, {0, void_});
    scope_ = addDebug(OpenCLDebugInfo100DebugFunction,
                      {name, type, source, 0, 0, unit, name, OpenCLDebugInfo100FlagIsDefinition, 0, none});
  }

  uint32_t newId() { return out_.words[spirv::Binary::kBoundWord]++; }

  void add(spv::Op opcode, const Words& operands) {
    out_.words.push_back(static_cast<uint32_t>(operands.size() + 1) << spv::WordCountShift | opcode);
    llvm::append_range(out_.words, operands);
  }

  uint32_t addNamed(spv::Op opcode, std::string_view name) {
    Words operands(2 + name.size() / sizeof(uint32_t));
    operands.front() = newId();
    std::memcpy(&operands[1], name.data(), name.size());
    add(opcode, operands);
    return operands.front();
  }

  uint32_t addDebug(OpenCLDebugInfo100Instructions kind, const Words& arguments) {
    Words operands = {void_, newId(), set_, kind};
    llvm::append_range(operands, arguments);
    add(spv::OpExtInst, operands);
    return operands[1];
  }

  static constexpr uint32_t kDwarf = 5;

  const spirv::Binary& module_;
  ModuleWithLines out_;
  std::set<uint32_t> droppedSets_;
  std::map<uint32_t, std::string> strings_;
  uint32_t void_ = 0;
  uint32_t set_ = 0;
  uint32_t scope_ = 0;
};

}  // namespace

bool hasDebugInstructions(const spirv::Binary& module) { return llvm::any_of(module.instructions(), importsDebugSet); }

ModuleWithLines keepOnlyLines(const spirv::Binary& module) { return LineKeeper(module).run(); }

}  // namespace clarify::compiler
