#include "checker/race_detector.hpp"

#include <gmock/gmock.h>

namespace clarify::checker {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr uint32_t kItems = 4;
constexpr uint32_t kLocalFence = 1;
constexpr uint32_t kGlobalFence = 2;

struct Options {
  MemorySpace space = MemorySpace::Global;
  bool isAtomic = false;
  bool keepsValue = false;
};

/// A launch of two groups of four work-items, whose accesses the test plays one by one.
class Races : public testing::Test {
 protected:
  Races() {
    detector->addShadowed(shadow);
    detector->beginGroup(0);
  }

  void read(uint32_t item, Range bytes, Options options = {}) { play<false>(item, bytes, options); }
  void write(uint32_t item, Range bytes, Options options = {}) { play<true>(item, bytes, options); }

  void barrier(uint32_t fences, uint32_t items = kItems) {
    for (uint32_t item = 0; item < items; ++item) detector->passBarrier(item, 0, fences);
  }

  void nextGroup() {
    detector->endGroup();
    detector->beginGroup(1);
  }

  void nextLaunch() {
    detector->endGroup();
    detector.emplace(launch, findings);
    detector->addShadowed(shadow);
    detector->beginGroup(0);
  }

  std::vector<std::string> reports() {
    detector->endGroup();
    std::vector<std::string> texts;
    for (const Report& report : findings.take()) texts.push_back(toText(report));
    return texts;
  }

 private:
  template <bool kWrites>
  void play(uint32_t item, Range bytes, Options options) {
    object.space = options.space;
    const bool isLocal = options.space == MemorySpace::Local;
    detector->record<kWrites>(shadow.races, {bytes, item, 0, isLocal, options.isAtomic, options.keepsValue}, [&] {
      return KernelAccess{
          {0, {detector->group(), item}}, &object, static_cast<int64_t>(bytes.begin), bytes.size(), kWrites};
    });
  }

  const Module module;
  const KernelInfo kernel{.name = "k"};
  const CheckTables tables{.sites = {CheckSite()}};
  const LaunchBlock block{
      .globalSize = {2 * kItems, 1, 1}, .groupSize = {kItems, 1, 1}, .groupCount = {2, 1, 1}, .dimensions = 1};
  const LaunchContext launch{module, kernel, tables, block};
  KernelObject object{.name = "cells", .size = 64};
  Shadow shadow{nullptr, object.size, true};
  Findings findings{launch};
  std::optional<RaceDetector> detector{std::in_place, launch, findings};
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

TEST_F(Races, EachGroupHasItsOwnLocalMemoryAndEachLaunchStartsAnew) {
  write(0, {0, 4}, {MemorySpace::Local});
  write(0, {8, 12});
  nextGroup();
  write(1, {0, 4}, {MemorySpace::Local});
  nextLaunch();
  write(1, {8, 12});
  EXPECT_THAT(reports(), IsEmpty());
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
