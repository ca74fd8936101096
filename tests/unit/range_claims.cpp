#include "support/range_claims.hpp"

#include <gmock/gmock.h>

namespace clarify {
namespace {

TEST(RangeClaims, EachSeatStartsInItsOwnPart) {
  RangeClaims claims(400, 4, 4);
  for (const unsigned seat : {2, 0, 3, 1}) EXPECT_EQ(RangeClaims::Taker(claims, seat).next().begin, 100 * seat);
}

TEST(RangeClaims, OnePartIsHandedOutInOrder) {
  RangeClaims claims(400, 4, 1);
  uint64_t end = 0;
  for (const unsigned seat : {2, 0, 3, 1}) {
    const RangeClaims::Run run = RangeClaims::Taker(claims, seat).next();
    EXPECT_EQ(run.begin, std::exchange(end, run.end));
  }
}

TEST(RangeClaims, AnySeatAloneTakesEveryNumberOnce) {
  for (const unsigned seats : {1, 3, 16, 200}) {
    for (const uint64_t count : {1, 7, 64, 1001}) {
      RangeClaims claims(count, seats, seats, /*shortest=*/5);
      RangeClaims::Taker taker(claims, seats / 2);
      std::vector<int> taken(count);
      EXPECT_FALSE(claims.areAllTaken());
      for (auto run = taker.next(9); run.size() != 0; run = taker.next(9)) {
        EXPECT_LE(run.size(), 9);
        for (uint64_t number = run.begin; number < run.end; ++number) ++taken.at(number);
      }
      EXPECT_THAT(taken, testing::Each(1));
      EXPECT_TRUE(claims.areAllTaken());
    }
  }
}

}  // namespace
}  // namespace clarify
