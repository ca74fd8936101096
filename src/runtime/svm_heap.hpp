#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <optional>

#include "runtime/storage.hpp"

namespace clarify {

/// The live allocations of a context's shared virtual memory (SVM).
class SvmHeap {
 public:
  void add(std::shared_ptr<Storage> allocation);
  bool startsAllocation(const void* pointer) const;
  /// False if no allocation starts there.
  bool remove(const void* pointer);

  /// The allocation that the pointer points into, or just past. Null if there is none.
  std::shared_ptr<Storage> find(const void* pointer) const;
  /// The bytes from the pointer to the end of the allocation that it points into, or just past.
  std::optional<size_t> bytesFrom(const void* pointer) const;
  /// The size of the largest allocation so far, even if it has been freed.
  size_t largestAllocation() const { return largest_; }

 private:
  mutable std::mutex mutex_;
  std::map<uintptr_t, std::shared_ptr<Storage>> allocations_;
  std::atomic<size_t> largest_ = 0;
};

}  // namespace clarify
