#include "explain/hidden_profiling.hpp"

#include <cstring>
#include <map>
#include <utility>

#include "explain/stand_ins.hpp"
#include "observers/timeline/timeline.hpp"
#include "support/immortal.hpp"

namespace clarify::explain {
namespace {

using PropertyList = std::vector<cl_queue_properties>;

/// The queues that did not ask for profiling, each with the list that it was made from. An entry outlives its queue,
/// whose events may still be asked, until the driver reuses the address.
class HiddenQueues {
 public:
  /// Without a list, the queue is not hidden.
  void note(const void* queue, std::optional<PropertyList> list) {
    const std::lock_guard lock(mutex_);
    queues_.erase(queue);
    if (queue && list) queues_[queue] = {std::move(*list)};
  }

  bool has(cl_command_queue queue) {
    const std::lock_guard lock(mutex_);
    return queues_.contains(queue);
  }

  std::optional<PropertyList> find(cl_command_queue queue) {
    const std::lock_guard lock(mutex_);
    const auto known = queues_.find(queue);
    return known == queues_.end() ? std::nullopt : std::optional(known->second.list);
  }

  void pause(cl_command_queue queue, bool pauses) {
    const std::lock_guard lock(mutex_);
    const auto known = queues_.find(queue);
    if (known != queues_.end() && std::exchange(known->second.isPaused, pauses) != pauses)
      real().clSetCommandQueueProperty(queue, CL_QUEUE_PROFILING_ENABLE, !pauses, nullptr);
  }

 private:
  struct Hidden {
    PropertyList list;
    bool isPaused = false;
  };

  std::mutex mutex_;
  std::map<const void*, Hidden> queues_;
};

HiddenQueues& hiddenQueues() {
  static const Immortal<HiddenQueues> queues;
  return *queues;
}

bool needsProfiling(cl_command_queue_properties flags) {
  return !(flags & (CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_ON_DEVICE));
}

/// If the driver refuses profiling, the application gets the answer to its own request.
template <class Properties>
Outcome create(bool triesProfiling, Properties profiled, Properties asked, PropertyList askedList,
               const std::function<Outcome(Properties)>& call) {
  Outcome made = triesProfiling ? call(profiled) : Outcome();
  const bool isHidden = made.result != nullptr;
  if (!isHidden) made = call(asked);
  hiddenQueues().note(made.result, isHidden ? std::optional(std::move(askedList)) : std::nullopt);
  return made;
}

}  // namespace

Outcome createProfiledQueue(cl_command_queue_properties flags,
                            const std::function<Outcome(cl_command_queue_properties)>& call) {
  return create(needsProfiling(flags), flags | CL_QUEUE_PROFILING_ENABLE, flags, {}, call);
}

Outcome createProfiledQueue(const cl_queue_properties* list,
                            const std::function<Outcome(const cl_queue_properties*)>& call) {
  PropertyList asked;
  PropertyList profiled = {CL_QUEUE_PROPERTIES, 0};
  size_t mentions = 0;
  for (const cl_queue_properties* pair = list; pair && pair[0] != 0; pair += 2) {
    asked.insert(asked.end(), pair, pair + 2);
    if (pair[0] == CL_QUEUE_PROPERTIES && mentions++ == 0) {
      profiled[1] = pair[1];
    } else {
      profiled.insert(profiled.end(), pair, pair + 2);
    }
  }
  if (list) asked.push_back(0);
  profiled.push_back(0);
  const bool triesProfiling = needsProfiling(profiled[1]);
  profiled[1] |= CL_QUEUE_PROFILING_ENABLE;
  return create<const cl_queue_properties*>(triesProfiling, profiled.data(), list, std::move(asked), call);
}

Outcome setQueueProperty(cl_command_queue queue, cl_command_queue_properties flags, bool enables,
                         cl_command_queue_properties* old,
                         const std::function<Outcome(cl_command_queue_properties)>& call) {
  constexpr cl_command_queue_properties kProfiling = CL_QUEUE_PROFILING_ENABLE;
  const bool wasHidden = isProfilingHidden(queue);
  const Outcome outcome = call(enables ? flags : flags & ~kProfiling);
  if (outcome.code != CL_SUCCESS) return outcome;
  if (old && wasHidden) *old &= ~kProfiling;
  if ((flags & kProfiling) && enables == wasHidden)
    hiddenQueues().note(queue, enables ? std::nullopt : std::optional(PropertyList()));
  return outcome;
}

bool isProfilingHidden(cl_command_queue queue) { return hiddenQueues().has(queue); }

void pauseProfiling(cl_command_queue queue, bool pauses) { hiddenQueues().pause(queue, pauses); }

Outcome queryQueue(cl_command_queue queue, const Query& query, const std::function<Outcome()>& call) {
  if (query.name == CL_QUEUE_REFERENCE_COUNT) timeline::releaseFinishedEvents();
  const std::optional<PropertyList> asked = hiddenQueues().find(queue);
  size_t bytes = 0;
  if (asked && query.name == CL_QUEUE_PROPERTIES_ARRAY &&
      real().clGetCommandQueueInfo(queue, query.name, 0, nullptr, &bytes) == CL_SUCCESS) {
    bytes = asked->size() * sizeof(cl_queue_properties);
    if (query.value && query.capacity < bytes) return {.code = CL_INVALID_VALUE};
    if (query.value && bytes != 0) std::memcpy(query.value, asked->data(), bytes);
    if (query.size) *query.size = bytes;
    return {};
  }
  const Outcome outcome = call();
  if (asked && query.name == CL_QUEUE_PROPERTIES && query.value && outcome.code == CL_SUCCESS)
    *static_cast<cl_command_queue_properties*>(query.value) &= ~cl_command_queue_properties{CL_QUEUE_PROFILING_ENABLE};
  return outcome;
}

Outcome queryEvent(cl_event event, const Query& query, const std::function<Outcome()>& call) {
  if (query.name != CL_EVENT_REFERENCE_COUNT || !query.value) return call();
  timeline::releaseFinishedEvents();
  const Outcome outcome = call();
  if (outcome.code == CL_SUCCESS && timeline::holdsEvent(event)) --*static_cast<cl_uint*>(query.value);
  return outcome;
}

Outcome queryProfiling(cl_event event, const std::function<Outcome()>& call) {
  auto* queue = vendor::ask<cl_command_queue>(real().clGetEventInfo, event, CL_EVENT_COMMAND_QUEUE);
  return isProfilingHidden(queue) ? Outcome{.code = CL_PROFILING_INFO_NOT_AVAILABLE} : call();
}

}  // namespace clarify::explain
