#pragma once

#include <llvm/IR/PassManager.h>

namespace clarify::compiler {

/// Kernels for GPUs walk memory in steps of a whole group, grid or row, which a CPU's prefetcher does not follow. This
/// prefetches what such a loop will load a few iterations later.
struct PrefetchLongSteps : llvm::PassInfoMixin<PrefetchLongSteps> {
  static llvm::PreservedAnalyses run(llvm::Function& function, llvm::FunctionAnalysisManager& analyses);
};

}  // namespace clarify::compiler
