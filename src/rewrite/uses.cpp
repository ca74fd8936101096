#include "rewrite/uses.hpp"

#include <algorithm>

namespace clarify::rewrite {

Uses::Uses(const Code& code) : code_(code) {
  for (size_t at = 0; at < code.size(); ++at) {
    if (code.isOrdinaryName(at)) positions_[code[at].text].push_back(at);
  }
}

std::span<const size_t> Uses::mentions(const std::string& name, Span span) const {
  const auto found = positions_.find(name);
  if (found == positions_.end()) return {};
  return {std::ranges::lower_bound(found->second, span.begin), std::ranges::lower_bound(found->second, span.end)};
}

/// The largest expression there that names the variable or a part of it. Nothing if it goes on to what that points to.
std::optional<Span> Uses::objectAt(size_t at, bool isPointer) const {
  Span object = {at, at + 1};
  while (true) {
    const Token& next = code_[object.end];
    const Token& outer = code_[object.begin - 2];
    if (next == "->" || (next == "[" && isPointer)) return std::nullopt;
    if (next == "." || next == "[") {
      object.end = next == "." ? object.end + 2 : code_.after(object.end);
    } else if (next == ")" && code_[object.begin - 1] == "(" && (!outer.isName() || isKeyword(outer.text))) {
      object = {object.begin - 1, object.end + 1};
    } else {
      return object;
    }
  }
}

bool Uses::isAddressTaken(Span object) const {
  const Token& left = code_[object.begin - 2];
  const bool isBinary = left.kind == TokenKind::Number || left == "]" || (left.isName() && !isKeyword(left.text));
  return code_[object.begin - 1] == "&" && !isBinary;
}

bool Uses::mayLeakAddress(const std::string& name, bool isPointer, Span span) const {
  return std::ranges::any_of(mentions(name, span), [&](size_t at) {
    const std::optional<Span> object = objectAt(at, isPointer);
    return object && isAddressTaken(*object);
  });
}

bool Uses::mayChange(const std::string& name, bool isPointer, Span span) const {
  return std::ranges::any_of(mentions(name, span), [&](size_t at) {
    const std::optional<Span> object = objectAt(at, isPointer);
    if (!object) return false;
    const std::string& before = code_[object->begin - 1].text;
    const std::string& after = code_[object->end].text;
    return isAddressTaken(*object) || isAmong(before, " ++ -- ") || isAmong(after, " ++ -- ") ||
           (before != "*" && isAmong(after, " = += -= *= /= %= &= |= ^= <<= >>= "));
  });
}

}  // namespace clarify::rewrite
