#pragma once

#include <filesystem>
#include <map>
#include <mutex>
#include <string>
#include <vector>

namespace clarify {

/// Which launches are checked, debugged or captured. All devices of a process share one, so that they count launches
/// together.
class LaunchChoice {
 public:
  /// No kernels stand for all. `launch` counts from 1, and zero stands for all. A chosen launch raises the flag
  /// file.
  LaunchChoice(std::vector<std::string> kernels, unsigned launch, std::filesystem::path flagFile)
      : kernels_(std::move(kernels)), launch_(launch), flagFile_(std::move(flagFile)) {}

  /// Counts a launch of the kernel, and says whether it is a chosen one.
  bool takes(const std::string& kernel) { return numberIfChosen(kernel) != 0; }
  /// Does the same, and gives the number of a chosen launch among those of its kernel, or else zero.
  uint64_t numberIfChosen(const std::string& symbol);

 private:
  struct Launches {
    std::string name;  ///< The one that the user has given, or would give.
    bool isNamed = false;
    uint64_t count = 0;
  };

  std::vector<std::string> kernels_;
  unsigned launch_;
  std::filesystem::path flagFile_;
  std::mutex mutex_;
  std::map<std::string, Launches> launches_;  ///< By symbol.
};

}  // namespace clarify
