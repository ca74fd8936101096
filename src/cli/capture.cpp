#include "cli/capture.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <map>

#include "cli/choice.hpp"
#include "observers/capture/capture_file.hpp"
#include "support/settings.hpp"

namespace clarify::cli {
namespace {

namespace fs = std::filesystem;

/// A process that crashes cannot tell of its capture, so the command looks for itself.
using Listing = std::map<fs::path, fs::file_time_type>;

Listing capturesIn(const fs::path& folder) {
  Listing listing;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    if (entry.path().extension() == capture::kFileExtension) listing[entry] = entry.last_write_time(ignored);
  }
  return listing;
}

void prepareFolder(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) throwSystemError(format("--capture cannot make the folder {}", printable(folder.native())), error.value());
  if (access(folder.c_str(), W_OK | X_OK) != 0)
    throwSystemError(format("--capture cannot write in {}", printable(folder.native())));
}

std::string describeCaptures(const Listing& made, std::string_view which, std::string_view replayCommand) {
  constexpr size_t kMostListed = 8;
  if (made.empty()) return format("clarify: nothing was captured; --capture keeps {}\n", which);
  std::string text =
      format("clarify: captured {}; '{} FILE' runs {} again\n", which, replayCommand, made.size() == 1 ? "it" : "one");
  size_t count = 0;
  for (const auto& [path, time] : made) {
    if (++count <= kMostListed) text += format("  {}\n", printable(path.native()));
  }
  return count <= kMostListed ? text : format("{}  and {} more\n", text, count - kMostListed);
}

}  // namespace

int runWithCaptures(Session& session, const std::string& verb, const CaptureRequest& request,
                    const std::function<int()>& run) {
  const bool choosesHere = !request.kernels.empty() || request.launch != 0;
  if (request.folder.empty()) {
    if (choosesHere)
      throw std::runtime_error(
          format("under '{}', --kernel and --launch choose what to capture; add --capture DIR", verb));
    return run();
  }
  prepareFolder(request.folder);
  setVariable("CLARIFY_CAPTURE", fs::absolute(request.folder));
  // Clarify's own binaries hold their source.
  if (verb == "explain") keepProgramSources();
  std::optional<FlagFile> hasChosen;
  if (choosesHere) hasChosen = selectLaunches(session, request.kernels, request.launch);
  const Listing before = capturesIn(request.folder);
  const int status = run();
  if (hasChosen) {
    warnOfUnmatchedChoice(request.kernels, request.launch, Notes(session.folder().path()), hasChosen->isRaised(),
                          "captured");
  }
  Listing made = capturesIn(request.folder);
  std::erase_if(made,
                [&](const auto& file) { return before.contains(file.first) && before.at(file.first) == file.second; });
  const bool hasChoice = !variable("CLARIFY_KERNEL").empty() || !variable("CLARIFY_LAUNCH").empty();
  const char* byDefault = verb == "check" ? "a launch for each cause of a finding" : "the first launch of each kernel";
  if (!settings().isQuiet) {
    writeAll(STDERR_FILENO, describeCaptures(made, hasChoice ? "the chosen launches" : byDefault,
                                             verb == "check" ? "clarify check clarify replay" : "clarify replay"));
    if (!hasChoice && WIFSIGNALED(status)) {
      writeAll(STDERR_FILENO,
               "clarify: if the program died in a later launch of a kernel, choose that one with --launch N\n");
    }
  }
  return status;
}

}  // namespace clarify::cli
