#pragma once

#include <unordered_map>

#include "observers/checker/accesses.hpp"
#include "observers/checker/change_watch.hpp"
#include "observers/checker/watchpoint.hpp"

namespace clarify::checker {

/// Follows the application's side of each transfer, from its call until it is seen to be complete. Finds memory that is
/// too short, that is changed or freed too early, or whose new contents are used too early.
class Transfers {
 public:
  explicit Transfers(ChangeWatch& changes) : changes_(changes) {}

  /// Must be called on the enqueuing thread.
  void add(const TracePointer& command, const Operation& operation, const Accesses& accesses);
  /// Whether the command must be run by `copyGuarded`.
  static bool needsGuard(const Operation& operation, const Accesses& accesses);
  /// `isGuarded` says that only system calls have touched the application's memory.
  void finish(const CommandTrace& command, const Accesses& accesses, bool isGuarded, Reports& reports);
  /// For a transfer that could not reach all of the application's memory.
  Report describeFault(const CommandTrace& command, const Accesses& accesses);

  void checkAndRemove(const CommandTrace& seen, Reports& reports);
  void remove(const CommandTrace& command);

  /// For addresses that a new memory object copies. Must be called on the thread that makes it.
  void checkCopiedAtOnce(Range addresses, Reports& reports);
  /// For addresses that a command is about to use, perhaps on a thread of the application's.
  void cancelWatchpoints(Range addresses);
  /// Reports the reads that are left when the process ends.
  void checkNoneLeft(Reports& reports);

 private:
  struct Pending {
    TracePointer command;
    bool wasReadable = true;  ///< At the call.
    std::optional<RangeKey> sourceWatch;
    std::optional<RangeKey> targetWatch;
    std::optional<RangeKey> read;         ///< In `reads_`.
    TracePointer replacedRead = nullptr;  ///< An earlier one into the same memory, which has not been seen.
    bool isRead = false;
  };
  struct WatchedRead {
    const CommandTrace* command;
    size_t address;
    std::unique_ptr<Watchpoint> watchpoint;
  };

  void checkNotBeingRead(Range source, const CommandTrace& command, Reports& reports);
  void watchFirstByte(const CommandTrace& read, size_t address);
  void cancelWatchpoint(const CommandTrace& read);
  bool wasUsedEarly(const CommandTrace& read) const;

  ChangeWatch& changes_;
  std::unordered_map<const CommandTrace*, Pending> pending_;  ///< The non-blocking transfers.
  RangeIndex<TracePointer> reads_;                            ///< Their targets, where those have no gaps.
  std::vector<WatchedRead> watched_;
  uint64_t watchableReads_ = 0;
};

}  // namespace clarify::checker
