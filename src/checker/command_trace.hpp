#pragma once

#include <deque>
#include <map>

#include "checker/allocation.hpp"
#include "report/report.hpp"

namespace clarify::checker {

using Reports = std::vector<Report>;
using TracePointer = std::shared_ptr<CommandTrace>;

/// What a command does to memory. A launch fills it in as it runs.
struct Effects {
  enum class Kind : uint8_t { Transfer, Launch, Map, Unmap };

  Kind kind = Kind::Transfer;
  std::vector<Touch> touches;  ///< Of a transfer: the target, and then any source.
  std::string kernel;
  Reports findings;
};

/// Commands that surely run one after another: those of an in-order queue, or else a single one.
struct Timeline {
  /// Those that the host has not seen complete.
  std::deque<TracePointer> unseen;
};

struct QueueTrace {
  std::shared_ptr<Timeline> timeline;  ///< Null if the queue is out of order.
  TracePointer barrier;
  std::vector<TracePointer> loose;
  uint64_t flushedAt = 0;
};

/// A command or a user event. Times are ticks of one counter that the host's calls advance.
struct CommandTrace {
  static constexpr uint64_t kNever = UINT64_MAX;

  /// Such as `kernel 'fill' (clEnqueueNDRangeKernel at main.c:12)`.
  std::string text() const { return kernel.empty() ? origin.text() : format("kernel '{}' ({})", kernel, origin); }

  Origin origin;
  std::string kernel;
  std::weak_ptr<QueueTrace> queue;
  std::shared_ptr<Timeline> timeline;  ///< Null for a user event.
  uint64_t enqueuedAt = 0;
  uint64_t releasedAt = 0;  ///< When the host did the last thing that it waits for.
  uint64_t seenAt = kNever;
  bool isFinished = false;
  std::vector<TracePointer> dependencies;  ///< Until it has finished.
  /// From then on: for each timeline, the tick of the latest unseen command that it follows.
  std::map<std::shared_ptr<Timeline>, uint64_t> follows;
  /// Commands of other queues that it depends on, and that were not flushed when it was enqueued.
  std::vector<TracePointer> unflushed;
};

}  // namespace clarify::checker
