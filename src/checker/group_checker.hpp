#pragma once

#include "checker/convergence.hpp"
#include "checker/pass_state.hpp"
#include "checker/race_detector.hpp"
#include "checker/value_tracker.hpp"

namespace clarify::checker {

/// Answers the hooks of exact code on one thread, and describes the faults of the groups that it is given. Those must
/// come in order. It finds races on global memory only in a final pass, when it gets all groups.
class GroupChecker : private ExactHooks {
 public:
  GroupChecker(const LaunchContext& context, PassState& pass);
  GroupChecker(const GroupChecker&) = delete;
  GroupChecker& operator=(const GroupChecker&) = delete;

  ExactHooks* hooks() { return this; }
  Findings& findings() { return findings_; }
  /// In the latest group.
  uint64_t followedAccesses() const { return followedAccesses_; }

  void beginGroup(uint64_t group);
  void endGroup() { convergence_.endGroup(); }
  /// Call it once the journal is committed.
  void commit() { values_.commit(); }

 private:
  struct Target {
    KernelAccess access;
    TrackedObject* object;  ///< Null for memory that is not checked.
    std::byte* address;
  };

  Target targetOf(uint32_t item, uint32_t site, const Side& side, uint64_t bytes);
  /// Reports the access and returns false if it must not be made.
  bool permits(const Target& target, uint32_t number, bool isQuiet);
  /// Looks for races. Returns whether the journal has found unwritten bytes.
  bool follow(const Target& target, const CheckSite& site, const std::byte* stored);
  void checkAtomic(const Target& target, const CheckSite& site);
  void copyPiece(const Target& to, const Target& from);
  uint32_t dispatch(const Occurrence& where, const std::array<uint64_t, 3>& details);
  void awaitCopies(uint64_t count, uint64_t address);
  const KernelObject& imageAt(uint64_t argument);

  static std::remove_pointer_t<decltype(access)> onAccess;
  static std::remove_pointer_t<decltype(copy)> onCopy;

  const LaunchContext& context_;
  const CheckSite* sites_;
  PassState& pass_;
  ObjectTable objects_;
  JournalWriter journal_;
  Findings findings_;
  RaceDetector races_;
  Convergence convergence_;
  ValueTracker values_;
  uint64_t group_ = 0;
  uint64_t followedAccesses_ = 0;
  uint32_t copyTime_ = 0;         ///< Of the asynchronous copy that was started last.
  std::vector<std::byte> spare_;  ///< Where a bad access goes.
  std::vector<std::byte> copiedBits_;
  std::vector<Taint> copiedTaints_;
};

}  // namespace clarify::checker
