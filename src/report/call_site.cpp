#include "report/call_site.hpp"

#include <unwind.h>

#include <array>
#include <atomic>
#include <chrono>
#include <mutex>
#include <set>

#include "report/native_frames.hpp"
#include "report/python_frames.hpp"
#include "support/immortal.hpp"
#include "support/text.hpp"

namespace clarify {
namespace {

/// Return addresses. There is room for Clarify's frames, the loader's, those of a wrapper such as opencl.hpp, and the
/// application's.
using Frames = std::array<uintptr_t, 16>;

Frames walkStack() {
  struct Walk {
    Frames frames{};
    size_t count = 0;
  } walk;
  _Unwind_Backtrace(
      [](_Unwind_Context* frame, void* data) {
        auto& [frames, count] = *static_cast<Walk*>(data);
        frames.at(count++) = _Unwind_GetIP(frame);
        return count == frames.size() ? _URC_END_OF_STACK : _URC_NO_REASON;
      },
      &walk);
  return walk.frames;
}

std::atomic<bool> capturesAlways = false;

/// A rate limiter. A capture takes a few microseconds, so after a burst of 500 this allows one every 2 ms, which is
/// under a hundredth of the time.
bool isCaptureAllowed() {
  using namespace std::chrono_literals;
  constexpr std::chrono::nanoseconds kPrice = 2ms;
  constexpr std::chrono::nanoseconds kBurst = 500 * kPrice;
  static std::atomic<int64_t> paidUntil;
  timespec clock{};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &clock);
  const int64_t now = std::chrono::nanoseconds(std::chrono::seconds(clock.tv_sec)).count() + clock.tv_nsec;
  const int64_t before = paidUntil.load(std::memory_order_relaxed);
  if (before > now + kBurst.count()) return false;
  paidUntil.store(std::max(before, now) + kPrice.count(), std::memory_order_relaxed);
  return true;
}

}  // namespace

struct CallSite::Trace {
  Frames frames{};
  std::string script;
  unsigned scriptLine = 0;

  auto operator<=>(const Trace&) const = default;
};

void CallSite::alwaysCapture() { capturesAlways = true; }
CallSite CallSite::captureIfCheap() { return capturesAlways || isCaptureAllowed() ? capture() : CallSite(); }

CallSite CallSite::capture() {
  constexpr size_t kMostKept = 65536;
  static const Immortal<std::set<Trace>> known;
  static const Immortal<std::mutex> mutex;
  Trace trace;
  std::optional<HostPlace> script = currentPythonLine();
  if (script) trace = {.script = std::move(script->file), .scriptLine = script->line};
  if (!script || !isPythonProgram()) trace.frames = walkStack();
  const std::lock_guard lock(*mutex);
  return known->size() < kMostKept ? CallSite(&*known->insert(std::move(trace)).first) : CallSite();
}

std::optional<HostPlace> CallSite::place() const {
  if (!trace_) return std::nullopt;
  // A program that embeds Python may be called back by its script, and then make the call itself.
  if (trace_->scriptLine != 0 && !isCalledByExecutable(trace_->frames))
    return HostPlace{trace_->script, trace_->scriptLine};
  return applicationPlaceIn(trace_->frames);
}

std::string HostPlace::text() const {
  if (line != 0) return format("{}:{}", file, line);
  return function.empty() ? file : format("{} ({})", function, file);
}

std::string Origin::text() const {
  const std::optional<HostPlace> place = site.place();
  return place ? format("{} at {}", call, place->text()) : call;
}

}  // namespace clarify
