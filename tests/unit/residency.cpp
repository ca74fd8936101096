#include "runtime/residency.hpp"

#include <gmock/gmock.h>

#include <random>

namespace clarify {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using Bytes = std::vector<int>;

constexpr size_t kSize = 64;

/// A device's copy, which remembers its transfers.
struct FakeReplica final : Replica {
  explicit FakeReplica(Bytes& host) : host(host) {}

  void upload(Range range) override {
    std::copy_n(host.begin() + range.begin, range.size(), bytes.begin() + range.begin);
    uploads.push_back(range);
  }
  void download(Range range) override {
    std::copy_n(bytes.begin() + range.begin, range.size(), host.begin() + range.begin);
    downloads.push_back(range);
  }

  Bytes& host;
  Bytes bytes = Bytes(kSize);
  Ranges uploads;
  Ranges downloads;
};

struct TwoDevices {
  explicit TwoDevices(bool hasContents) : residency(kSize, hasContents) {}

  FakeReplica* addReplica(const void* owner) {
    return static_cast<FakeReplica*>(&residency.add(owner, std::make_unique<FakeReplica>(host)));
  }

  Bytes host = Bytes(kSize);
  Residency residency;
  FakeReplica* first = addReplica(&host);
  FakeReplica* second = addReplica(&residency);
};

TEST(Residency, BytesThatNothingWroteNeverMove) {
  TwoDevices memory(/*hasContents=*/false);
  memory.residency.fetch({{0, kSize}}, memory.first);
  EXPECT_THAT(memory.first->uploads, IsEmpty());
}

TEST(Residency, UnwrittenBytesThatTheHostHasFetchedBecomeTheContents) {
  TwoDevices memory(/*hasContents=*/false);
  memory.residency.noteWrite({{0, 8}}, memory.first);
  memory.residency.fetch({{0, 32}}, nullptr);
  memory.residency.fetch({{0, kSize}}, memory.first);
  EXPECT_THAT(memory.first->uploads, ElementsAre(Range{8, 32}));
}

TEST(Residency, OnlyMissingBytesMoveAndOnlyOnce) {
  TwoDevices memory(/*hasContents=*/true);
  memory.residency.fetch({{8, 16}}, memory.first);
  memory.residency.fetch({{0, 32}}, memory.first);
  memory.residency.fetch({{0, 32}}, memory.first);
  EXPECT_THAT(memory.first->uploads, ElementsAre(Range{8, 16}, Range{0, 8}, Range{16, 32}));
}

TEST(Residency, NeighbouringWritesMoveBetweenDevicesAsOneTransfer) {
  TwoDevices memory(/*hasContents=*/false);
  memory.residency.noteWrite({{0, 8}}, memory.first);
  memory.residency.noteWrite({{8, 24}}, memory.first);
  EXPECT_FALSE(memory.residency.isCurrent({{4, 5}}, nullptr));
  memory.residency.fetch({{0, kSize}}, memory.second);
  EXPECT_THAT(memory.first->downloads, ElementsAre(Range{0, 24}));
  EXPECT_THAT(memory.second->uploads, ElementsAre(Range{0, 24}));
  EXPECT_TRUE(memory.residency.isCurrent({{0, kSize}}, nullptr));
}

TEST(Residency, AnOwnerKeepsItsFirstReplica) {
  TwoDevices memory(/*hasContents=*/false);
  EXPECT_EQ(memory.addReplica(&memory.host), memory.first);
  EXPECT_EQ(memory.residency.find(&memory.residency), memory.second);
  EXPECT_EQ(memory.residency.find(memory.first), nullptr);
}

TEST(Residency, EveryReadSeesTheLatestWrites) {
  TwoDevices memory(/*hasContents=*/true);
  const std::array<FakeReplica*, 3> places = {nullptr, memory.first, memory.second};
  Bytes latest(kSize);
  std::mt19937 random(1);
  for (int step = 1; step <= 5000; ++step) {
    FakeReplica* place = places.at(random() % places.size());
    Bytes& bytes = place ? place->bytes : memory.host;
    const size_t begin = random() % kSize;
    const Range range{begin, begin + 1 + random() % (kSize - begin)};
    if (random() % 2 == 0) {
      for (size_t i = range.begin; i < range.end; ++i) latest[i] = bytes[i] = step;
      memory.residency.noteWrite({range}, place);
    } else {
      memory.residency.fetch({range}, place);
      for (size_t i = range.begin; i < range.end; ++i) ASSERT_EQ(bytes[i], latest[i]) << "at step " << step;
    }
  }
}

}  // namespace
}  // namespace clarify
