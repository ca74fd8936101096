#pragma once

#include "compiler/analysis/shapes.hpp"

namespace clarify::compiler {

/// Whether some loop may go on until another work-item has done something. Lanes in lockstep would deadlock on a spin
/// lock, and make each other's attempts fail in a compare-and-swap loop.
bool mayHaveSpinLoop(const ShapeAnalysis& shapes);

/// Whether some loop does nothing but wait until another work-item changes memory. Unlike the test above, it lets a
/// compare-and-swap loop pass, in which some lane succeeds in each round.
bool hasWaitingLoop(llvm::Function& item);

/// Whether some loop looks at what other groups do. OpenCL does not promise that they run meanwhile, but such kernels
/// rely on groups starting in order, on as many threads as the device has.
bool mayAwaitOtherGroups(const llvm::Function& item);

/// Whether the order in which work-items run may show in the results of a kernel that has no data race.
bool mayObserveSchedule(const llvm::Function& item);

}  // namespace clarify::compiler
