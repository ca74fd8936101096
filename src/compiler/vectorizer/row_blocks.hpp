#pragma once

#include "compiler/passes/optimizer.hpp"
#include "compiler/vectorizer/stride_guess.hpp"

// In many kernels each work-item walks along a row of its own, so a vector needs a gather in each iteration. It is much
// cheaper to load a block of each row at once, and to transpose the blocks in registers.

namespace clarify::compiler {

/// Finds the accesses that move to the next element in each iteration of a small inner loop that is not divergent, and
/// whose lanes lie far apart.
class RowWalks {
 public:
  RowWalks(const ShapeAnalysis& shapes, unsigned lanes);

  bool exist() const { return !accesses_.empty(); }
  bool contains(const llvm::Instruction& access) const { return accesses_.contains(&access); }
  /// Whether the function has one loop, which writes a row and has no other access that differs between lanes.
  bool updateRowsAlone() const { return updateRowsAlone_; }
  bool includeStores() const { return any_of(accesses_, llvm::IsaPred<llvm::StoreInst>); }

 private:
  llvm::SmallPtrSet<const llvm::Instruction*, 8> accesses_;
  bool updateRowsAlone_ = false;
};

/// Unrolls the loops of such accesses by the length of a block, and merges the copies of each access.
void moveRowsInBlocks(llvm::Function& item, const LaneLayout& layout, const Target& target, Optimizer& optimizer);

}  // namespace clarify::compiler
