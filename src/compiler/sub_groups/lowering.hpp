#pragma once

#include "compiler/ir_support.hpp"
#include "compiler/plan.hpp"
#include "compiler/target.hpp"

namespace clarify::compiler {

/// Replaces the sub-group queries. The lane stays a primitive if it may become that of a vector.
void bindSubGroupQueries(llvm::Function& item, const Variant& variant);

/// Makes a function with exchanges or meetings fit for its width. A vector is a whole sub-group, and the vectoriser
/// emits its exchanges. With one lane they go through local memory, and `localBytes` grows by that.
void fitSubGroupsToLanes(llvm::Function& item, const Variant& variant, unsigned lanes, const Target& target,
                         uint64_t& localBytes);

}  // namespace clarify::compiler
