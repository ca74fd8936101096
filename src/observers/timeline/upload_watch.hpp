#pragma once

#include <deque>
#include <mutex>

#include "observers/timeline/ration.hpp"
#include "runtime/memory.hpp"

namespace clarify::timeline {

/// Finds uploads of bytes that the device already had. Those are in the same place of the same memory object, or were
/// in one that has been released. Bytes that anything may have overwritten since do not count.
class UploadWatch {
 public:
  /// Tell it of every command, in the order of the calls. True for an upload whose bytes are worth comparing.
  bool noteCommand(const Operation& operation, const EventList& waitList, bool isBlocking);
  /// Whether there is time to compare an upload of that size.
  bool mayCompare(size_t bytes);
  /// Reads the application's bytes at `source`, which go to `target` in the storage, and remembers them.
  bool isUnchanged(Storage& storage, const Ranges& target, const Ranges& source);

 private:
  friend class Uploads;

  /// Both need the mutex.
  void noteWrite(Storage& storage, Range range) const;
  bool mayChangeLater(Range source) const;

  Ration reading_{std::chrono::milliseconds(250), 20};

  std::mutex mutex_;
  std::deque<std::string> released_;  ///< The digests of uploads that lasted until their object was released.
  std::deque<Range> readTargets_;     ///< Where the latest non-blocking reads write to the host's memory.
  std::deque<size_t> largeSizes_;
  bool hasUserEvents_ = false;
  uint64_t era_ = 0;  ///< A command that may have written anything starts a new one.
};

}  // namespace clarify::timeline
