#include <sys/wait.h>

#include <CLI/CLI.hpp>
#include <charconv>
#include <iostream>
#include <span>

#include "cli/capture.hpp"
#include "cli/child_process.hpp"
#include "cli/environment.hpp"
#include "cli/session.hpp"

namespace clarify::cli {
namespace {

/// A bad input file gives this status too, so that scripts can tell it from the 1 that a finding gives.
constexpr int kUsageError = 2;

/// Reads up to three numbers as reports print them, such as `16x16` or `(3, 4)`, or with commas.
std::vector<size_t> parseSizes(const std::string& option, std::string text, size_t least, size_t most) {
  const CLI::ValidationError invalid(
      option, format("'{}' is not one to three numbers from {}, such as 16x16 or 16,16", text, least));
  std::ranges::replace_if(text, [](char one) { return std::string_view("xX() ").find(one) != std::string::npos; }, ',');
  std::vector<size_t> sizes;
  for (const std::string& part : split(text, ',')) {
    const auto [end, error] = std::from_chars(part.data(), part.data() + part.size(), sizes.emplace_back());
    if (error != std::errc() || *end != '\0' || sizes.back() < least || sizes.back() > most)
      throw CLI::ValidationError(invalid);
  }
  if (sizes.empty() || sizes.size() > 3) throw CLI::ValidationError(invalid);
  return sizes;
}

/// CLI::Range would let `nan` pass.
auto isFromZeroTo(double most, std::string expected) {
  return [most, expected = std::move(expected)](const std::string& text) {
    char* end = nullptr;
    const double number = std::strtod(text.c_str(), &end);
    const bool isValid = !text.empty() && *end == '\0' && number >= 0 && number <= most;
    return isValid ? "" : format("'{}' is not {}", text, expected);
  };
}

/// A shell's variable that is not set gives an empty word, which must not turn the option off unnoticed.
std::string isPath(const std::string& text) { return text.empty() ? "the path is empty" : ""; }

class CommandLine {
 public:
  CommandLine() {
    app_.set_version_flag("--version", "clarify " CLARIFY_VERSION);
    app_.require_subcommand(1);
#ifndef CLARIFY_EXPLAIN_ONLY
    addRun();
    addCheck();
    addDebug();
    addFit();
    addDevices();
#endif
    addExplain();
    addReplay();
    addReference();
    // Subcommands would inherit it if it were set first.
    app_.footer([] { return whereTheManualIs(); });
  }

  /// Returns a status as waitpid gives it.
  int run(std::span<char*> words) {
    if (words.size() == 1 || std::string_view(words[1]) == "help") {
      const bool namesVerb = words.size() > 2 && subcommands_.contains(words[2]);
      return std::cout << (namesVerb ? app_.get_subcommand(words[2])->help("clarify") : app_.help()), 0;
    }
    // The command's words are never parsed, so they reach it exactly as they were given.
    const size_t own = countOwnWords(words);
    const bool hasSeparator = own < words.size() && std::string_view(words[own]) == "--";
    rest_.assign(words.begin() + static_cast<ptrdiff_t>(own + hasSeparator), words.end());
    try {
      app_.parse(static_cast<int>(own), words.data());
      if (!rest_.empty() && chosen().rest <= Rest::Itself) throw CLI::ExtrasError(rest_);
      if (rest_.empty() && chosen().rest == Rest::Command) throw CLI::ValidationError("name the program to run");
    } catch (const CLI::ParseError& error) {
      return W_EXITCODE(app_.exit(error) == 0 ? 0 : kUsageError, 0);
    }
    if (chosen().rest == Rest::None) return W_EXITCODE(chosen().action(), 0);
    if (chosen().rest == Rest::Itself && replaysHere(words)) return W_EXITCODE(replayHere(replay_), 0);
    Session& session = session_.emplace(reports_, /*failsOnErrors=*/verb() == "check");
    const int status = chosen().action();
    return session.finish(chosen().rest == Rest::Options ? W_EXITCODE(status, 0) : status);
  }

 private:
  /// What may follow the options. The action of a verb with a command returns a status as waitpid gives it. With
  /// `Itself` nothing follows, and the command is this program again.
  enum class Rest : uint8_t { None, Itself, Command, Options };
  struct Subcommand {
    Rest rest;
    std::function<int()> action;
  };

  std::string verb() const { return app_.get_subcommands().front()->get_name(); }
  const Subcommand& chosen() const { return subcommands_.at(verb()); }
  Session& session() { return session_.value(); }  // NOLINT(bugprone-unchecked-optional-access): `run` has made it
  Invocation invocation() const { return {verb(), devices_.profiles, rest_}; }

