#pragma once

#include <map>
#include <mutex>

#include "checker/byte_set.hpp"
#include "checker/race_shadow.hpp"

namespace clarify::checker {

struct CommandTrace;

/// What the checker knows of a block of memory. Sub-buffers and images share that of the buffer that they lie in.
struct Allocation {
  Allocation(std::byte* base, size_t size, bool isWritten) : base(base), size(size), unwritten(size) {
    if (!isWritten) unwritten.assign({0, size}, true);
  }

  struct Use {
    std::shared_ptr<const CommandTrace> command;
    Ranges ranges;
    bool writes;
  };

  std::byte* base;
  size_t size;
  ByteSet unwritten;
  RaceShadow races;
  std::multimap<size_t, Use> mappings;  ///< By first byte.
  std::vector<Use> recentUses;
};

/// Guards all allocations. So checked commands run one at a time.
std::mutex& allocationsMutex();

/// Bytes that one command reads or writes.
struct Touch {
  std::shared_ptr<Allocation> allocation;  ///< Null for the host's memory, whose ranges are addresses.
  Ranges ranges;
  bool writes = false;
  std::string name;  ///< Of the kernel's parameter.
};

/// Gives the target the source's record of unwritten bytes. Without a source, all of it counts as written.
void followTransfer(const Touch& target, const Touch* source);

}  // namespace clarify::checker
