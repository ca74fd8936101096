#pragma once

#include <atomic>
#include <chrono>
#include <deque>
#include <mutex>

#include "devices/cpu/paired_timings.hpp"
#include "toolchain/toolchain.hpp"

namespace clarify::cpu {

/// The code of one variant. A cost model is always wrong on some processor, so while the kernel keeps running, the
/// plans that the compiler names as rivals are compiled in the background, one after another, and take turns with the
/// best one so far on real launches. The cache keeps the outcome. Any thread may call it.
class PlanContest {
 public:
  /// These must outlive the contest.
  struct Source {
    const toolchain::Toolchain& toolchain;
    const Module& module;
    const std::string& moduleDigest;
  };
  /// Either may be null.
  struct Hooks {
    std::function<void()> whileCompiling;  ///< Only the constructor calls it.
    std::function<void(const CodeRequest&)> onChosen;
  };

  /// Gets the first code. Throws a Refusal if none can be made.
  PlanContest(Source source, CodeRequest request, bool triesRivals, Hooks hooks);

  /// All code stays loaded as long as the contest exists.
  const toolchain::KernelCode& best() const { return *best_.load(std::memory_order_acquire); }
  /// The code for a launch that is about to start. Its time must then be recorded.
  const toolchain::KernelCode& enter();
  void record(const toolchain::KernelCode& code, std::chrono::nanoseconds time, uint64_t items);

 private:
  CodeRequest requestFor(const std::optional<LaneChoice>& rival) const;
  const toolchain::KernelCode& load(const std::optional<LaneChoice>& rival,
                                    const std::function<void()>& whileCompiling = nullptr);
  void prepareRival();
  void endTrial(bool hasRivalWon);

  Source source_;
  CodeRequest request_;
  std::function<void(const CodeRequest&)> onChosen_;
  std::atomic<const toolchain::KernelCode*> best_ = nullptr;
  std::atomic<const toolchain::KernelCode*> rival_ = nullptr;
  std::atomic<bool> isOver_ = true;
  std::atomic<int64_t> timeToNextStep_;  ///< In nanoseconds of launches.

  std::mutex mutex_;  ///< Guards the rest.
  std::deque<toolchain::KernelCode> codes_;
  Trials trials_;
  PairedTimings timings_;
  bool isRivalWarm_ = false;
  std::optional<std::chrono::steady_clock::time_point> compilingSince_;
  std::chrono::nanoseconds compileTime_{};
};

}  // namespace clarify::cpu
