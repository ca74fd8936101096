#pragma once

#include "compiler/vectorizer/stride_guess.hpp"

namespace clarify::compiler {

/// A load, a store or an atomic operation of the item function.
struct AccessSite {
  llvm::Instruction* instruction;
  Stride stride;     ///< Of its address, proven or likely.
  bool testsStride;  ///< The stride is only likely, and must be tested at run time.
  bool hasAllLanes;  ///< Its mask is known at compile time to be full.
};

/// What planning the accesses and vectorising both need to know about a function.
class LaneAnalysis {
 public:
  LaneAnalysis(llvm::Function& item, const LaneLayout& layout);

  const LaneLayout layout;
  const ShapeAnalysis shapes;
  StrideGuesser guesser;
  std::vector<AccessSite> sites;  ///< In the order of Plan::accesses.

 private:
  void addSites(const LoopLevel& level, bool entersWithAllLanes);
};

/// Whether lanes that access `type` at this stride lie close enough for one vector access and a shuffle.
bool isDenseAccess(llvm::Type* type, int64_t stride, bool isStore, const Target& target);

/// Whether a dense access may also touch the addresses of inactive lanes.
bool mayIgnoreMask(const AccessSite& site);
/// Whether the target cannot mask this dense access, so that it can only be made when all lanes are active.
bool needsFullMask(const AccessSite& site, const Target& target);

std::vector<AccessPlan> planAccesses(const LaneAnalysis& analysis, const Target& target);

/// Throws std::runtime_error unless there is one plan for each access, and following them gives correct code.
void checkAccessPlans(llvm::ArrayRef<AccessPlan> plans, const LaneAnalysis& analysis, const Target& target);

}  // namespace clarify::compiler
