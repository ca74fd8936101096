#pragma once

#include <llvm/IR/ValueHandle.h>

#include "compiler/ir_support.hpp"

namespace clarify::compiler {

/// A value of a vector type for all lanes, both as it lies in memory and as a part for each element.
struct Transposition {
  llvm::WeakTrackingVH packed;
  llvm::SmallVector<llvm::WeakTrackingVH, 4> parts;
};

struct Transpositions {
  std::vector<Transposition> afterLoads;
  std::vector<Transposition> beforeStores;
};

/// Code that treats all elements of a vector type alike need not separate them. This moves such code, from its loads to
/// its store, onto the packed values. The wide function must be in SSA form.
void repack(llvm::Function& wide, const Transpositions& transpositions);

}  // namespace clarify::compiler
