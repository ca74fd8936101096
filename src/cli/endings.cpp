#include "cli/endings.hpp"

#include <sys/wait.h>

#include <algorithm>
#include <cstring>
#include <span>

namespace clarify::cli {
namespace {

constexpr size_t kMostListed = 4;

std::string quotedForShell(const std::string& word) {
  const auto isPlain = [](unsigned char character) {
    return std::isalnum(character) || std::strchr("_-+=.,/:@%", character);
  };
  if (!word.empty() && std::ranges::all_of(word, isPlain)) return word;
  if (std::ranges::any_of(word, [](unsigned char character) { return std::iscntrl(character); })) {
    return format("$'{}'", join(word, "", [&](unsigned char one) {
                    return isPlain(one) ? std::string(1, static_cast<char>(one)) : format("\\x{:02x}", one);
                  }));
  }
  return format("'{}'", join(word, "", [](char one) { return one == '\'' ? R"('\'')" : std::string(1, one); }));
}

std::string checkCommandLine(const Invocation& invocation, Words options = {}) {
  if (!invocation.profiles.empty()) options.insert(options.begin(), {"--as", join(invocation.profiles, ",")});
  options.insert(options.begin(), {"clarify", "check"});
  options.emplace_back("--");
  options.insert(options.end(), invocation.command.begin(), invocation.command.end());
  return join(options, " ", quotedForShell);
}

std::string signalName(int signal) {
  // Linux numbers them alike on x86 and Arm. glibc has a function for this only from 2.32 on.
  const Words names = split(
      "HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM STKFLT CHLD CONT STOP TSTP TTIN TTOU URG "
      "XCPU XFSZ VTALRM PROF WINCH POLL PWR SYS",
      ' ');
  return signal >= 1 && signal <= std::ssize(names) ? "SIG" + names[signal - 1] : format("signal {}", signal);
}

std::string nameOf(const RecordedCommand& command) {
  return command.isLaunch() ? format("kernel '{}'", command.name) : command.name;
}

std::string sizesOf(const RecordedCommand& command) {
  if (!command.isLaunch()) return format("{} bytes", command.global[0] * command.global[1] * command.global[2]);
  const auto text = [&](const auto& size) { return join(std::span(size).first(command.dimensions), "x"); };
  return format("global {}, local {}", text(command.global), command.local[0] == 0 ? "NULL" : text(command.local));
}

/// Puts what one process was doing into words.
class Account {
 public:
  Account(Rule rule, const ProcessState& state)
      : state_(state), sites_(state), report_{.rule = rule, .rank = state.rank} {
    // Another driver runs the oldest of its commands first.
    for (const RecordedCommand& command : state.commands) {
      if (command.isUnfinished) unfinished_.insert(unfinished_.begin(), &command);
    }
    const RecordedCommand* subject = unfinished_.empty() ? nullptr : unfinished_.front();
    if (subject && subject->isLaunch()) report_.kernel = subject->name;
    if (subject) report_.site = sites_.placeOf(subject->origin);
    if (!report_.site && !state.waits.empty()) report_.site = sites_.placeOf(state.waits.front().origin);
  }

  const RecordedCommand* subject() const { return unfinished_.empty() ? nullptr : unfinished_.front(); }

  /// Returns a text such as "while kernel 'k' was running".
  std::string circumstance() const {
    if (!subject()) {
      if (!state_.waits.empty()) return format("while it was waiting in {}", state_.waits.front().call);
      return "after its OpenCL commands had finished";
    }
    return subject()->isInOtherDriver ? format("before {} was known to have finished", nameOf(*subject()))
                                      : format("while {} was running", nameOf(*subject()));
  }

  void listUnfinished() {
    for (const RecordedCommand* command : std::span(unfinished_).first(std::min(unfinished_.size(), kMostListed)))
      note(format("{}{}", command == subject() ? "" : "also unfinished: ", describe(*command)));
  }

  void listRecentLaunches() {
    size_t listed = 0;
    for (const RecordedCommand& command : state_.commands) {
      if (command.isUnfinished || !command.isLaunch() || ++listed > kMostListed) continue;
      note(format("{}: {}", listed == 1 ? "the last launch to finish" : "before that", describe(command)));
    }
  }

  void listWaits() {
    for (const RecordedWait& wait : std::span(state_.waits).first(std::min(state_.waits.size(), kMostListed)))
      note(format("a thread waits in {}{}", wait.call, whereIs(wait.origin, wait.call)));
    // Another driver does not tell whether its commands have started.
    if (state_.waits.empty() || (subject() && !subject()->isInOtherDriver)) return;
    if (!subject()) note("no launch or transfer is running");
    for (const record::SiteNumbers origin : state_.unsetUserEvents)
      note(format("the user event that was made{} has not been set", whereIs(origin, "")));
  }

  Report finish(std::string message) {
    report_.message = std::move(message);
    const bool hasTest = report_.site && !report_.site->test.empty();
    const std::string test = hasTest ? report_.site->test : sites_.testInCTestLog();
    if (!test.empty()) note(format("this was in the test {}", test));
    return std::move(report_);
  }

  Report& report() { return report_; }

 private:
  void note(std::string text) { report_.notes.push_back(std::move(text)); }

  std::string whereIs(record::SiteNumbers origin, const std::string& subject) const {
    if (const std::optional<HostPlace> place = sites_.placeOf(origin)) return " at " + place->text();
    const std::set<std::string> others = sites_.otherPlacesOf(subject);
    return others.empty() ? "" : " probably at " + join(others, " or ");
  }

