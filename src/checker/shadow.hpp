#pragma once

#include <memory>
#include <mutex>

#include "checker/byte_set.hpp"
#include "checker/race_shadow.hpp"
#include "report/report.hpp"

namespace clarify::checker {

struct MemoryHistory;

/// Shadow memory: what the checker knows about one block of memory. Sub-buffers and images share the shadow of the
/// buffer that they lie in.
struct Shadow {
  Shadow(std::byte* base, size_t size, bool isWritten) : base(base), size(size), unwritten(size) {
    if (!isWritten) unwritten.assign({0, size}, true);
  }

  bool isMapped() const { return liveMappings != 0; }

  std::byte* base;
  size_t size;
  ByteSet unwritten;
  RaceShadow races;
  // The host checker keeps these two.
  std::shared_ptr<MemoryHistory> history;
  size_t liveMappings = 0;
};

/// Guards all shadows. A checked launch holds it throughout, so checked launches run one at a time.
std::mutex& shadowMutex();

/// The exact bytes that one command has read or written.
struct ShadowAccess {
  std::shared_ptr<Shadow> shadow;  ///< Null for the application's memory, whose ranges are addresses.
  Ranges ranges;
  bool writes = false;
  std::string parameter;  ///< The kernel's name for the memory, in a launch.
};

/// What a checked launch did.
struct LaunchRecord {
  std::vector<ShadowAccess> accesses;  ///< Left out where they cannot conflict with another command's.
  std::vector<Report> findings;
};

/// Gives the target the source's record of unwritten bytes. Without a source, all of it counts as written.
void propagateUnwritten(const ShadowAccess& target, const ShadowAccess* source);

}  // namespace clarify::checker
