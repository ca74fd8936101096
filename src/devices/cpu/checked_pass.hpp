#pragma once

#include "checker/group_checker.hpp"
#include "checker/group_screen.hpp"
#include "debug/debug_group.hpp"
#include "devices/cpu/bound_launch.hpp"
#include "devices/cpu/launch_watch.hpp"

namespace clarify::cpu {

/// What all passes over one checked launch have in common.
struct CheckedLaunch {
  const Module& module;
  const KernelInfo& kernel;
  std::span<const checker::KernelObject> parameters;
  std::shared_ptr<checker::Shadow> programVariables;
  std::function<checker::KernelObject(const void*)> findSvm;
  Executor& threads;
  unsigned threadCount;
  LaunchWatch* watch;  ///< Null under a debugger.
};

/// Runs every group of a launch once, each as screening code or as exact code. Afterwards the pass is either committed
/// or rolled back.
class CheckedPass {
 public:
  struct Plan {
    BoundLaunch* screening = nullptr;  ///< Null if all groups run as exact code.
    BoundLaunch* exact = nullptr;
    Ranges exactGroups;
    unsigned helpers = 0;
    // One group may run under a debugger.
    BoundLaunch* debuggable = nullptr;
    const debug::DebuggedLaunch* debugged = nullptr;
  };

  CheckedPass(const CheckedLaunch& launch, Plan plan, const checker::Journal::Options& options,
              const checker::KnownRaces& knownRaces);
  CheckedPass(const CheckedPass&) = delete;
  CheckedPass& operator=(const CheckedPass&) = delete;
  ~CheckedPass();

  void run();
  bool isGivenUp() const { return state_.isGivenUp(); }
  bool lacksStamps() const { return state_.journal.lacksStamps(); }
  /// The groups in which screening code has raised the suspicion.
  Ranges groupsWith(Suspicion suspicion) const;

  void rollBack() { state_.journal.rollBack(launch_.threads, plan_.helpers); }
  /// What a pass on one thread has found before it was given up.
  checker::Verdict partialVerdict();
  /// Adds the accesses to the record.
  checker::Verdict commit(checker::LaunchRecord& record);

 private:
  class Worker;

  checker::LaunchContext contextFor(const BoundLaunch& code, const LaunchBlock& block, std::byte* scratch) const;
  /// Gives up a pass that has become too costly, after a group of exact code.
  void weighEffort(checker::GroupChecker& finished);
  void assumeImagesWritten(checker::LaunchRecord& record) const;

  const CheckedLaunch& launch_;
  Plan plan_;
  std::vector<const BoundLaunch*> codes_;
  checker::PassState state_;
  std::mutex mutex_;  ///< Guards the rest.
  uint64_t exactAccesses_ = 0;
  bool hasRace_ = false;
  std::vector<std::unique_ptr<Worker>> workers_;
};

}  // namespace clarify::cpu
