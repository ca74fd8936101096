#pragma once

#include "host/affinity.hpp"

// When asked to bind its threads, an OpenMP runtime binds the main thread too, often before the driver is loaded. These
// functions ask the runtimes what the process had before.

namespace clarify::host {

/// Whether OMP_PROC_BIND, OMP_PLACES, GOMP_CPU_AFFINITY or one of their relatives is set.
bool isOpenMpBindingRequested();

struct OpenMpBinding {
  size_t processorCount;      ///< How many cores the process had when the runtime started.
  std::vector<Cores> places;  ///< The sets of cores that the runtime binds threads to.
};
/// One entry for each OpenMP runtime in the process. Python packages often bring a private copy each.
std::vector<OpenMpBinding> openMpBindings();

}  // namespace clarify::host
