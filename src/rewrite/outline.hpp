#pragma once

#include <map>

#include "rewrite/preprocessor.hpp"
#include "rewrite/syntax.hpp"

namespace clarify::rewrite {

/// What stands at program scope: a function, its prototype, a declaration or a pragma.
struct Definition {
  bool isFunction() const { return name != 0; }
  bool hasBody() const { return body != 0; }

  Span span;
  size_t name = 0;  ///< Of a function.
  size_t body = 0;  ///< Its opening brace.
};

/// A preprocessed program, cut into its definitions.
struct Outline {
  /// Throws Declined.
  explicit Outline(Preprocessed program);

  /// Null unless the program defines a kernel of that name.
  const Definition* findKernel(const std::string& name) const;
  std::optional<Type> findType(const std::string& name) const;

  std::string preamble;
  Code code;
  std::vector<Definition> definitions;
  /// Those with a body, by name. A name has several if it is overloaded.
  std::multimap<std::string, size_t, std::less<>> functions;
  std::map<std::string, Type> types;
  /// Why another build of the program would not behave the same, if there is a reason.
  std::optional<Declined> rebuildObstacle;

 private:
  Definition readDefinition(size_t start) const;
  void noteDeclaration(Span span);
  void findObstaclesIn(Span span, bool isFunction);
};

}  // namespace clarify::rewrite
