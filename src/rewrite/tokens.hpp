#pragma once

#include <cstdint>
#include <span>
#include <stdexcept>
#include <utility>

#include "support/text.hpp"

namespace clarify::rewrite {

enum class TokenKind : uint8_t {
  Name,
  Number,
  Literal,  ///< A string or a character.
  Punctuator,
  Pragma,    ///< A whole directive, which the preprocessor passes on.
  MacroEnd,  ///< Only while macros are expanded.
};

struct Token {
  bool isName() const { return kind == TokenKind::Name; }
  bool operator==(std::string_view other) const { return text == other; }
  /// As in "line 3 of the source".
  std::string place() const;

  std::string text;
  TokenKind kind = TokenKind::Punctuator;
  bool startsLine = false;
  bool followsSpace = false;
  bool followsDirective = false;
  bool isFinal = false;     ///< A macro's name within its own expansion, which is never expanded.
  bool wasScanned = false;  ///< It would have been replaced by now, if it were one of the driver's macros.
  unsigned line = 0;
  std::string_view file;  ///< Empty for the source. The unit owns it.
};
using Tokens = std::vector<Token>;

/// Thrown for whatever cannot be proved right. Its text completes the sentence "--repair cannot help, since ...".
class Declined : public std::runtime_error {
 public:
  explicit Declined(const std::string& reason) : runtime_error(reason) {}
  /// `what` is what that line does, as in "has a goto".
  Declined(const Token& token, std::string_view what);
};

/// Splits a text as the C preprocessor does, without comments.
Tokens tokenize(std::string_view text, std::string_view file = {});

/// Adds to a source text, so that no two tokens run together and each line stays short.
void append(std::string& source, std::string_view text);
std::string spell(std::span<const Token> tokens);

/// Whether the word is in a list that has a space before and after each of its words.
bool isAmong(std::string_view word, std::string_view words);

}  // namespace clarify::rewrite
