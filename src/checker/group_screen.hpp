#pragma once

#include <csetjmp>

#include "checker/copy_screen.hpp"
#include "checker/pass_state.hpp"

namespace clarify::checker {

/// Answers the hooks of screening code on one thread. It says which groups may have a fault, and never what that is.
class GroupScreen : private ScreenHooks {
 public:
  using Suspicions = std::array<bool, kSuspicions>;

  GroupScreen(const LaunchContext& context, PassState& pass);
  GroupScreen(const GroupScreen&) = delete;
  GroupScreen& operator=(const GroupScreen&) = delete;

  ScreenHooks* hooks() { return this; }
  /// `runCode` runs the group. It is left by a jump if the group cannot go on, so it must own nothing.
  Suspicions screen(uint64_t group, const std::function<void()>& runCode);
  /// Leaves the running group, and has it run again as exact code.
  [[noreturn]] void abandonGroup();

 private:
  /// The lanes of one call that access one object.
  struct Lanes {
    const CheckSite& site;
    TrackedObject& object;
    uint32_t item;
    uint64_t mask;
  };

  void prepare(TrackedObject& object);
  void beginGroup(uint64_t group);
  bool haveConverged(uint64_t group);
  void suspect() { suspicions[static_cast<size_t>(Suspicion::Fault)] = 1; }

  /// Whether each lane is within the limit that the code has tested for the whole vector.
  template <class AddressOf>
  bool isWithinLimit(uint32_t site, uint32_t object, uint64_t mask, AddressOf addressOf) const;
  /// Null if there is nothing to check.
  TrackedObject* objectFor(uint32_t number, const CheckSite& site);
  AccessMode screenedMode(const Lanes& lanes) const;
  template <AccessMode kMode>
  Noticed record(TrackedObject& object, LaneRun run);
  template <AccessMode kMode>
  void screenStrided(const Lanes& lanes, size_t offset, int64_t stride);
  template <AccessMode kMode>
  void screenScattered(const Lanes& lanes);
  template <class OffsetOf>
  void judge(const Lanes& lanes, const Noticed& noticed, OffsetOf offsetOf);
  void screenGroupCopy(const Lanes& lanes, size_t offset);
  void noticeRace(const TrackedObject& object);

  static std::remove_pointer_t<decltype(strided)> onStrided;
  static std::remove_pointer_t<decltype(strided)> onAnyStrided;
  static std::remove_pointer_t<decltype(scattered)> onScattered;
  static std::remove_pointer_t<decltype(converge)> onConverge;
  static std::remove_pointer_t<decltype(locate)> onLocate;

  const LaunchContext& context_;
  const CheckSite* sites_;
  PassState& pass_;
  ObjectTable objects_;
  JournalWriter journal_;
  std::vector<ScreenBounds> bounds_;
  LocalScreen local_;
  CopyScreen copies_;
  /// For each work-item, a hash of the calls that its group must make together. Then the same for its sub-group.
  std::array<std::vector<uint32_t>, 2> paths_;
  std::array<bool, 2> hasPaths_{};
  const TrackedObject* repeatedRace_ = nullptr;
  std::jmp_buf exit_{};
};

}  // namespace clarify::checker
