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

/// The expression without parentheses, casts to pointers and reinterpretations such as `as_int`.
Span bare(const Code& code, Span span) {
  while (!span.empty()) {
    const size_t open = span.begin + (code.isCall(span.begin) && code[span.begin].text.starts_with("as_"));
    if (code[open] != "(") break;
    if (code.after(open) == span.end) {
      span = code.inside(open);
    } else if (open == span.begin && code[code.partner(open) - 1] == "*") {
      span.begin = code.after(open);
    } else {
      break;
    }
  }
  return span;
}

bool isSame(const Code& code, Span one, Span other) {
  return std::ranges::equal(code[one], code[other], {}, &Token::text, &Token::text);
}

/// The name in `name` or `name.member`, and otherwise nothing.
std::string variableOf(const Code& code, Span span) {
  const bool isOne = span.end == span.begin + 1 || (span.end == span.begin + 3 && code[span.begin + 1] == ".");
  return isOne && code[span.begin].isName() ? code[span.begin].text : "";
}

/// What stands on each side of an operator. The right one is empty if that is missing.
std::pair<Span, Span> sidesOf(const Code& code, Span span, std::string_view operation) {
  const size_t middle = code.find(span, operation);
  return {bare(code, {span.begin, middle}), bare(code, {std::min(middle + 1, span.end), span.end})};
}

bool isReadOf(const Code& code, Span read, Span address) {
  const auto operand = [&](Span span) { return bare(code, {span.begin + 1, span.end}); };
  if (read.empty() || address.empty()) return false;
  if (code[address.begin] == "&") return isSame(code, read, operand(address));
  return code[read.begin] == "*" && !variableOf(code, address).empty() && isSame(code, operand(read), address);
}

/// For a loop of plain assignments that goes on while `found` differs from `expected`.
bool expectsWhatItSaw(const Code& code, const Uses& uses, const Statement& loop, Span function, Span found,
                      Span expected) {
  const std::vector<Statement>& steps = loop.children.front().children;
  const auto changesOnlyIn = [&](const std::string& name, Span step) {
    return !uses.mayChange(name, /*isPointer=*/false, {loop.span.begin, step.begin}) &&
           !uses.mayChange(name, /*isPointer=*/false, {step.end, loop.span.end}) &&
           !uses.mayLeakAddress(name, /*isPointer=*/false, function);
  };
  Span call = found;
  const std::string result = variableOf(code, found);
  if (!result.empty()) {
    const auto [target, value] = sidesOf(code, steps.back().head, "=");
    if (!isSame(code, target, found) || !changesOnlyIn(result, target)) return false;
    call = value;
  }
  if (!isAmong(code[call.begin].text, " atomic_cmpxchg atom_cmpxchg ") || code.after(call.begin + 1) != call.end)
    return false;
  const std::vector<Span> arguments = code.splitAtCommas(code.inside(call.begin + 1));
  if (arguments.size() != 3 || !isSame(code, bare(code, arguments[1]), expected)) return false;
  const Span address = bare(code, arguments[0]);
  for (size_t at = address.begin; at < address.end; ++at) {
    if (code.isCall(at) || (code.isOrdinaryName(at) && uses.mayChange(code[at].text, code[at + 1] == "[", loop.span)))
      return false;
  }
  const std::string name = variableOf(code, expected);
  return !name.empty() && name != result && std::ranges::any_of(steps, [&](const Statement& step) {
    const auto [target, value] = sidesOf(code, step.head, "=");
    const bool isFresh = isReadOf(code, value, address) || (!result.empty() && variableOf(code, value) == result);
    return isFresh && variableOf(code, target) == name && changesOnlyIn(name, target);
  });
}

}  // namespace

bool retriesSwap(const Code& code, const Uses& uses, const Statement& loop, Span function) {
  const Statement& body = loop.children.front();
  const auto isAssignment = [&](const Statement& step) {
    return step.kind == Statement::Kind::Simple && code.find(step.head, "=") != step.head.end &&
           code.find(step.head, ",") == step.head.end;
  };
  if (loop.kind != Statement::Kind::Do || body.kind != Statement::Kind::Block || body.children.empty() ||
      !std::ranges::all_of(body.children, isAssignment))
    return false;
  const auto [left, right] = sidesOf(code, loop.condition, "!=");
  return expectsWhatItSaw(code, uses, loop, function, left, right) ||
         expectsWhatItSaw(code, uses, loop, function, right, left);
}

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
