#pragma once

// What the driver needs to know when a library of `clarify explain` watches it.

namespace clarify::api {

/// Whether there is such a library, in the loader's place or as one of its layers.
bool hasWatcher();

/// To be asked before a report about the call that this thread is in. False if it is one that the watcher has made for
/// itself.
bool mayReportCall();

}  // namespace clarify::api
