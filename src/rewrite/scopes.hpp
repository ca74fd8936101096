#pragma once

#include "rewrite/kernel_survey.hpp"

namespace clarify::rewrite {

/// What a name of the original code stands for in the folded kernel.
struct Symbol {
  std::string text;
  bool isFixed = false;      ///< An integer or an address that is always the same for one work-item.
  std::optional<Type> type;  ///< For a typedef.
};

/// The names that are visible at some point of a function that is being folded, and the spelling of code with them.
/// Every variable gets a name of its own, so that none can hide another once functions are inlined.
class Scopes {
 public:
  explicit Scopes(const KernelSurvey& survey) : survey_(survey), code_(survey.outline.code) {}

  void open() { scopes_.emplace_back(); }
  void close() { scopes_.pop_back(); }
  void add(size_t name, Symbol symbol) { scopes_.back()[code_[name].text] = std::move(symbol); }
  /// The call that starts there has been made already, and this is its result.
  void replaceCall(size_t at, std::string result) { results_[at] = std::move(result); }

  TypeFinder typeFinder() const;
  bool startsDeclaration(size_t at) const;
  /// Whether the function must be told for which work-item it is called.
  bool needsItem(const std::string& function) const;

  std::string spell(Span span) const;
  /// Whether the expression is made of fixed symbols and reads no memory, so that it can be computed again at any time.
  bool isFixed(Span span) const;

 private:
  const Symbol* find(const std::string& name) const;
  std::string spellMembers(Span body) const;
  bool isFixedCast(Span type) const;

  const KernelSurvey& survey_;
  const Code& code_;
  std::vector<std::map<std::string, Symbol>> scopes_;
  std::map<size_t, std::string> results_;
};

}  // namespace clarify::rewrite
