#include "rules/events.hpp"

#include "report/names.hpp"

namespace clarify::rules {
namespace {

/// PoCL and many programs fail an event with -1 whatever the reason, and do not mean CL_DEVICE_NOT_FOUND.
std::string statusText(cl_int status) {
  return format("{} ({})", status, status == CL_DEVICE_NOT_FOUND ? "which names no cause" : errorName(status));
}

}  // namespace

Refusal awaitedEventFailed(std::string_view event, const Origin& madeBy, cl_int status) {
  return Refusal(Rule::AwaitedEventFailed, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, "{} failed with status {}",
                 event, statusText(status))
      .note("it was made by {}", madeBy)
      .note("a command that waits for a failed event does not run, and fails too");
}

void checkNoEarlierFailure(cl_int status) {
  if (status == CL_SUCCESS) return;
  Refusal(Rule::AwaitedEventFailed, status == CL_OUT_OF_HOST_MEMORY ? status : CL_OUT_OF_RESOURCES,
          "an earlier command in the queue failed with status {}", statusText(status))
      .note("the memory that it was to write may hold old or partial results")
      .help("the report of that command, above, has the cause")
      .raise();
}

void checkIsUserEvent(cl_command_type type, const Origin& madeBy) {
  if (type == CL_COMMAND_USER) return;
  Refusal(Rule::WrongHandleKind, CL_INVALID_EVENT, "event is not a user event")
      .note("it was made by {}", madeBy)
      .help("only an event from clCreateUserEvent can be set")
      .raise();
}

void checkUserEventStatus(cl_int status) {
  if (status > CL_COMPLETE) unknownConstant("execution_status", status, "CL_COMPLETE or negative").raise();
}

Refusal userEventAlreadySet(cl_int status) {
  return Refusal(Rule::UserEventAlreadySet, CL_INVALID_OPERATION, "the user event was already set, to {}", status)
      .help("a user event can be set once; create a new one for each use");
}

void checkCallbackStatus(cl_int status) {
  if (status < CL_COMPLETE || status > CL_SUBMITTED) {
    unknownConstant("command_exec_callback_type", status, "CL_SUBMITTED, CL_RUNNING or CL_COMPLETE").raise();
  }
}

void checkHasTimes(cl_command_type type, bool queueProfiles, cl_int status, const Origin& madeBy) {
  if (type == CL_COMMAND_USER)
    Refusal(Rule::ProfilingNotEnabled, CL_PROFILING_INFO_NOT_AVAILABLE, "a user event records no times").raise();
  if (!queueProfiles) {
    Refusal(Rule::ProfilingNotEnabled, CL_PROFILING_INFO_NOT_AVAILABLE,
            "the event has no times, since its queue does not record any")
        .note("it was made by {}", madeBy)
        .help("create the queue with CL_QUEUE_PROFILING_ENABLE")
        .raise();
  }
  if (status == CL_COMPLETE) return;
  Refusal refusal(Rule::ProfilingNotReady, CL_PROFILING_INFO_NOT_AVAILABLE,
                  "the event has no times, since its command has {}", status < 0 ? "failed" : "not completed");
  refusal.note("it was made by {}", madeBy)
      .help("call clWaitForEvents first, and check the code that it returns")
      .raise();
}

}  // namespace clarify::rules
