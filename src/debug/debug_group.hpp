#pragma once

#include <filesystem>

#include "checker/launch_context.hpp"

// The driver's side of `clarify debug`. The other side is cli/gdb_commands.py.

namespace clarify::debug {

struct Options {
  std::filesystem::path folder;  ///< Where gdb looks for the programs' sources.
  std::string kernel;            ///< Empty for every kernel.
  std::vector<size_t> item;      ///< The global id to stop at. Dimensions that it lacks have their first id.
};

/// Nothing unless the debugger asks for a work-item of this launch.
std::optional<checker::WorkItem> itemToDebug(const Options& options, const KernelInfo& kernel,
                                             const LaunchBlock& launch);

/// Runs the group of the chosen work-item with a thread for each work-item, so that gdb can step one across barriers.
/// Only one of the threads runs at a time.
void runGroup(const Options& options, DebugEntry* entry, const checker::LaunchContext& context,
              const checker::WorkItem& chosen);

/// Lets gdb stop at the finding.
void announceFinding(const Report& report);

}  // namespace clarify::debug
