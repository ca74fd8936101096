#pragma once

#include <filesystem>

#include "report/report.hpp"

namespace clarify {

/// Reports that the user has asked not to see. docs/guide.md describes the file.
class Suppressions {
 public:
  Suppressions() = default;
  /// Throws std::runtime_error with the line and the cause.
  explicit Suppressions(const std::filesystem::path& file);

  bool covers(const Report& report) const;

 private:
  struct Entry {
    std::optional<std::string> rule;
    std::optional<std::string> kernel;
    std::optional<std::string> file;
    std::optional<uint64_t> line;
  };

  std::vector<Entry> entries_;
};

}  // namespace clarify
