#pragma once

#include "checker/findings.hpp"
#include "checker/object_table.hpp"
#include "checker/ordering.hpp"

namespace clarify::checker {

/// Compares each access of exact code with the earlier ones of the same bytes, and reports the races.
class RaceDetector {
 public:
  RaceDetector(const LaunchContext& context, Findings& findings);

  void beginGroup(uint64_t group);
  Ordering& ordering() { return ordering_; }
  /// Races behind the same barrier have one cause.
  void enterInterval(uint32_t barrierSite) { interval_ = barrierSite + 1; }

  struct Use {
    AccessMode mode;
    bool keepsValue = false;  ///< Work-items that all write the same value do no harm.
    uint32_t copyTime = 0;    ///< Not zero if an asynchronous copy makes the access.
  };
  void record(const KernelAccess& access, const TrackedObject& object, const Use& use);

 private:
  /// Null if there is no memory for it.
  RaceShadow* shadowOf(const TrackedObject& object);
  uint32_t slotOf(uint32_t site);
  bool clashes(const Stamp& old, const Stamp& now, bool isLocal, const Use& use) const;
  void merge(Stamp& old, const Stamp& now, bool isLocal, const Use& use) const;
  const Stamp* findRival(RaceShadow& shadow, size_t byte, const Stamp& now, bool isLocal, const Use& use) const;
  void report(const KernelAccess& access, const Use& use, const Stamp& other, bool otherWrites);

  const LaunchContext& context_;
  Findings& findings_;
  Ordering ordering_;
  uint64_t group_ = 0;
  uint32_t interval_ = 0;
  std::map<const void*, RaceShadow> shadows_;  ///< By the area, or by the object if it is in local memory.
  std::vector<RaceShadow*> shadowByNumber_;
  std::vector<uint16_t> slotOfSite_;  ///< One more than the slot.
  std::vector<uint32_t> siteOfSlot_;
};

}  // namespace clarify::checker
