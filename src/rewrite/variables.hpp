#pragma once

#include "rewrite/folded_text.hpp"
#include "rewrite/scopes.hpp"
#include "rewrite/uses.hpp"

namespace clarify::rewrite {

/// Where a variable is in scope.
struct Lifetime {
  size_t nextRegion = 0;  ///< The start of the first statement with a barrier, from its declaration on.
  size_t end = 0;
};

/// The first value of a variable.
struct Value {
  std::string text;
  bool isFixed = false;
};

/// Decides where each variable of a folded kernel is kept, and declares it there. A variable is shared as it was,
/// computed again at each use, local to one region, or else an array with an element for each folded work-item.
class Variables {
 public:
  Variables(const Code& code, FoldedText& out) : code_(code), uses_(code), out_(out) {}

  /// For a variable in a block with a barrier. `value` is called once the variable is in scope.
  void declare(Scopes& scopes, const Declarator& declarator, Lifetime lifetime,
               const std::function<std::string()>& value);
  /// For a declaration within a statement that has no barrier. Gives its text, without the semicolon.
  std::string declareWithinRegion(Scopes& scopes, Span declaration);
  /// For a parameter of an inlined function, whose body is `body`.
  void declareParameter(Scopes& scopes, const Declarator& declarator, const Value& value, Span body);
  /// Gives the text for the folded kernel's list of parameters.
  std::string declareKernelParameter(Scopes& scopes, const Declarator& declarator, Span body);
  /// Gives the expression for the work-item's copy of an inlined function's result.
  std::string declareResult(const Scopes& scopes, const Declarator& function);

 private:
  std::string newName(const Declarator& declarator);
  std::string spellType(const Scopes& scopes, const Declarator& declarator, const std::string& name) const;
  std::string spellSuffix(const Scopes& scopes, const Declarator& declarator) const;
  bool isConstant(const Declarator& declarator, Span scope) const;
  bool tryToRecompute(Scopes& scopes, const Declarator& declarator, const Value& value, Span scope) const;
  std::string makeCopies(const Scopes& scopes, const Declarator& declarator, const std::string& name, bool isBoxed);

  const Code& code_;
  Uses uses_;
  FoldedText& out_;
  size_t count_ = 0;
};

}  // namespace clarify::rewrite
