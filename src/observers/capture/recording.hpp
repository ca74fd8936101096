#pragma once

#include "observers/capture/capture_file.hpp"
#include "observers/capture/launch_memory.hpp"
#include "runtime/launch_choice.hpp"

namespace clarify {

struct Settings;

namespace capture {

/// Which launches of a process are captured, and into which folder.
class Selection {
 public:
  /// With `mayKeepFindings` and no choice of the user's, all launches are candidates. Otherwise no choice means the
  /// first launch of each kernel.
  Selection(const Settings& settings, bool mayKeepFindings);

  const std::filesystem::path& folder() const { return folder_; }
  bool keepsOnlyFindings() const { return keepsOnlyFindings_; }
  /// Counts a launch. Gives its number among those of its kernel if it is a candidate, and otherwise zero.
  uint64_t choose(const std::string& kernel) { return choice_.numberIfChosen(kernel); }
  /// Throws std::runtime_error if the process has made as many files as it may.
  void checkHasRoom() const;
  void countFile() { ++files_; }

 private:
  std::filesystem::path folder_;
  bool keepsOnlyFindings_;
  LaunchChoice choice_;
  std::atomic<size_t> files_ = 0;
};

inline constexpr std::string_view kVariablesCaveat =
    "the values of program-scope variables are not kept, so a replay starts from their initial ones";

/// Also looks for the user's files that the sources have come from.
std::vector<Unit> unitsOf(const Module& module);
/// All but the memory and the profile. `number` is that of the launch among those of its kernel.
Description describeLaunch(const Launch& launch, const DeviceFacts& device, const Origin& origin, uint64_t number);

/// The file of one launch while it is made. The launch must outlive this. The functions throw std::exception.
class Recording {
 public:
  /// Writes the inputs. From then on the file has its name and can be replayed, whatever becomes of the process.
  Recording(const std::filesystem::path& folder, const Launch& launch, Description description, MemoryReader& reader);

  const Description& description() const { return description_; }
  /// Adds the outputs, if the launch is complete.
  void finish(const Ending& ending, MemoryReader& reader);
  /// Names the file after a finding. It replaces the one that another process has made for the same cause.
  void nameAfter(Rule rule, std::string_view cause);
  void discard();

 private:
  void writeInputs(FileDescriptor file, MemoryReader& reader);

  Description description_;
  LaunchMemory memory_;
  std::optional<CaptureWriter> writer_;
  std::filesystem::path path_;
};

Report captureFailed(const std::string& kernel, const Origin& origin, std::string_view cause);

}  // namespace capture
}  // namespace clarify
