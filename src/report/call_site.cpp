#include "report/call_site.hpp"

#include <unwind.h>

#include <array>
#include <atomic>
#include <chrono>
#include <map>
#include <mutex>
#include <set>

#include "report/native_frames.hpp"
#include "report/python_frames.hpp"
#include "report/test_names.hpp"
#include "support/immortal.hpp"
#include "support/text.hpp"

namespace clarify {
namespace {

/// Return addresses. There is room for Clarify's frames, the loader's, those of a library such as OpenCV, and the
/// application's.
using Frames = std::array<uintptr_t, 32>;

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

/// A rate limiter. A capture takes a few microseconds, so after a burst this allows one every 2 ms, which is under a
/// hundredth of the time.
bool isCaptureAllowed(CallSite::Purpose purpose) {
  using namespace std::chrono_literals;
  constexpr std::chrono::nanoseconds kPrice = 2ms;
  const std::chrono::nanoseconds burst = (purpose == CallSite::Purpose::History ? 500 : 16) * kPrice;
  static std::array<std::atomic<int64_t>, 3> accounts;
  std::atomic<int64_t>& paidUntil = accounts[static_cast<size_t>(purpose)];
  timespec clock{};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &clock);
  const int64_t now = std::chrono::nanoseconds(std::chrono::seconds(clock.tv_sec)).count() + clock.tv_nsec;
  const int64_t before = paidUntil.load(std::memory_order_relaxed);
  if (before > now + burst.count()) return false;
  paidUntil.store(std::max(before, now) + kPrice.count(), std::memory_order_relaxed);
  return true;
}

}  // namespace

struct CallSite::Trace {
  Frames frames{};
  std::vector<HostFrame> script;

  auto operator<=>(const Trace&) const = default;
};

void CallSite::alwaysCapture() { capturesAlways = true; }

CallSite CallSite::captureIfCheap(Purpose purpose) {
  return capturesAlways || isCaptureAllowed(purpose) ? capture() : CallSite();
}

CallSite CallSite::capture() {
  constexpr size_t kMostKept = 65536;
  struct Known {
    std::mutex mutex;
    std::set<Trace> traces;
    std::set<std::string> tests;
  };
  static const Immortal<Known> known;
  Trace trace{.script = currentPythonFrames()};
  if (trace.script.empty() || !isPythonProgram()) trace.frames = walkStack();
  std::string test = currentPytestTest();
  const std::lock_guard lock(known->mutex);
  CallSite site;
  if (known->traces.size() < kMostKept || known->traces.contains(trace))
    site.trace_ = &*known->traces.insert(std::move(trace)).first;
  if (!test.empty()) site.test_ = &*known->tests.insert(std::move(test)).first;
  return site;
}

StackTrace CallSite::stackTrace() const {
  return trace_ ? StackTrace{applicationAddressesIn(trace_->frames), trace_->script} : StackTrace();
}

std::optional<HostPlace> CallSite::place() const {
  struct Known {
    std::mutex mutex;
    std::map<const Trace*, std::optional<HostPlace>> places;
  };
  static const Immortal<Known> known;
  std::unique_lock lock(known->mutex);
  if (!known->places.contains(trace_)) {
    // The dynamic linker has a lock of its own, which a library's constructor may hold while it calls OpenCL.
    lock.unlock();
    std::optional<HostPlace> found = stackTrace().place();
    lock.lock();
    known->places.emplace(trace_, std::move(found));
  }
  std::optional<HostPlace> place = known->places[trace_];
  if (place && test_) place->test = *test_;
  return place;
}

std::optional<HostPlace> StackTrace::place() const {
  // A program that embeds Python may be called back by its script, and then make the call itself.
  const bool isCalledByExecutable = !native.empty() && native.front().isInExecutable;
  return script.empty() || isCalledByExecutable ? nativePlaceIn(native) : pythonPlaceIn(script);
}

std::string HostFrame::text() const {
  if (line != 0) return format("{}:{}", file, line);
  return function.empty() ? file : format("{} ({})", function, file);
}

std::string Origin::text() const {
  const std::optional<HostPlace> place = site.place();
  return place ? format("{} at {}", call, place->text()) : call;
}

}  // namespace clarify
