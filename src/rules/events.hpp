#pragma once

#include "rules/parameters.hpp"

namespace clarify::rules {

/// `event` names an entry of a list, which was made by `madeBy`.
Refusal awaitedEventFailed(std::string_view event, const Origin& madeBy, cl_int status);

/// For a call that has waited on a queue. `status` is that of a command which failed there, or CL_SUCCESS.
void checkNoEarlierFailure(cl_int status);
void checkIsUserEvent(cl_command_type type, const Origin& madeBy);
void checkUserEventStatus(cl_int status);
Refusal userEventAlreadySet(cl_int status);

void checkCallbackStatus(cl_int status);
void checkHasTimes(cl_command_type type, bool queueProfiles, cl_int status, const Origin& madeBy);

}  // namespace clarify::rules
