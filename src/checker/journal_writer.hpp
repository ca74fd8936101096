#pragma once

#include "checker/journal.hpp"
#include "checker/screen_stamps.hpp"

namespace clarify::checker {

/// One thread's way into a journal, for the groups that it runs one after another.
class JournalWriter {
 public:
  JournalWriter(Journal& journal, const LaunchBlock& launch, bool hasGlobalBarriers);

  void beginGroup(uint64_t group) { identity_ = layout_.identity(group_ = group, epoch_ = 0); }
  void passGlobalBarrier() { identity_ = layout_.identity(group_, ++epoch_); }
  /// The number after the group's last work-item may be used too.
  uint32_t stampOf(uint32_t item) const { return identity_ + (item << StampLayout::kItemShift); }

  /// Call it before the access is made, with bytes that lie in the area.
  template <AccessMode kMode>
  Noticed record(JournalArea& area, const LaneRun& run);
  Noticed record(JournalArea& area, const LaneRun& run, AccessMode mode);

  // For exact code, and for bytes that have just been recorded.
  bool isUnwritten(JournalArea& area, size_t byte);
  void markUnwritten(JournalArea& area, size_t byte);

 private:
  Journal& journal_;
  Journal::Arena& arena_;
  const StampLayout layout_;
  const bool checksUnwritten_;
  uint64_t group_ = 0;
  uint32_t epoch_ = 0;
  uint32_t identity_ = 0;
};

}  // namespace clarify::checker
