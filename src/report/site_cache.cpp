#include "report/site_cache.hpp"

#include <unwind.h>

#include <mutex>

#include "report/python_frames.hpp"
#include "report/python_stack.hpp"
#include "support/hash.hpp"

namespace clarify {
namespace {

/// Other processors keep a return address anywhere in the frame.
#ifdef __x86_64__
constexpr bool kPushesReturnAddress = true;
#else
constexpr bool kPushesReturnAddress = false;
#endif

struct Walk {
  uintptr_t base;
  std::vector<const uintptr_t*> places;
};

_Unwind_Reason_Code notePlace(_Unwind_Context* frame, void* data) {
  constexpr size_t kMostFrames = 32;
  auto& [base, places] = *static_cast<Walk*>(data);
  if (_Unwind_GetCFA(frame) <= base) return _URC_NO_REASON;
  const uintptr_t* place = reinterpret_cast<const uintptr_t*>(_Unwind_GetCFA(frame)) - 1;
  // The outermost frame and that of a signal were not called.
  if (_Unwind_GetIP(frame) == 0 || *place != _Unwind_GetIP(frame)) return _URC_END_OF_STACK;
  places.push_back(place);
  return places.size() == kMostFrames ? _URC_END_OF_STACK : _URC_NO_REASON;
}

}  // namespace

/// After `alloca` a place may hold anything, which only makes the stack count as new.
__attribute__((no_sanitize("address"))) CallSite SiteCache::capture() {
  constexpr size_t kMostSteps = size_t{1} << 17;
  const uint64_t script = hashOfPythonStack();
  const bool needsNative = script == 0 || !isPythonProgram();
  if (needsNative && !kPushesReturnAddress) return CallSite::capture();
  const auto base = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
  const uint64_t start = mixIntoHash(script, needsNative ? base : 0);
  std::unique_lock lock(lock_);
  for (auto step = steps_.find(start); step != steps_.end();
       step = steps_.find(mixIntoHash(step->first, *step->second.next))) {
    if (!step->second.next) return step->second.site;
  }
  // Unwinding takes the dynamic linker's lock.
  lock.unlock();
  const CallSite site = CallSite::capture();
  Walk walk{base};
  if (needsNative) _Unwind_Backtrace(notePlace, &walk);
  lock.lock();
  if (steps_.size() > kMostSteps) steps_.clear();
  uint64_t hash = start;
  for (const uintptr_t* place : walk.places) {
    steps_[hash] = {place};
    hash = mixIntoHash(hash, *place);
  }
  steps_[hash] = {nullptr, site};
  return site;
}

}  // namespace clarify
