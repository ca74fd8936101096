#include "observers/checker/wait_hazards.hpp"

#include <deque>
#include <unordered_map>

#include "observers/checker/host_findings.hpp"
#include "runtime/callbacks.hpp"

namespace clarify::checker {
namespace {

/// The commands from one of the awaited to the nearest user event that holds it up. Empty if there is none.
std::vector<const CommandTrace*> pathToUserEvent(std::span<const TracePointer> awaited) {
  std::unordered_map<const CommandTrace*, const CommandTrace*> waiter;
  std::deque<const CommandTrace*> open;
  const auto reach = [&](const TracePointer& command, const CommandTrace* from) {
    if (!command->isFinished && waiter.emplace(command.get(), from).second) open.push_back(command.get());
  };
  for (const TracePointer& command : awaited) reach(command, nullptr);
  for (; !open.empty(); open.pop_front()) {
    const CommandTrace* next = open.front();
    if (next->isUserEvent()) {
      std::vector<const CommandTrace*> path;
      for (; next; next = waiter.at(next)) path.push_back(next);
      std::ranges::reverse(path);
      return path;
    }
    for (const TracePointer& dependency : next->dependencies) reach(dependency, next);
  }
  return {};
}

/// The call that waits. Null for a wait that cannot block, since its event is known to be complete.
const char* blockingCall(const HostWait& wait, std::span<const TracePointer> awaited) {
  if (std::holds_alternative<QueueId>(wait)) return "clFinish";
  const CommandTrace& event = *awaited.front();
  if (event.isUserEvent() ? event.isFinished : event.isSeen()) return nullptr;
  return event.isBlocking ? event.origin.call : "clWaitForEvents";
}

}  // namespace

Reports checkStartOfWait(const HostWait& wait, std::span<const TracePointer> awaited) {
  Reports reports;
  if (isInCallback(CallbackKind::Event) || isInCallback(CallbackKind::Destructor)) {
    if (const char* call = blockingCall(wait, awaited)) reports.push_back(waitInCallback({call, CallSite::capture()}));
  }
  for (const TracePointer& command : awaited) {
    for (const TracePointer& other : command->unflushed) {
      if (other->isSeen() || other->isFlushed()) continue;
      reports.push_back(unflushedQueue(*command, *other));
      return reports;
    }
  }
  return reports;
}

Reports checkLongWait(std::span<const TracePointer> awaited) {
  const std::vector<const CommandTrace*> path = pathToUserEvent(awaited);
  return path.empty() ? Reports() : Reports{stuckOnUserEvent(path)};
}

/// Only now is it known who sets the user events.
Reports checkEndOfWait(std::span<const TracePointer> awaited) {
  for (const TracePointer& command : awaited) {
    const std::shared_ptr<const CommandName> caller = std::exchange(command->unflushedCaller, nullptr);
    if (caller && !caller->isFlushed()) return {callbackOfUnflushedCommand(*command, *caller)};
  }
  return {};
}

}  // namespace clarify::checker
