#pragma once

#include "compiler/ir_support.hpp"
#include "protocol/messages.hpp"

namespace clarify::compiler {

/// Adds the checks that the kind of code asks for. This comes before any optimisation, so that unused reads are still
/// checked, and no access that the optimiser adds is.
///
/// For a debugger each of the program's functions is checked as it is, so that every call and variable stays. Values
/// are then not followed, and a private array is only checked in the function that declares it. Otherwise those
/// functions are first inlined into the item function.
CheckTables addChecks(llvm::Function& item, const KernelInfo& kernel, const Variant& variant);

}  // namespace clarify::compiler
