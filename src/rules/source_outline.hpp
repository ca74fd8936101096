#pragma once

#include <optional>
#include <string_view>
#include <vector>

namespace clarify::rules {

/// The rough shape of a C text that may not compile. It knows comments, literals and brackets, and expands no macros.
struct SourceOutline {
  explicit SourceOutline(std::string_view text);

  /// A `//` comment or a directive, which lasts until its line ends. A comment ends a directive.
  struct Stretch {
    size_t begin = 0;
    size_t end = 0;
    bool isComment = false;
  };

  std::vector<Stretch> stretches;
  std::optional<size_t> firstNonText;  ///< A byte of code that is a control character, or is not UTF-8.
  std::optional<size_t> tail;          ///< The first code after the last complete definition.
  std::optional<size_t> lastCode;
  bool hasDefinition = false;
  bool hasStrayBracket = false;  ///< The tail has a `)` or a `]` that nothing opened.
  int openBrackets = 0;          ///< At the end of the text.
};

}  // namespace clarify::rules
