#pragma once

#include "protocol/launch_abi.hpp"
#include "support/aligned_memory.hpp"

namespace clarify::host {

/// Local memory and frames for one thread during one launch. Blocks are kept for later launches, unless they are large.
class Scratch {
 public:
  explicit Scratch(size_t bytes);
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  /// Whether a block of that size can be had now. Small ones are taken to be, since trying costs time.
  static bool isAvailable(size_t bytes);

  std::byte* data() const { return memory_.data() ? memory_.data() + kLocalMargin : nullptr; }

 private:
  AlignedMemory memory_;
};

}  // namespace clarify::host
