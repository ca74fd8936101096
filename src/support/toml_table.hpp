#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace clarify {

/// A table of a TOML file that a user wrote. Every function throws std::runtime_error for a mistake in the file, with
/// the text `FILE:LINE: cause`.
class TomlTable {
 public:
  /// Takes UTF-8 and, after a byte order mark, UTF-16. Lines may end with LF, CRLF or CR.
  static TomlTable parse(std::string_view bytes, const std::string& fileName);
  static TomlTable read(const std::filesystem::path& path);

  /// Refuses a key that is not among these, since it is most likely misspelt.
  void allowOnly(const std::vector<std::string_view>& known) const;
  /// Refuses a file whose key `format` is above `newest`. A file without that key has format 1.
  void requireFormat(uint64_t newest) const;
  std::vector<std::string> keys() const;
  /// Returns `FILE:LINE`.
  std::string place() const;

  std::optional<bool> flag(std::string_view key) const;
  std::optional<uint64_t> number(std::string_view key, uint64_t least, uint64_t most) const;
  /// A count of 0 allows a list of any length.
  std::optional<std::vector<uint64_t>> numbers(std::string_view key, size_t count, uint64_t least, uint64_t most) const;
  std::optional<std::string> text(std::string_view key) const;
  std::optional<std::vector<std::string>> texts(std::string_view key) const;
  std::optional<TomlTable> table(std::string_view key) const;
  std::vector<TomlTable> tables(std::string_view key) const;

  /// Throws the error for the key's line, or for the table's line if the key is missing.
  [[noreturn]] void fail(std::string_view key, const std::string& cause) const;

 private:
  struct Node;
  explicit TomlTable(std::shared_ptr<const Node> node) : node_(std::move(node)) {}

  std::shared_ptr<const Node> node_;
};

}  // namespace clarify