  /// A command starts after `--`, or at the first word that is neither an option nor its value.
  size_t countOwnWords(std::span<char*> words) const {
    const size_t separator = std::ranges::find(words, std::string_view("--")) - words.begin();
    const std::string name = words[1];
    if (name.starts_with('-')) return separator;
    const auto known = subcommands_.find(name);
    if (known == subcommands_.end()) {
      Words verbs;
      for (const auto& [verb, subcommand] : subcommands_) verbs.push_back(verb);
      throw std::runtime_error(format("there is no verb '{}'; {}", name, suggest(name, verbs)));
    }
    if (known->second.rest != Rest::Command) return separator;
    size_t next = 2;
    for (; next < separator && *words[next] == '-'; ++next) {
      const CLI::Option* option = app_.get_subcommand(name)->get_option_no_throw(words[next]);
      if (option && option->get_expected_min() != 0) ++next;
    }
    return std::min(next, separator);
  }

  static void addSizes(CLI::App& command, const std::string& name, std::vector<size_t>& sizes, size_t least,
                       size_t most, const std::string& description) {
    const auto parse = [=, &sizes](const std::string& text) { sizes = parseSizes(name, text, least, most); };
    command.add_option_function<std::string>(name, parse, description)->type_name("X,Y,Z");
  }

  static void addLaunch(CLI::App& command, unsigned& launch, const std::string& description) {
    command.add_option("--launch", launch, description)
        ->check(CLI::Range(1, INT32_MAX).description(""))
        ->type_name("N");
  }

  CLI::App& addWatched(const std::string& name, const std::string& description, std::function<int()> action) {
    CLI::App& command = addSupervised(name, description, Rest::Command, [this, action = std::move(action)] {
      return runWithCaptures(session(), verb(), capture_, action);
    });
    const bool checks = name == "check";
    command
        .add_option("--capture", capture_.folder,
                    format("Write each chosen launch to a file here, for 'clarify replay'; by default {}",
                           checks ? "one for each cause of a finding" : "the first of each kernel"))
        ->check(isPath)
        ->envname("CLARIFY_CAPTURE")
        ->type_name("DIR");
    if (checks) return command;
    command.add_option("--kernel", capture_.kernels, "Capture only the launches of these kernels; may be repeated")
        ->allow_extra_args(false)
        ->type_name("NAME,...");
    addLaunch(command, capture_.launch, "Capture only this launch of each kernel, counted from 1");
    return command;
  }

  CLI::App& addSupervised(const std::string& name, const std::string& description, Rest rest,
                          std::function<int()> action) {
    CLI::App& command = add(name, description, rest, std::move(action));
    command
        .add_flag("--strict", reports_.isStrict,
                  "Turn an exit status of 0 into 1 if there is any report, even a warning")
        ->envname("CLARIFY_STRICT");
    command
        .add_option("--timeout", reports_.timeout,
                    "End the program when one launch or wait lasts this long, and say where it was")
        ->check(isFromZeroTo(1e9, "a number of seconds, such as 10 or 0.5"))
        ->envname("CLARIFY_TIMEOUT")
        ->type_name("SECONDS");
    command
        .add_flag("--times", reports_.printsTimes, "At the end, print a table of kernels, transfers, builds and waits")
        ->envname("CLARIFY_TIMES");
    command
        .add_option("--trace", reports_.traceFile, "Write a timeline for Perfetto, or one page if FILE ends in .html")
        ->check(isPath)
        ->envname("CLARIFY_TRACE")
        ->type_name("FILE");
    return command;
  }

  CLI::App& add(const std::string& name, const std::string& description, Rest rest, std::function<int()> action) {
    CLI::App& command = *app_.add_subcommand(name, description);
    subcommands_[name] = {rest, std::move(action)};
    if (rest == Rest::None) return command;
    if (rest == Rest::Command)
      command.footer("The command and its arguments follow the options, or --. The exit status is the command's.");
    command
        .add_option("--report", reports_.reportFile,
                    "Also write the reports here, as JSON lines, or as SARIF if FILE ends in .sarif")
        ->type_name("FILE");
    command.add_option("--suppress", reports_.suppressionFile, "Leave out the reports that this file lists")
        ->type_name("FILE");
    command.add_flag("--quiet", reports_.isQuiet, "Print no reports");
    return command;
  }

