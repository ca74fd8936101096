#pragma once

#include "observers/checker/accesses.hpp"

namespace clarify::checker {

/// Follows the memory that the application can reach without mapping it: SVM, USM, and the arrays of memory objects
/// that were made with CL_MEM_USE_HOST_PTR. It compares a hash between one command and the next, to find the host's
/// writes.
class ExposedMemory {
 public:
  /// Shadows that must now count as written, which needs shadowMutex.
  using Shadows = std::vector<std::shared_ptr<Shadow>>;

  /// These two must be called on the thread that makes the memory.
  void addArray(const Storage& storage, cl_mem_flags flags, size_t usedBytes);
  void addAllocation(const Allocation& allocation);
  void removeArray(const Storage& storage);

  static void noteEnqueued(const TracePointer& command, const Operation& operation, const Accesses& possible);
  static void checkFree(const Allocation& allocation, const Origin& call, Reports& reports);

  /// False if the command would crash, since one of its arrays is gone.
  bool start(const CommandTrace& command, const Operation& operation, const Accesses& possible, Shadows& written,
             Reports& reports);
  void finish(const CommandTrace& command, const FinishedCommand& finished, const Accesses& possible, Reports& reports);
  /// For code of the application's that runs as a command, and so may write anywhere.
  void forgetDigests() { ++epoch_; }

 private:
  bool hasChanged(const Shadow& shadow) const;
  void takeDigest(const Shadow& shadow) const;
  void forgetDigestsUnder(const ShadowAccess& written);
  void markOverwritten(const CommandTrace& command, const ShadowAccess& written);

  RangeIndex<std::shared_ptr<Shadow>> arrays_;
  uint64_t epoch_ = 0;
  size_t runningIndirectly_ = 0;  ///< Launches that may write any device USM.
};

}  // namespace clarify::checker
