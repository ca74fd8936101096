#include "support/aligned_memory.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <mutex>
#include <new>
#include <utility>

#include "support/arithmetic.hpp"
#include "support/immortal.hpp"

namespace clarify {
namespace {

constexpr size_t kHugePage = size_t{2} << 20;

/// Cache colouring: blocks that start at the same offset in their pages compete for the same cache sets when a kernel
/// walks them together. So each block gets another offset.
size_t nextColour(size_t alignment) {
  constexpr size_t kColours = 16;
  constexpr size_t kColourStep = 4096 + 256;
  static std::atomic<size_t> count;
  return roundUp(count.fetch_add(1, std::memory_order_relaxed) % kColours * kColourStep, alignment);
}

/// Keeps a few freed blocks for reuse. Programs often make a new buffer for each result, and the system can take longer
/// to zero fresh pages than the kernel takes to run. With MADV_FREE, the system still reclaims a kept block's pages
/// when it needs them.
class SpareBlocks {
 public:
  static SpareBlocks& instance() {
    static const Immortal<SpareBlocks> spares;
    return *spares;
  }

  void* take(size_t bytes) {
    const std::lock_guard lock(mutex_);
    const auto found = std::ranges::find(blocks_, bytes, &Block::bytes);
    if (found != blocks_.end()) return std::exchange(*found, {}).start;
    void* fresh = map(bytes);
    if (fresh != MAP_FAILED) return fresh;
    for (Block& block : blocks_) unmap(std::exchange(block, {}));
    fresh = map(bytes);
    if (fresh == MAP_FAILED) throw std::bad_alloc();
    return fresh;
  }

  void give(void* start, size_t bytes) {
    if (bytes > kLargest || madvise(start, bytes, MADV_FREE) != 0) return unmap({start, bytes});
    const std::lock_guard lock(mutex_);
    const auto vacant = std::ranges::find(blocks_, 0, &Block::bytes);
    unmap(std::exchange(vacant != blocks_.end() ? *vacant : blocks_[nextToGo_++ % blocks_.size()], {start, bytes}));
  }

 private:
  static constexpr size_t kLargest = size_t{72} << 20;

  struct Block {
    void* start;
    size_t bytes;
  };

  static void* map(size_t bytes) {
    void* start = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start != MAP_FAILED) madvise(start, bytes, MADV_HUGEPAGE);
    return start;
  }
  static void unmap(Block block) {
    if (block.start) munmap(block.start, block.bytes);
  }

  std::mutex mutex_;
  std::array<Block, 4> blocks_{};
  size_t nextToGo_ = 0;
};

}  // namespace

AlignedMemory::AlignedMemory(size_t size, size_t alignment) : size_(size) {
  if (size < 2 * kHugePage) {
    // The padding keeps a small overrun in a kernel from corrupting the application's heap.
    block_.reset(std::aligned_alloc(alignment, roundUp(size + 64, alignment)));
    if (!block_) throw std::bad_alloc();
    data_ = static_cast<std::byte*>(block_.get());
    return;
  }
  const size_t colour = nextColour(alignment);
  const size_t mapped = saturatingAdd(size, colour + 2 * kHugePage + 64) / kHugePage * kHugePage;
  void* block = SpareBlocks::instance().take(mapped);
  block_ = {block, Release{mapped}};
  const auto address = reinterpret_cast<uintptr_t>(block);
  data_ = static_cast<std::byte*>(block) + (roundUp(address, kHugePage) - address) + colour;
}

void AlignedMemory::Release::operator()(void* block) const {
  if (mappedBytes) {
    SpareBlocks::instance().give(block, mappedBytes);
  } else {
    std::free(block);
  }
}

}  // namespace clarify
