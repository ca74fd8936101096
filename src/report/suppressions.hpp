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

  /// The positions of the entries that match.
  std::vector<size_t> covering(const Report& report) const;
  size_t size() const { return entries_.size(); }
  /// Returns `FILE:LINE`.
  const std::string& placeOf(size_t entry) const { return entries_.at(entry).place; }

 private:
  struct Entry {
    std::optional<std::string> rule;
    std::optional<std::string> kernel;
    std::optional<std::string> file;
    std::optional<uint64_t> line;
    std::string place;
  };

  static bool covers(const Entry& entry, const Report& report);

  std::vector<Entry> entries_;
};

/// An entry that hides the report, as the lines to paste into the file.
std::string suppressionFor(const Report& report);

}  // namespace clarify
