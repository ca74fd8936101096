#pragma once

#include <llvm/IR/Function.h>

namespace clarify::compiler {

/// The most 32-bit registers that one work-item would keep live on a GPU. Arguments and what follows from them alone
/// take none, since GPUs keep those once for all work-items.
uint64_t estimateRegisters(llvm::Function& item);

}  // namespace clarify::compiler
