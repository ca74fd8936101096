#pragma once

#include <cstdlib>

#include "support/file.hpp"
#include "support/text.hpp"

namespace clarify::cli {

/// A private folder that is removed with its contents when this object is destroyed.
class TemporaryFolder {
 public:
  TemporaryFolder() {
    std::string pattern = std::filesystem::absolute(std::filesystem::temp_directory_path() / "clarify-XXXXXX");
    if (!mkdtemp(pattern.data())) throwSystemError(format("cannot make {}", pattern));
    path_ = pattern;
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

/// A file through which the driver tells the command that something has happened. See raiseFlagFile.
class FlagFile {
 public:
  FlagFile(const TemporaryFolder& folder, const char* name) : path_(folder.path() / name) {
    writeFile(path_, "");
    std::filesystem::last_write_time(path_, std::filesystem::last_write_time(path_) - std::chrono::hours(1));
    lowered_ = std::filesystem::last_write_time(path_);
  }

  const std::filesystem::path& path() const { return path_; }
  bool isRaised() const {
    std::error_code isGone;
    return std::filesystem::last_write_time(path_, isGone) != lowered_ && !isGone;
  }

 private:
  std::filesystem::path path_;
  std::filesystem::file_time_type lowered_;
};

}  // namespace clarify::cli
