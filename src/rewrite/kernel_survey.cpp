#include "rewrite/kernel_survey.hpp"

#include "rewrite/loops.hpp"

namespace clarify::rewrite {
namespace {

class Surveyor {
 public:
  explicit Surveyor(KernelSurvey& survey)
      : survey_(survey), outline_(survey.outline), code_(outline_.code), uses_(code_) {}

  void run() {
    for (const Definition& definition : outline_.definitions) {
      if (!definition.isFunction()) noteWords(definition.span);
    }
    visit(code_[survey_.kernel.name]);
    // Without its `const`, an argument might choose another overload.
    for (const auto& [name, behaviour] : survey_.functions) {
      if (outline_.functions.count(name) > 1) survey_.constsOfTypes.clear();
    }
  }

 private:
  /// Notes what holds wherever it stands, also in a type.
  void noteWords(Span span) {
    for (size_t at = span.begin; at < span.end; ++at) {
      const Token& token = code_[at];
      if (!token.isName()) continue;
      if (isAmong(token.text, " asm __asm __asm__ __extension__ address_space opencl_local intel_reqd_sub_group_size "))
        throw Declined(token, format("uses '{}', whose effect on a group Clarify does not know", token.text));
      if (token.text.starts_with("clarify_") || token.text.starts_with("CLARIFY_"))
        throw Declined(token, "has a name that starts with 'clarify_'");
      if (token == "typedef") noteTypedef({at, code_.find({at, span.end}, ";")});
      if (token == "struct" || token == "union") noteMembers(at);
      if (isVolatileWord(token)) noteVolatile({at, span.end});
    }
  }

  void noteTypedef(Span span) {
    for (const Declarator& declarator : parseDeclaration(code_, span, typeFinder())) {
      types_.insert(code_[declarator.name].text);
      noteConst(declarator);
      if (mentionsLocalMemory(span)) localWords_.insert(code_[declarator.name].text);
      if (std::ranges::any_of(code_[span], std::bind_front(&Surveyor::isVolatileWord, this)))
        volatileTypes_.insert(code_[declarator.name].text);
    }
  }

  void noteMembers(size_t tagWord) {
    size_t brace = tagWord + 1;
    while (isAttributeWord(code_[brace].text)) brace = code_.after(brace + 1);
    brace += code_[brace].isName();
    if (code_[brace] != "{") return;
    for (size_t at = brace + 1; at < code_.partner(brace);) {
      const Span member = {at, code_.find({at, code_.partner(brace)}, ";")};
      if (hasWord(code_, member, " const "))
        std::ranges::for_each(parseDeclaration(code_, member, typeFinder()),
                              std::bind_front(&Surveyor::noteConst, this));
      at = member.end + 1;
    }
  }

  void noteConst(const Declarator& declarator) {
    if (declarator.type.kind == TypeClass::Opaque) return;
    for (size_t at = declarator.qualifiers.begin; at < declarator.qualifiers.end; at = code_.after(at)) {
      if (hasWord(code_, {at, at + 1}, " const ")) survey_.constsOfTypes.insert(at);
    }
  }

  bool mentionsLocalMemory(Span span) const {
    return std::ranges::any_of(code_[span], [&](const Token& token) { return localWords_.contains(token.text); });
  }

  bool isVolatileWord(const Token& token) const {
    return isAmong(token.text, " volatile __volatile __volatile__ ") || volatileTypes_.contains(token.text);
  }

  /// Notes the names that are declared from there on, until the declaration, the parameter or the cast ends.
  void noteVolatile(Span rest) {
    for (size_t at = rest.begin; at < rest.end && !isAmong(code_[at].text, " ; ) "); at = code_.after(at)) {
      if (code_[at] == "," && startsType(code_[at + 1], typeFinder())) return;
      if (code_[at] == "(") noteVolatile(code_.inside(at));
      if (code_[at] == "=")
        at = code_.find({at, code_.find({at, rest.end}, ";")}, ",") - 1;
      else if (code_[at].isName() && !startsType(code_[at], typeFinder()))
        volatileNames_.insert(code_[at].text);
    }
  }

  TypeFinder typeFinder() const {
    return [this](const std::string& name) { return types_.contains(name) ? std::optional(Type()) : std::nullopt; };
  }

  Behaviour visit(const Token& name) {
    constexpr size_t kDeepest = 64;
    if (const auto known = survey_.functions.find(name.text); known != survey_.functions.end()) return known->second;
    if (!callers_.insert(name.text).second || callers_.size() > kDeepest)
      throw Declined(name, format("calls '{}' recursively, or more than {} calls deep", name.text, kDeepest));
    const BuiltIn builtIn = classifyBuiltIn(name.text);
    if (builtIn == BuiltIn::Barrier || builtIn == BuiltIn::GroupQuery || builtIn == BuiltIn::RangeQuery)
      throw Declined(name, format("calls the program's own '{}'", name.text));
    Behaviour behaviour;
    for (auto [one, end] = outline_.functions.equal_range(name.text); one != end; ++one) {
      const Definition& definition = outline_.definitions[one->second];
      noteWords(definition.span);
      survey_.hasLocalMemory |= mentionsLocalMemory(definition.span);
      const Span body = {definition.body, definition.span.end};
      const std::optional<size_t> watcher = scan(body, behaviour);
      if (watcher && std::ranges::count(code_[body], "goto", &Token::text) != 0) mayWait(*watcher);
      if (watcher) checkLoops(parseStatement(code_, definition.body), body);
    }
    callers_.erase(name.text);
    return survey_.functions[name.text] = behaviour;
  }

