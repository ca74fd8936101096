#pragma once

#include <functional>

#include "rewrite/words.hpp"

// Just enough of a parser for OpenCL C that a driver has accepted: statements and declarations, but no expressions.

namespace clarify::rewrite {

/// Positions of tokens.
struct Span {
  bool empty() const { return begin == end; }

  size_t begin = 0;
  size_t end = 0;
};

/// Tokens whose brackets are known to match.
class Code {
 public:
  explicit Code(Tokens tokens);

  size_t size() const { return tokens_.size(); }
  /// An empty token lies on each side of the code.
  const Token& operator[](size_t at) const;
  std::span<const Token> operator[](Span span) const { return {tokens_.data() + span.begin, span.end - span.begin}; }

  /// For a bracket, the one that matches it.
  size_t partner(size_t at) const { return partners_[at]; }
  /// The position after this token, and after all that it encloses.
  size_t after(size_t at) const { return at < size() ? std::max(at, partners_[at]) + 1 : at + 1; }
  /// What the parenthesis at that position encloses.
  Span inside(size_t at) const;
  /// The first such token outside brackets, or the span's end.
  size_t find(Span span, std::string_view text) const;
  std::vector<Span> splitAtCommas(Span span) const;
  /// False for the name of a member or a tag.
  bool isOrdinaryName(size_t at) const;
  bool isCall(size_t at) const { return isOrdinaryName(at) && (*this)[at + 1] == "("; }

 private:
  Tokens tokens_;
  std::vector<size_t> partners_;
};

struct Statement {
  enum class Kind : uint8_t {
    Simple,  ///< An expression or a declaration, in `head`.
    Block,
    If,
    Loop,  ///< `for` or `while`.
    Do,
    Switch,
    Jump,      ///< `head` is what follows its first word.
    Prefixed,  ///< `head` is a label, a pragma or an attribute.
  };

  Kind kind = Kind::Simple;
  Span span;
  Span head;  ///< In a `for`, its first clause.
  Span condition;
  Span step;
  std::vector<Statement> children;
};

Statement parseStatement(const Code& code, size_t at);

struct Type {
  bool isScalar() const {
    return kind == TypeClass::Integer || kind == TypeClass::Pointer || kind == TypeClass::Number;
  }

  TypeClass kind = TypeClass::Integer;
  bool isShared = false;  ///< It is in local or constant memory.
};

/// The declaration of one name.
struct Declarator {
  Span specifiers;
  Span span;  ///< What follows them, up to any `=`.
  size_t name = 0;
  Span value;
  Span qualifiers;  ///< Where those of the variable itself stand, and not those of what it points to.
  Type type;
  TypeClass base = TypeClass::Integer;  ///< The type of the specifiers alone.
};

/// Nothing unless the name is that of a typedef.
using TypeFinder = std::function<std::optional<Type>(const std::string& name)>;

bool startsType(const Token& token, const TypeFinder& findType);
/// The span has no semicolon. What declares no name, such as `void` or `struct S {...}`, gives no declarator.
std::vector<Declarator> parseDeclaration(const Code& code, Span span, const TypeFinder& findType);
/// Whether one of the words is in the span, outside brackets, with or without two leading underscores.
bool hasWord(const Code& code, Span span, std::string_view words);

}  // namespace clarify::rewrite
