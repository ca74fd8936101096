#pragma once

#include <vector>

#include "support/mpi_launcher.hpp"

// Which of the machine's cores this process may use.

namespace clarify::host {

/// Logical processors in ascending order, by the numbers that the operating system gives them.
using Cores = std::vector<unsigned>;

/// The cores that the workers may run on. They are those that the process was started with, as by `taskset` or an MPI
/// launcher, even if OpenMP has since bound the main thread to one of them. MPI ranks with the same cores divide them.
const Cores& allowedCores();
/// How many of those cores this process should keep busy. It is fewer than all if other ranks run on them too.
unsigned ownCoreCount();

struct CoreShare {
  Cores cores;
  unsigned count;
};
/// Computes those two values for a rank that is bound to the cores `bound`. The machine has `machineCores` cores, and
/// `parts` parts of the kind that the placement names.
CoreShare shareOfRank(const Cores& bound, size_t machineCores, size_t parts, const RankPlacement& placement);

void moveThisThread(const Cores& cores);

/// Moves the calling thread to other cores while it exists.
class ScopedAffinity {
 public:
  explicit ScopedAffinity(const Cores& cores);
  ScopedAffinity(const ScopedAffinity&) = delete;
  ScopedAffinity& operator=(const ScopedAffinity&) = delete;
  ~ScopedAffinity();

 private:
  Cores before_;
};

}  // namespace clarify::host
