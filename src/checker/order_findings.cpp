// The wording of the findings about how work-items wait for each other.

#include "checker/findings.hpp"

namespace clarify::checker {

void addUnlessRepeated(std::vector<Report>& reports, const Report& race) {
  const auto isSame = [&](const Report& report) { return report.rule == race.rule && report.cause == race.cause; };
  if (std::ranges::none_of(reports, isSame)) reports.push_back(race);
}

bool Findings::isAtomic(uint32_t site) const {
  return site != kUnknownSite && siteAt(site).kind != SiteKind::Read && siteAt(site).kind != SiteKind::Write;
}

std::string Findings::helpFor(const Race& race) const {
  const bool isLocal = race.access.object->space == MemorySpace::Local;
  if (race.isOtherCopy)
    return "put a barrier before the copy starts, and call wait_group_events before using its memory";
  if (race.isCopy) return "an asynchronous copy waits for no work-item: put a barrier before it";
  switch (race.gap) {
    case Ordering::Gap::NarrowScope:
      if (race.other.who.group == race.access.who.group) {
        return "the scopes of both sides must include both work-items: use memory_scope_work_group, or a wider one";
      }
      return "a fence or an atomic with the scope of a work-group, such as mem_fence, orders nothing for other groups: "
             "use two launches, or from OpenCL C 2.0 on memory_scope_device";
    case Ordering::Gap::RelaxedAtomics:
      return "relaxed atomics order nothing else: release after the first access, and acquire before the second";
    case Ordering::Gap::WeakBarrier:
    case Ordering::Gap::WeakFence:
      return format("a {} orders this memory only if its flags include CLK_{}_MEM_FENCE",
                    race.gap == Ordering::Gap::WeakFence ? "fence" : "barrier",
                    isLocal                       ? "LOCAL"
                    : race.access.object->isImage ? "IMAGE"
                                                  : "GLOBAL");
    case Ordering::Gap::None: break;
  }
  if (isAtomic(race.access.site) || isAtomic(race.other.site)) {
    return race.other.who.group == race.access.who.group
               ? "an atomic operation waits for no plain access: put a barrier between the two"
               : "no barrier orders different groups: make the plain access in another launch, or from the host";
  }
  if (!context_.kernel.observesGroups) return "give each work-item a place of its own, or use atomics";
  if (race.other.who.group != race.access.who.group)
    return "no barrier orders different groups: use atomics, or two launches";
  return "put a barrier between the two, or use atomics";
}

void Findings::describeSides(const Race& race, Report& report) const {
  const KernelAccess& access = race.access;
  if (race.other.site != kUnknownSite) {
    report.places.push_back(
        place(race.other.site, format("{} {} here{}", race.isOtherCopy ? "a copy" : "one work-item",
                                      verb(race.otherWrites), isAtomic(race.other.site) ? ", atomically" : "")));
  }
  const char* second = race.isCopy ? "a copy" : race.isOtherCopy ? "a work-item" : "another";
  report.places.push_back(place(
      access.site, format("{} {} here{}", second, verb(access.writes), isAtomic(access.site) ? ", atomically" : "")));
  report.notes = {labelOf(access)};
  if (!race.isOtherCopy) {
    report.notes.push_back(format("{} {} the same place",
                                  race.isOtherKnown ? textOf(race.other.who) : "another work-item of the group",
                                  verb(race.otherWrites)));
  }
}

void Findings::race(const Race& race) {
  const KernelAccess& access = race.access;
  Cause* cause = count(Check::Races, Rule::DataRace, access, access.object, 0, [&](Report& report) {
    const bool isOneGroup = race.other.who.group == access.who.group;
    report.message = format("has a data race on {}{}", nameOf(*access.object),
                            !isOneGroup && context_.kernel.observesGroups ? " between groups" : "");
    describeSides(race, report);
    const uint32_t width = context_.subGroupWidth();
    const bool isInLockstep = context_.tables.isInLockstep;
    if ((context_.tables.usesSubGroups || isInLockstep) && isOneGroup &&
        race.other.who.item / width != access.who.item / width) {
      report.notes.push_back(
          format("the two are in different {0}s: the group has {1} work-items, and a {0} here has {2}",
                 isInLockstep ? "warp" : "sub-group", context_.itemsInGroup(access.who.group), width));
    }
    if (context_.tables.avoidsLockstep && isOneGroup) {
      report.notes.emplace_back(
          "this kernel's warps are not imitated, since it has a loop that may wait for another work-item");
    }
    report.helps = {helpFor(race)};
  });
  if (!cause) return;
  if (cause->report.occurrences == 1) {
    cause->interval = race.interval;
    cause->lacksScope = race.gap == Ordering::Gap::NarrowScope;
    cause->isBetweenAtomics = isAtomic(access.site) && isAtomic(race.other.site);
  }
  if (race.other.site != kUnknownSite) cause->sites.insert(race.other.site);
}

void Findings::divergentCall(const Occurrence& first, size_t arrived, size_t expected) {
  count(Check::Races, Rule::DivergentBarrier, first, nullptr, first.site, [&](Report& report) {
    const CheckSite& site = siteAt(first.site);
    const bool isBarrier = site.kind == SiteKind::Barrier;
    report.message = format(
        "has a {} that only some work-items of a {} reach", isBarrier ? "barrier" : "call of " + site.name,
        site.kind == SiteKind::SubGroupBarrier || site.kind == SiteKind::SubGroupFunction ? "sub-group" : "group");
    report.places = {place(first.site, isBarrier ? "this barrier" : "this call")};
    report.notes = {format("{} of {} work-items reach it, among them {}", arrived, expected, textOf(first.who))};
    report.helps = {
        format("guard the work with the condition, and keep the {} outside it", isBarrier ? "barrier" : "call")};
  });
}

void Findings::copyArgumentsDiffer(const Occurrence& first) {
  count(Check::Races, Rule::DivergentBarrier, first, nullptr, first.site, [&](Report& report) {
    report.message = format("calls {} with arguments that differ between work-items", siteAt(first.site).name);
    report.places = {place(first.site, "the whole group makes this one copy")};
    report.notes = {format("first in the group of {}", textOf(first.who))};
    report.helps = {"compute the addresses and the count from the group's id, and not from the work-item's"};
  });
}

void Findings::copyNotAwaited(const Occurrence& start) {
  count(Check::Races, Rule::CopyNotAwaited, start, nullptr, start.site, [&](Report& report) {
    report.message = "ends without waiting for an asynchronous copy";
    report.places = {place(start.site, "a device may leave this copy unfinished")};
    report.notes = {format("first in the group of {}", textOf(start.who))};
    report.helps = {"pass the copy's event to wait_group_events before the kernel ends"};
  });
}

}  // namespace clarify::checker
