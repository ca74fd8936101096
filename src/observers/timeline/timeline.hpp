#pragma once

#include "runtime/timekeeper.hpp"

namespace clarify {
struct Settings;
}

namespace clarify::timeline {

/// The timekeeper of this process, or null if it keeps no timeline. Call it once.
Timekeeper* start(const Settings& chosen);

// The rest is for `explain`, whose application shares the driver's objects with the timeline.

/// Releases the events of the commands that have finished, so that they keep no queue or context alive.
void releaseFinishedEvents();
/// Whether the timeline has a reference to the event.
bool holdsEvent(cl_event event);

}  // namespace clarify::timeline
