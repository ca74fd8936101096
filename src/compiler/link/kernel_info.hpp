#pragma once

#include <llvm/IR/Module.h>

#include "protocol/module.hpp"

namespace clarify::compiler {

/// What the driver must know of each kernel, read from the front end's metadata.
std::vector<KernelInfo> describeKernels(llvm::Module& program);

}  // namespace clarify::compiler