  static void addProfiles(CLI::App& command, Words& profiles, const std::string& description) {
    command.add_option("--as", profiles, description + "; 'clarify profile --list' names them")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->type_name("PROFILE,...");
  }

#ifndef CLARIFY_EXPLAIN_ONLY
  void addDrivers(CLI::App& command) {
    command.add_flag("--gpus", devices_.usesGpus, "Add the GPUs of the installed drivers");
    command.add_option("--driver", devices_.drivers, "Add the devices of this .icd file or folder; may be repeated")
        ->allow_extra_args(false)
        ->type_name("ICD");
  }

  void addRun() {
    CLI::App& run = addWatched("run", "Run a program on Clarify, at full speed: clarify run COMMAND...", [this] {
      selectClarify(devices_);
      return session().runOnClarify(invocation());
    });
    addProfiles(run, devices_.profiles, "Imitate these devices");
    addDrivers(run);
    run.add_flag("--remarks", devices_.printsRemarks, "Print how each kernel is vectorised, by source line");
    run.add_flag("--repair", devices_.repairs,
                 "Run launches that a device refuses for their group size, registers or local memory");
  }

  void addCheck() {
    CLI::App& check =
        addWatched("check", "Run a program with its kernels and commands checked: clarify check COMMAND...", [this] {
          selectClarify(devices_);
          return checkCommand(session(), invocation(), check_);
        });
    check.footer(check.get_footer() + " An error turns a 0 into 1.");
    addProfiles(check, devices_.profiles, "Imitate these devices");
    addDrivers(check);
    check.add_flag("--remarks", devices_.printsRemarks, "Print which kernels have their bounds checked on a GPU");
    check.add_option("--checks", check_.checks, "Only these of bounds, races, uninitialised, numbers and host")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->type_name("LIST");
    check.add_option("--kernel", check_.kernels, "Check only the launches of these kernels; may be repeated")
        ->allow_extra_args(false)
        ->type_name("NAME,...");
    addLaunch(check, check_.launch, "Check only this launch of each kernel, counted from 1");
    check.add_flag("--leaks", check_.reportsLeaks, "Also report objects that were never released");
  }

  void addDebug() {
    CLI::App& debug =
        add("debug", "Run a program under gdb, and stop in a kernel: clarify debug COMMAND...", Rest::Command, [this] {
          selectClarify(devices_);
          return debugCommand(session(), rest_, debug_);
        });
    debug.footer("The command and its arguments follow the options, or --. The exit status is gdb's.");
    addProfiles(debug, devices_.profiles, "Imitate these devices");
    debug.add_option("--kernel", debug_.kernel, "Stop only in this kernel")->type_name("NAME");
    addLaunch(debug, debug_.launch, "Stop only in this launch of each kernel, counted from 1");
    addSizes(debug, "--item", debug_.item, 0, SIZE_MAX, "The global id to stop at; by default the first");
    debug.add_option("--ex", debug_.gdbCommands, "Give gdb this command at the first stop; may be repeated")
        ->allow_extra_args(false)
        ->type_name("GDB-COMMAND");
    debug.add_option("--interpreter", debug_.interpreter, "For an editor, which then starts the program itself")
        ->type_name("mi");
  }

  void addFit() {
    CLI::App& fit = add("fit", "Show which devices would refuse the kernels of some files", Rest::Options, [this] {
      fit_.buildOptions = rest_;
      return showFit(fit_);
    });
    fit.footer("Build options go after --. The exit status is 1 if any device would refuse.");
    fit.add_option("FILE", fit_.files, "OpenCL C source")->required();
    fit.add_option("--kernel", fit_.kernel, "Only this kernel")->type_name("NAME");
    addSizes(fit, "--local", fit_.local, 1, INT32_MAX, "The group size to try, such as 16x16");
    addProfiles(fit, fit_.profiles, "Only these profiles");
  }

  void addDevices() {
    CLI::App& devices = add("devices", "Show the devices that a program gets", Rest::None, [this] {
      selectClarify(devices_);
      return listDevices();
    });
    addProfiles(devices, devices_.profiles, "Imitate these devices");
    addDrivers(devices);
    add("cache", "Show where compiled kernels are kept", Rest::None, [this] {
      return showCache(flag_);
    }).add_flag("--clear", flag_, "Remove them");
  }
#endif

  void addExplain() {
    CLI::App& explain = addWatched(
        "explain", "Run a program on its own driver, with Clarify's reports: clarify explain COMMAND...", [this] {
          selectExplain();
          if (devices_.repairs) setVariable("CLARIFY_EXPLAIN_REPAIR", "1");
          if (variable("CLARIFY_EXPLAIN_REPAIR") == "1" || variable("CLARIFY_REPAIR") == "1") keepProgramSources();
          return session().run(invocation());
        });
    explain.add_flag("--repair", devices_.repairs,
                     "Run launches that the driver refuses for their group size or registers");
  }