  /// Gives the first call that watches other work-items, or else the first use of volatile memory.
  std::optional<size_t> scan(Span span, Behaviour& behaviour) {
    std::optional<size_t> watcher;
    std::optional<size_t> watchingCall;
    size_t atomicAddressEnd = 0;
    for (size_t at = span.begin; at < span.end; ++at) {
      const Token& token = code_[at];
      if (isAttributeWord(token.text)) at = code_.after(at + 1) - 1;
      if (token == "(") checkParenthesis(at);
      if (!watcher && at >= atomicAddressEnd && (isVolatileWord(token) || volatileNames_.contains(token.text)))
        watcher = at;
      if (code_.isCall(at) && !isKeyword(token.text) &&
          (outline_.functions.contains(token.text) || !startsType(token, typeFinder()))) {
        if (noteCall(at, behaviour) && !watchingCall) watchingCall = at;
        if (classifyBuiltIn(token.text) == BuiltIn::Atomic) atomicAddressEnd = code_.find(code_.inside(at + 1), ",");
      }
    }
    if (watchingCall) watcher = watchingCall;
    behaviour.watchesOthers |= watcher.has_value();
    return watcher;
  }

  /// These could hide a call, or a statement, from all that follows.
  void checkParenthesis(size_t at) const {
    if (code_[at + 1] == "{") throw Declined(code_[at], "has a statement within an expression");
    const bool isOperand = !code_[at - 1].isName() || isAmong(code_[at - 1].text, " return else do ");
    if (isOperand && code_[code_.after(at)] == "(" && !startsType(code_[at + 1], typeFinder()))
      throw Declined(code_[at], "calls a function through an expression");
  }

  /// Gives whether the call watches other work-items.
  bool noteCall(size_t at, Behaviour& behaviour) {
    const Token& name = code_[at];
    if (outline_.functions.contains(name.text)) {
      const Behaviour callee = visit(name);
      behaviour.hasBarrier |= callee.hasBarrier;
      behaviour.asksAboutGroup |= callee.asksAboutGroup;
      behaviour.asksAboutRange |= callee.asksAboutRange;
      return callee.watchesOthers;
    }
    if (isAmong(name.text, " typeof __typeof __typeof__ "))
      throw Declined(
          name, format("uses '{}', and Clarify does not know the types of expressions; write the type out", name.text));
    switch (classifyBuiltIn(name.text)) {
      case BuiltIn::Unknown: throw Declined(name, format("calls '{}', whose effect Clarify does not know", name.text));
      case BuiltIn::Collective: throw Declined(name, format("calls '{}', which needs the real group", name.text));
      case BuiltIn::Barrier: behaviour.hasBarrier = true; break;
      case BuiltIn::GroupQuery: behaviour.asksAboutGroup = true; break;
      case BuiltIn::RangeQuery: behaviour.asksAboutRange = true; break;
      case BuiltIn::Atomic: return isResultUsed(at) && !drawsTicket(at);
      case BuiltIn::Fence: return true;
      case BuiltIn::Plain: break;
    }
    return false;
  }

  bool isResultUsed(size_t call) const {
    const size_t end = code_.after(call + 1);
    if (code_[end] != ";") return true;
    if (code_[call - 1] == ")") return !isAmong(code_[code_.partner(call - 1) - 1].text, " if for while ");
    // The condition of a `for` stands between semicolons too, but a parenthesis closes before the next one.
    size_t next = end + 1;
    while (next < code_.size() && !isAmong(code_[next].text, " ; } ) ")) next = code_.after(next);
    return code_[next] == ")" || !isAmong(code_[call - 1].text, " ; { } else ");
  }

  /// `slot = atomic_inc(p);` and `slots[atomic_inc(p)]` move the counter each time, and do not wait for its value.
  bool drawsTicket(size_t call) const {
    return isAmong(code_[call].text, " atomic_inc atom_inc ") &&
           isAmong(code_[call - 1].text + code_[code_.after(call + 1)].text, " =; [] ");
  }

  void checkLoops(const Statement& statement, Span function) {
    const bool isLoop = statement.kind == Statement::Kind::Loop || statement.kind == Statement::Kind::Do;
    if (isLoop && !yieldsEachRound(code_, statement) && !retriesSwap(code_, uses_, statement, function)) {
      const Span control = {statement.condition.begin, statement.step.end};
      Behaviour ignored;
      if (const auto watcher = scan(isCounted(code_, uses_, statement, function) ? control : statement.span, ignored))
        mayWait(*watcher);
    }
    for (const Statement& child : statement.children) checkLoops(child, function);
  }

  [[noreturn]] void mayWait(size_t at) const {
    throw Declined(code_[at],
                   format("uses '{}' in a loop, which may be waiting for another work-item", code_[at].text));
  }

  KernelSurvey& survey_;
  const Outline& outline_;
  const Code& code_;
  Uses uses_;
  std::set<std::string> callers_;
  std::set<std::string> types_;
  std::set<std::string> localWords_ = {"local", "__local"};
  std::set<std::string> volatileTypes_;
  std::set<std::string> volatileNames_;
};

}  // namespace

KernelSurvey::KernelSurvey(const Outline& outline, const Definition& kernel) : outline(outline), kernel(kernel) {
  Surveyor(*this).run();
}

bool KernelSurvey::needs(const Definition& definition) const {
  return !definition.isFunction() || functions.contains(outline.code[definition.name].text);
}

std::string KernelSurvey::source() const {
  std::string text;
  for (const Definition& definition : outline.definitions) {
    if (needs(definition)) text += spell(outline.code[definition.span]);
  }
  return text;
}

}  // namespace clarify::rewrite
