#pragma once

#include <map>
#include <mutex>

#include "runtime/operation.hpp"

namespace clarify {

/// The allocations of a context's shared virtual memory (SVM) and unified shared memory (USM). Either kind of pointer
/// may be used with the commands of the other. Each function takes logarithmic time.
class SvmHeap {
 public:
  /// One of the latest allocations to be freed.
  struct Freed {
    AllocationFacts facts;
    /// While this is set, nothing else can have the address.
    std::shared_ptr<Allocation> quarantined;
    uint64_t serial = 0;
  };

  void add(std::shared_ptr<Allocation> allocation);
  /// False if it was removed already. With `quarantines`, its memory is not reused for a while.
  bool remove(const std::shared_ptr<Allocation>& allocation, const Origin& call, bool quarantines);

  /// The allocation that the pointer points into, or just past. Null if there is none.
  std::shared_ptr<Allocation> find(const void* pointer) const;
  std::optional<Freed> findFreed(const void* pointer) const;
  /// The size of the largest allocation so far, even if it has been freed.
  size_t largestAllocation() const { return largest_; }
  /// This takes no lock, so a program that has no allocations pays nothing for them.
  bool isUnused() const { return largest_ == 0; }

  /// For a command that has not started yet.
  void noteUser(const std::shared_ptr<Event>& command, const Operation& operation);
  /// The unfinished commands that may use the allocation, and perhaps some that have finished.
  std::vector<std::shared_ptr<Event>> usersOf(Allocation& allocation);

 private:
  /// Freeing may call another driver, so it is done once the mutex is released.
  using Dropped = std::vector<std::shared_ptr<Allocation>>;

  void forgetFreed(std::map<uintptr_t, Freed>::iterator entry, Dropped& dropped);

  mutable std::mutex mutex_;
  std::map<uintptr_t, std::shared_ptr<Allocation>> allocations_;
  std::map<uintptr_t, Freed> freed_;
  std::map<uint64_t, uintptr_t> freedByAge_;
  uint64_t frees_ = 0;
  size_t quarantinedBytes_ = 0;
  std::map<AllocationKind, PendingCommands> indirectUsers_;
  std::atomic<size_t> largest_ = 0;
};

/// The USM of the process that was never freed, even if its context is gone: each call that made some, and how many.
std::vector<std::pair<Origin, size_t>> unfreedUsm();

}  // namespace clarify
