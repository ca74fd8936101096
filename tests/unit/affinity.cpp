#include "host/affinity.hpp"

#include <gtest/gtest.h>

#include <cstdlib>
#include <map>

#include "support/text.hpp"

namespace clarify::host {
namespace {

using Variables = std::map<std::string, std::string>;

class ScopedVariables {
 public:
  explicit ScopedVariables(Variables variables) : variables_(std::move(variables)) {
    for (const auto& [name, value] : variables_) setenv(name.c_str(), value.c_str(), 1);
  }
  ScopedVariables(const ScopedVariables&) = delete;
  ScopedVariables& operator=(const ScopedVariables&) = delete;
  ~ScopedVariables() {
    for (const auto& [name, value] : variables_) unsetenv(name.c_str());
  }

 private:
  Variables variables_;
};

/// The machine has 8 cores in 2 sockets, and each socket has 2 L3 caches. `bindings` has the cores of each rank, as
/// Open MPI 4.1 binds them there, and the result has the same form.
std::string sharesUnderOpenMpi(const std::string& mapBy, const std::string& rankBy, std::string_view bindings) {
  const std::map<std::string, size_t> parts = {{"", 1}, {"socket", 2}, {"l3cache", 4}, {"core", 8}};
  const std::vector<std::string> ranks = split(bindings, ' ');
  std::vector<std::string> shares;
  for (const std::string& digits : ranks) {
    const ScopedVariables variables({{"OMPI_MCA_orte_launch", "1"},
                                     {"OMPI_MCA_orte_bound_at_launch", "1"},
                                     {"OMPI_MCA_rmaps_base_mapping_policy", mapBy},
                                     {"OMPI_MCA_rmaps_base_ranking_policy", rankBy},
                                     {"OMPI_COMM_WORLD_LOCAL_RANK", std::to_string(shares.size())},
                                     {"OMPI_COMM_WORLD_LOCAL_SIZE", std::to_string(ranks.size())}});
    Cores bound;
    for (const char digit : digits) bound.push_back(digit - '0');
    const RankPlacement placement = rankPlacement();
    const CoreShare share = shareOfRank(bound, 8, parts.at(placement.partKind), placement);
    EXPECT_EQ(share.count, share.cores.size());
    shares.push_back(join(share.cores, ""));
  }
  return join(shares, " ");
}

TEST(RankShares, FollowTheDefaultMapping) {
  EXPECT_EQ(sharesUnderOpenMpi("", "", "0123 4567 0123"), "01 4567 23");
  EXPECT_EQ(sharesUnderOpenMpi("", "", "0123 0123"), "01 23");
}

TEST(RankShares, FollowProcessesPerResource) {
  EXPECT_EQ(sharesUnderOpenMpi("ppr:2:socket", "", "0123 0123 4567 4567"), "01 23 45 67");
  EXPECT_EQ(sharesUnderOpenMpi("ppr:2:socket", "", "0123 0123 4567"), "01 23 4567");
  EXPECT_EQ(sharesUnderOpenMpi("ppr:2:socket", "", "01 23 45 67"), "01 23 45 67");
  EXPECT_EQ(sharesUnderOpenMpi("ppr:2:socket:PE=2", "", "01 23 45 67"), "01 23 45 67");
  EXPECT_EQ(sharesUnderOpenMpi("ppr:2:socket", "socket", "0123 4567 0123 4567"), "01 45 23 67");
  EXPECT_EQ(sharesUnderOpenMpi("ppr:4:node", "", "0123 4567 0123 4567"), "01 45 23 67");
}

TEST(RankShares, FollowOtherMappings) {
  EXPECT_EQ(sharesUnderOpenMpi("core", "", "0123 0123 0123 0123 4567"), "0 1 2 3 4567");
  EXPECT_EQ(sharesUnderOpenMpi("slot", "", "0123 4567 0123 4567 0123"), "0 45 1 67 23");
  EXPECT_EQ(sharesUnderOpenMpi("l3cache", "", "0123 0123 4567"), "01 23 4567");
  EXPECT_EQ(sharesUnderOpenMpi("socket", "", "01 45 23 67 01 45"), "0 4 23 67 1 5");
  EXPECT_EQ(sharesUnderOpenMpi("socket", "core", "0123 0123 4567 4567"), "01 23 45 67");
}

TEST(RankShares, UnboundRanksDivideTheLaunchersCores) {
  const Cores some = {4, 5, 6, 7};
  EXPECT_EQ(shareOfRank(some, 16, 1, {1, 2, RankPlacement::Policy::Unbound}).cores, Cores({6, 7}));
  EXPECT_EQ(shareOfRank(some, 4, 1, {1, 2}).cores, Cores({6, 7}));
  EXPECT_EQ(shareOfRank(some, 4, 1, {8, 9}).cores, Cores({7}));
}

TEST(RankShares, UnknownPlacementOnlyLimitsTheCount) {
  const Cores socket = {4, 5, 6, 7};
  const CoreShare share = shareOfRank(socket, 8, 1, {1, 4});
  EXPECT_EQ(share.cores, socket);
  EXPECT_EQ(share.count, 2);
}

}  // namespace
}  // namespace clarify::host
