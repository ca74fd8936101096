#pragma once

#include "compiler/ir_support.hpp"
#include "compiler/plan.hpp"
#include "compiler/target.hpp"

namespace clarify::compiler {

/// Replaces the sub-group queries. The lane stays a primitive if it may become that of a vector.
void bindSubGroupQueries(llvm::Function& item, const Variant& variant);

/// Whether vector code has one whole sub-group in each vector. That is not so for a kernel that is only in lockstep, if
/// its warps may span rows. Its vectors then stay within a row, and wait for each other at its meetings.
bool hasWholeSubGroups(const KernelInfo& kernel, const Variant& variant);
/// For a function in which no vector has another to wait for.
void removeMeetings(llvm::Function& wide);

/// Makes a function with exchanges or meetings fit for its width. In vector code, the vectoriser emits the
/// exchanges. With one lane they go through local memory, and `localBytes` grows by that.
void fitSubGroupsToLanes(llvm::Function& item, const Variant& variant, unsigned lanes, const Target& target,
                         uint64_t& localBytes);

}  // namespace clarify::compiler
