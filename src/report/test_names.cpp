#include "report/test_names.hpp"

#include <unistd.h>

#include <fstream>

#include "support/file.hpp"
#include "support/processes.hpp"
#include "support/settings.hpp"
#include "support/text.hpp"

namespace clarify {
namespace {

namespace fs = std::filesystem;

/// The log has a temporary name until CTest ends.
std::optional<std::string> logOpenIn(pid_t process) {
  std::error_code ignored;
  for (const fs::directory_entry& descriptor : fs::directory_iterator(format("/proc/{}/fd", process), ignored)) {
    const std::string path = fs::read_symlink(descriptor, ignored);
    const size_t start = path.rfind("/Testing/Temporary/LastTest");
    const size_t extension = start == std::string::npos ? start : path.find(".log", start);
    if (extension != std::string::npos) return path.substr(0, extension) + ".log";
  }
  return std::nullopt;
}

}  // namespace

std::string currentPytestTest() {
  const char* value = std::getenv("PYTEST_CURRENT_TEST");
  if (!value || value == settings().outerTest) return {};
  // The phase follows the name, as in " (call)".
  const std::string_view text = value;
  return std::string(text.substr(0, text.rfind(" (")));
}

std::string googleTestOf(std::string_view function) {
  const size_t end = function.find("_Test");
  if (end == std::string::npos || !function.ends_with("::TestBody")) return {};
  std::string name(function.substr(0, function.rfind("_Test")));
  if (const size_t scope = name.rfind("::"); scope != std::string::npos) name.erase(0, scope + 2);
  if (const size_t joint = name.find('_'); joint != std::string::npos) name[joint] = '.';
  return name;
}

std::optional<CTestClue> findCTestClue() {
  for (pid_t child = getpid(), parent = getppid(); parent > 1; child = std::exchange(parent, parentOf(parent))) {
    const std::string name = nameOfProcess(parent);
    // A test may itself start the command, which then speaks to that test alone.
    if (name == "clarify") break;
    const std::optional<std::string> log = name == "ctest" ? logOpenIn(parent) : std::nullopt;
    if (log) return CTestClue{*log, format("\"{}\"", join(commandLineOf(child), "\" \""))};
  }
  return std::nullopt;
}

CTestLog::CTestLog(const std::string& path) {
  constexpr std::string_view kName = " Test: ";
  constexpr std::string_view kCommand = "Command: ";
  std::ifstream lines(path);
  for (std::string before, line; std::getline(lines, line); before = line) {
    const size_t name = before.find(kName);
    if (name != std::string::npos && line.starts_with(kCommand))
      commandsAndNames_.emplace_back(line.substr(kCommand.size()), before.substr(name + kName.size()));
  }
}

std::vector<std::string> CTestLog::testsOf(const std::string& command) const {
  std::vector<std::string> exact;
  std::vector<std::string> near;
  for (const auto& [logged, name] : commandsAndNames_) {
    if (logged == command) exact.push_back(name);
    // A script gains its interpreter, and a wrapper such as `env` replaces itself with the rest of its command.
    if (logged.ends_with(command) || command.ends_with(logged)) near.push_back(name);
  }
  return exact.empty() ? near : exact;
}

}  // namespace clarify
