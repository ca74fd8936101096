#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace clarify {

/// Byte strings by key, shared by the user's processes. It is only ever a shortcut: an entry that is missing, damaged
/// or cannot be written is a miss.
class DiskCache {
 public:
  /// With an empty path, or a folder that another user could write to, every look-up misses.
  explicit DiskCache(std::filesystem::path folder) : folder_(std::move(folder)) {}

  /// A key is a digest.
  std::optional<std::string> find(const std::string& key) const;
  void store(const std::string& key, std::string_view bytes) const;

  struct Usage {
    size_t entries = 0;
    uintmax_t bytes = 0;
  };
  Usage usage() const;
  /// Removes the entries, and nothing else that is in the folder. Throws std::filesystem::filesystem_error.
  void clear() const;

 private:
  bool isPrivate() const;

  std::filesystem::path folder_;
};

}  // namespace clarify
