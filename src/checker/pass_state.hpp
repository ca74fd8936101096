#pragma once

#include <map>

#include "checker/journal.hpp"
#include "checker/launch_context.hpp"

namespace clarify::checker {

/// The reports of a kernel's races, by the name of the object.
using KnownRaces = std::map<std::string, std::shared_ptr<const Report>, std::less<>>;

/// What all threads share during one pass over the groups of a launch.
class PassState {
 public:
  /// A race on one of the known objects is not looked into again.
  PassState(const Journal::Options& options, KnownRaces knownRaces)
      : journal(options), knownRaces_(std::move(knownRaces)) {}

  Journal journal;

  CheckSet checks() const { return journal.options().checks; }
  bool isInOrder() const { return journal.options().isInOrder; }
  bool isFinal() const { return journal.options().isFinal; }

  /// Only running all groups in order, as exact code, can tell more. So this pass may end at once.
  void giveUp() { isGivenUp_.store(true, std::memory_order_relaxed); }
  bool isGivenUp() const { return isGivenUp_.load(std::memory_order_relaxed); }

  /// Whether the race that was noticed on the object has been reported before. If so, it counts as repeated.
  bool repeatsRaceOn(const KernelObject& object) {
    const auto known = knownRaces_.find(object.name);
    if (known == knownRaces_.end()) return false;
    const std::lock_guard lock(mutex_);
    repeatedRaces_.insert(*known);
    return true;
  }
  const KnownRaces& repeatedRaces() const { return repeatedRaces_; }

 private:
  const KnownRaces knownRaces_;
  std::atomic<bool> isGivenUp_ = false;
  std::mutex mutex_;
  KnownRaces repeatedRaces_;
};

}  // namespace clarify::checker
