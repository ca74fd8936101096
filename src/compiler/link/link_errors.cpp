#include "compiler/link/link_errors.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/DebugInfoMetadata.h>

#include "compiler/frontend/frontend.hpp"
#include "compiler/ir_support.hpp"
#include "compiler/primitives.hpp"
#include "compiler/source_names.hpp"
#include "protocol/launch_abi.hpp"

namespace clarify::compiler {
namespace {

using namespace llvm;

class LinkChecker {
 public:
  explicit LinkChecker(const std::vector<SourceUnit>& units) : units_(units) {}

  void visit(Function& function) {
    if (!visited_.insert(&function).second) return;
    active_.insert(&function);
    for (Instruction& instruction : instructions(function)) {
      for (const Value* operand : instruction.operand_values()) checkVariables(*operand, instruction);
      if (auto* call = dyn_cast<CallInst>(&instruction)) checkCall(*call);
    }
    active_.erase(&function);
  }

  const std::string& errors() const { return errors_; }

 private:
  static std::string quoted(const Value& value) { return '\'' + readableName(value.getName()) + '\''; }

  void checkCall(CallInst& call) {
    auto* callee = dyn_cast<Function>(call.getCalledOperand());
    if (!callee) return report(call, "inline assembly and indirect calls are not supported");
    if (callee->getFunctionType() != call.getFunctionType()) {
      return report(call, "this call does not match the definition of " + quoted(*callee));
    }
    if (active_.contains(callee)) {
      return report(call, quoted(*callee) + " is called recursively, which OpenCL C does not allow");
    }
    if (!callee->isDeclaration()) return visit(*callee);
    const bool provided = callee->isIntrinsic() || findPrimitive(*callee);
    if (provided || !visited_.insert(callee).second) return;
    // The translator calls a function of this form for each instruction of SPIR-V that OpenCL C has no name for.
    const std::string name = readableName(callee->getName());
    if (StringRef instruction = name; instruction.consume_front("__spirv_"))
      return report(
          call, "the device cannot run Op" + instruction.take_while(isAlnum).str() + ", here as " + quoted(*callee));
    report(call, "function " + quoted(*callee) + " is declared but never defined");
  }

  void checkVariables(const Value& value, const Instruction& place) {
    if (const auto* variable = dyn_cast<GlobalVariable>(&value)) {
      if (!visited_.insert(variable).second) return;
      if (variable->hasInitializer()) return checkVariables(*variable->getInitializer(), place);
      report(place, "variable " + quoted(*variable) + " is declared but never defined");
    } else if (isa<ConstantExpr, ConstantAggregate>(value)) {
      for (const Value* operand : cast<User>(value).operand_values()) checkVariables(*operand, place);
    }
  }

  /// Empty if there are several units, since their sources all have the same name.
  StringRef sourceLine(StringRef file, unsigned number) const {
    if (units_.size() != 1) return "";
    const SourceUnit& unit = units_.front();
    const auto included = unit.includedFiles.find(file.str());
    StringRef text = included != unit.includedFiles.end() ? StringRef(included->second) : "";
    if (file == kSourceName) text = unit.source;
    for (unsigned line = 1; line < number; ++line) text = text.split('\n').second;
    return text.split('\n').first.rtrim();
  }

  void report(const Instruction& place, const std::string& message) {
    raw_string_ostream out(errors_);
    const DILocation* location = place.getDebugLoc();
    if (location && location->getLine() == 0) location = nullptr;
    const auto isOwnText = [&](const SourceUnit& unit) {
      return location->getFilename() == sourceFileName(unit.source);
    };
    const StringRef file = location && none_of(units_, isOwnText) ? location->getFilename() : StringRef(kSourceName);
    if (location) out << file << ':' << location->getLine() << ':' << location->getColumn() << ": ";
    out << "error: " << message << '\n';
    if (!location || location->getColumn() == 0) return;
    const StringRef line = sourceLine(file, location->getLine());
    if (line.empty()) return;
    out << right_justify(std::to_string(location->getLine()), 5) << " | " << line << "\n      | ";
    for (const char character : line.take_front(location->getColumn() - 1)) out << (character == '\t' ? '\t' : ' ');
    out << "^\n";
  }

  const std::vector<SourceUnit>& units_;
  SmallPtrSet<const Value*, 32> visited_;
  SmallPtrSet<const Function*, 8> active_;
  std::string errors_;
};

}  // namespace

std::string findLinkErrors(llvm::Module& program, const std::vector<SourceUnit>& units) {
  LinkChecker checker(units);
  for (Function& function : program) {
    if (!function.isDeclaration() && function.getMetadata("kernel_arg_name")) checker.visit(function);
  }
  if (Function* initializer = program.getFunction(kInitializerKernel)) checker.visit(*initializer);
  return checker.errors();
}

}  // namespace clarify::compiler
