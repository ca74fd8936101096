#pragma once

#include <llvm/IR/Module.h>

#include "protocol/messages.hpp"

namespace clarify::compiler {

/// Turns the unit's SPIR-V into the IR that Clang would make of OpenCL C. Throws std::runtime_error with the
/// instruction that is at fault. Warnings are added to `log`.
std::unique_ptr<llvm::Module> readSpirvUnit(const SourceUnit& unit, const Dialect& dialect, llvm::LLVMContext& context,
                                            std::string& log);

}  // namespace clarify::compiler
