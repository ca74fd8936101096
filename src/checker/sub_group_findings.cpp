// The wording of the findings about sub-group functions and lockstep.

#include "checker/findings.hpp"

namespace clarify::checker {

uint32_t Findings::laneOf(const WorkItem& who) const { return who.item % context_.subGroupWidth(); }

void Findings::undefinedShuffle(const ValueUse& use, uint32_t site, std::optional<int> lane) {
  count(Check::Uninitialised, Rule::UndefinedShuffle, use, nullptr, site, [&](Report& report) {
    const uint32_t width = context_.subGroupWidth();
    const uint32_t items = std::min(width, context_.itemsInGroup(use.who.group) - (use.who.item - laneOf(use.who)));
    const bool exists = lane && *lane >= 0 && std::cmp_less(*lane, items);
    report.message = format("uses what {} took from a work-item that {}", siteAt(site).name,
                            exists ? "did not make the call" : "does not exist");
    report.places = {place(site, lane ? format("this asks for sub-group local id {}", *lane)
                                      : "this asks for an id far outside the sub-group"),
                     place(use.site, labelOfUse(use))};
    report.notes = {format("first in {}, which has sub-group local id {}", textOf(use.who), laneOf(use.who)),
                    items == width
                        ? format("a sub-group has {} work-items", width)
                        : format("this sub-group has {} work-items, where a whole one has {}", items, width)};
    report.helps = {exists ? "make the call before the branch, or in every round of the loop, so that all take part"
                           : "use the result only where the id is from 0 up to get_sub_group_size() - 1"};
  });
}

void Findings::operandDiffers(const Occurrence& where, int64_t own, int64_t first, uint32_t firstLane) {
  count(Check::Races, Rule::NonUniformOperand, where, nullptr, where.site, [&](Report& report) {
    const CheckSite& site = siteAt(where.site);
    report.message = format("calls {} with an argument that differs within a sub-group", site.name);
    report.places = {
        place(where.site, format("argument {} must be the same in all that make this call", site.elements))};
    const std::string other = textOf({where.who.group, where.who.item - laneOf(where.who) + firstLane});
    report.notes = {site.hasValue ? format("{} gives {}, but {} gives {}", other, first, textOf(where.who), own)
                                  : format("it differs between {} and {}", other, textOf(where.who))};
    const std::string_view name = site.name;
    if (name.find("block_") != std::string_view::npos) {
      report.helps = {"give the start of the whole block: the function adds each work-item's place in it"};
    } else if (name.ends_with("inverse_ballot")) {
      report.helps = {"use sub_group_ballot_bit_extract, which takes another ballot in each work-item"};
    } else if (name.find("clustered_") != std::string_view::npos && (site.elements == 3 || !name.ends_with("rotate"))) {
      report.helps = {"give the size of a cluster as a constant"};
    } else {
      report.helps = {"use sub_group_shuffle, with which each work-item chooses its own source"};
    }
  });
}

void Findings::badClusterSize(const Occurrence& where, uint32_t size) {
  count(Check::Bounds, Rule::BadClusterSize, where, nullptr, where.site, [&](Report& report) {
    const uint32_t width = context_.subGroupWidth();
    report.message = format("calls {} with clusters of {}, which is {}", siteAt(where.site).name, size,
                            std::has_single_bit(size) ? "more than a sub-group has" : "not a power of two");
    report.places = {place(where.site, "this call")};
    report.notes = {format("a sub-group of this launch has {} work-items", width)};
    report.helps = {format("use a power of two up to {}", std::bit_floor(width))};
  });
}

void Findings::partialBlock(const Occurrence& where, uint32_t items) {
  count(Check::Bounds, Rule::BadBlockAccess, where, nullptr, where.site, [&](Report& report) {
    const uint32_t width = context_.subGroupWidth();
    report.message = format("calls {} in a sub-group that is not whole", siteAt(where.site).name);
    report.places = {place(where.site, "this call")};
    report.notes = {format("the sub-group of {} has {} of {} work-items", textOf(where.who), items, width)};
    report.helps = {format("make the size of every group a multiple of {}", width)};
  });
}

void Findings::misalignedBlock(const Occurrence& where, uint32_t excess) {
  count(Check::Bounds, Rule::BadBlockAccess, where, nullptr, where.site, [&](Report& report) {
    const CheckSite& site = siteAt(where.site);
    report.message =
        format("calls {} on a block that does not start at a multiple of {} bytes", site.name, site.alignment);
    report.places = {place(where.site, format("the block starts {} bytes after one", excess))};
    report.notes = {format("first in {}", textOf(where.who))};
    report.helps = {"align the block, or let each work-item store its own elements"};
  });
}

void Findings::reliesOnLockstep(const Race& race) {
  const KernelAccess& access = race.access;
  Cause* cause = count(Check::Races, Rule::ReliesOnLockstep, access, nullptr, 0, [&](Report& report) {
    report.message = format("relies on {} work-items moving in lockstep", context_.subGroupWidth());
    describeSides(race, report);
    report.notes.push_back(
        format("only the order of their warp's instructions protects {}; on a device without such "
               "warps this is a data race",
               nameOf(*access.object)));
    report.helps = {"put a barrier between the two, where the whole group reaches it, or use sub-group functions"};
  });
  // One warning speaks for the whole kernel, wherever a launch first shows it.
  if (cause) cause->report.cause = format("{} {}", siteAt(access.site).unit, context_.kernel.name);
}

}  // namespace clarify::checker
