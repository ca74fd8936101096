#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace clarify {

/// Byte strings by key, shared by the user's processes. It is only ever a shortcut: an entry that is missing, damaged
/// or cannot be written is a miss.
class DiskCache {
 public:
  /// With an empty path, or a folder that another user could write to, every look-up misses. Beyond the limit, the
  /// entries go that were used longest ago.
  explicit DiskCache(std::filesystem::path folder, uintmax_t limit = UINTMAX_MAX / 2)
      : folder_(std::move(folder)), limit_(limit) {}

  /// A key is a digest.
  std::optional<std::string> find(const std::string& key) const;
  void store(const std::string& key, std::string_view bytes) const;
  /// A file that holds just these bytes, and that no other user can change.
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
