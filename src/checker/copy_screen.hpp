#pragma once

#include "checker/journal_writer.hpp"
#include "checker/local_screen.hpp"

namespace clarify::checker {

/// Follows a group's asynchronous copies under screening code, from their start to their wait. A copy counts as one
/// more work-item, which makes its accesses again after each barrier.
class CopyScreen {
 public:
  /// The source or the target of a copy.
  struct Side {
    /// The bytes from the first element to the end of the last, or nothing if those leave the object.
    std::optional<Range> extent() const;

    const TrackedObject* object;
    size_t offset;
    uint32_t elementBytes;
    uint64_t count;
    uint64_t stride;  ///< In elements.
    bool writes;
  };

  CopyScreen(JournalWriter& journal, LocalScreen& local, uint32_t groupItems)
      : journal_(journal), local_(local), item_(groupItems) {}

  void beginGroup();
  /// Without this, a copy counts as complete at once.
  void announce(uint32_t event) { event_ = event; }
  Noticed start(const Side& side, Range extent);
  void passBarrier();
  void await(uint32_t event);
  bool isIdle() const { return running_.empty(); }

 private:
  struct Running {
    Side side;
    Range extent;
    uint32_t event;
  };

  Noticed record(const Side& side, Range extent);

  JournalWriter& journal_;
  LocalScreen& local_;
  const uint32_t item_;
  std::optional<uint32_t> event_;
  std::vector<Running> running_;
};

}  // namespace clarify::checker
