#pragma once

#include <chrono>

#include "checker/kernel_history.hpp"
#include "devices/cpu/checked_pass.hpp"

namespace clarify::cpu {

/// Runs a launch in as many passes as it takes to describe its faults, and undoes each but the last:
/// 1. All groups run as screening code, on all threads. Nearly always that is all.
/// 2. The groups that raised a suspicion run as exact code, and the others as before.
/// 3. All groups run as exact code, in order. This is needed where the outcome might depend on their order. If that
///    takes long and has shown a race already, the launch starts again at 1, where the race is then known.
class PassSequence {
 public:
  /// `exact` compiles the exact code when it is first needed. The last pass adds its accesses to the record.
  PassSequence(const CheckedLaunch& launch, checker::KernelHistory& history, std::function<BoundLaunch&()> exact,
               const checker::Journal::Options& options, checker::LaunchRecord& record)
      : launch_(launch), history_(history), exact_(std::move(exact)), options_(options), record_(record) {}

  checker::Verdict screen(BoundLaunch& screening);
  /// Makes only the third pass, to its end. The plan may name a group to debug.
  checker::Verdict runInOrder();
  checker::Verdict runUnderDebugger(debug::DebuggedLaunch& debugged, const std::function<BoundLaunch&()>& debuggable);

 private:
  /// Makes the first two passes. Gives nothing if the third is needed.
  std::optional<checker::Verdict> runInParallel(BoundLaunch& screening);
  Ranges groupsToExamine(const CheckedPass& pass, const LaunchBlock& block);
  /// Returns whether any of the races is new to this launch.
  bool remember(const checker::Verdict& verdict);
  checker::Verdict commit(CheckedPass& pass);

  const CheckedLaunch& launch_;
  checker::KernelHistory& history_;
  std::function<BoundLaunch&()> exact_;
  checker::Journal::Options options_;
  checker::LaunchRecord& record_;
  checker::KnownRaces knownRaces_;
  std::vector<Report> partialRaces_;  ///< From passes that were cut short.
};

}  // namespace clarify::cpu
