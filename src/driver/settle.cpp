#include "report/publish.hpp"
#include "support/activity.hpp"

/// The Python package calls this after each test and each cell, so that their reports are complete and the next one
/// gets its own. Returns 0 if commands were still running when the time was up.
extern "C" [[gnu::visibility("default")]] int clarifySettle(int milliseconds) {
  const bool isIdle = clarify::Activity::awaitTasks(std::chrono::milliseconds(milliseconds));
  clarify::settleReports();
  return isIdle ? 1 : 0;
}
