#pragma once

#include "compiler/ir_support.hpp"
#include "protocol/check_abi.hpp"
#include "protocol/module.hpp"

namespace clarify::compiler {

/// Inlines the program's own functions into the item function and adds all checks. It comes before any optimisation,
/// so that unused reads are still checked, and no access that the optimiser adds is.
CheckTables addChecks(llvm::Function& item, const KernelInfo& kernel);

/// Adds checks to each of the program's functions as it is, so that a debugger still finds every call and variable.
/// Uninitialised values are not followed, and a private array is only checked in the function that declares it.
CheckTables addChecksInPlace(llvm::Function& item, const KernelInfo& kernel);

}  // namespace clarify::compiler
