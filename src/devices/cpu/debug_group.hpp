#pragma once

#include "checker/kernel/scene.hpp"
#include "devices/cpu/bound_launch.hpp"

// The driver's side of `clarify debug`. cli/gdb_commands.py is the other.

namespace clarify::cpu {

/// Nothing unless a debugger asks for a work-item of this launch.
std::optional<checker::WorkItem> itemToDebug(const KernelInfo& kernel, const LaunchBlock& launch);

/// Gives each work-item of the chosen one's group a thread, so that gdb can step one across barriers. They take turns.
void runDebugGroup(const BoundLaunch& launch, const checker::Scene& scene, const checker::WorkItem& chosen);

void announceFinding(const Report& report);

}  // namespace clarify::cpu
