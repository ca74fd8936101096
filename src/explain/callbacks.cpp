#include "explain/callbacks.hpp"

#include "explain/stand_ins.hpp"
#include "explain/tracking.hpp"
#include "support/immortal.hpp"

namespace clarify::explain {
namespace {

/// A driver gets a number and not a pointer, since it may or may not call back after it has refused a call.
struct Tickets {
  std::mutex mutex;
  uintptr_t count = 0;
  std::unordered_map<uintptr_t, RelayedCallback> callbacks;
};

Tickets& tickets() {
  static const Immortal<Tickets> instance;
  return *instance;
}

std::function<void(void*)> keep(std::shared_ptr<Object> object) {
  return [object = std::move(object)](void* /*handle*/) {};
}

}  // namespace

void* addRelayedCallback(RelayedCallback callback) {
  const std::lock_guard lock(tickets().mutex);
  const uintptr_t ticket = ++tickets().count;
  tickets().callbacks.emplace(ticket, std::move(callback));
  return reinterpret_cast<void*>(ticket);
}

RelayedCallback takeRelayedCallback(void* ticket) {
  const std::lock_guard lock(tickets().mutex);
  auto entry = tickets().callbacks.extract(reinterpret_cast<uintptr_t>(ticket));
  return entry ? std::move(entry.mapped()) : RelayedCallback();
}

std::function<void(void*)> keepStandIn(cl_event event) {
  std::shared_ptr<Event> standIn = standInFor<Event>(event);
  if (standIn) standIn->noteCallback();
  return keep(std::move(standIn));
}

std::function<void(void*)> keepStandIn(cl_program program) { return keep(standInFor<Program>(program)); }
std::function<void(void*)> keepStandIn(cl_command_queue queue) { return keep(standInFor<Queue>(queue)); }

std::function<void(void*)> trackLinkOnce(std::optional<api::NamedCommit> commit) {
  struct Link {
    std::optional<api::NamedCommit> commit;
    std::once_flag tracked;
    std::shared_ptr<Program> standIn;
  };
  return [link = std::make_shared<Link>(std::move(commit))](void* program) {
    if (!program) return;
    std::call_once(link->tracked, [&] {
      link->commit ? track(*link->commit, "clLinkProgram", {.result = program}) : forget(program);
      markBuildsStale(static_cast<cl_program>(program));
      link->standIn = standInFor<Program>(program);
    });
  };
}

}  // namespace clarify::explain
