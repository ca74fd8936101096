#pragma once

#include <llvm/IR/Module.h>

#include "protocol/module.hpp"

namespace clarify::compiler {

/// Mends what Clang makes of C++ for OpenCL, so that the later steps can treat it like OpenCL C.
void normalizeCxxModule(llvm::Module& module, const SourceUnit& unit);

}  // namespace clarify::compiler
