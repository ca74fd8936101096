#pragma once

#include "protocol/launch_abi.hpp"
#include "support/aligned_memory.hpp"

namespace clarify::host {

/// Local memory and frames for one thread during one launch. Blocks are kept for later launches, unless they are large.
class Scratch {
 public:
  /// A thread with the same seat in the pool gets the same block again, which is still in its cache.
  explicit Scratch(size_t bytes, unsigned seat = 0);
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  /// Whether a block of that size can be had now. Small ones are taken to be, since trying costs time.
  static bool isAvailable(size_t bytes);

  std::byte* data() const { return memory_.data() ? memory_.data() + kLocalMargin : nullptr; }

 private:
  AlignedMemory memory_;
  unsigned seat_;
};

}  // namespace clarify::host
