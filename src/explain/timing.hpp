#pragma once

#include "api/boundary.hpp"
#include "api/layer_info.hpp"
#include "explain/hidden_profiling.hpp"
#include "observers/timeline/timeline.hpp"
#include "support/settings.hpp"

// Enters the application's calls in the timeline, under --times and --trace.

namespace clarify::explain {

/// Null unless a timeline is kept.
inline Timekeeper* timekeeper() {
  // Below a layer, Clarify's driver keeps the timeline.
  static Timekeeper* const kKeeper = api::isWatchedByExplain() ? timeline::start(settings()) : nullptr;
  return kKeeper;
}

using Commit = std::optional<api::NamedCommit>;

/// What any clEnqueue* call has, whether or not the rules could judge it.
struct EnqueueCall {
  const char* name;
  cl_command_queue queue;  ///< Null for a command buffer.
  cl_kernel kernel;        ///< Null unless it is a launch.
  cl_event* event;
};

// The last parameter of each makes the call on the driver, and tracks it.
Outcome timeEnqueue(const EnqueueCall& enqueue, const Commit& commit, const std::function<Outcome(cl_event*)>& call);
Outcome timeWait(const char* name, cl_command_queue queue, const Commit& commit, const std::function<Outcome()>& call);
/// `program` is null for a link, which makes one.
Outcome timeBuild(const char* name, cl_program program, std::span<const cl_device_id> devices, const char* options,
                  const std::function<Outcome()>& call);
Outcome timeCreation(const char* name, const Commit& commit, const std::function<Outcome()>& call);

/// Lets the builds of a program that was made from these be told from others. It passes the outcome on.
Outcome rememberBinaries(const Outcome& made, size_t count, const size_t* sizes, const unsigned char** binaries);

/// Makes a call through `call`, which takes its arguments, and may change them so that the driver measures times.
template <api::CallName kName, class... Parameters>
[[gnu::noinline]] Outcome withTimeline(std::tuple<Parameters...> all, const Commit& commit, const auto& call) {
  constexpr std::string_view kCall = kName.text.data();
  const char* name = kName.text.data();
  const auto unchanged = [&] { return call(all); };
  const auto replacing = [&]<class Type>(Type argument) {
    std::get<Type>(all) = argument;
    return call(all);
  };
  const auto first = [&]<class Type>(Type none) {
    if constexpr ((std::is_same_v<Parameters, Type> || ...)) return std::get<Type>(all);
    return none;
  };
  const auto query = [](auto /*handle*/, auto... rest) { return Query{rest...}; };
  if constexpr ((std::is_same_v<Parameters, cl_event*> || ...)) {
    const EnqueueCall enqueue{name, first(cl_command_queue()), first(cl_kernel()), std::get<cl_event*>(all)};
    // This is the one call that must fail without an event.
    if (kCall == "clEnqueueMarker" && !enqueue.event) return unchanged();
    return timeEnqueue(enqueue, commit, std::cref(replacing));
  } else if constexpr (kCall == "clFinish" || kCall == "clWaitForEvents") {
    return timeWait(name, first(cl_command_queue()), commit, unchanged);
  } else if constexpr (kCall == "clBuildProgram" || kCall == "clCompileProgram" || kCall == "clLinkProgram") {
    const std::span devices(std::get<2>(all), std::get<2>(all) ? std::get<1>(all) : 0);
    return timeBuild(name, first(cl_program()), devices, std::get<3>(all), unchanged);
  } else if constexpr (kCall == "clCreateProgramWithBinary") {
    return rememberBinaries(unchanged(), std::get<1>(all), std::get<3>(all), std::get<4>(all));
  } else if constexpr (kCall.starts_with("clCreateBuffer") || kCall.starts_with("clCreateImage")) {
    return timeCreation(name, commit, unchanged);
  } else if constexpr (kCall.starts_with("clCreateCommandQueue")) {
    return createProfiledQueue(std::get<2>(all), replacing);
  } else if constexpr (kCall == "clSetCommandQueueProperty") {
    return setQueueProperty(std::get<0>(all), std::get<1>(all), std::get<2>(all), std::get<3>(all), replacing);
  } else if constexpr (kCall == "clGetCommandQueueInfo") {
    return queryQueue(std::get<0>(all), std::apply(query, all), unchanged);
  } else if constexpr (kCall == "clGetEventInfo") {
    return queryEvent(std::get<0>(all), std::apply(query, all), unchanged);
  } else if constexpr (kCall == "clGetEventProfilingInfo") {
    return queryProfiling(std::get<0>(all), unchanged);
  } else {
    if constexpr (kCall == "clReleaseCommandQueue" || kCall == "clReleaseContext" || kCall == "clGetContextInfo")
      timeline::releaseFinishedEvents();
    return unchanged();
  }
}

}  // namespace clarify::explain
