// The statements that hold a barrier keep their structure, and run once for all the work-items that are folded into a
// real one. The code between them becomes loops over those. A work-item that does not take a branch, leaves a loop or
// returns *waits* for the place where it goes on: it notes that place's number, and is skipped until then. So no
// condition has to be the same for the whole group, and a barrier is reached just when some work-item reaches it.

#include "rewrite/folded_function.hpp"

#include "rewrite/variables.hpp"

namespace clarify::rewrite {
namespace {

using Kind = Statement::Kind;

/// A place for which work-items may wait. An outer statement's has a lower number.
struct Place {
  size_t number = 0;
  bool isAwaited = false;
};

/// The kernel, or one call of a function that is inlined into it.
struct Frame {
  Scopes scopes;
  Place end;
  size_t bodyEnd = 0;
  std::string result;
  Place* afterLoop = nullptr;
  Place* nextRound = nullptr;
};

/// The loops and switches without a barrier that surround a statement.
struct Nesting {
  bool inLoop = false;
  bool inLoopOrSwitch = false;
};

class Folder {
 public:
  explicit Folder(const KernelSurvey& survey)
      : survey_(survey), outline_(survey.outline), code_(outline_.code), variables_(code_, out_) {
    for (size_t at = 0; at < code_.size(); ++at) {
      if (callsBarrier(at)) barrierCalls_.push_back(at);
    }
  }

  FoldedKernel foldKernel() {
    const Definition& kernel = survey_.kernel;
    Frame frame{Scopes(survey_), newPlace(), kernel.span.end};
    frame_ = &frame;
    frame.scopes.open();
    out_.addAfterRegion("int clarify_active = 0, clarify_waits[CLARIFY_FOLD];\nCLARIFY_EACH CLARIFY_GO_ON;");
    const std::string parameters = join(parametersOf(kernel), ", ", [&](const Declarator& parameter) {
      return variables_.declareKernelParameter(frame.scopes, parameter, {kernel.body, kernel.span.end});
    });
    foldBlock(parseStatement(code_, kernel.body));
    out_.addAfterRegion("}");
    frame_ = nullptr;
    return {format("__kernel void {}({}) {{\n{}", survey_.name(), parameters, out_.text()), earlyReturn_};
  }

 private:
  bool callsBarrier(size_t at) const {
    if (!code_.isCall(at)) return false;
    const auto own = survey_.functions.find(code_[at].text);
    return own != survey_.functions.end() ? own->second.hasBarrier
                                          : classifyBuiltIn(code_[at].text) == BuiltIn::Barrier;
  }

  bool hasBarrier(Span span) const {
    const auto next = std::ranges::lower_bound(barrierCalls_, span.begin);
    return next != barrierCalls_.end() && *next < span.end;
  }

  Scopes& scopes() { return frame_->scopes; }
  Place newPlace() { return {++places_}; }

  std::vector<Declarator> parametersOf(const Definition& function) const {
    std::vector<Declarator> parameters;
    for (const Span span : code_.splitAtCommas(code_.inside(function.name + 1))) {
      for (const Declarator& one : parseDeclaration(code_, span, std::bind_front(&Outline::findType, &outline_)))
        parameters.push_back(one);
    }
    return parameters;
  }

  // Statements without a barrier.

  std::string spell(const Statement& statement, Nesting nesting) {
    const auto child = [&](size_t i, Nesting inner) {
      scopes().open();
      const std::string text = spell(statement.children[i], inner);
      scopes().close();
      return statement.children[i].kind == Kind::Block ? text : format("{{\n{}}}\n", text);
    };
    const size_t waitsBefore = waits_;
    std::string text;
    switch (statement.kind) {
      case Kind::Simple: return spellSimple(statement.head) + ";\n";
      case Kind::Jump: return spellJump(statement, nesting);
      case Kind::Prefixed:
        return spellPrefix(statement.head) + (statement.children.empty() ? "" : spell(statement.children[0], nesting));
      case Kind::Block:
        scopes().open();
        for (const Statement& each : statement.children) text += spell(each, nesting);
        scopes().close();
        return format("{{\n{}}}\n", text);
      case Kind::If:
        text = format("if ({}) {}", scopes().spell(statement.condition), child(0, nesting));
        return statement.children.size() == 1 ? text : text + "else " + child(1, nesting);
      case Kind::Switch:
        text = format("switch ({}) {}", scopes().spell(statement.condition), child(0, {nesting.inLoop, true}));
        break;
      case Kind::Do:
        text = format("do {} while ({});\n", child(0, {true, true}), scopes().spell(statement.condition));
        break;
      case Kind::Loop:
        scopes().open();
        text = "for (" + spellSimple(statement.head);
        text += format("; {}; {}) {}", scopes().spell(statement.condition), scopes().spell(statement.step),
                       child(0, {true, true}));
        scopes().close();
    }
    return waits_ == waitsBefore ? text : format("{}if (CLARIFY_WAIT != 0) {}\n", text, leave(nesting));
  }

