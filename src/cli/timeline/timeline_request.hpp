#pragma once

#include <filesystem>
#include <string>

namespace clarify::cli {

/// What `--times` and `--trace` ask of one run.
class TimelineRequest {
 public:
  /// Makes the processes log to the folder. `trace` may be empty. Throws std::exception if it cannot be written.
  TimelineRequest(std::filesystem::path folder, bool printsTable, std::filesystem::path trace);

  /// Call it when the program has ended. It says so and returns false if the trace could not be written.
  bool fulfil(const std::string& command) const;

 private:
  std::filesystem::path folder_;
  bool printsTable_;
  std::filesystem::path trace_;
};

}  // namespace clarify::cli
