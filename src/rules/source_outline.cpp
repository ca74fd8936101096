#include "rules/source_outline.hpp"

#include <algorithm>
#include <bit>

namespace clarify::rules {
namespace {

constexpr std::string_view kSpace = " \t\r\n\f\v";

/// The bytes of the character at the start, or zero if there is no character.
size_t characterBytes(std::string_view text) {
  const auto first = static_cast<unsigned char>(text.front());
  if (first < 0x80) return first >= ' ' && first != 0x7f ? 1 : 0;
  const size_t bytes = std::countl_one(first);
  const auto continues = [](unsigned char byte) { return byte >> 6 == 2; };
  const bool isValid = bytes >= 2 && bytes <= 4 && bytes <= text.size();
  return isValid && std::ranges::all_of(text.substr(1, bytes - 1), continues) ? bytes : 0;
}

/// A backslash at its end continues a line.
size_t endOfLine(std::string_view text, size_t at) {
  for (at = text.find('\n', at); at != std::string_view::npos; at = text.find('\n', at + 1)) {
    if (!text.substr(0, at).ends_with('\\') && !text.substr(0, at).ends_with("\\\r")) return at;
  }
  return text.size();
}

/// A quote that its line does not close stands for itself.
size_t endOfLiteral(std::string_view text, size_t quote) {
  for (size_t at = quote + 1; at < text.size() && text[at] != '\n'; at += text[at] == '\\' ? 2 : 1) {
    if (text[at] == text[quote]) return at + 1;
  }
  return quote + 1;
}

size_t endOfBlockComment(std::string_view text, size_t at) {
  const size_t close = text.find("*/", at + 2);
  return close == std::string_view::npos ? text.size() : close + 2;
}

size_t endOfDirective(std::string_view text, size_t at) {
  const size_t end = endOfLine(text, at);
  while (at < end && !text.substr(at).starts_with("//") && !text.substr(at).starts_with("/*"))
    at = text[at] == '"' ? endOfLiteral(text, at) : at + 1;
  return std::min(at, end);
}

}  // namespace

SourceOutline::SourceOutline(std::string_view text) {
  for (size_t at = 0; (at = text.find_first_not_of(kSpace, at)) != std::string_view::npos;) {
    const std::string_view rest = text.substr(at);
    const char character = rest.front();
    if (rest.starts_with("/*")) {
      at = endOfBlockComment(text, at);
      continue;
    }
    const bool isComment = rest.starts_with("//");
    if (isComment || character == '#') {
      at = stretches.emplace_back(Stretch{at, isComment ? endOfLine(text, at) : endOfDirective(text, at), isComment})
               .end;
      continue;
    }
    if (!tail) tail = at;
    lastCode = at;
    const size_t bytes = characterBytes(rest);
    if (bytes == 0 && !firstNonText) firstNonText = at;
    if (character == '{' || character == '(' || character == '[') ++openBrackets;
    if (character == '}' || character == ')' || character == ']') {
      hasStrayBracket |= openBrackets == 0 && character != '}';
      const bool endsDefinition = openBrackets == 1 && character == '}';
      openBrackets = std::max(openBrackets - 1, 0);
      if (endsDefinition) {
        hasDefinition = true;
        hasStrayBracket = false;
        tail.reset();
      }
    }
    at = character == '"' || character == '\'' ? endOfLiteral(text, at) : at + std::max<size_t>(bytes, 1);
  }
}

}  // namespace clarify::rules
