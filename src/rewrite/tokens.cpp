#include "rewrite/tokens.hpp"

#include <algorithm>
#include <cctype>

namespace clarify::rewrite {
namespace {

bool isDigit(char character) { return character >= '0' && character <= '9'; }

bool continuesName(char character) {
  const auto code = static_cast<unsigned char>(character);
  return std::isalnum(code) || character == '_' || character == '$' || code >= 0x80;
}

class Lexer {
 public:
  Lexer(std::string_view text, std::string_view file) : file_(file) { joinLines(withoutByteOrderMark(text)); }

  Tokens run() {
    Tokens tokens;
    Token next{.startsLine = true};
    for (size_t at = 0; at < text_.size();) {
      const std::string_view rest = std::string_view(text_).substr(at);
      if (const size_t blank = blankLength(rest)) {
        next.startsLine |= rest.front() == '\n';
        next.followsSpace = true;
        at += blank;
        continue;
      }
      const auto [kind, length] = classify(rest);
      next.text = rest.substr(0, length);
      next.kind = kind;
      next.line = std::ranges::upper_bound(lineStarts_, at) - lineStarts_.begin();
      next.file = file_;
      tokens.push_back(std::exchange(next, {}));
      at += length;
    }
    return tokens;
  }

 private:
  /// A backslash at the end of a line joins the next one to it, even within a token.
  void joinLines(std::string_view text) {
    for (size_t at = 0; at < text.size(); ++at) {
      const std::string_view rest = text.substr(at);
      if (rest.starts_with("??") && rest.size() > 2 && std::string_view("=/'()!<>-").find(rest[2]) != rest.npos)
        throw Declined({.line = static_cast<unsigned>(lineStarts_.size()), .file = file_}, "has a trigraph");
      const size_t after = rest.front() == '\\' ? rest.find_first_not_of(" \t", 1) : 0;
      if (after == rest.npos || (rest[after] != '\n' && rest[after] != '\r')) {
        text_ += rest.front();
        continue;
      }
      if (after == 0) text_ += '\n';
      at += after + rest.substr(after).starts_with("\r\n");
      lineStarts_.push_back(text_.size());
    }
  }

  static size_t blankLength(std::string_view rest) {
    if (rest.starts_with("//")) return std::min(rest.find('\n'), rest.size());
    if (rest.starts_with("/*")) return std::min(rest.find("*/", 2), rest.size() - 2) + 2;
    return std::isspace(static_cast<unsigned char>(rest.front())) || rest.front() == '\0';
  }

  static std::pair<TokenKind, size_t> classify(std::string_view rest) {
    size_t length = 1;
    if (isDigit(rest[0]) || (rest[0] == '.' && rest.size() > 1 && isDigit(rest[1]))) {
      const auto isSign = [&] {
        return (rest[length] == '+' || rest[length] == '-') &&
               std::string_view("eEpP").find(rest[length - 1]) != rest.npos;
      };
      while (length < rest.size() && (continuesName(rest[length]) || rest[length] == '.' || isSign())) ++length;
      return {TokenKind::Number, length};
    }
    if (continuesName(rest[0])) return {TokenKind::Name, std::ranges::find_if_not(rest, continuesName) - rest.begin()};
    if (rest[0] == '"' || rest[0] == '\'') {
      while (length < rest.size() && rest[length] != rest[0] && rest[length] != '\n')
        length += 1 + (rest[length] == '\\');
      // A lone quote, as in the text of an #error, takes the rest of its line.
      const bool isClosed = length < rest.size() && rest[length] == rest[0];
      return {TokenKind::Literal, std::min(length + isClosed, rest.size())};
    }
    if (isAmong(rest.substr(0, 3), " <<= >>= ... ")) return {TokenKind::Punctuator, std::min<size_t>(3, rest.size())};
    const bool isPair = rest.size() > 1 && isAmong(rest.substr(0, 2),
                                                   " -> ++ -- << >> <= >= == != && || += -= *= /= %= &= |= ^= ## :: "
                                                   "<: :> <% %> %: ");
    return {TokenKind::Punctuator, isPair ? 2 : 1};
  }

  std::string_view file_;
  std::string text_;
  std::vector<size_t> lineStarts_ = {0};
};

}  // namespace

std::string Token::place() const { return format("line {} of {}", line, file.empty() ? "the source" : file); }

Declined::Declined(const Token& token, std::string_view what) : runtime_error(format("{} {}", token.place(), what)) {}

Tokens tokenize(std::string_view text, std::string_view file) { return Lexer(text, file).run(); }

void append(std::string& source, std::string_view text) {
  if (text.empty()) return;
  const bool isDirective = text.front() == '#';
  if (isDirective) source += '\n';
  source += text;
  source += isDirective || text.back() == ';' || text.back() == '{' || text.back() == '}' ? '\n' : ' ';
}

std::string spell(std::span<const Token> tokens) {
  std::string source;
  for (const Token& token : tokens) append(source, token.text);
  return source;
}

bool isAmong(std::string_view word, std::string_view words) {
  if (word.empty() || word.find(' ') != word.npos) return false;
  for (size_t at = words.find(word); at != words.npos; at = words.find(word, at + 1)) {
    if (words[at - 1] == ' ' && words[at + word.size()] == ' ') return true;
  }
  return false;
}

}  // namespace clarify::rewrite
