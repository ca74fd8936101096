#pragma once

#include <llvm/ADT/DenseSet.h>

#include "compiler/passes/optimizer.hpp"

namespace clarify::compiler {

/// A function's blocks, divided into regions with one entry each. A region starts at the function's entry, after a
/// barrier, and wherever paths from two regions join.
struct RegionMap {
  /// The first block of each region. Regions after joins come first, then those after sub-group barriers in the order
  /// of the Schedule, then those after group barriers. The earliest region that any vector waits at runs next.
  std::vector<llvm::BasicBlock*> entries;
  llvm::DenseMap<const llvm::BasicBlock*, unsigned> regionOf;
  unsigned firstRegion = 0;
  /// All vectors of a group provably go through the regions in the same order.
  bool inLockstep = true;
  /// Values that are the same in all vectors of a group. Empty unless in lockstep.
  llvm::DenseSet<const llvm::Value*> groupUniform;
};

/// Removes the barriers, and leaves an entry block with only the stack slots, which belongs to no region.
RegionMap cutAtBarriers(llvm::Function& function, Optimizer& optimizer);

}  // namespace clarify::compiler
