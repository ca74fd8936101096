#include <sys/wait.h>

#include <cstdlib>
#include <fstream>

#include "cli/environment.hpp"
#include "support/file.hpp"
#include "support/text.hpp"

namespace clarify::cli {
namespace {

namespace fs = std::filesystem;

class TemporaryFolder {
 public:
  TemporaryFolder() {
    std::string pattern = fs::absolute(fs::temp_directory_path() / "clarify-XXXXXX");
    if (!mkdtemp(pattern.data())) throwSystemError(format("cannot make {}", pattern));
    path_ = pattern;
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

int runChecked(const Words& command) {
  const TemporaryFolder folder;
  const fs::path verdict = folder.path() / "verdict";
  if (!std::ofstream(verdict)) throwSystemError(format("cannot write {}", verdict.string()));
  setenv("CLARIFY_VERDICT", verdict.c_str(), 1);
  const int status = superviseCommand(command);
  return status == 0 && !readFile(verdict).value_or("").empty() ? W_EXITCODE(1, 0) : status;
}

int runDebugger(const Words& words) {
  const TemporaryFolder folder;
  setenv("CLARIFY_DEBUG_DIR", folder.path().c_str(), 1);
  return superviseCommand(words);
}

}  // namespace

int checkCommand(const Words& command, bool reportsLeaks) {
  setenv("CLARIFY_CHECK", "1", 1);
  if (reportsLeaks) setenv("CLARIFY_LEAKS", "1", 1);
  return endLike(runChecked(command));
}

int debugCommand(const Words& command, const DebugRequest& request) {
  if (!request.kernel.empty()) setenv("CLARIFY_DEBUG_KERNEL", request.kernel.c_str(), 1);
  if (!request.item.empty()) setenv("CLARIFY_DEBUG_ITEM", join(request.item, ",").c_str(), 1);
  Words words = {"gdb", "-q", "-x", installed("gdb_commands.py")};
  words.push_back(request.interpreter.empty() ? "--eval-command=run" : "--interpreter=" + request.interpreter);
  for (const std::string& line : request.gdbCommands) words.insert(words.end(), {"-ex", line});
  // gdb cannot start a script, but it follows an exec.
  words.insert(words.end(), {"--args", "/bin/sh", "-c", "exec \"$@\"", "clarify"});
  words.insert(words.end(), command.begin(), command.end());
  return endLike(runDebugger(words));
}

}  // namespace clarify::cli
