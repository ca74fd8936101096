#pragma once

#include <unordered_map>

#include "rewrite/conditions.hpp"

namespace clarify::rewrite {

/// The macros of a program. The driver's own stay in the text, for its compiler to expand.
class Macros {
 public:
  explicit Macros(Conditions& conditions) : conditions_(conditions) {}

  /// Takes what follows `#define`.
  void define(std::span<const Token> definition);
  void undefine(const std::string& name) { macros_[name] = {}; }
  /// Nothing for a name that the program has neither defined nor undefined.
  std::optional<bool> isDefined(const std::string& name) const;
  /// All that it has defined or undefined, in order.
  std::vector<std::string> names() const;

  Tokens expand(Tokens text);

 private:
  struct Macro {
    bool isDefined = false;
    bool isFunction = false;
    bool isVariadic = false;
    bool isActive = false;
    std::vector<std::string> parameters;
    Tokens body;
  };
  struct Argument {
    Tokens given;
    std::optional<Tokens> expanded;
  };

  // `pending` holds the tokens that are still to be read, with the next one last.
  bool hasNext(Tokens& pending);
  Token take(Tokens& pending);
  std::vector<Argument> takeArguments(const Token& name, const Macro& macro, Tokens& pending);
  Tokens substitute(const Token& name, const Macro& macro, std::vector<Argument>& arguments);
  void requireOwnSpelling(const Token& token, const Token& macro);
  Token paste(const Token& left, const Token& right, const Token& macro);
  Token stringify(const Tokens& tokens, const Token& macro);

  Conditions& conditions_;
  std::unordered_map<std::string, Macro> macros_;
  size_t depth_ = 0;
  size_t work_ = 0;
};

}  // namespace clarify::rewrite
