#include <CLI/CLI.hpp>
#include <iostream>

#include "cli/environment.hpp"

namespace clarify::cli {
namespace {

/// A bad input file gives this status too, so that scripts can tell it from the 1 that a finding gives.
constexpr int kUsageError = 2;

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
    addReference();
  }

  int run(int argc, char** argv) {
    // The words after the separator are never parsed, so they reach the command exactly as they were given.
    char** end = argv + argc;
    char** separator = std::find(argv, end, std::string_view("--"));
    rest_.assign(separator == end ? end : separator + 1, end);
    try {
      app_.parse(static_cast<int>(separator - argv), argv);
      if (!rest_.empty() && chosen().rest == Rest::None) throw CLI::ExtrasError(rest_);
      if (rest_.empty() && chosen().rest == Rest::Command)
        throw CLI::ValidationError("name the program to run, after --");
    } catch (const CLI::ParseError& error) {
      if (error.get_name() == "ExtrasError" && !app_.get_subcommands().empty() && chosen().rest == Rest::Command) {
        std::cerr << "Put -- before the command: clarify " << app_.get_subcommands().front()->get_name()
                  << " -- COMMAND...\n";
      }
      return app_.exit(error) == 0 ? 0 : kUsageError;
    }
    selectReports(reports_);
    return chosen().action();
  }

 private:
  /// What may follow `--`.
  enum class Rest : uint8_t { None, Command, Options };
  struct Subcommand {
    Rest rest;
    std::function<int()> action;
  };

  const Subcommand& chosen() const { return subcommands_.at(app_.get_subcommands().front()); }

  CLI::App& add(const std::string& name, const std::string& description, Rest rest, std::function<int()> action) {
    CLI::App& command = *app_.add_subcommand(name, description);
    subcommands_[&command] = {rest, std::move(action)};
    if (rest == Rest::None) return command;
    if (rest == Rest::Command)
      command.footer("Everything after -- is the command and its arguments. The exit status is the command's.");
    command.add_option("--report", reports_.reportFile, "Also write the reports here, as JSON lines")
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
    CLI::App& run =
        add("run", "Run a program on Clarify, at full speed: clarify run -- COMMAND...", Rest::Command, [this] {
          selectClarify(devices_);
          return endLike(runOnClarify(rest_));
        });
    addProfiles(run, devices_.profiles, "Imitate these devices");
    addDrivers(run);
    run.add_flag("--remarks", devices_.printsRemarks, "Print how each kernel is vectorised, by source line");
    run.add_flag("--repair", devices_.repairs,
                 "Run launches that a device refuses for their group size, registers or local memory");
  }

  void addCheck() {
    CLI::App& check = add("check", "Run a program with its kernels and commands checked: clarify check -- COMMAND...",
                          Rest::Command, [this] {
                            selectClarify(devices_);
                            return checkCommand(rest_, check_);
                          });
    check.footer(check.get_footer() + " An error turns a 0 into 1.");
    addProfiles(check, devices_.profiles, "Imitate these devices");
    check.add_option("--checks", check_.checks, "Only these of bounds, races, uninitialised, numbers and host")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->type_name("LIST");
    check.add_option("--kernel", check_.kernels, "Check only the launches of these kernels; may be repeated")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->type_name("NAME,...");
    check.add_option("--launch", check_.launch, "Check only this launch of each kernel, counted from 1")
        ->check(CLI::Range(1, INT32_MAX).description(""))
        ->type_name("N");
    check.add_flag("--leaks", check_.reportsLeaks, "Also report objects that were never released");
  }

  void addDebug() {
    CLI::App& debug = add("debug", "Run a program under gdb, and stop in a kernel: clarify debug -- COMMAND...",
                          Rest::Command, [this] {
                            selectClarify(devices_);
                            return debugCommand(rest_, debug_);
                          });
    debug.footer("Everything after -- is the command and its arguments. The exit status is gdb's.");
    addProfiles(debug, devices_.profiles, "Imitate these devices");
    debug.add_option("--kernel", debug_.kernel, "Stop only in this kernel")->type_name("NAME");
    debug.add_option("--item", debug_.item, "The global id to stop at; by default the first")
        ->delimiter(',')
        ->expected(1, 3)
        ->allow_extra_args(false)
        ->check(CLI::NonNegativeNumber.description(""))
        ->type_name("X,Y,Z");
    debug.add_option("--ex", debug_.gdbCommands, "Give gdb this command at the first stop; may be repeated")
        ->allow_extra_args(false)
        ->type_name("GDB-COMMAND");
    debug.add_option("--interpreter", debug_.interpreter, "For an editor, which then starts the program itself")
        ->type_name("mi");
  }

  void addFit() {
    CLI::App& fit = add("fit", "Show which devices would refuse the kernels of a file", Rest::Options, [this] {
      fit_.buildOptions = rest_;
      return showFit(fit_);
    });
    fit.footer("Build options go after --. The exit status is 1 if any device would refuse.");
    fit.add_option("FILE", fit_.file, "OpenCL C source")->required();
    fit.add_option("--kernel", fit_.kernel, "Only this kernel")->type_name("NAME");
    fit.add_option("--local", fit_.local, "The group size to try")
        ->delimiter(',')
        ->expected(1, 3)
        ->allow_extra_args(false)
        ->check(CLI::Range(1, INT32_MAX).description(""))
        ->type_name("X,Y,Z");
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
    add("explain", "Run a program on its own driver, with Clarify's reports: clarify explain -- COMMAND...",
        Rest::Command, [this] {
          selectExplain();
          return runCommand(rest_);
        });
  }

  void addReference() {
    CLI::App& profile = add("profile", "Write a profile of an installed device, for --as", Rest::None,
                            [this] { return flag_ ? listProfiles() : writeProfile(name_, output_); });
    profile.add_option("DEVICE", name_, "Its number, or a part of its name; by default the first GPU");
    profile.add_option("-o,--output", output_, "Write to this new file, not to stdout")->type_name("FILE");
    profile.add_flag("--list", flag_, "List the shipped profiles and the installed devices");

    CLI::App& rules = add("rules", "List the rules that reports name, or explain one", Rest::None,
                          [this] { return flag_ ? writeRuleReference() : showRules(name_); });
    rules.add_option("RULE", name_, "The name in a report's first line");
    rules.add_flag("--markdown", flag_, "Write the reference page");
  }

  CLI::App app_{"Clarify is an OpenCL platform that says what is wrong, and runs kernels fast.", "clarify"};
  std::map<const CLI::App*, Subcommand> subcommands_;
  Words rest_;
  ReportOptions reports_;
  DeviceOptions devices_;
  FitRequest fit_;
  CheckRequest check_;
  DebugRequest debug_;
  std::string name_;
  std::string output_;
  bool flag_ = false;
};

}  // namespace
}  // namespace clarify::cli

int main(int argc, char** argv) {
  try {
    return clarify::cli::CommandLine().run(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "clarify: " << error.what() << '\n';
    return clarify::cli::kUsageError;
  }
}
