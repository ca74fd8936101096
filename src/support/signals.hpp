#pragma once

#include <csignal>
#include <initializer_list>

namespace clarify {

/// Blocks signals in this thread while it exists. A thread that is started meanwhile inherits the mask.
class BlockedSignals {
 public:
  explicit BlockedSignals(const sigset_t& signals) { pthread_sigmask(SIG_BLOCK, &signals, &before_); }
  BlockedSignals(const BlockedSignals&) = delete;
  BlockedSignals& operator=(const BlockedSignals&) = delete;
  ~BlockedSignals() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

  bool wasBlocked(int number) const { return sigismember(&before_, number) == 1; }

 private:
  sigset_t before_{};
};

/// A write past `ulimit -f` raises SIGXFSZ in the writing thread, and a write to a closed pipe raises SIGPIPE. Both end
/// the process by default. While this object exists, such a write only fails. The application's handlers, mask and
/// pending signals are the same afterwards as before.
class WriteSignalGuard {
 public:
  WriteSignalGuard(std::initializer_list<int> numbers = {SIGXFSZ, SIGPIPE});

  /// Call this after a write has failed. It discards the signal that the write raised, and keeps `errno`.
  void discardRaised() const;

 private:
  sigset_t ours_;
  BlockedSignals blocked_;
};

}  // namespace clarify
