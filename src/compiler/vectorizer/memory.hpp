#pragma once

#include <llvm/IR/IntrinsicInst.h>

#include "compiler/vectorizer/access_planner.hpp"

namespace clarify::compiler {

/// Prefetches the cache lines that the lanes cover, if they lie side by side.
void widenPrefetch(Lanes& lanes, StrideGuesser& guesser, llvm::IntrinsicInst& prefetch);

/// Emits an access as its plan says, and records the result in `lanes`. Inactive lanes store nothing and cannot fault.
void widenAccess(Lanes& lanes, StrideGuesser& guesser, const AccessSite& site, const AccessPlan& plan);

}  // namespace clarify::compiler
