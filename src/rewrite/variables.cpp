#include "rewrite/variables.hpp"

#include <algorithm>

namespace clarify::rewrite {
namespace {

bool hasAttribute(const Code& code, const Declarator& declarator) {
  return hasWord(code, {declarator.specifiers.begin, declarator.span.end}, " attribute attribute__ ");
}

/// A parameter that is declared as an array is a pointer.
Declarator decayed(const Code& code, Declarator parameter) {
  if (parameter.type.kind != TypeClass::Array) return parameter;
  if (code[parameter.name + 1] != "[")
    throw Declined(code[parameter.name], "has a parameter whose type is a typedef of an array");
  parameter.type = {TypeClass::Pointer};
  parameter.qualifiers = {};
  return parameter;
}

}  // namespace

std::string Variables::newName(const Declarator& declarator) {
  return format("clarify_{}_{}", ++count_, code_[declarator.name].text);
}

/// Declares `name` with the variable's type, but so that it can be assigned to, and can be a member of a struct.
std::string Variables::spellType(const Scopes& scopes, const Declarator& declarator, const std::string& name) const {
  std::string text;
  for (const Span part : {declarator.specifiers, Span{declarator.span.begin, declarator.name}}) {
    size_t start = part.begin;
    for (size_t at = part.begin; at < part.end; at = code_.after(at)) {
      const bool isOwn = at >= declarator.qualifiers.begin && at < declarator.qualifiers.end;
      const bool marksFunction = isAttributeWord(code_[at].text) && code_[declarator.name + 1] == "(";
      const bool forbidsCopying = isOwn && hasWord(code_, {at, at + 1}, " const private restrict restrict__ ");
      if (!isStorageWord(code_[at].text) && !marksFunction && !forbidsCopying) continue;
      text += scopes.spell({start, at});
      at += marksFunction;
      start = code_.after(at);
    }
    text += scopes.spell({start, part.end});
  }
  const size_t next = declarator.name + 1;
  if (declarator.type.kind != TypeClass::Pointer || code_[next] != "[")
    return text + name + spellSuffix(scopes, declarator);
  const std::string rest = scopes.spell({code_.after(next), declarator.span.end});
  return rest.empty() ? format("{}* {}", text, name) : format("{}(* {}){}", text, name, rest);
}

/// An array whose size follows from its first value is given that size.
std::string Variables::spellSuffix(const Scopes& scopes, const Declarator& declarator) const {
  const Span suffix = {declarator.name + 1, declarator.span.end};
  if (suffix.empty() || code_[suffix.begin] != "[" || code_[suffix.begin + 1] != "]") return ' ' + scopes.spell(suffix);
  const Span value = declarator.value;
  const std::string rest = scopes.spell({suffix.begin + 2, suffix.end});
  if (!value.empty() && code_[value.begin].text.starts_with('"'))
    return format("[sizeof({})] {}", scopes.spell(value), rest);
  const bool isList = !value.empty() && code_[value.begin] == "{";
  const std::vector<Span> elements =
      isList ? code_.splitAtCommas({value.begin + 1, value.end - 1}) : std::vector<Span>();
  const bool hasScalars = Type{declarator.base}.isScalar() && code_[suffix.begin + 2] != "[";
  const auto isOneElement = [&](Span element) {
    const Token& first = code_[element.begin];
    return first == "{" || (hasScalars && first != "[" && !first.text.starts_with('"'));
  };
  if (elements.empty() || !std::ranges::all_of(elements, isOneElement)) {
    const Token& name = code_[declarator.name];
    throw Declined(
        name,
        format("declares the array '{}', whose elements Clarify cannot count; write its size between the brackets",
               name.text));
  }
  return format("[{}] {}", elements.size(), rest);
}

bool Variables::isConstant(const Declarator& declarator, Span scope) const {
  if (hasWord(code_, declarator.qualifiers, " volatile ")) return false;
  const bool isPointer = declarator.type.kind == TypeClass::Pointer;
  return declarator.type.isScalar() && !uses_.mayChange(code_[declarator.name].text, isPointer, scope);
}

/// A cast is no lvalue. So if a change of the variable were overlooked, the build would fail.
bool Variables::tryToRecompute(Scopes& scopes, const Declarator& declarator, const Value& value, Span scope) const {
  constexpr size_t kLongest = 600;
  if (!value.isFixed || value.text.size() > kLongest || declarator.type.kind == TypeClass::Number ||
      hasAttribute(code_, declarator) || !isConstant(declarator, scope))
    return false;
  scopes.add(declarator.name, {format("(({})({}))", spellType(scopes, declarator, ""), value.text), true});
  return true;
}

/// In a struct of its own, any type keeps its alignment and can be copied as a whole.
std::string Variables::makeCopies(const Scopes& scopes, const Declarator& declarator, const std::string& name,
                                  bool isBoxed) {
  if (!isBoxed) {
    out_.declare(spellType(scopes, declarator, name + "[CLARIFY_FOLD]") + ';');
    return name + "[clarify_k]";
  }
  out_.declare(format("struct {0}_box {{ {1}; }} {0}[CLARIFY_FOLD];", name, spellType(scopes, declarator, "value")));
  return name + "[clarify_k].value";
}

void Variables::declare(Scopes& scopes, const Declarator& declarator, Lifetime lifetime,
                        const std::function<std::string()>& value) {
  const std::string name = newName(declarator);
  const std::string& original = code_[declarator.name].text;
  const Type type = declarator.type;
  const Span scope = {declarator.span.end, lifetime.end};
  const bool isTypedef = hasWord(code_, declarator.specifiers, " typedef ");
  const bool isShared = isTypedef || type.isShared || type.kind == TypeClass::Opaque ||
                        hasWord(code_, declarator.specifiers, " static extern ");
  if (!isShared && scopes.isFixed(declarator.value) && !uses_.isMentioned(original, declarator.value) &&
      tryToRecompute(scopes, declarator, {scopes.spell(declarator.value), true}, scope))
    return;

  const bool isDeadLater = type.isScalar() && !uses_.isMentioned(original, {lifetime.nextRegion, lifetime.end}) &&
                           !uses_.mayLeakAddress(original, type.kind == TypeClass::Pointer, scope);
  const bool endsWithRegion = lifetime.nextRegion == lifetime.end || isDeadLater;
  if (isShared || endsWithRegion) {
    std::string text = scopes.spell(declarator.specifiers);
    const bool isFixed = type.isShared && type.kind == TypeClass::Array && !isTypedef;
    scopes.add(declarator.name, {name, isFixed, isTypedef ? std::optional(type) : std::nullopt});
    text += scopes.spell(declarator.span) + (declarator.value.empty() ? ";" : format("= {};", value()));
    return isShared ? out_.declare(text) : out_.addToRegion(text);
  }

  const bool isList =
      !declarator.value.empty() && (code_[declarator.value.begin] == "{" || type.kind == TypeClass::Array);
  const std::string copy =
      makeCopies(scopes, declarator, name, isList || !type.isScalar() || hasAttribute(code_, declarator));
  scopes.add(declarator.name, {copy});
  if (declarator.value.empty()) return;
  const std::string first = value();
  out_.addToRegion(
      isList ? format("{{ struct {0}_box clarify_first = {{ {1} }}; {0}[clarify_k] = clarify_first; }}", name, first)
             : format("{} = {};", copy, first));
}

std::string Variables::declareWithinRegion(Scopes& scopes, Span declaration) {
  const std::vector<Declarator> declarators = parseDeclaration(code_, declaration, scopes.typeFinder());
  if (declarators.empty()) return scopes.spell(declaration);
  std::string text = scopes.spell(declarators.front().specifiers);
  for (const Declarator& declarator : declarators) {
    const bool isTypedef = hasWord(code_, declarator.specifiers, " typedef ");
    scopes.add(declarator.name,
               {newName(declarator), false, isTypedef ? std::optional(declarator.type) : std::nullopt});
    text +=
        (&declarator == &declarators.front() ? "" : ", ") + scopes.spell({declarator.span.begin, declarator.value.end});
  }
  return text;
}

void Variables::declareParameter(Scopes& scopes, const Declarator& declarator, const Value& value, Span body) {
  const Declarator parameter = decayed(code_, declarator);
  if (parameter.type.kind == TypeClass::Opaque) return scopes.add(parameter.name, {value.text});
  if (tryToRecompute(scopes, parameter, value, body)) return;
  const std::string copy = makeCopies(scopes, parameter, newName(parameter), !parameter.type.isScalar());
  scopes.add(parameter.name, {copy});
  out_.addToRegion(format("{} = {};", copy, value.text));
}

std::string Variables::declareKernelParameter(Scopes& scopes, const Declarator& declarator, Span body) {
  const Declarator parameter = decayed(code_, declarator);
  const std::string name = newName(parameter);
  const std::string specifiers = scopes.spell(parameter.specifiers);
  const TypeClass kind = parameter.type.kind;
  scopes.add(parameter.name, {name, kind == TypeClass::Integer || kind == TypeClass::Pointer});
  const std::string text = specifiers + scopes.spell(parameter.span);
  const bool isReadOnly = kind == TypeClass::Opaque || hasWord(code_, parameter.qualifiers, " const ");
  if (!isReadOnly && !isConstant(parameter, body)) declareParameter(scopes, declarator, {name}, body);
  return text;
}

std::string Variables::declareResult(const Scopes& scopes, const Declarator& function) {
  return makeCopies(scopes, function, newName(function), !function.type.isScalar());
}

}  // namespace clarify::rewrite
