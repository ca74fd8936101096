#include "devices/cpu/plan_contest.hpp"

#include <gtest/gtest.h>

#include <random>
#include <thread>

#include "devices/cpu/launch_cost.hpp"
#include "scratch_folder.hpp"

// All times here are made up, so nothing depends on the machine's speed.

namespace clarify::cpu {
namespace {

using namespace std::chrono_literals;
using Verdict = PairedTimings::Verdict;

Verdict verdictOn(const std::function<double(bool isRival, unsigned launch)>& timeOf) {
  PairedTimings timings;
  for (unsigned launch = 0; launch < 1000 && timings.verdict() == Verdict::Open; ++launch) {
    const bool isRival = timings.takeTurnForRival();
    timings.add(isRival, timeOf(isRival, launch));
  }
  return timings.verdict();
}

TEST(PairedTimings, FindsAGainBehindNoiseAndNoneInNoiseAlone) {
  std::mt19937 random(1);
  std::uniform_real_distribution noise(1.0, 1.2);
  for (int round = 0; round < 20; ++round) {
    EXPECT_EQ(verdictOn([&](bool isRival, unsigned) { return noise(random) * (isRival ? 0.7 : 1); }), Verdict::Rival);
    EXPECT_EQ(verdictOn([&](bool isRival, unsigned) { return noise(random) * (isRival ? 1.1 : 1); }), Verdict::Holder);
  }
}

TEST(PairedTimings, IsNotFooledByLaunchesThatAlternate) {
  for (const unsigned period : {2, 3, 4, 8})
    EXPECT_EQ(verdictOn([&](bool, unsigned launch) { return launch % period == 1 ? 1 : 10; }), Verdict::Holder);
}

TEST(LaunchCost, GivesAsManyThreadsAsTheWorkRepays) {
  LaunchCost cost;
  EXPECT_EQ(cost.threadsFor(100, 12), 12);
  cost.record(1us, 1000);
  EXPECT_EQ(cost.threadsFor(1000, 12), 1);
  EXPECT_EQ(cost.threadsFor(1000000, 12), 12);
  EXPECT_EQ(cost.threadsFor(5000, 12), 4);
  EXPECT_EQ(cost.threadsFor(4500, 12), 4);
  cost.record(1s, 1000);
  EXPECT_EQ(cost.threadsFor(1000, 12), 1);
  cost.record(1s, 1000);
  EXPECT_EQ(cost.threadsFor(1000, 12), 12);
}

class Contest : public WithScratchFolder {
 protected:
  PlanContest start(bool triesRivals = true) {
    return {{toolchain, module, digest},
            {.kernel = module.kernels.front(), .variant = {.groupSize = {256, 1, 1}}},
            triesRivals,
            {}};
  }

  void build(const std::string& body, std::vector<std::string> options = {}) {
    const std::string source = "kernel void k(global float* p, global int* n) {" + body + "}";
    module = toolchain.build({.units = {{.source = source, .options = std::move(options)}}}).module.value_or(Module());
  }

  toolchain::Toolchain toolchain{{.cacheFolder = folder, .cacheBytes = 1 << 30}};
  Module module;
  std::string digest = "module";
};

TEST_F(Contest, KeepsTheFasterPlanForLaterProcesses) {
  build("p[get_global_id(0)] *= 2;");
  PlanContest contest = start();
  const unsigned first = contest.best().needs().lanes;
  const unsigned fastest = contest.best().needs().rivals.at(0).lanes;
  ASSERT_NE(first, fastest);
  while (contest.best().needs().lanes == first) {
    const toolchain::KernelCode& code = contest.enter();
    contest.record(code, code.needs().lanes == fastest ? 10ms : 20ms, 1000);
    std::this_thread::sleep_for(1ms);
  }
  EXPECT_EQ(contest.best().needs().lanes, fastest);
  EXPECT_EQ(start().best().needs().lanes, fastest);
  EXPECT_EQ(start(/*triesRivals=*/false).best().needs().lanes, first);
}

TEST_F(Contest, HasNoRivalsWhereThePlanCouldShowInTheResults) {
  for (const char* body : {"p[atomic_inc(n)] = get_global_id(0);", "printf(\"%d\", n[get_global_id(0)]);"}) {
    build(body);
    digest = body;
    EXPECT_TRUE(start().best().needs().rivals.empty()) << body;
  }
  build("p[get_global_id(0)] /= 3;", {"-cl-fast-relaxed-math"});
  digest = "relaxed";
  EXPECT_TRUE(start().best().needs().rivals.empty());
}

}  // namespace
}  // namespace clarify::cpu
