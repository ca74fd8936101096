#include "rewrite/scopes.hpp"

#include <algorithm>

namespace clarify::rewrite {
namespace {

bool isQuery(std::string_view name) {
  const BuiltIn builtIn = classifyBuiltIn(name);
  return builtIn == BuiltIn::GroupQuery || builtIn == BuiltIn::RangeQuery;
}

bool isInteger(const Token& number) {
  const bool isHexadecimal = number.text.starts_with("0x") || number.text.starts_with("0X");
  return number.text.find_first_of(isHexadecimal ? ".pP" : ".eE") == std::string::npos;
}

}  // namespace

const Symbol* Scopes::find(const std::string& name) const {
  for (size_t i = scopes_.size(); i-- > 0;) {
    if (const auto found = scopes_[i].find(name); found != scopes_[i].end()) return &found->second;
  }
  return nullptr;
}

TypeFinder Scopes::typeFinder() const {
  return [this](const std::string& name) {
    const Symbol* symbol = find(name);
    return symbol ? symbol->type : survey_.outline.findType(name);
  };
}

bool Scopes::startsDeclaration(size_t at) const {
  // Only the driver knows its own types, but no expression starts like this.
  const bool hasUnknownType = code_[at].isName() && !isKeyword(code_[at].text) && !find(code_[at].text) &&
                              (code_[at + 1].isName() || code_[at + 1] == "*");
  return hasUnknownType || startsType(code_[at], typeFinder());
}

bool Scopes::needsItem(const std::string& function) const {
  const auto own = survey_.functions.find(function);
  return own == survey_.functions.end() ? isQuery(function) : own->second.asksAboutGroup || own->second.asksAboutRange;
}

std::string Scopes::spell(Span span) const {
  std::string text;
  std::vector<size_t> callEnds;
  for (size_t at = span.begin; at < span.end; ++at) {
    if (survey_.constsOfTypes.contains(at)) continue;
    const Token& token = code_[at];
    const Symbol* symbol = code_.isOrdinaryName(at) ? find(token.text) : nullptr;
    if (const auto result = results_.find(at); result != results_.end()) {
      append(text, result->second);
      at = code_.partner(at + 1);
    } else if (symbol) {
      append(text, symbol->text);
    } else if (code_.isCall(at) && needsItem(token.text)) {
      append(text, isQuery(token.text) ? "clarify_" + token.text : token.text);
      callEnds.push_back(code_.partner(at + 1));
    } else if (!callEnds.empty() && callEnds.back() == at) {
      append(text, code_[at - 1] == "(" ? "clarify_item)" : ", clarify_item)");
      callEnds.pop_back();
    } else if (token == "{" && !scopes_.empty() && isAmong(code_[at - 1].text, " struct union ")) {
      text += spellMembers({at, code_.after(at)});
      at = code_.partner(at);
    } else if (token == "{" && !scopes_.empty() && (code_[at - 1].isName() || code_[at - 1] == ")")) {
      throw Declined(token, "has a compound literal, an enum or a named struct in a function that is folded");
    } else {
      append(text, token.text);
    }
  }
  return text;
}

/// The names of members stay as they are.
std::string Scopes::spellMembers(Span body) const {
  std::string text;
  for (size_t at = body.begin; at < body.end; ++at) {
    if (survey_.constsOfTypes.contains(at)) continue;
    if (code_[at] == "enum") throw Declined(code_[at], "has an enum in a function that is folded");
    const Span part = {at, code_[at] == "[" ? code_.after(at) : at + 1};
    append(text, code_[at] == "[" || typeFinder()(code_[at].text) ? spell(part) : code_[at].text);
    at = part.end - 1;
  }
  return text;
}

/// A compiler may round in another way when it meets a floating expression again, so none is fixed.
bool Scopes::isFixedCast(Span type) const {
  if (code_[type.end - 1] == "*") return true;
  return std::ranges::all_of(code_[type], [&](const Token& word) {
    const std::optional<Type> named = typeFinder()(word.text);
    return named ? named->kind == TypeClass::Integer : classOfBuiltInType(word.text) == TypeClass::Integer;
  });
}

bool Scopes::isFixed(Span span) const {
  bool followsOperand = false;
  for (size_t at = span.begin; at < span.end; ++at) {
    const Token& token = code_[at];
    if (token == "(" && startsType(code_[at + 1], typeFinder())) {
      followsOperand = code_[at - 1] == "sizeof";
      if (!followsOperand && !isFixedCast(code_.inside(at))) return false;
      at = code_.partner(at);
      continue;
    }
    const Symbol* symbol = token.isName() ? find(token.text) : nullptr;
    const bool isPureCall = code_.isCall(at) && !survey_.functions.contains(token.text) &&
                            (isQuery(token.text) || isAmong(token.text, " sizeof min max mad24 mul24 "));
    const bool isOperator = isAmong(token.text, " ( ) , + - / % << >> < > <= >= == != | ^ ~ ! && || ? : ") ||
                            (followsOperand && isAmong(token.text, " * & "));
    const bool isOperand = symbol ? symbol->isFixed : token.kind == TokenKind::Number && isInteger(token);
    if (!isPureCall && !isOperator && !isOperand) return false;
    followsOperand = isOperand || token == ")";
  }
  return !span.empty();
}

}  // namespace clarify::rewrite
