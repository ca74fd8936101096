#include "devices/bridge/header_files.hpp"

#include <deque>

#include "support/file.hpp"
#include "support/text.hpp"

namespace clarify::bridge {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> includeFoldersOf(const SourceUnit& unit) {
  std::vector<fs::path> folders;
  for (const std::string& option : unit.options) {
    if (option.starts_with("-I")) folders.emplace_back(option.substr(2));
  }
  folders.emplace_back(".");
  return folders;
}

/// A binary brings the files that it included. They stand in for those that are gone or changed.
FileContents storedHeadersOf(const SourceUnit& unit) {
  FileContents headers;
  const auto isOnDisk = [](const auto& file) { return readFile(file.first) == file.second; };
  if (std::ranges::all_of(unit.includedFiles, isOnDisk)) return headers;
  for (const fs::path& folder : includeFoldersOf(unit)) {
    for (const auto& [path, contents] : unit.includedFiles) {
      const std::string name = fs::path(path).lexically_normal().lexically_relative(folder.lexically_normal());
      if (!name.empty() && !name.starts_with("..")) headers.emplace(name, contents);
    }
  }
  return headers;
}

/// The header's name with its quotes or brackets, if the line is an `#include` that spells it out.
std::string_view includedName(std::string_view line) {
  for (const std::string_view word : {"#", "include", ""}) {
    line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));
    if (!line.starts_with(word)) return {};
    line.remove_prefix(word.size());
  }
  if (!line.starts_with('"') && !line.starts_with('<')) return {};
  const size_t end = line.find(line.front() == '<' ? '>' : '"', 1);
  return end == std::string_view::npos ? std::string_view() : line.substr(0, end + 1);
}

/// Follows the search order of Clarify's own compiler.
class IncludeResolver {
 public:
  explicit IncludeResolver(const SourceUnit& unit) : folders_(includeFoldersOf(unit)) {
    for (const auto& [name, contents] : unit.embeddedHeaders)
      embedded_.emplace(fs::path(name).lexically_normal(), contents);
    for (const auto& [path, contents] : unit.includedFiles) stored_.emplace(identityOf(path), contents);
  }

  DriverInput run(std::string_view source) {
    DriverInput input{rewrite({.contents = std::string(source)})};
    // An `#include` that gets its name from a macro still finds the header under that name.
    for (const auto& [name, contents] : embedded_) {
      if (name.has_filename() && name.is_relative() && *name.begin() != "..")
        input.headers.emplace(name, format("#include \"{}\"\n", *findEmbedded(name)));
    }
    for (; !pending_.empty(); pending_.pop_front()) input.headers[pending_.front().name] = rewrite(pending_.front());
    return input;
  }

 private:
  struct File {
    std::string name;  ///< The one that the driver sees.
    fs::path folder;
    bool isEmbedded = false;
    std::string contents;
  };

  static fs::path identityOf(const fs::path& path) {
    std::error_code failure;
    const fs::path canonical = fs::weakly_canonical(fs::absolute(path, failure), failure);
    return failure ? path.lexically_normal() : canonical;
  }

  std::string rewrite(const File& file) {
    std::string text;
    for (std::string_view rest = withoutByteOrderMark(file.contents); !rest.empty();) {
      const size_t start = text.size();
      const std::string_view line = rest.substr(0, std::min(rest.find('\n'), rest.size() - 1) + 1);
      rest.remove_prefix(line.size());
      text += line;
      const std::string_view spelling = includedName(line);
      if (spelling.empty()) continue;
      if (const auto name = find(spelling.substr(1, spelling.size() - 2), spelling.front() == '"', file))
        text.replace(start + (spelling.data() - line.data()), spelling.size(), '"' + *name + '"');
    }
    return text;
  }

  std::optional<std::string> find(const fs::path& name, bool isQuoted, const File& includer) {
    std::optional<std::string> found;
    if (isQuoted && includer.isEmbedded) found = findEmbedded(includer.folder / name);
    if (!found) found = findEmbedded(name);
    if (!found && isQuoted && !includer.isEmbedded) found = findOnDisk(includer.folder / name);
    for (const fs::path& folder : folders_) {
      if (!found) found = findOnDisk(folder / name);
    }
    return found;
  }

  std::optional<std::string> findEmbedded(const fs::path& name) {
    const auto header = embedded_.find(name.lexically_normal());
    if (header == embedded_.end()) return std::nullopt;
    const auto known = names_.find({true, header->first});
    if (known != names_.end()) return known->second;
    return add(header->first, {.folder = header->first.parent_path(), .isEmbedded = true, .contents = header->second});
  }

  std::optional<std::string> findOnDisk(const fs::path& path) {
    const fs::path identity = identityOf(path);
    if (const auto known = names_.find({false, identity}); known != names_.end()) return known->second;
    std::error_code ignored;
    std::optional<std::string> contents;
    if (const auto stored = stored_.find(identity); stored != stored_.end()) {
      contents = stored->second;
    } else if (fs::is_regular_file(path, ignored)) {
      contents = readFile(path);
    }
    if (!contents) return std::nullopt;
    return add(identity, {.folder = path.parent_path(), .contents = std::move(*contents)});
  }

  /// Gives the file's new name, which ends in the old one for the sake of the build log.
  std::string add(const fs::path& identity, File file) {
    file.name = format("clarify-{}-{}", names_.size(), identity.filename().string());
    names_[{file.isEmbedded, identity}] = file.name;
    return pending_.emplace_back(std::move(file)).name;
  }

  std::vector<fs::path> folders_;
  std::map<fs::path, std::string> embedded_;
  std::map<fs::path, std::string> stored_;
  /// By whether the file is embedded, and its path.
  std::map<std::pair<bool, fs::path>, std::string> names_;
  std::deque<File> pending_;
};

}  // namespace

DriverInput driverInputFor(const SourceUnit& unit) {
  DriverInput input = unit.embeddedHeaders.empty() ? DriverInput{unit.source} : IncludeResolver(unit).run(unit.source);
  input.headers.merge(storedHeadersOf(unit));
  return input;
}

}  // namespace clarify::bridge