  void addReplay() {
    CLI::App& replay =
        addSupervised("replay", "Run a captured launch again, and compare its outputs: clarify replay FILE",
                      Rest::Itself, [this] { return superviseReplay(session(), replay_); });
    supervisorsOptions_ = replay.get_options();
    replay.footer(
        "The exit status is 1 if an output differs or the launch fails, and 2 if it cannot be set up. "
        "A crash ends it with that signal.");
    replay.add_option("FILE", replay_.file, "A file that --capture has made")->required();
    replay.add_option("--source", replay_.source, "Take the kernel from this file, and not from the capture")
        ->check(isPath)
        ->envname("CLARIFY_REPLAY_SOURCE")
        ->type_name("FILE.cl");
    replay.add_flag("--print-source", replay_.printsSource, "Only print the captured source, to edit it for --source");
    replay
        .add_option("--tolerance", replay_.tolerance, "Let floating-point numbers differ by X plus X times their size")
        ->check(isFromZeroTo(1, "a number from 0 to 1, such as 0.001"))
        ->envname("CLARIFY_REPLAY_TOLERANCE")
        ->type_name("X");
    replay.add_option("--repeat", replay_.repeats, "Launch this often from the same inputs, to time the kernel")
        ->check(CLI::Range(1, 1000000).description(""))
        ->envname("CLARIFY_REPLAY_REPEAT")
        ->type_name("N");
#ifndef CLARIFY_EXPLAIN_ONLY
    DeviceOptions& devices = replay_.devices;
    CLI::Option* profile =
        replay.add_option("--as", devices.profiles, "Imitate this device, or 'none'; by default the captured one")
            ->expected(1)
            ->allow_extra_args(false)
            ->type_name("PROFILE");
    replay.add_flag("--gpus", devices.usesGpus, "Replay on a GPU of the installed drivers")->excludes(profile);
    replay.add_option("--driver", devices.drivers, "Replay on a device of this .icd file or folder")
        ->allow_extra_args(false)
        ->excludes(profile)
        ->type_name("ICD");
#endif
  }

  /// Under another verb, a replay is that one's program, unless it has been given options for watching itself.
  bool replaysHere(std::span<char*> words) const {
    const auto isForSupervisor = [&](const std::string& word) {
      return word.starts_with("--") && std::ranges::any_of(supervisorsOptions_, [&](const CLI::Option* option) {
               return option->check_name(word.substr(0, word.find('=')));
             });
    };
    return replay_.printsSource || (isWatched() && std::ranges::none_of(words, isForSupervisor));
  }

  void addReference() {
    CLI::App& profile = add("profile", "Show a shipped profile, or write one of an installed device, for --as",
                            Rest::None, [this] { return flag_ ? listProfiles() : writeProfile(name_, output_); });
    profile.add_option("DEVICE", name_,
                       "A shipped profile, or a device's number or a part of its name; by default the first GPU, "
                       "or else the first device");
    profile.add_option("-o,--output", output_, "Write to this new file, not to stdout")->type_name("FILE");
    profile.add_flag("--list", flag_, "List the shipped profiles and the installed devices");

    CLI::App& rules = add("rules", "List the rules that reports name, or explain one", Rest::None,
                          [this] { return flag_ ? writeRuleReference() : showRules(name_); });
    rules.add_option("RULE", name_, "The name in a report's first line, or an error code such as -54");
    rules.add_flag("--markdown", flag_, "Write the reference page");
  }

  CLI::App app_{"Clarify is an OpenCL platform that says what is wrong, and runs kernels fast.", "clarify"};
  std::map<std::string, Subcommand> subcommands_;
  Words rest_;
  SessionOptions reports_;
  std::optional<Session> session_;
  DeviceOptions devices_;
  FitRequest fit_;
  CheckRequest check_;
  DebugRequest debug_;
  CaptureRequest capture_;
  ReplayRequest replay_;
  std::vector<CLI::Option*> supervisorsOptions_;
  std::string name_;
  std::string output_;
  bool flag_ = false;
};

}  // namespace
}  // namespace clarify::cli

int main(int argc, char** argv) {
  try {
    clarify::cli::supplyLoader();
    const int status = clarify::cli::CommandLine().run({argv, static_cast<size_t>(argc)});
    return clarify::cli::endLike(status);
  } catch (const std::exception& error) {
    std::cerr << "clarify: " << error.what() << '\n';
    return clarify::cli::kUsageError;
  }
}
