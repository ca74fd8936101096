#include "support/aligned_memory.hpp"

#include <sys/mman.h>

#include <atomic>
#include <cstdlib>
#include <new>

#include "support/arithmetic.hpp"

namespace clarify {
namespace {

constexpr size_t kHugePage = size_t{2} << 20;

/// Blocks that start at one offset in their pages would compete for the same cache sets when walked together.
size_t nextColour(size_t alignment) {
  constexpr size_t kColours = 16;
  constexpr size_t kColourStep = 4096 + 256;
  static std::atomic<size_t> count;
  return roundUp(count.fetch_add(1, std::memory_order_relaxed) % kColours * kColourStep, alignment);
}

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
  const size_t mapped = saturatingAdd(size, colour + 2 * kHugePage);
  void* block = mmap(nullptr, mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (block == MAP_FAILED) throw std::bad_alloc();
  block_ = {block, Release{mapped}};
  madvise(block, mapped, MADV_HUGEPAGE);
  const auto address = reinterpret_cast<uintptr_t>(block);
  data_ = static_cast<std::byte*>(block) + (roundUp(address, kHugePage) - address) + colour;
}

void AlignedMemory::Release::operator()(void* block) const {
  if (mappedBytes) {
    munmap(block, mappedBytes);
  } else {
    std::free(block);
  }
}

}  // namespace clarify
