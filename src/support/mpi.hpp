#pragma once

#include <optional>

// What an MPI launcher tells its processes through the environment.

namespace clarify {

std::optional<unsigned> mpiRank();

struct LocalRanks {
  unsigned own = 0;
  unsigned count = 1;
};
/// Those on this machine.
LocalRanks localMpiRanks();

}  // namespace clarify
