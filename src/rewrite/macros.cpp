#include "rewrite/macros.hpp"

#include <algorithm>

namespace clarify::rewrite {
namespace {

constexpr size_t kDeepest = 200;
constexpr size_t kMostTokens = 2'000'000;
constexpr size_t kLongestToken = 65536;

}  // namespace

void Macros::define(std::span<const Token> definition) {
  if (definition.empty() || !definition.front().isName()) throw Declined("a macro has no name");
  Macro macro{.isDefined = true};
  auto next = definition.begin() + 1;
  macro.isFunction = next != definition.end() && *next == "(" && !next->followsSpace;
  for (; macro.isFunction && next != definition.end() && *next != ")"; ++next) {
    if (next->isName()) macro.parameters.push_back(next->text);
    if (*next != "...") continue;
    macro.isVariadic = true;
    if (!next[-1].isName()) macro.parameters.emplace_back("__VA_ARGS__");
  }
  if (macro.isFunction && next++ == definition.end()) throw Declined(definition.front(), "has an unfinished macro");
  macro.body.assign(next, definition.end());
  macros_[definition.front().text] = std::move(macro);
}

std::optional<bool> Macros::isDefined(const std::string& name) const {
  const auto found = macros_.find(name);
  return found == macros_.end() ? std::nullopt : std::optional(found->second.isDefined);
}

std::vector<std::string> Macros::names() const {
  std::vector<std::string> names;
  names.reserve(macros_.size());
  for (const auto& [name, macro] : macros_) names.push_back(name);
  std::ranges::sort(names);
  return names;
}

bool Macros::hasNext(Tokens& pending) {
  for (; !pending.empty() && pending.back().kind == TokenKind::MacroEnd; pending.pop_back())
    macros_.at(pending.back().text).isActive = false;
  return !pending.empty();
}

Token Macros::take(Tokens& pending) {
  Token token = std::move(pending.back());
  pending.pop_back();
  if (++work_ > kMostTokens) throw Declined(format("its macros expand to more than {} tokens", kMostTokens));
  if (const auto found = token.isName() ? macros_.find(token.text) : macros_.end(); found != macros_.end())
    token.isFinal |= found->second.isActive;
  return token;
}

Tokens Macros::expand(Tokens text) {
  if (++depth_ > kDeepest) throw Declined(format("its macros are nested more than {} deep", kDeepest));
  Tokens result;
  Tokens pending = std::move(text);
  std::ranges::reverse(pending);
  while (hasNext(pending)) {
    Token token = take(pending);
    const auto found = token.isName() && !token.isFinal ? macros_.find(token.text) : macros_.end();
    token.wasScanned |= token.isName() && !token.isFinal && found == macros_.end();
    const auto isCalled = [&] { return hasNext(pending) && pending.back() == "(" && !pending.back().followsDirective; };
    if (found == macros_.end() || !found->second.isDefined || (found->second.isFunction && !isCalled())) {
      result.push_back(std::move(token));
      continue;
    }
    Macro& macro = found->second;
    std::vector<Argument> arguments = macro.isFunction ? takeArguments(token, macro, pending) : std::vector<Argument>();
    Tokens replacement = substitute(token, macro, arguments);
    macro.isActive = true;
    pending.push_back({.text = token.text, .kind = TokenKind::MacroEnd});
    std::move(replacement.rbegin(), replacement.rend(), std::back_inserter(pending));
  }
  --depth_;
  return result;
}

std::vector<Macros::Argument> Macros::takeArguments(const Token& name, const Macro& macro, Tokens& pending) {
  std::vector<Argument> arguments(1);
  take(pending);
  for (size_t depth = 0;;) {
    if (!hasNext(pending)) throw Declined(name, format("has a directive among the arguments of '{}'", name.text));
    Token token = take(pending);
    if (depth == 0 && token == ")") break;
    depth += static_cast<int>(token == "(") - static_cast<int>(token == ")");
    if (depth == 0 && token == "," && (!macro.isVariadic || arguments.size() != macro.parameters.size())) {
      arguments.emplace_back();
    } else {
      arguments.back().given.push_back(std::move(token));
    }
  }
  if (macro.parameters.empty() && arguments.size() == 1 && arguments.front().given.empty()) return {};
  if (macro.isVariadic && arguments.size() + 1 == macro.parameters.size()) arguments.emplace_back();
  if (arguments.size() != macro.parameters.size())
    throw Declined(name, format("gives '{}' the wrong number of arguments", name.text));
  return arguments;
}

Tokens Macros::substitute(const Token& name, const Macro& macro, std::vector<Argument>& arguments) {
  const Tokens& body = macro.body;
  const auto argumentAt = [&](size_t i) -> Argument* {
    const auto found = i < body.size() ? std::ranges::find(macro.parameters, body[i].text) : macro.parameters.end();
    return found == macro.parameters.end() ? nullptr : &arguments[found - macro.parameters.begin()];
  };
  Tokens result;
  bool hasLeftOperand = false;
  for (size_t i = 0; i < body.size(); ++i) {
    const bool pastes = body[i] == "##" && i + 1 < body.size();
    i += pastes;
    const bool followsSpace = body[i].followsSpace;
    Tokens piece = {body[i]};
    if (macro.isFunction && body[i] == "#" && argumentAt(i + 1)) {
      piece = {stringify(argumentAt(++i)->given, name)};
    } else if (Argument* argument = argumentAt(i)) {
      const bool isOperand = pastes || (i + 1 < body.size() && body[i + 1] == "##");
      if (!isOperand && !argument->expanded) argument->expanded = expand(argument->given);
      piece = isOperand ? argument->given : *argument->expanded;
    }
    // GNU's `, ## __VA_ARGS__` drops the comma if nothing follows.
    const bool isGnuComma =
        pastes && i >= 2 && body[i - 2] == "," && macro.isVariadic && argumentAt(i) == &arguments.back();
    if (isGnuComma && piece.empty()) result.pop_back();
    const bool joins = pastes && hasLeftOperand && !isGnuComma;
    hasLeftOperand = joins || !piece.empty();
    if (piece.empty()) continue;
    piece.front().followsSpace = followsSpace;
    if (joins) result.back() = paste(result.back(), piece.front(), name);
    result.insert(result.end(), piece.begin() + joins, piece.end());
    if (result.size() > kMostTokens) throw Declined(format("its macros expand to more than {} tokens", kMostTokens));
  }
  for (Token& token : result) {
    token.line = name.line;
    token.file = name.file;
    token.followsDirective = false;
  }
  if (!result.empty()) result.front().followsSpace = name.followsSpace;
  return result;
}

void Macros::requireOwnSpelling(const Token& token, const Token& macro) {
  if (token.wasScanned && conditions_.driverDefines(token.text))
    throw Declined(macro, format("applies # or ## to '{}', whose value only the driver knows", token.text));
}

Token Macros::paste(const Token& left, const Token& right, const Token& macro) {
  requireOwnSpelling(left, macro);
  requireOwnSpelling(right, macro);
  const Tokens joined = tokenize(left.text + right.text);
  if (joined.size() != 1 || joined.front().text.size() > kLongestToken)
    throw Declined(macro, "pastes what is not one token");
  return {.text = joined.front().text, .kind = joined.front().kind, .followsSpace = left.followsSpace};
}

Token Macros::stringify(const Tokens& tokens, const Token& macro) {
  std::string text = "\"";
  for (const Token& token : tokens) {
    requireOwnSpelling(token, macro);
    if (token.followsSpace && &token != &tokens.front()) text += ' ';
    for (const char character : token.text) {
      if (token.kind == TokenKind::Literal && (character == '"' || character == '\\')) text += '\\';
      text += character;
    }
    if (text.size() > kLongestToken) throw Declined(macro, "makes too long a string");
  }
  return {.text = text + '"', .kind = TokenKind::Literal};
}

}  // namespace clarify::rewrite
