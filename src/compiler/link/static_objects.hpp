#pragma once

#include <llvm/IR/Module.h>

#include "protocol/module.hpp"

namespace clarify::compiler {

/// Stands in for the C++ runtime. The constructors of program-scope objects become calls in the kernel that initialises
/// the program's variables, and the first work-item to reach a static local constructs it. Destructors are dropped,
/// with a warning in `log`. This must come before the kernels are listed and the built-ins resolved.
void lowerStaticObjects(llvm::Module& program, Module& result, std::string& log);

}  // namespace clarify::compiler
