#include <CLI/CLI.hpp>
#include <iostream>

#include "cli/commands.hpp"

namespace clarify::cli {
namespace {

constexpr int kUsageError = 2;

int dispatch(int argc, char** argv) {
  CLI::App app("Clarify is an OpenCL platform that says what is wrong, and runs kernels fast.", "clarify");
  app.set_version_flag("--version", "clarify " CLARIFY_VERSION);
  app.require_subcommand(1);

  CLI::App& run = *app.add_subcommand("run", "Run a program on Clarify, at full speed: clarify run -- COMMAND...");
  run.footer("Everything after -- is the command and its arguments. The exit status is the command's.");
  const CLI::App& devices = *app.add_subcommand("devices", "Show the devices that a program gets");
  std::string rule;
  CLI::App& rules = *app.add_subcommand("rules", "List the rules that reports name, or show one");
  rules.add_option("RULE", rule, "The name in a report's first line");
  bool clear = false;
  app.add_subcommand("cache", "Show where compiled kernels are kept")->add_flag("--clear", clear, "Remove them");

  // The command's words are never parsed, so they reach it exactly as they were given.
  char** end = argv + argc;
  char** separator = std::find(argv, end, std::string_view("--"));
  const std::vector<std::string> command(separator == end ? end : separator + 1, end);
  try {
    app.parse(static_cast<int>(separator - argv), argv);
    if (run.parsed() && command.empty())
      throw CLI::ValidationError("name the program to run: clarify run -- COMMAND...");
    if (!run.parsed() && !command.empty()) throw CLI::ExtrasError(command);
  } catch (const CLI::ParseError& error) {
    if (run.parsed() && error.get_name() == "ExtrasError")
      std::cerr << "Put -- before the command: clarify run -- COMMAND...\n";
    return app.exit(error) == 0 ? 0 : kUsageError;
  }
  if (run.parsed()) return runCommand(command);
  if (devices.parsed()) return listDevices();
  return rules.parsed() ? showRules(rule) : showCache(clear);
}

}  // namespace
}  // namespace clarify::cli

int main(int argc, char** argv) {
  try {
    return clarify::cli::dispatch(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "clarify: " << error.what() << '\n';
    return 1;
  }
}
