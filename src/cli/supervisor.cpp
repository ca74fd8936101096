#include "cli/supervisor.hpp"

#include <sys/wait.h>

#include <algorithm>

#include "cli/child_process.hpp"
#include "report/publish.hpp"

namespace clarify::cli {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

/// That of the `timeout` command.
constexpr int kTimedOut = 124;

/// Each stays the same for as long as one command runs or one wait lasts. The commands come first.
std::vector<std::string> activitiesOf(const ProcessState& state) {
  std::vector<std::string> keys;
  if (!state.isAlive) return keys;
  for (const RecordedCommand& command : state.commands) {
    if (command.isUnfinished && !command.isInOtherDriver)
      keys.push_back(format("{} runs {}", state.path.native(), command.serial));
  }
  for (const RecordedWait& wait : state.waits) keys.push_back(format("{} waits {}", state.path.native(), wait.key));
  return keys;
}

class Supervisor {
 public:
  Supervisor(const Invocation& invocation, const std::filesystem::path& folder, double timeout)
      : invocation_(invocation), folder_(folder), timeout_(timeout), child_(invocation.command) {}

  int run() {
    const auto interval = std::chrono::duration_cast<std::chrono::milliseconds>(timeout_ / 10);
    const auto patience = timeout_ == 0s ? std::nullopt : std::optional(std::clamp(interval, 10ms, 500ms));
    while (!child_.status()) {
      if (const std::optional<siginfo_t> signal = child_.await(patience)) handle(*signal);
      if (patience && !child_.status() && reportTimeouts()) {
        child_.endFamily();
        return W_EXITCODE(kTimedOut, 0);
      }
    }
    const int status = child_.status().value_or(0);
    if (!wasInterrupted_)
      std::ranges::for_each(crashReports(readProcessStates(folder_), child_.id(), status, invocation_), publish);
    return status;
  }

 private:
  void handle(const siginfo_t& signal) {
    // The time for which the job was stopped does not count.
    if (signal.si_signo == SIGCONT) firstSeen_.clear();
    const bool interrupts = std::ranges::count(std::array{SIGINT, SIGTERM, SIGQUIT}, signal.si_signo) != 0;
    const std::vector<ProcessState> states = interrupts ? readProcessStates(folder_) : std::vector<ProcessState>();
    wasInterrupted_ |= interrupts;
    bool isStillStuck = false;
    for (const ProcessState& state : states) {
      const std::vector<std::string> keys = activitiesOf(state);
      const bool isKnown =
          std::ranges::any_of(keys, [&](const std::string& key) { return interrupted_.contains(key); });
      interrupted_.insert(keys.begin(), keys.end());
      isStillStuck |= isKnown && signal.si_signo == SIGINT;
      if (isKnown || !state.isBusy()) continue;
      Report report = interruptionReport(state, signal.si_signo, invocation_);
      // Python only notes the signal, and acts on it when the call returns.
      if (signal.si_signo == SIGINT) report.helps.emplace_back("if the program does not end, press Ctrl-C again");
      publish(std::move(report));
    }
    isStillStuck ? child_.endFamily() : child_.passOn(signal);
  }

  bool reportTimeouts() {
    // A checked launch tells where its work-items are only once it has run for a while.
    const auto limit = invocation_.verb == "check" ? std::max<std::chrono::duration<double>>(timeout_, 1s) : timeout_;
    const Clock::time_point now = Clock::now();
    std::map<std::string, Clock::time_point> current;
    bool hasTimedOut = false;
    for (const ProcessState& state : readProcessStates(folder_)) {
      const auto ageOf = [&](const std::string& key) {
        return now - (current[key] = firstSeen_.try_emplace(key, now).first->second);
      };
      std::vector<Clock::duration> ages;
      std::ranges::transform(activitiesOf(state), std::back_inserter(ages), ageOf);
      const bool isOverdue = !ages.empty() && std::ranges::max(ages) >= limit;
      const bool isAdvancing = isOverdue && ages.size() > state.waits.size() && ages.front() < limit / 2;
      if (isOverdue) publish(timeoutReport(state, limit.count(), isAdvancing, invocation_));
      hasTimedOut |= isOverdue;
    }
    firstSeen_ = std::move(current);
    return hasTimedOut;
  }

  const Invocation& invocation_;
  const std::filesystem::path& folder_;
  std::chrono::duration<double> timeout_;
  ChildProcess child_;
  std::map<std::string, Clock::time_point> firstSeen_;
  std::set<std::string> interrupted_;
  bool wasInterrupted_ = false;
};

}  // namespace

int supervise(const Invocation& invocation, const std::filesystem::path& folder, double timeout) {
  return Supervisor(invocation, folder, timeout).run();
}

int runUnwatched(const Words& command) {
  ChildProcess child(command);
  while (!child.status()) {
    if (const std::optional<siginfo_t> signal = child.await(std::nullopt)) child.passOn(*signal);
  }
  return child.status().value_or(0);
}

}  // namespace clarify::cli
