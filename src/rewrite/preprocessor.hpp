#pragma once

#include "protocol/module.hpp"
#include "rewrite/conditions.hpp"

// The libraries that preprocess C must be told every predefined macro. Here only the driver knows those.

namespace clarify::rewrite {

/// The code that the driver's compiler sees in a unit, without the program's macros and headers.
struct Preprocessed {
  /// Directives that go before the tokens, and remove those of the driver's macros that the program replaces.
  std::string preamble;
  Tokens tokens;
};

/// Throws Declined. The result refers to the unit.
Preprocessed preprocess(const SourceUnit& unit, const KernelLister& listKernels);

/// The options with which the driver builds the result, and the sources that `listKernels` gets. Throws Declined.
std::vector<std::string> optionsAfterPreprocessing(const SourceUnit& unit);

}  // namespace clarify::rewrite
