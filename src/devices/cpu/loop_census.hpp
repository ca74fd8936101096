#pragma once

#include <map>
#include <mutex>
#include <set>

#include "devices/cpu/bound_launch.hpp"
#include "report/report.hpp"

namespace clarify::cpu {

/// Collects one thread's answers to a roll call: which work-items are in which loop.
class LoopCensus : public RollCall {
 public:
  /// The global ids of the work-items in each loop.
  using Loops = std::map<CheckSite, std::set<Size3>>;

  LoopCensus() : RollCall{0, onAnswer} {}

  /// The thread that runs the code calls this before each group.
  void enter(const BoundLaunch& code, uint64_t group) {
    code_ = &code;
    group_ = group;
  }

  /// Adds the answers to the last roll call, and starts another.
  void collect(Loops& loops);

 private:
  static std::remove_pointer_t<decltype(answer)> onAnswer;

  const BoundLaunch* code_ = nullptr;
  uint64_t group_ = 0;
  std::mutex mutex_;  ///< Guards the rest.
  Loops loops_;
  unsigned answers_ = 0;
};

/// Adds a place for each loop, with its work-items.
void describeLoops(const LoopCensus::Loops& loops, const Module& module, size_t dimensions, Report& report);

}  // namespace clarify::cpu