  std::string spellSimple(Span span) {
    const bool declares = !span.empty() && scopes().startsDeclaration(span.begin);
    return declares ? variables_.declareWithinRegion(scopes(), span) : scopes().spell(span);
  }

  std::string spellPrefix(Span prefix) {
    const Token& first = code_[prefix.begin];
    const bool isLabel = first.isName() && !isKeyword(first.text) && !isAttributeWord(first.text);
    return isLabel ? "" : scopes().spell(prefix);
  }

  /// One step on the way out of the region.
  static std::string_view leave(Nesting nesting) { return nesting.inLoopOrSwitch ? "break;" : "continue;"; }

  std::string spellJump(const Statement& jump, Nesting nesting) {
    const Token& word = code_[jump.span.begin];
    if ((word == "break" && nesting.inLoopOrSwitch) || (word == "continue" && nesting.inLoop)) return word.text + ";\n";
    Place* place = word == "return" ? &frame_->end : word == "break" ? frame_->afterLoop : frame_->nextRound;
    if (word == "goto" || !place) throw Declined(word, format("has a {} in a function that is folded", word.text));
    std::string text = scopes().spell(jump.head);
    if (!frame_->result.empty() && !text.empty()) text = format("{} = ({})", frame_->result, text);
    const bool endsFunction = word == "return" && jump.span.end + 1 == frame_->bodyEnd;
    if (endsFunction && !nesting.inLoopOrSwitch && !frame_->afterLoop) return text + ";\n";
    if (word == "return" && earlyReturn_.empty() && (frame_->afterLoop || hasBarrier({jump.span.end, frame_->bodyEnd})))
      earlyReturn_ = word.place();
    ++waits_;
    place->isAwaited = true;
    isAttended_ = false;
    outermostAwaited_ = std::min(outermostAwaited_, place->number);
    return format("{}; CLARIFY_WAIT_FOR({}); {}\n", text, place->number, leave(nesting));
  }

  // Statements that may have a barrier.

  void fold(const Statement& statement, Lifetime lifetime) {
    if (statement.kind == Kind::Simple) return foldSimple(statement.head, lifetime);
    const bool mayPrefixDeclaration = statement.kind == Kind::Prefixed && !statement.children.empty() &&
                                      !isAmong(code_[statement.head.end].text, " for while do ");
    if (!hasBarrier(statement.span) && !mayPrefixDeclaration) return out_.addToRegion(spell(statement, {}));
    switch (statement.kind) {
      case Kind::Block: return foldBlock(statement);
      case Kind::If: return foldIf(statement);
      case Kind::Loop:
      case Kind::Do: return foldLoop(statement);
      case Kind::Prefixed: return fold(statement.children[0], lifetime);
      case Kind::Jump: inlineCalls(statement.head); return out_.addToRegion(spellJump(statement, {}));
      default: throw Declined(code_[statement.span.begin], "has a barrier within a switch");
    }
  }

  void foldChild(const Statement& child) { fold(child, {child.span.begin, child.span.end}); }

