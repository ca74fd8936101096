#include "rewrite/loops.hpp"

#include <algorithm>

namespace clarify::rewrite {
namespace {

bool hasAny(const Code& code, Span span, std::string_view words) {
  return std::ranges::any_of(code[span], [&](const Token& token) { return isAmong(token.text, words); });
}

bool isDereference(const Code& code, size_t at) {
  const Token& before = code[at - 1];
  return code[at] == "*" && !before.isName() && before.kind != TokenKind::Number;
}

}  // namespace

bool isCounted(const Code& code, const Uses& uses, const Statement& loop, Span function) {
  const Span body = loop.children.front().span;
  const Span control = {loop.condition.begin, loop.step.end};
  if (loop.step.empty() || hasAny(code, control, " [ -> ? || ") || hasAny(code, body, " break return goto "))
    return false;
  bool hasCounter = false;
  for (size_t at = control.begin; at < control.end; ++at) {
    const std::string& name = code[at].text;
    if (isDereference(code, at)) return false;
    if (!code.isOrdinaryName(at)) continue;
    if (uses.mayChange(name, /*isPointer=*/false, body) || uses.mayLeakAddress(name, /*isPointer=*/false, function))
      return false;
    hasCounter |= at < loop.condition.end && uses.mayChange(name, /*isPointer=*/false, loop.step);
  }
  return hasCounter;
}

bool yieldsEachRound(const Code& code, const Statement& loop) {
  const Statement& body = loop.children.front();
  if (body.kind != Statement::Kind::Block) return false;
  const auto barrier = std::ranges::find_if(body.children, [&](const Statement& child) {
    return code.isCall(child.span.begin) && classifyBuiltIn(code[child.span.begin].text) == BuiltIn::Barrier;
  });
  return barrier != body.children.end() && !hasAny(code, {body.span.begin, barrier->span.begin}, " continue ");
}

}  // namespace clarify::rewrite
