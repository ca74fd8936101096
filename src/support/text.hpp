#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>
#include <vector>

namespace clarify {

std::string formatArguments(fmt::string_view pattern, fmt::format_args arguments);

struct Formatter {
  template <class... Arguments>
  std::string operator()(fmt::format_string<Arguments...> pattern, Arguments&&... arguments) const {
    return formatArguments(pattern, fmt::make_format_args(arguments...));
  }
};

/// fmt::format, compiled once and linked statically: the driver must not depend on the application's libfmt. It is an
/// object, since a function would be ambiguous with std::format wherever an argument is a std::string.
// NOLINTNEXTLINE(readability-identifier-naming)
inline constexpr Formatter format;

template <class Range, class Describe>
std::string join(const Range& items, std::string_view separator, Describe describe) {
  std::string text;
  bool first = true;
  for (const auto& item : items) {
    if (!first) text += separator;
    first = false;
    text += describe(item);
  }
  return text;
}

template <class Range>
std::string join(const Range& items, std::string_view separator) {
  return join(items, separator, [](const auto& item) { return format("{}", item); });
}

/// The Levenshtein distance between two texts, ignoring case.
size_t editDistance(std::string_view a, std::string_view b);

/// The candidate that `name` is most likely a misspelling of, or nothing.
template <class Range>
std::string_view nearestName(std::string_view name, const Range& candidates) {
  std::string_view nearest;
  size_t least = name.size() / 3 + 2;
  for (const std::string_view candidate : candidates) {
    const size_t distance = editDistance(name, candidate);
    if (distance >= least) continue;
    least = distance;
    nearest = candidate;
  }
  return nearest;
}

/// Returns "did you mean ...?" or else a list of the candidates, for a message about an unknown name.
template <class Range>
std::string suggest(std::string_view name, const Range& candidates) {
  const std::string_view nearest = nearestName(name, candidates);
  return nearest.empty() ? format("there are {}", join(candidates, ", ")) : format("did you mean '{}'?", nearest);
}

inline std::string_view withoutByteOrderMark(std::string_view text) {
  constexpr std::string_view kMark = "\xEF\xBB\xBF";
  return text.starts_with(kMark) ? text.substr(kMark.size()) : text;
}

/// Splits the text at each separator, and leaves out empty parts.
std::vector<std::string> split(std::string_view text, char separator);

}  // namespace clarify
