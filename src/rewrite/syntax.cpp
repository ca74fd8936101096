#include "rewrite/syntax.hpp"

namespace clarify::rewrite {
namespace {

[[noreturn]] void cannotRead(const Token& token) { throw Declined(token, "has code that Clarify cannot read"); }

class StatementParser {
 public:
  explicit StatementParser(const Code& code) : code_(code) {}

  Statement parse(size_t at) {
    constexpr size_t kDeepest = 200;
    if (++depth_ > kDeepest) throw Declined(code_[at], format("is nested more than {} deep", kDeepest));
    Statement statement{.span = {at, at}};
    read(statement, code_[at].text);
    --depth_;
    return statement;
  }

 private:
  using Kind = Statement::Kind;

  void addChild(Statement& parent, size_t at) { parent.span.end = parent.children.emplace_back(parse(at)).span.end; }

  size_t next(size_t at, std::string_view text) const {
    const size_t found = code_.find({at, code_.size()}, text);
    if (found == code_.size()) cannotRead(code_[at]);
    return found;
  }

  void read(Statement& statement, std::string_view word) {
    const size_t at = statement.span.begin;
    if (word == "{") {
      statement.kind = Kind::Block;
      for (statement.span.end = at + 1; statement.span.end < code_.partner(at);)
        addChild(statement, statement.span.end);
      if (statement.span.end++ != code_.partner(at)) cannotRead(code_[at]);
    } else if (isAmong(word, " if while for switch ")) {
      statement.kind = word == "if" ? Kind::If : word == "switch" ? Kind::Switch : Kind::Loop;
      statement.condition = code_.inside(at + 1);
      addChild(statement, statement.condition.end + 1);
      if (word == "for") readClauses(statement);
      if (word == "if" && code_[statement.span.end] == "else") addChild(statement, statement.span.end + 1);
    } else if (word == "do") {
      statement.kind = Kind::Do;
      addChild(statement, at + 1);
      statement.condition = code_.inside(statement.span.end + 1);
      statement.span.end = statement.condition.end + 2;
    } else if (const size_t end = endOfPrefix(at); end != at) {
      statement.kind = Kind::Prefixed;
      statement.span = statement.head = {at, end};
      if (code_[end] != "}") addChild(statement, end);
    } else {
      const bool jumps = isAmong(word, " return break continue goto ");
      statement.kind = jumps ? Kind::Jump : Kind::Simple;
      statement.head = {at + jumps, next(at, ";")};
      statement.span.end = statement.head.end + 1;
      for (const Token& token : code_[statement.head]) {
        if (isAmong(token.text, " if else for while do switch case return break continue goto ")) cannotRead(token);
      }
    }
  }

  void readClauses(Statement& loop) const {
    const Span all = loop.condition;
    loop.head = {all.begin, next(all.begin, ";")};
    loop.condition = {loop.head.end + 1, next(loop.head.end + 1, ";")};
    if (loop.condition.end >= all.end) cannotRead(code_[all.begin]);
    loop.step = {loop.condition.end + 1, all.end};
  }

  size_t endOfPrefix(size_t at) const {
    const Token& token = code_[at];
    if (token.kind == TokenKind::Pragma) return at + 1;
    if (token == "case") {
      const size_t colon = next(at, ":");
      if (code_.find({at, colon}, "?") != colon) cannotRead(token);
      return colon + 1;
    }
    if (token.isName() && code_[at + 1] == ":") return at + 2;
    const bool marksLoop = isAttributeWord(token.text) && isAmong(code_[code_.after(at + 1)].text, " for while do ");
    return marksLoop ? code_.after(at + 1) : at;
  }

