#include "host/scratch.hpp"

#include <array>
#include <bit>
#include <cstring>
#include <mutex>
#include <vector>

#include "support/arithmetic.hpp"
#include "support/immortal.hpp"
#include "support/spin.hpp"

namespace clarify::host {
namespace {

constexpr size_t kLargestKept = size_t{32} << 20;
constexpr size_t kMostTouched = size_t{256} << 10;

struct alignas(64) Spares {
  SpinLock lock;
  std::vector<AlignedMemory> blocks;
};

Spares& sparesOf(unsigned seat) {
  static const Immortal<std::array<Spares, 64>> all;
  return (*all)[seat % all->size()];
}

}  // namespace

Scratch::Scratch(size_t bytes, unsigned seat) : seat_(seat) {
  if (bytes == 0) return;
  bytes = saturatingAdd(bytes, 2 * kLocalMargin);
  Spares& spares = sparesOf(seat);
  if (const std::lock_guard lock(spares.lock); !spares.blocks.empty()) {
    memory_ = std::move(spares.blocks.back());
    spares.blocks.pop_back();
  }
  if (memory_.size() >= bytes) return;
  memory_ = AlignedMemory(bytes > kLargestKept ? bytes : std::bit_ceil(bytes), kFrameAlignment);
  // A masked access is very slow if its idle lanes lie in a page that was never written, such as the margin's.
  std::memset(memory_.data(), 0, std::min(memory_.size(), kMostTouched));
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
  Spares& spares = sparesOf(seat_);
  const std::lock_guard lock(spares.lock);
  spares.blocks.push_back(std::move(memory_));
}

}  // namespace clarify::host
