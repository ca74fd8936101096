#include "compiler/spirv/translator.hpp"

#include <LLVMSPIRVLib.h>
#include <SPIRVDebug.h>
#include <SPIRVOpCode.h>
#include <llvm/IR/PassInstrumentation.h>
#include <llvm/IR/PassManager.h>

#include <cstring>

// The header that declares this does not compile as C++20.
namespace SPIRV {  // NOLINT(readability-identifier-naming)
void addSPIRVBIsLoweringPass(llvm::ModulePassManager& passes,
                             BIsRepresentation form);  // NOLINT(readability-identifier-naming)
}

namespace clarify::compiler {

bool translatorKnows(spv::Op opcode) { return SPIRV::OpCodeNameMap::find(opcode); }

bool translatorKnows(std::string_view extension) {
  return SPIRV::SPIRVMap<SPIRV::ExtensionID, std::string>::rfind(std::string(extension));
}

std::unique_ptr<llvm::Module> translate(std::istream& module, const std::map<uint32_t, std::string>& specialisations,
                                        llvm::LLVMContext& context) {
  SPIRV::SPIRVDbgErrorMsgIncludesSourceInfo = false;
  SPIRV::TranslatorOpts options;
  options.enableAllExtensions();
  options.enableGenArgNameMD();
  // Only in this form do images, samplers and events get the types that Clang gives them.
  options.setDesiredBIsRepresentation(SPIRV::BIsRepresentation::SPIRVFriendlyIR);
  for (const auto& [id, bytes] : specialisations) {
    uint64_t value = 0;
    std::memcpy(&value, bytes.data(), std::min(bytes.size(), sizeof value));
    options.setSpecConst(id, value);
  }
  llvm::Module* result = nullptr;
  std::string error;
  if (!llvm::readSpirv(context, options, module, result, error)) throw std::runtime_error(error);
  return std::unique_ptr<llvm::Module>(result);
}

void callOpenClBuiltins(llvm::Module& module) {
  llvm::ModulePassManager passes;
  SPIRV::addSPIRVBIsLoweringPass(passes, SPIRV::BIsRepresentation::OpenCL20);
  llvm::ModuleAnalysisManager analyses;
  analyses.registerPass([] { return llvm::PassInstrumentationAnalysis(); });
  passes.run(module, analyses);
}

}  // namespace clarify::compiler
