#pragma once

#include <llvm/ADT/DenseMap.h>

#include "compiler/ir_support.hpp"

namespace clarify::compiler {

/// Finds the loops without a barrier that read and write one place again and again, as in `c[i] += a[k]`. Only the
/// first round can tell the checker anything new. For each such load and store, this adds a flag to the function that
/// says whether the work-item has made it already.
llvm::DenseMap<const llvm::Instruction*, llvm::Value*> flagRepeatedAccesses(llvm::Function& function);

}  // namespace clarify::compiler
