#define FMT_HEADER_ONLY
#include "support/text.hpp"

#include <algorithm>
#include <cctype>
#include <numeric>
#include <vector>

namespace clarify {

std::string formatArguments(fmt::string_view pattern, fmt::format_args arguments) {
  return fmt::vformat(pattern, arguments);
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  while (!text.empty()) {
    const std::string_view part = text.substr(0, text.find(separator));
    if (!part.empty()) parts.emplace_back(part);
    text.remove_prefix(std::min(part.size() + 1, text.size()));
  }
  return parts;
}

size_t editDistance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const unsigned char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t i = 0; i < b.size(); ++i) {
      const bool same = std::tolower(letter) == std::tolower(static_cast<unsigned char>(b[i]));
      const size_t best = std::min({row[i] + 1, row[i + 1] + 1, diagonal + (same ? 0 : 1)});
      diagonal = row[i + 1];
      row[i + 1] = best;
    }
  }
  return row.back();
}

}  // namespace clarify
