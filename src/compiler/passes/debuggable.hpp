#pragma once

#include "compiler/passes/item_function.hpp"
#include "compiler/target.hpp"

namespace clarify::compiler {

/// Exports a DebugEntry that runs the kernel for one work-item, with its functions, variables and debug information as
/// the front end left them. A barrier is a call that waits.
void makeDebuggable(llvm::Function& item, const KernelInfo& info, const Variant& variant, const Target& target);

}  // namespace clarify::compiler
