#pragma once

#include <cstdlib>
#include <fstream>

#include "support/file.hpp"
#include "support/text.hpp"

namespace clarify::cli {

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

  /// Makes an empty one.
  std::filesystem::path file(const char* name) const {
    if (!std::ofstream(path_ / name)) throwSystemError(format("cannot write in {}", path_.string()));
    return path_ / name;
  }

 private:
  std::filesystem::path path_;
};

}  // namespace clarify::cli
