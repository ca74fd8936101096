#pragma once

#include <functional>
#include <map>
#include <optional>

#include "rewrite/tokens.hpp"

namespace clarify::rewrite {

/// Builds a source with the driver's compiler, and gives the names of its kernels. Nothing if the build fails.
using KernelLister = std::function<std::optional<std::vector<std::string>>(const std::string& source)>;

/// Decides the conditions of `#if`. Those that depend on the driver's own macros are put to the driver, all at once: a
/// pass of the preprocessor takes them as false, and is repeated until it meets none whose answer is open.
class Conditions {
 public:
  explicit Conditions(KernelLister listKernels) : listKernels_(std::move(listKernels)) {}

  /// The program's own macros must have been replaced.
  bool holds(std::span<const Token> condition);
  bool driverDefines(const std::string& name) { return ask(format("defined({})", name)); }
  /// Some drivers define a macro when its extension is enabled.
  void notePragma(const std::string& pragma);

  /// Ends a pass. False if all that it assumed was right.
  bool needsAnotherPass();

 private:
  struct Question {
    std::string pragmas;  ///< Those that come before it.
    std::string condition;
    auto operator<=>(const Question&) const = default;
  };

  bool ask(std::string condition);
  std::optional<std::vector<std::string>> probe() const;

  KernelLister listKernels_;
  std::string pragmas_;
  std::map<Question, bool> answers_;
  std::vector<Question> open_;
};

}  // namespace clarify::rewrite