  std::string describe(const RecordedCommand& command) const {
    const std::string place = whereIs(command.origin, command.name);
    return format("{} with {}{}{}", nameOf(command), sizesOf(command), place.empty() ? "" : ", enqueued", place);
  }

  const ProcessState& state_;
  RecordedSites sites_;
  Report report_;
  std::vector<const RecordedCommand*> unfinished_;
};

bool isFault(int signal) {
  return std::ranges::count(std::array{SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP, SIGSYS}, signal) != 0;
}

/// A shell, and a launcher such as mpirun, exit with 128 and the signal that has killed their own child.
int signalIn(int waitStatus) {
  return WIFSIGNALED(waitStatus) ? WTERMSIG(waitStatus) : std::max(WEXITSTATUS(waitStatus) - 128, 0);
}

Report crashReport(const ProcessState& state, int signal, const Invocation& invocation) {
  Account account(Rule::Crash, state);
  account.listUnfinished();
  if (!account.subject() || account.subject()->isInOtherDriver) account.listRecentLaunches();
  Report& report = account.report();
  if (signal == SIGKILL) {
    report.helps = {"if nobody has killed it, the system has probably run out of memory"};
  } else if (invocation.verb == "check" && account.subject() && account.subject()->isInOtherDriver &&
             account.subject()->isLaunch()) {
    report.helps = {
        format("on another driver only the chosen launches are checked, by default the first three of each "
               "shape; choose all of this kernel's with --kernel {}",
               quotedForShell(account.subject()->name))};
  } else if (invocation.verb == "check") {
    report.helps = {
        "a checked launch cannot crash on Clarify's CPU device, so look at the reports above, at the launches that "
        "were not chosen, "
        "and at the host's own code with gdb or AddressSanitizer"};
  } else {
    if (!account.subject())
      report.notes.emplace_back("a kernel that leaves its buffer can damage memory that is used only later");
    report.helps = {"look for an access out of bounds with: " + checkCommandLine(invocation)};
  }
  return account.finish(format("'{}' {} {}", state.program,
                               signal == 0 ? "died" : format("died of {}", signalName(signal)),
                               account.circumstance()));
}

Report stuckReport(Rule rule, const ProcessState& state, const std::string& event, const Invocation& invocation) {
  Account account(rule, state);
  account.listUnfinished();
  Report& report = account.report();
  const bool isInKernel = account.subject() && account.subject()->isLaunch();
  if (const std::optional<Report> position = isInKernel ? positionOf(state) : std::nullopt) {
    report.places = position->places;
    std::ranges::copy(position->notes, std::back_inserter(report.notes));
    report.helps = position->helps;
  } else if (!account.subject() && !state.unsetUserEvents.empty()) {
    report.helps = {"call clSetUserEventStatus before the wait, or from another thread"};
  } else if (invocation.verb != "check") {
    report.helps = {format("see {} with: {}", isInKernel ? "which work-items are at which line" : "what it waits for",
                           checkCommandLine(invocation, {"--timeout", "10"}))};
  }
  account.listWaits();
  return account.finish(format("'{}' {} {}", state.program, event, account.circumstance()));
}

}  // namespace

std::vector<Report> crashReports(const std::vector<ProcessState>& states, pid_t child, int waitStatus,
                                 const Invocation& invocation) {
  // Processes also leave their records behind when they call _exit or exec, or when their parent ends them on purpose.
  const int signal = signalIn(waitStatus);
  const auto isDeadInCommand = [](const ProcessState& state) {
    return !state.isAlive && std::ranges::any_of(state.commands, &RecordedCommand::isUnfinished);
  };
  const auto isChild = [&](const ProcessState& state) { return state.process == child; };
  const bool hasBetterSuspect = std::ranges::any_of(states, isChild) || std::ranges::any_of(states, isDeadInCommand);
  std::vector<Report> reports;
  std::set<pid_t> reported;
  for (const ProcessState& state : states) {
    // A pipe or a later command of a script may hide the status. A checked launch, though, is never the cause.
    const auto isRunning = [](const RecordedCommand& command) {
      return command.isUnfinished && !command.isInOtherDriver;
    };
    if (waitStatus == 0 && (invocation.verb == "check" || std::ranges::none_of(state.commands, isRunning))) continue;
    const bool hasCrashed =
        isChild(state) ? WIFSIGNALED(waitStatus) && (isFault(signal) || (signal == SIGKILL && isDeadInCommand(state)))
                       : isDeadInCommand(state) || (!state.isAlive && isFault(signal) && !hasBetterSuspect);
    if (!hasCrashed || state.commands.empty() || !reported.insert(state.process).second) continue;
    const bool isOwnSignal = isChild(state) || (isFault(signal) && std::ranges::none_of(states, isChild));
    reports.push_back(crashReport(state, isOwnSignal ? signal : 0, invocation));
  }
  return reports;
}

Report timeoutReport(const ProcessState& state, double seconds, bool isAdvancing, const Invocation& invocation) {
  Report report = stuckReport(Rule::Timeout, state, format("was ended after {} s,", seconds), invocation);
  if (!isAdvancing) return report;
  report.notes.emplace_back("this command started only late in the wait, so the program may be slow and not stuck");
  report.helps.insert(report.helps.begin(), "give --timeout more time than the longest wait takes");
  return report;
}

Report interruptionReport(const ProcessState& state, int signal, const Invocation& invocation) {
  return stuckReport(Rule::Interrupted, state, format("got {}", signalName(signal)), invocation);
}

}  // namespace clarify::cli
