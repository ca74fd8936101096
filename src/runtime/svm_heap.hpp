#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <optional>

#include "checker/allocation.hpp"
#include "support/aligned_memory.hpp"

namespace clarify {

/// A context's shared virtual memory.
class SvmHeap {
 public:
  void* allocate(size_t size, size_t alignment);
  /// Records an allocation that another driver owns.
  void note(const void* pointer, size_t size);
  /// False if no allocation starts there.
  bool free(const void* pointer);

  /// The bytes from the pointer to the end of the allocation that it points into, or just past.
  std::optional<size_t> bytesFrom(const void* pointer) const;
  /// Of all allocations so far.
  size_t largestAllocation() const { return largest_; }
  /// Empty without the checker.
  std::vector<std::shared_ptr<checker::Allocation>> checkedAllocations() const;

 private:
  struct Allocation {
    size_t size;
    AlignedMemory memory;
    std::shared_ptr<checker::Allocation> checked;
  };

  mutable std::mutex mutex_;
  std::map<uintptr_t, Allocation> allocations_;
  std::atomic<size_t> largest_ = 0;
};

}  // namespace clarify
