#pragma once

#include <cstdint>
#include <optional>
#include <string>

// A launcher, such as mpirun or srun, starts the processes of a parallel job, which are called its ranks. These
// functions read what it tells each rank through the environment.

namespace clarify {

/// This process's number in its job, or nothing if no launcher started it.
std::optional<unsigned> launcherRank();

/// A text that all ranks of this job compute alike, and that differs for the next job. It is empty if the launcher
/// gives the job no name.
std::string launcherJob();

/// How an MPI launcher has placed the ranks that run on this machine.
struct RankPlacement {
  unsigned own = 0;  ///< This rank's number among them.
  unsigned count = 1;

  enum class Policy : uint8_t {
    Unknown,  ///< The launcher does not say which ranks share their cores.
    Unbound,  ///< All ranks have the same cores.
    Mapped,   ///< The next two fields describe the placement.
  };
  Policy policy = Policy::Unknown;
  /// The kind of part, such as "socket", that the launcher deals ranks out to. Empty stands for the whole machine.
  std::string partKind;
  /// How many consecutive ranks go to one part before the next part gets any. With 0, the ranks are divided into one
  /// run for each part.
  unsigned runLength = 1;
};
RankPlacement rankPlacement();

}  // namespace clarify