  /// One test skips the rest of the block once all have left it. A test at each barrier takes some compilers
  /// exponential time.
  void foldBlock(const Statement& block) {
    scopes().open();
    std::string braces;
    auto next = block.children.begin();
    for (const Statement& child : block.children) {
      while (next != block.children.end() && (next->span.begin < child.span.begin || !hasBarrier(next->span))) ++next;
      if (hasBarrier(child.span) && !std::exchange(isAttended_, true)) {
        const bool isOutermost = block.span.begin == survey_.kernel.body;
        out_.addAfterRegion(isOutermost ? "if (clarify_active == 0) return;" : "if (clarify_active != 0) {");
        if (!isOutermost) braces += '}';
      }
      fold(child, {next == block.children.end() ? block.span.end : next->span.begin, block.span.end});
    }
    if (!braces.empty()) {
      out_.addAfterRegion(braces);
      isAttended_ = false;
    }
    scopes().close();
  }

  void foldSimple(Span span, Lifetime lifetime) {
    if (span.empty()) return;
    const bool isOneCall = code_.isCall(span.begin) && code_.after(span.begin + 1) == span.end;
    if (isOneCall && classifyBuiltIn(code_[span.begin].text) == BuiltIn::Barrier) return foldBarrier(span);
    if (isOneCall && callsBarrier(span.begin)) return inlineCalls(span);
    if (!scopes().startsDeclaration(span.begin)) return out_.addToRegion(evaluate(span) + ';');
    const std::vector<Declarator> declarators = parseDeclaration(code_, span, scopes().typeFinder());
    if (declarators.empty()) out_.declare(scopes().spell(span) + ';');
    for (const Declarator& declarator : declarators) {
      if (code_[declarator.name + 1] == "(")
        throw Declined(code_[declarator.name], "declares a function within another");
      variables_.declare(scopes(), declarator, lifetime, [&] { return evaluate(declarator.value); });
    }
  }

  void foldBarrier(Span call) {
    const std::string text = scopes().spell(call);
    if (text.find("clarify_") != std::string::npos)
      throw Declined(code_[call.begin], "computes the flags of a barrier");
    out_.addAfterRegion(format("{}{};", isAttended_ ? "" : "if (clarify_active != 0) ", text));
  }

  /// Folds a statement that work-items may leave early. It has the places from `first` on.
  void foldConstruct(const Place& first, const std::function<void()>& foldParts) {
    const bool wasAttended = isAttended_;
    const size_t awaitedBefore = std::exchange(outermostAwaited_, SIZE_MAX);
    foldParts();
    isAttended_ = wasAttended && outermostAwaited_ >= first.number;
    outermostAwaited_ = std::min(outermostAwaited_, awaitedBefore);
  }

  void reach(const Place& place) {
    if (place.isAwaited)
      out_.addAfterRegion(format("CLARIFY_EACH if (CLARIFY_WAIT == {}) CLARIFY_GO_ON;", place.number));
  }

  void waitUnless(Span condition, Place& place) {
    if (!condition.empty())
      out_.addToRegion(format("if (!({})) CLARIFY_WAIT_FOR({});", evaluate(condition), place.number));
    place.isAwaited = true;
  }

  void foldBranch(const Statement& branch) {
    out_.addAfterRegion(hasBarrier(branch.span) ? "if (clarify_active != 0) {" : "{");
    isAttended_ = true;
    foldChild(branch);
    out_.addAfterRegion("}");
  }

  void foldIf(const Statement& statement) {
    Place end = newPlace();
    foldConstruct(end, [&] {
      const bool hasElse = statement.children.size() == 2;
      Place otherwise = newPlace();
      waitUnless(statement.condition, hasElse ? otherwise : end);
      foldBranch(statement.children[0]);
      if (hasElse) {
        out_.addToRegion(format("CLARIFY_WAIT_FOR({});", end.number));
        end.isAwaited = true;
        reach(otherwise);
        foldBranch(statement.children[1]);
      }
      reach(end);
    });
  }

  void foldLoop(const Statement& loop) {
    Place end = newPlace();
    Place nextRound = newPlace();
    const auto test = [&] {
      isAttended_ = false;
      waitUnless(loop.condition, end);
      out_.addAfterRegion("if (clarify_active == 0) break;");
      isAttended_ = true;
    };
    scopes().open();
    foldSimple(loop.head, {loop.span.begin, loop.span.end});
    Place* const outerEnd = std::exchange(frame_->afterLoop, &end);
    Place* const outerRound = std::exchange(frame_->nextRound, &nextRound);
    foldConstruct(end, [&] {
      out_.addAfterRegion("for (;;) {");
      if (loop.kind == Kind::Loop) test();
      foldChild(loop.children[0]);
      reach(nextRound);
      foldSimple(loop.step, {loop.span.begin, loop.span.end});
      if (loop.kind == Kind::Do) test();
      out_.addAfterRegion("}");
      reach(end);
    });
    frame_->afterLoop = outerEnd;
    frame_->nextRound = outerRound;
    scopes().close();
  }

