#include "checker/race_detector.hpp"

#include <gmock/gmock.h>

#include "checker/convergence.hpp"

namespace clarify::checker {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr uint32_t kItems = 4;
constexpr uint32_t kAccessSite = 0;
constexpr uint32_t kBarrierSite = 1;

struct Options {
  MemorySpace space = MemorySpace::Global;
  bool isAtomic = false;
  bool keepsValue = false;
};

/// A launch of two groups of four work-items, whose accesses the test plays one by one.
class Races : public testing::Test {
 protected:
  Races() { beginGroup(0); }

  void read(uint32_t item, Range bytes, Options options = {}) {
    play(item, bytes, options, options.isAtomic ? AccessMode::AtomicRead : AccessMode::Read);
  }
  void write(uint32_t item, Range bytes, Options options = {}) {
    play(item, bytes, options, options.isAtomic ? AccessMode::AtomicWrite : AccessMode::Write);
  }

  void barrier(uint32_t fences, uint32_t items = kItems) {
    for (uint32_t item = 0; item < items; ++item) {
      convergence.arrive(item, kBarrierSite);
      detector.ordering().passBarrier(item, fences, MemoryScope::WorkGroup);
    }
  }

  /// Stores to the one flag or loads it, with that order and scope.
  void passFlag(uint32_t item, MemoryOrder order, MemoryScope scope, bool writes) {
    detector.ordering().setAtomicOrder(item, order, scope);
    detector.ordering().passAtomic(item, this, /*isLocal=*/false, !writes, writes);
  }

  void nextGroup() {
    convergence.endGroup();
    beginGroup(1);
  }

  std::vector<std::string> reports() {
    convergence.endGroup();
    std::vector<std::string> texts;
    for (const Report& report : findings.take().reports) texts.push_back(toText(report));
    return texts;
  }

 private:
  void beginGroup(uint64_t number) {
    detector.beginGroup(group = number);
    convergence.beginGroup(group);
  }

  void play(uint32_t item, Range bytes, Options options, AccessMode mode) {
    const TrackedObject& object = options.space == MemorySpace::Local ? local : global;
    detector.record(
        {{kAccessSite, {group, item}}, &object, static_cast<int64_t>(bytes.begin), bytes.size(), isWrite(mode)}, object,
        {mode, options.keepsValue});
  }

  const Module module;
  const KernelInfo kernel{.name = "k"};
  const CheckTables tables{.sites = {CheckSite(), {.kind = SiteKind::Barrier}}};
  const LaunchBlock block{
      .globalSize = {2 * kItems, 1, 1}, .groupSize = {kItems, 1, 1}, .groupCount = {2, 1, 1}, .dimensions = 1};
  const LaunchContext launch{module, kernel, tables, block};
  std::array<std::byte, 64> cells{};
  JournalArea area{std::make_shared<Shadow>(cells.data(), cells.size(), true)};
  const TrackedObject global{{.name = "cells", .base = cells.data(), .size = cells.size(), .shadow = area.shadow},
                             &area};
  const TrackedObject local{{.name = "tile", .space = MemorySpace::Local, .size = cells.size(), .number = 1}};
  Findings findings{launch, CheckSet::all()};
  RaceDetector detector{launch, findings};
  Convergence convergence{launch, findings};
  uint64_t group = 0;
};

TEST_F(Races, WriteAndReadOfTwoItems) {
  write(0, {0, 4});
  read(2, {0, 4});
  EXPECT_THAT(reports(),
              ElementsAre(AllOf(HasSubstr("data-race"), HasSubstr("work-item 2 (local id 2 in group 0) reads"),
                                HasSubstr("work-item 0 (local id 0 in group 0) writes"))));
}

TEST_F(Races, NoneForOwnBytesSharedReadsOrOtherBytesOfAWord) {
  for (uint32_t item = 0; item < kItems; ++item) {
    write(item, {item, item + 1});
    read(item, {item, item + 1});
    read(item, {8, 16});
  }
  EXPECT_THAT(reports(), IsEmpty());
}

TEST_F(Races, WriterRacesWithAnotherReaderOfWhatItReadItself) {
  read(1, {0, 4});
  read(3, {0, 4});
  write(1, {0, 4});
  EXPECT_THAT(reports(), ElementsAre(HasSubstr("another work-item of the group reads")));
}

TEST_F(Races, BarrierOrdersTheMemoryThatItFences) {
  write(0, {0, 4});
  barrier(kGlobalFence);
  write(1, {0, 4});
  EXPECT_THAT(reports(), IsEmpty());
}

TEST_F(Races, BarrierWithTheWrongFenceIsBlamed) {
  write(0, {0, 4});
  barrier(kLocalFence);
  write(1, {0, 4});
  EXPECT_THAT(reports(), ElementsAre(HasSubstr("CLK_GLOBAL_MEM_FENCE")));
}

TEST_F(Races, NoBarrierOrdersGroups) {
  write(0, {0, 4});
  barrier(kGlobalFence);
  nextGroup();
  barrier(kGlobalFence);
  read(0, {0, 4});
  EXPECT_THAT(reports(), ElementsAre(HasSubstr("between groups")));
}

TEST_F(Races, EachGroupHasItsOwnLocalMemory) {
  write(0, {0, 4}, {MemorySpace::Local});
  nextGroup();
  write(1, {0, 4}, {MemorySpace::Local});
  EXPECT_THAT(reports(), IsEmpty());
}

TEST_F(Races, ReleaseAndAcquireOrderGroups) {
  write(0, {0, 4});
  passFlag(0, MemoryOrder::Release, MemoryScope::Device, true);
  nextGroup();
  passFlag(2, MemoryOrder::Acquire, MemoryScope::Device, false);
  read(2, {0, 4});
  EXPECT_THAT(reports(), IsEmpty());
}

TEST_F(Races, ReleaseCoversNoLaterWrite) {
  passFlag(0, MemoryOrder::Release, MemoryScope::Device, true);
  write(0, {0, 4});
  passFlag(2, MemoryOrder::Acquire, MemoryScope::Device, false);
  read(2, {0, 4});
  EXPECT_THAT(reports(), ElementsAre(HasSubstr("data-race")));
}

TEST_F(Races, ScopeOfAGroupIsBlamedBetweenGroups) {
  write(0, {0, 4});
  passFlag(0, MemoryOrder::Release, MemoryScope::WorkGroup, true);
  nextGroup();
  passFlag(2, MemoryOrder::Acquire, MemoryScope::Device, false);
  read(2, {0, 4});
  EXPECT_THAT(reports(), ElementsAre(HasSubstr("memory_scope_device")));
}

TEST_F(Races, NoneBetweenAtomicsOrWritesOfTheSameValue) {
  write(0, {0, 4}, {.isAtomic = true});
  write(1, {0, 4}, {.isAtomic = true});
  write(0, {4, 8});
  write(1, {4, 8}, {.keepsValue = true});
  EXPECT_THAT(reports(), IsEmpty());
}

TEST_F(Races, AtomicRacesWithAPlainAccess) {
  write(0, {0, 4}, {.isAtomic = true});
  read(1, {0, 4});
  EXPECT_THAT(reports(), ElementsAre(HasSubstr("data-race")));
}

TEST_F(Races, BarrierThatSomeItemsMissIsDivergent) {
  barrier(kLocalFence, 3);
  EXPECT_THAT(reports(), ElementsAre(AllOf(HasSubstr("divergent-barrier"), HasSubstr("3 of 4"))));
}

}  // namespace
}  // namespace clarify::checker
