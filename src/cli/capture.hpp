#pragma once

#include <functional>

#include "cli/environment.hpp"
#include "cli/session.hpp"

namespace clarify::cli {

struct CaptureRequest {
  std::string folder;  ///< Empty if nothing is captured.
  Words kernels;       ///< This and the next are not used under `check`, which makes the choice itself.
  unsigned launch = 0;
};

/// Calls `run`, which runs the user's command under that verb, and then lists the new captures. Returns its status.
int runWithCaptures(Session& session, const std::string& verb, const CaptureRequest& request,
                    const std::function<int()>& run);

struct ReplayRequest {
  std::string file;
  std::string source;
  DeviceOptions devices;
  double tolerance = 0;
  unsigned repeats = 1;
  bool printsSource = false;
};

/// Whether another `clarify` command has started this process, and watches it.
bool isWatched();
/// Runs a watched process that replays, so that a crash or a hang is explained. Returns a status as waitpid gives it.
int superviseReplay(Session& session, const ReplayRequest& request);
/// For a watched process, or to print the source. Returns the exit status.
int replayHere(const ReplayRequest& request);

}  // namespace clarify::cli
