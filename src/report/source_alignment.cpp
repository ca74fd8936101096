#include "report/source_alignment.hpp"

#include <algorithm>
#include <cstring>
#include <optional>

#include "support/text.hpp"

namespace clarify {
namespace {

constexpr std::string_view kBlanks = " \t\r\n\f";
/// A shorter line is too common to prove anything.
constexpr size_t kShortestSeed = 8;
/// These two keep the time linear in the sizes of the two texts.
constexpr size_t kMostSeeds = 200;
constexpr size_t kMostPlacesOfSeed = 32;
constexpr size_t kMostDifferingLines = 4;

/// A line of the program that is not blank, without the blanks around it.
struct Line {
  std::string_view text;
  unsigned number;
  size_t indent;
};

std::vector<Line> linesOf(std::string_view program) {
  std::vector<Line> lines;
  for (unsigned number = 1; !program.empty(); ++number) {
    const std::string_view line = program.substr(0, program.find('\n'));
    program.remove_prefix(std::min(line.size() + 1, program.size()));
    const size_t indent = line.find_first_not_of(kBlanks);
    if (indent != std::string_view::npos)
      lines.push_back({line.substr(indent, line.find_last_not_of(kBlanks) + 1 - indent), number, indent});
  }
  return lines;
}

size_t findIn(std::string_view text, std::string_view part, size_t from) {
  const void* found = from < text.size() ? memmem(&text[from], text.size() - from, part.data(), part.size()) : nullptr;
  return found ? static_cast<const char*>(found) - text.data() : std::string_view::npos;
}

class Aligner {
 public:
  Aligner(std::string_view program, std::string_view file)
      : lines_(linesOf(withoutByteOrderMark(program))), file_(withoutByteOrderMark(file)) {}

  std::vector<Alignment> align() {
    std::vector<Alignment> all;
    size_t seeds = 0;
    for (size_t first = 0; first < lines_.size() && seeds < kMostSeeds; ++first) {
      if (lines_[first].text.size() < kShortestSeed) continue;
      ++seeds;
      Chain best;
      size_t at = findIn(file_, lines_[first].text, 0);
      for (size_t tries = 0; at != std::string_view::npos && tries < kMostPlacesOfSeed; ++tries) {
        if (Chain chain = follow(first, at); chain.bytes > best.bytes) best = std::move(chain);
        at = findIn(file_, lines_[first].text, at + 1);
      }
      if (best.matches.empty() || !(holdsFunction(best) || isMostOfProgram(best))) continue;
      all.push_back(describe(best));
      first = best.matches.back().line;
    }
    return all;
  }

 private:
  struct Match {
    size_t line;  ///< An index into `lines_`.
    size_t position;
  };
  struct Chain {
    std::vector<Match> matches;
    size_t bytes = 0;
  };

  size_t endOf(const Match& match) const { return match.position + lines_[match.line].text.size(); }

  /// The length of what may lie between two lines of a string: a blank, an escape, a quote or a joining sign.
  size_t jointAt(size_t at) const {
    const std::string_view rest = file_.substr(at, 2);
    if (rest == "\\n" || rest == "\\t" || rest == "\\r" || rest == "f\"" || rest == "f'") return 2;
    return !rest.empty() && std::string_view(" \t\r\n\f\"'\\,+").find(rest.front()) != std::string_view::npos;
  }

  std::optional<size_t> directlyAfter(size_t at, std::string_view text) const {
    for (; !file_.substr(at).starts_with(text); at += jointAt(at)) {
      if (jointAt(at) == 0) return std::nullopt;
    }
    return at;
  }

