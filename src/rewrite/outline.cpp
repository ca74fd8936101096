#include "rewrite/outline.hpp"

namespace clarify::rewrite {

Outline::Outline(Preprocessed program) : preamble(std::move(program.preamble)), code(std::move(program.tokens)) {
  for (size_t at = 0; at < code.size(); at = definitions.back().span.end) {
    const Definition& definition = definitions.emplace_back(readDefinition(at));
    if (definition.hasBody()) functions.emplace(code[definition.name].text, definitions.size() - 1);
    if (!definition.isFunction() && code[at].kind != TokenKind::Pragma) noteDeclaration({at, definition.span.end - 1});
    findObstaclesIn({definition.hasBody() ? definition.body : at, definition.span.end}, definition.hasBody());
  }
}

Definition Outline::readDefinition(size_t start) const {
  if (code[start].kind == TokenKind::Pragma) return {{start, start + 1}};
  size_t name = 0;
  bool isData = false;
  for (size_t at = start; at < code.size(); at = code.after(at)) {
    const Token& token = code[at];
    if (token == ";") return {{start, at + 1}, isData ? 0 : name};
    if (token == "{" && name != 0 && !isData) return {{start, code.after(at)}, name, at};
    isData |= isAmong(token.text, " typedef = , ");
    if (at > start && name == 0 && code.isCall(at) && !startsType(token, std::bind_front(&Outline::findType, this)))
      name = at;
  }
  throw Declined(code[start], "starts a definition that never ends");
}

void Outline::noteDeclaration(Span span) {
  if (isAmong(code[span.begin].text, " _Static_assert static_assert ")) return;
  for (const Declarator& declarator : parseDeclaration(code, span, std::bind_front(&Outline::findType, this))) {
    const Token& name = code[declarator.name];
    if (hasWord(code, declarator.specifiers, " typedef ")) {
      types[name.text] = declarator.type;
    } else if (!hasWord(code, declarator.qualifiers, " constant const sampler_t ")) {
      rebuildObstacle.emplace(name,
                              format("declares the variable '{}', which another build would not share", name.text));
    }
  }
}

void Outline::findObstaclesIn(Span span, bool isFunction) {
  for (size_t at = span.begin; at < span.end; ++at) {
    const Token& token = code[at];
    if (!token.isName()) continue;
    if (isAmong(token.text,
                " __LINE__ __FILE__ __COUNTER__ __DATE__ __TIME__ __func__ __FUNCTION__ __PRETTY_FUNCTION__ "))
      rebuildObstacle.emplace(token, format("uses {}, which would have another value in another build", token.text));
    if (!isFunction || (token != "static" && token != "extern")) continue;
    const Span declaration = {at, code.find({at, span.end}, ";")};
    const Span type = {at, code.find(declaration, "=")};
    if (!hasWord(code, type, " constant const ") || hasWord(code, type, " * "))
      rebuildObstacle.emplace(token, "declares a static variable, which another build would not share");
  }
}

const Definition* Outline::findKernel(const std::string& name) const {
  if (functions.count(name) != 1) return nullptr;
  const Definition& definition = definitions[functions.find(name)->second];
  return hasWord(code, {definition.span.begin, definition.name}, " kernel ") ? &definition : nullptr;
}

std::optional<Type> Outline::findType(const std::string& name) const {
  const auto found = types.find(name);
  return found == types.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace clarify::rewrite