  const Code& code_;
  size_t depth_ = 0;
};

/// Moves the end of the span past the specifiers that start there, and gives their type.
Type readSpecifiers(const Code& code, Span& span, size_t limit, const TypeFinder& findType) {
  std::optional<Type> type;
  for (size_t& at = span.end; at < limit && code[at].isName(); at = code.after(at)) {
    const std::string& word = code[at].text;
    if (isAttributeWord(word)) {
      ++at;
    } else if (isTagWord(word)) {
      type = {word == "enum" ? TypeClass::Number : TypeClass::Record};
      while (isAttributeWord(code[at + 1].text)) at = code.after(at + 2) - 1;
      at += code[at + 1].isName();
      at += code[at + 1] == "{";
    } else if (const std::optional<TypeClass> builtIn = classOfBuiltInType(word)) {
      type = {*builtIn};
    } else if (!isQualifier(word) && !isStorageWord(word)) {
      if (type) break;
      type = findType(word).value_or(Type{TypeClass::Record});
    }
  }
  return type.value_or(Type());
}

}  // namespace

Code::Code(Tokens tokens) : tokens_(std::move(tokens)), partners_(tokens_.size()) {
  std::vector<size_t> open;
  for (size_t at = 0; at < size(); ++at) {
    const Token& token = tokens_[at];
    if (token.kind != TokenKind::Punctuator) continue;
    if (isAmong(token.text, " <: :> <% %> %: # ## :: \\ ")) cannotRead(token);
    if (isAmong(token.text, " ( [ { ")) open.push_back(at);
    if (!isAmong(token.text, " ) ] } ")) continue;
    if (open.empty() || !isAmong(tokens_[open.back()].text + token.text, " () [] {} ")) cannotRead(token);
    partners_[at] = open.back();
    partners_[open.back()] = at;
    open.pop_back();
  }
  if (!open.empty()) cannotRead(tokens_[open.back()]);
}

const Token& Code::operator[](size_t at) const {
  static const Token* const kNone = new Token;
  return at < size() ? tokens_[at] : *kNone;
}

Span Code::inside(size_t at) const {
  if ((*this)[at] != "(") cannotRead((*this)[at - 1]);
  return {at + 1, partners_[at]};
}

size_t Code::find(Span span, std::string_view text) const {
  size_t at = span.begin;
  while (at < span.end && tokens_[at] != text) at = after(at);
  return std::min(at, span.end);
}

std::vector<Span> Code::splitAtCommas(Span span) const {
  std::vector<Span> parts;
  for (size_t at = span.begin; at < span.end; at = parts.back().end + 1)
    parts.push_back({at, find({at, span.end}, ",")});
  return parts;
}

bool Code::isOrdinaryName(size_t at) const {
  const Token& before = (*this)[at - 1];
  return (*this)[at].isName() && before != "." && before != "->" && !isTagWord(before.text);
}

Statement parseStatement(const Code& code, size_t at) { return StatementParser(code).parse(at); }

bool startsType(const Token& token, const TypeFinder& findType) {
  const std::string& word = token.text;
  return token.isName() && (isQualifier(word) || isStorageWord(word) || isTagWord(word) || isAttributeWord(word) ||
                            classOfBuiltInType(word) || findType(word));
}

bool hasWord(const Code& code, Span span, std::string_view words) {
  for (size_t at = span.begin; at < span.end; at = code.after(at)) {
    const std::string_view word = code[at].text;
    const bool isReserved = isQualifier(word) || isStorageWord(word) || isAttributeWord(word);
    if (isAmong(word.substr(isReserved && word.starts_with("__") ? 2 : 0), words)) return true;
  }
  return false;
}

std::vector<Declarator> parseDeclaration(const Code& code, Span span, const TypeFinder& findType) {
  Span specifiers = {span.begin, span.begin};
  const Type base = readSpecifiers(code, specifiers, span.end, findType);
  std::vector<Declarator> declarators;
  for (const Span part : code.splitAtCommas({specifiers.end, span.end})) {
    const size_t equals = code.find(part, "=");
    Declarator declarator{.specifiers = specifiers,
                          .span = {part.begin, equals},
                          .value = {std::min(equals + 1, part.end), part.end},
                          .qualifiers = specifiers,
                          .type = base,
                          .base = base.kind};
    size_t at = part.begin;
    std::optional<size_t> lastStar;
    for (; at < equals && (!code[at].isName() || isQualifier(code[at].text) || isAttributeWord(code[at].text)); ++at) {
      if (code[at] == "*") lastStar = at;
      if (isAttributeWord(code[at].text)) at = code.after(at + 1) - 1;
    }
    if (at >= equals) cannotRead(code[part.begin]);
    declarator.name = at;
    if (lastStar) {
      declarator.qualifiers = {*lastStar + 1, at};
      declarator.type = {TypeClass::Pointer};
    }
    if (code[at - 1] == "(" && at > part.begin) cannotRead(code[at]);
    if (code[at + 1] == "[") declarator.type.kind = TypeClass::Array;
    declarator.type.isShared |= hasWord(code, declarator.qualifiers, " local constant ");
    declarators.push_back(declarator);
  }
  return declarators;
}

}  // namespace clarify::rewrite
