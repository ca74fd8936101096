#include "rewrite/headers.hpp"

#include <deque>
#include <utility>

#include "support/file.hpp"
#include "support/text.hpp"

namespace clarify::rewrite {
namespace {

namespace fs = std::filesystem;

/// The paths that every driver tries, in their order. Some try the working directory before those and some after.
std::vector<fs::path> orderedPlaces(const SourceUnit& unit, const fs::path& name, bool isQuoted,
                                    const SourceFile& includer) {
  std::vector<fs::path> places;
  if (isQuoted && !includer.path.empty()) places.push_back(fs::path(includer.path).parent_path() / name);
  for (const std::string& option : unit.options) {
    if (option.starts_with("-I")) places.push_back(option.substr(2) / name);
  }
  return places;
}

/// What stands in the first quotes or angle brackets, if there are any.
std::optional<std::string> enclosedIn(std::string_view text) {
  const size_t start = text.find_first_of("\"<");
  const size_t end = start == std::string::npos ? start : text.find(text[start] == '<' ? '>' : '"', start + 1);
  return end == std::string::npos ? std::nullopt : std::optional<std::string>(text.substr(start + 1, end - start - 1));
}

/// Finds the names of headers in the directives of a unit's files.
class HeaderNames {
 public:
  explicit HeaderNames(const SourceUnit& unit) {
    for (const std::string& option : unit.options) {
      if (option.starts_with("-D"))
        inMacros_.push_back(enclosedIn(option).value_or(option.substr(option.find('=') + 1)));
    }
  }

  /// A macro's text counts only where an `#include` uses a macro, since other files must stay out of a capture.
  std::vector<std::string> in(std::string_view text) {
    std::vector<std::string> names;
    for (const std::string& line : split(text, '\n')) {
      const size_t hash = line.find('#');
      const size_t start = hash == std::string::npos ? hash : line.find_first_not_of(" \t", hash + 1);
      if (start == std::string::npos) continue;
      const std::string_view directive = std::string_view(line).substr(start);
      const std::optional<std::string> name = enclosedIn(directive);
      const bool includes = directive.starts_with("include") || directive.find("__has_include") != std::string::npos;
      usesMacro_ |= includes && !name;
      if (name && (includes || directive.starts_with("define"))) (includes ? names : inMacros_).push_back(*name);
    }
    if (usesMacro_) std::ranges::move(std::exchange(inMacros_, {}), std::back_inserter(names));
    return names;
  }

  bool usesMacro() const { return usesMacro_; }

 private:
  std::vector<std::string> inMacros_;
  bool usesMacro_ = false;
};

/// Two spellings of one path get one key, so that headers which include each other are read once.
std::string keyOf(const fs::path& path) {
  std::error_code ignored;
  const fs::path plain = path.lexically_normal();
  return fs::exists(path, ignored) && !fs::equivalent(path, plain, ignored) ? fs::weakly_canonical(path, ignored)
                                                                            : plain;
}

}  // namespace

bool readIncludedFiles(SourceUnit& unit) {
  constexpr uintmax_t kLargestHeader = uintmax_t{64} << 20;
  std::deque<SourceFile> pending = {{"", unit.source}};
  for (const auto& [name, text] : unit.embeddedHeaders) pending.push_back({name, text});
  HeaderNames names(unit);
  for (; !pending.empty(); pending.pop_front()) {
    for (const std::string& name : names.in(pending.front().text)) {
      std::vector<fs::path> places = orderedPlaces(unit, name, /*isQuoted=*/true, pending.front());
      places.emplace_back(name);
      for (const fs::path& place : places) {
        std::error_code ignored;
        if (!fs::is_regular_file(place, ignored) || fs::file_size(place, ignored) > kLargestHeader) continue;
        const std::string key = keyOf(place);
        std::optional<std::string> text = unit.includedFiles.contains(key) ? std::nullopt : readFile(place);
        if (!text) continue;
        const auto file = unit.includedFiles.emplace(key, std::move(*text)).first;
        pending.push_back({file->first, file->second});
      }
    }
  }
  return !names.usesMacro();
}

std::optional<SourceFile> findHeader(const SourceUnit& unit, std::string_view name, bool isQuoted,
                                     const SourceFile& includer) {
  const auto findIn = [](const FileContents& files, const std::string& key) {
    const auto found = files.find(key);
    return found == files.end() ? std::nullopt : std::optional<SourceFile>({found->first, found->second});
  };
  const std::vector<fs::path> places = orderedPlaces(unit, name, isQuoted, includer);
  const bool looksBeside = isQuoted && !includer.path.empty();
  std::optional<SourceFile> found;
  if (looksBeside) {
    const bool isEmbedded = unit.embeddedHeaders.contains(std::string(includer.path));
    found = findIn(isEmbedded ? unit.embeddedHeaders : unit.includedFiles, keyOf(places.front()));
  }
  if (!found) found = findIn(unit.embeddedHeaders, std::string(name));
  if (found) return found;
  for (const fs::path& place : places) {
    if (!found) found = findIn(unit.includedFiles, keyOf(place));
  }
  const std::optional<SourceFile> here = findIn(unit.includedFiles, keyOf(name));
  if (found && here && found->text != here->text) return std::nullopt;
  return found ? found : here;
}

}  // namespace clarify::rewrite
