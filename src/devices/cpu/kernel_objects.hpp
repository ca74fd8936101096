#pragma once

#include "checker/launch_context.hpp"
#include "runtime/operation.hpp"

// A launch's memory as the checker knows it.

namespace clarify::cpu {

checker::KernelObject objectOf(const std::shared_ptr<Allocation>& allocation);
std::vector<checker::KernelObject> describeArguments(const Launch& launch);

}  // namespace clarify::cpu