  // Calls of functions that have a barrier.

  std::string evaluate(Span expression) {
    inlineCalls(expression);
    return scopes().spell(expression);
  }

  /// Makes those calls before the rest of the expression. C allows that order, unless an operator to their left comes
  /// first or decides whether they are made.
  void inlineCalls(Span expression) {
    if (!hasBarrier(expression)) return;
    const Token* ordering = nullptr;
    std::vector<bool> inList = {false};
    for (size_t at = expression.begin; at < expression.end; ++at) {
      const Token& token = code_[at];
      if (isAmong(token.text, " ( [ { "))
        inList.push_back(token == "{" || (at > expression.begin && code_.isCall(at - 1)));
      if (isAmong(token.text, " ) ] } ")) inList.pop_back();
      if (isAmong(token.text, " ? && || ") || isKeyword(token.text) || (token == "," && !inList.back()))
        ordering = &token;
      if (!callsBarrier(at)) continue;
      if (ordering) {
        throw Declined(
            token,
            format("calls '{}', which has a barrier, to the right of '{}'; make that call in a statement of its own",
                   token.text, ordering->text));
      }
      if (outline_.functions.count(token.text) > 1) {
        throw Declined(token,
                       format("calls '{}', which has a barrier and is overloaded; give each overload a name of its own",
                              token.text));
      }
      if (!outline_.functions.contains(token.text))
        throw Declined(token,
                       format("calls '{}' within an expression; make that call a statement of its own", token.text));
      inlineCall(at, outline_.definitions[outline_.functions.find(token.text)->second]);
      at = code_.partner(at + 1);
    }
  }

  void inlineCall(size_t at, const Definition& function) {
    std::vector<Value> arguments;
    for (const Span argument : code_.splitAtCommas(code_.inside(at + 1)))
      arguments.push_back({evaluate(argument), scopes().isFixed(argument)});
    const std::vector<Declarator> parameters = parametersOf(function);
    if (parameters.size() != arguments.size())
      throw Declined(code_[at], "has a call with the wrong number of arguments");

    Frame callee{Scopes(survey_), newPlace(), function.span.end};
    callee.scopes.open();
    callee.result = declareResult(callee.scopes, function);
    Frame* const caller = std::exchange(frame_, &callee);
    foldConstruct(callee.end, [&] {
      for (size_t i = 0; i < parameters.size(); ++i)
        variables_.declareParameter(callee.scopes, parameters[i], arguments[i], {function.body, function.span.end});
      foldBlock(parseStatement(code_, function.body));
      reach(callee.end);
    });
    frame_ = caller;
    scopes().replaceCall(at, callee.result.empty() ? "((void)0)" : callee.result);
  }

  std::string declareResult(const Scopes& scopes, const Definition& function) {
    const Span head = {function.span.begin, function.name + 1};
    if (hasWord(code_, head, " void ") && !hasWord(code_, head, " * ")) return "";
    return variables_.declareResult(scopes, parseDeclaration(code_, head, scopes.typeFinder()).at(0));
  }

  const KernelSurvey& survey_;
  const Outline& outline_;
  const Code& code_;
  std::vector<size_t> barrierCalls_;
  FoldedText out_;
  Variables variables_;
  Frame* frame_ = nullptr;
  std::string earlyReturn_;
  size_t places_ = 0;
  size_t waits_ = 0;  ///< How many jumps have been turned into waits.
  size_t outermostAwaited_ = SIZE_MAX;
  /// Whether a real work-item that gets to this point surely has a folded one that is not waiting.
  bool isAttended_ = true;
};

}  // namespace

FoldedKernel spellFoldedFunction(const KernelSurvey& survey) { return Folder(survey).foldKernel(); }

}  // namespace clarify::rewrite
