#include "host/scratch.hpp"

#include <bit>
#include <mutex>
#include <vector>

#include "support/arithmetic.hpp"
#include "support/immortal.hpp"

namespace clarify::host {
namespace {

constexpr size_t kLargestKept = size_t{32} << 20;

struct Spares {
  std::mutex mutex;
  std::vector<AlignedMemory> blocks;
};

Spares& spares() {
  static const Immortal<Spares> instance;
  return *instance;
}

}  // namespace

Scratch::Scratch(size_t bytes) {
  if (bytes == 0) return;
  bytes = saturatingAdd(bytes, 2 * kLocalMargin);
  if (const std::lock_guard lock(spares().mutex); !spares().blocks.empty()) {
    memory_ = std::move(spares().blocks.back());
    spares().blocks.pop_back();
  }
  if (memory_.size() < bytes)
    memory_ = AlignedMemory(bytes > kLargestKept ? bytes : std::bit_ceil(bytes), kFrameAlignment);
}

bool Scratch::isAvailable(size_t bytes) {
  try {
    return bytes <= kLargestKept || Scratch(bytes).data();
  } catch (const std::bad_alloc&) {
    return false;
  }
}

Scratch::~Scratch() {
  if (!memory_.data() || memory_.size() > kLargestKept) return;
  const std::lock_guard lock(spares().mutex);
  spares().blocks.push_back(std::move(memory_));
}

}  // namespace clarify::host
