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
  /// In lockstep, each access is compared twice: as one of its work-item, and as one of its warp. What races only in
  /// the first way relies on lockstep.
  enum Unit : uint8_t { kItem, kWarp };
  struct Probe {
    Stamp now;
    const Use& use;
    bool isLocal;
    Unit unit;
  };
  struct Rival {
    Stamp stamp;
    bool writes;
  };
  struct Slot {
    uint32_t site;
    MemoryScope scope;
  };

  /// Null if there is no memory for it.
  RaceShadow* shadowOf(const TrackedObject& object, Unit unit);
  uint32_t slotOf(uint32_t site, MemoryScope scope);
  uint32_t siteOf(const Stamp& stamp) const {
    return stamp.slot() < slots_.size() ? slots_[stamp.slot()].site : kUnknownSite;
  }
  bool isOwn(const Stamp& old, const Probe& probe) const;
  bool areInclusive(const Stamp& old, const Stamp& now) const;
  bool clashes(const Stamp& old, const Probe& probe) const;
  void merge(Stamp& old, const Probe& probe) const;
  const Stamp* findRival(RaceShadow& shadow, size_t byte, const Probe& probe) const;
  /// Stamps the bytes of the access, and returns the first earlier access that races with it.
  std::optional<Rival> stamp(const KernelAccess& access, const TrackedObject& object, Probe probe);
  bool isOrderedByLockstep(const KernelAccess& access, const Probe& probe, const Rival& rival) const;
  Race describe(const KernelAccess& access, const Probe& probe, const Rival& rival) const;

  const LaunchContext& context_;
  Findings& findings_;
  Ordering ordering_;
  uint32_t interval_ = 0;
  /// By the area, or by the object if it is in local memory.
  std::map<std::pair<const void*, Unit>, RaceShadow> shadows_;
  std::vector<std::array<RaceShadow*, 2>> shadowsByNumber_;
  std::vector<std::array<uint16_t, kMemoryScopes>> slotsOfSite_;  ///< One more than the slot.
  std::vector<Slot> slots_;
};

}  // namespace clarify::checker
