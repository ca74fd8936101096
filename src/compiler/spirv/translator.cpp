#include "compiler/spirv/translator.hpp"

#include <LLVMSPIRVLib.h>
#include <SPIRVDebug.h>
#include <SPIRVOpCode.h>

#include <cstring>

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
  options.setDesiredBIsRepresentation(SPIRV::BIsRepresentation::OpenCL20);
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

}  // namespace clarify::compiler
