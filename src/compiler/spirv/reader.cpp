#include "compiler/spirv/reader.hpp"

#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/Verifier.h>

#include <sstream>

#include "compiler/ir_support.hpp"
#include "compiler/limits.hpp"
#include "compiler/spirv/debug_info.hpp"
#include "compiler/spirv/forked_task.hpp"
#include "compiler/spirv/images.hpp"
#include "compiler/spirv/instructions.hpp"
#include "compiler/spirv/precheck.hpp"
#include "compiler/spirv/translator.hpp"
#include "compiler/spirv/validator.hpp"
#include "support/text.hpp"

namespace clarify::compiler {
namespace {

using namespace llvm;

constexpr size_t kMostSpirvBytes = size_t{256} << 20;
/// Clang's, so that units of both kinds can be linked.
constexpr StringLiteral kDataLayout =
    "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-G1";

bool isFromOpenClC(const spirv::Binary& module) {
  return any_of(module.instructions(), [](const spirv::Instruction& instruction) {
    return instruction.opcode() == spv::OpSource && instruction.operand(0) == spv::SourceLanguageOpenCL_C;
  });
}

void nameParameters(Function& kernel) {
  SmallVector<Metadata*> names;
  for (Argument& parameter : kernel.args()) {
    StringRef name = parameter.hasName() ? parameter.getName() : sourceNameOf(parameter);
    // SYCL compilers put this before each variable that a lambda captures.
    name.consume_front("_arg_");
    names.push_back(
        MDString::get(kernel.getContext(), name.empty() ? clarify::format("arg{}", parameter.getArgNo()) : name.str()));
  }
  kernel.setMetadata("kernel_arg_name", MDNode::get(kernel.getContext(), names));
}

/// The translator lists this mode apart from the kernel, as (kernel, mode, count).
void moveSubGroupCounts(llvm::Module& module) {
  NamedMDNode* modes = module.getNamedMetadata("spirv.ExecutionMode");
  if (!modes) return;
  for (const MDNode* mode : modes->operands()) {
    if (is_contained<uint64_t>({spv::ExecutionModeSubgroupsPerWorkgroup, spv::ExecutionModeSubgroupsPerWorkgroupId},
                               mdconst::extract<ConstantInt>(mode->getOperand(1))->getZExtValue()))
      mdconst::extract<Function>(mode->getOperand(0))
          ->setMetadata("required_num_sub_groups", MDNode::get(module.getContext(), {mode->getOperand(2)}));
  }
  modes->eraseFromParent();
}

void adaptSymbols(llvm::Module& module, const SourceUnit& unit) {
  for (GlobalObject& symbol : module.global_objects()) {
    // The linker would drop it from a library in which nothing uses it yet.
    if (symbol.hasLinkOnceLinkage()) symbol.setLinkage(GlobalValue::WeakODRLinkage);
  }
  for (Function& kernel : module) {
    if (kernel.getCallingConv() != CallingConv::SPIR_KERNEL || kernel.isDeclaration()) continue;
    nameParameters(kernel);
    if (is_contained(unit.options, "-cl-uniform-work-group-size")) kernel.addFnAttr("uniform-work-group-size", "true");
  }
  moveSubGroupCounts(module);
}

void verify(const llvm::Module& module) {
  std::string problems;
  raw_string_ostream stream(problems);
  if (verifyModule(module, &stream)) throw std::runtime_error(problems);
}

class Reader {
 public:
  Reader(const SourceUnit& unit, const Dialect& dialect) : unit_(unit), dialect_(dialect), module_(unit.spirv) {
    precheck(module_);
  }

  /// Returns bitcode.
  std::string read(std::string& log) const {
    const Shared<std::istringstream> whole(textOf(module_.words()));
    const auto readWhole = [&] { return runForked([&] { return toBitcode(*whole, nullptr); }); };
    const bool describesSource = hasDebugInstructions(module_);
    ForkedOutcome first = describesSource ? readWhole() : ForkedOutcome();
    if (first.result) return *first.result;

    const ModuleWithLines plain = keepOnlyLines(module_);
    const ForkedOutcome second = runForked([&] {
      std::istringstream stream(textOf(plain.words));
      return toBitcode(stream, &plain);
    });
    if (second.result) {
      if (describesSource) log += "warning: the module's debug information cannot be read: " + first.failure + '\n';
      return *second.result;
    }
    if (std::optional<std::string> fault = runForked([&] { return findFault(module_).value(); }).result)
      throw std::runtime_error(*fault);
    if (!describesSource) readWhole();
    throw std::runtime_error(clarify::format("{} cannot be translated: {}", lastRead(*whole), second.failure));
  }

 private:
  static std::string textOf(const std::vector<uint32_t>& words) {
    return {reinterpret_cast<const char*>(words.data()), words.size() * sizeof(uint32_t)};
  }

  /// The translator reads the whole module before it makes anything of it, so it stops early only at a bad instruction.
  std::string lastRead(std::istringstream& stream) const {
    const auto position = static_cast<size_t>(stream.rdbuf()->pubseekoff(0, std::ios::cur, std::ios::in));
    const std::vector<spirv::Instruction>& all = module_.instructions();
    const auto next = std::ranges::lower_bound(all, position, {}, &spirv::Instruction::byte);
    return next == all.begin() || next == all.end() ? "the module" : std::prev(next)->description();
  }

  std::string toBitcode(std::istream& stream, const ModuleWithLines* lines) const {
    LLVMContext context;
    const std::unique_ptr<llvm::Module> module = translate(stream, unit_.specialisations, context);
    lowerImageAccesses(*module);
    callOpenClBuiltins(*module);
    module->setDataLayout(kDataLayout);
    module->setIsNewDbgInfoFormat(true);
    if (lines) restorePlaces(*module, lines->places);
    completeDebugInfo(*module);
    verify(*module);
    lowerSpirvInstructions(*module);
    if (isFromOpenClC(module_)) widenLegacyAtomics(*module);
    adaptSymbols(*module, unit_);
    if (!dialect_.describesVariables) stripNonLineTableDebugInfo(*module);
    verify(*module);
    return writeBitcode(*module);
  }

  const SourceUnit& unit_;
  const Dialect& dialect_;
  spirv::Binary module_;
};

}  // namespace

std::unique_ptr<llvm::Module> readSpirvUnit(const SourceUnit& unit, const Dialect& dialect, LLVMContext& context,
                                            std::string& log) {
  if (unit.spirv.size() > kMostSpirvBytes)
    exceedLimit(clarify::format("the module has {} bytes, and may have {}", unit.spirv.size(), kMostSpirvBytes));
  return readBitcode(Reader(unit, dialect).read(log), context);
}

}  // namespace clarify::compiler