  /// Finds the next line that matches, after some that differ.
  std::optional<Match> resumeAfter(const Match& last) const {
    constexpr size_t kRoomForPlaceholders = 60;
    size_t window = 0;
    for (size_t line = last.line + 2; line < std::min(lines_.size(), last.line + 2 + kMostDifferingLines); ++line) {
      window += lines_[line - 1].text.size() + lines_[line - 1].indent + kRoomForPlaceholders;
      const std::string_view text = lines_[line].text;
      const std::string_view near = file_.substr(0, endOf(last) + window + text.size());
      for (size_t at = findIn(near, text, endOf(last)); at != std::string_view::npos; at = findIn(near, text, at + 1)) {
        const auto distance = std::count(&file_[last.position], &file_[at], '\n');
        if (distance == 0 ? text.size() >= kShortestSeed : distance == lines_[line].number - lines_[last.line].number)
          return Match{line, at};
      }
    }
    return std::nullopt;
  }

  Chain follow(size_t first, size_t position) const {
    Chain chain;
    for (std::optional<Match> next = Match{first, position}; next;) {
      const Match last = chain.matches.emplace_back(*next);
      chain.bytes += lines_[last.line].text.size();
      if (last.line + 1 == lines_.size()) break;
      const std::optional<size_t> at = directlyAfter(endOf(last), lines_[last.line + 1].text);
      next = at ? Match{last.line + 1, *at} : resumeAfter(last);
    }
    return chain;
  }

  /// Unrelated kernels share single lines, but not most of a function. Its first line may have a name put into it.
  bool holdsFunction(const Chain& chain) const {
    size_t bytes = 0;
    int depth = 0;
    bool hasBody = false;
    const size_t first = chain.matches.front().line;
    for (size_t line = first - (first != 0 && chain.matches.size() > 2); line <= chain.matches.back().line; ++line) {
      bytes += lines_[line].text.size();
      for (const char character : lines_[line].text) {
        depth += character == '{';
        if (character != '}' || depth == 0) continue;
        hasBody |= depth == 1;
        --depth;
      }
    }
    return hasBody && 2 * chain.bytes > bytes;
  }

  /// A program that does not compile may have no whole function.
  bool isMostOfProgram(const Chain& chain) const {
    size_t bytes = 0;
    for (const Line& line : lines_) bytes += line.text.size();
    const bool isExact = chain.matches.back().line - chain.matches.front().line + 1 == chain.matches.size();
    return isExact && (chain.matches.size() == lines_.size() || (chain.matches.size() > 2 && 2 * chain.bytes > bytes));
  }

  Alignment describe(const Chain& chain) const {
    Alignment alignment{.matchedBytes = chain.bytes};
    const Match* before = nullptr;
    unsigned fileLine = 1;
    for (const Match& match : chain.matches) {
      const unsigned distance = std::count(&file_[before ? before->position : 0], &file_[match.position], '\n');
      // The lines that differ lie between those that match, and have about the same indent.
      for (size_t line = before ? before->line + 1 : match.line; line < match.line; ++line) {
        alignment.isExact = false;
        const unsigned step = std::min(lines_[line].number - lines_[before->line].number, distance);
        alignment.lines.push_back({lines_[line].number, fileLine + step, alignment.lines.back().columnShift});
      }
      fileLine += distance;
      const size_t column = match.position - (file_.substr(0, match.position).rfind('\n') + 1);
      alignment.lines.push_back({lines_[match.line].number, fileLine,
                                 static_cast<int>(column) - static_cast<int>(lines_[match.line].indent)});
      before = &match;
    }
    alignment.startsFile = std::ranges::none_of(linesOf(file_.substr(0, chain.matches.front().position)),
                                                [](const Line& line) { return line.text.size() >= kShortestSeed; });
    alignment.endsFile = file_.find_first_not_of(kBlanks, endOf(chain.matches.back())) == std::string_view::npos;
    return alignment;
  }

  std::vector<Line> lines_;
  std::string_view file_;
};

}  // namespace

std::vector<Alignment> alignmentsOf(std::string_view program, std::string_view file) {
  return Aligner(program, file).align();
}

}  // namespace clarify
