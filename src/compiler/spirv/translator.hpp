#pragma once

#include <llvm/IR/Module.h>

#include <istream>
#include <map>

#include "support/spirv_binary.hpp"

// All that Clarify uses of Khronos's translator.

namespace clarify::compiler {

bool translatorKnows(spv::Op opcode);
bool translatorKnows(std::string_view extension);

/// An instruction that LLVM lacks becomes a call such as `__spirv_ControlBarrier`. A bad module may throw
/// std::runtime_error, but may as well crash the process.
std::unique_ptr<llvm::Module> translate(std::istream& module, const std::map<uint32_t, std::string>& specialisations,
                                        llvm::LLVMContext& context);
/// Replaces those calls by the functions of OpenCL C, as far as it has them.
void callOpenClBuiltins(llvm::Module& module);

}  // namespace clarify::compiler
