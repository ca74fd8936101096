#pragma once

#include "checker/launch_context.hpp"
#include "protocol/guard_abi.hpp"

namespace clarify::checker {

struct RecordedFault {
  PossibleFault what;
  FaultRecord record;
};

/// Words what guarded code has recorded in one launch, as if the launch had run on the CPU. The context needs no
/// memory.
std::vector<Report> describeFaults(const LaunchContext& context, std::vector<RecordedFault> faults);

}  // namespace clarify::checker
