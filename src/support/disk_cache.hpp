#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace clarify {

/// Stores byte strings by key, in a folder that the user's processes share. No operation on it fails: an entry that is
/// missing, damaged or cannot be written is a cache miss.
class DiskCache {
 public:
  /// With an empty path, or a folder that another user could write to, every look-up misses. When the entries exceed
  /// `limit` bytes, the least recently used are removed.
  explicit DiskCache(std::filesystem::path folder, uintmax_t limit = UINTMAX_MAX / 2)
      : folder_(std::move(folder)), limit_(limit) {}

  /// A key must be a result of digest().
  std::optional<std::string> find(const std::string& key) const;
  void store(const std::string& key, std::string_view bytes) const;
  /// Returns the path of a file that holds exactly these bytes and that no other user can change, creating it if
  /// needed.
  std::optional<std::filesystem::path> fileWith(std::string_view bytes, std::string_view suffix) const;

  struct Usage {
    size_t entries = 0;
    uintmax_t bytes = 0;
  };
  Usage usage() const;
  /// Removes the entries, and nothing else that is in the folder. Throws std::filesystem::filesystem_error.
  void clear() const;

 private:
  bool isPrivate() const;
  bool write(const std::filesystem::path& path, std::string_view bytes) const;
  bool isTimeToShrink(size_t bytes) const;
  void shrinkTo(uintmax_t bytes) const;

  std::filesystem::path folder_;
  uintmax_t limit_;
};

}  // namespace clarify
