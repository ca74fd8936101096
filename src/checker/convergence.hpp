#pragma once

#include "checker/findings.hpp"

namespace clarify::checker {

/// Follows the calls that all work-items of a group or of a sub-group must make together: barriers, the functions that
/// combine a group's values, and asynchronous copies.
class Convergence {
 public:
  Convergence(const LaunchContext& context, Findings& findings) : context_(context), findings_(findings) {}

  void beginGroup(uint64_t group);
  void endGroup();
  /// All must give the same `arguments`.
  void arrive(uint32_t item, uint32_t site, uint64_t arguments = 0);

  /// The work-item is about to call a function such as work_group_reduce_add, with an operand of that taint.
  void offer(uint32_t item, uint32_t site, Taint taint);
  /// The taint of what that function has returned. `source` is the id that a broadcast names.
  Taint resultOf(uint32_t item, uint32_t site, const Size3& source) const;

  /// Returns the copy's event, which is the same for all work-items.
  uint32_t startCopy(uint32_t item, uint32_t site, uint32_t givenEvent);
  void awaitCopies(uint64_t event);

 private:
  struct Arrival {
    Occurrence first;
    uint64_t arguments;
    uint32_t count = 0;
    bool haveArgumentsDiffered = false;
  };
  struct Item {
    /// Those of the group, and those of the sub-group.
    std::array<uint32_t, 2> calls;
    uint32_t offers;
    /// A work-item may make its next offer before another has its result, so two are kept.
    std::array<Taint, 2> offered;
    uint32_t copies;
  };

  bool isOfSubGroup(uint32_t site) const { return context_.tables.sites[site].kind == SiteKind::SubGroupBarrier; }
  Range membersWith(uint32_t item, bool isSubGroup) const;

  const LaunchContext& context_;
  Findings& findings_;
  uint64_t group_ = 0;
  std::vector<Item> items_;
  std::vector<std::vector<Arrival>> arrivals_;  ///< The calls of the group in order, and then those of each sub-group.
  bool hasTaints_ = false;
  std::vector<std::pair<uint32_t, uint32_t>> pendingCopies_;  ///< Each has an event and a site.
};

}  // namespace clarify::checker
