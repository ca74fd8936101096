#pragma once

#include "rewrite/kernel_survey.hpp"

namespace clarify::rewrite {

struct FoldedKernel {
  std::string source;
  /// The place of a `return` that skips a barrier, if any. Only a whole group may take it, which is not proved.
  std::string earlyReturn;
};

/// The kernel's own function, into which all those with a barrier are inlined. It needs the prelude of `foldKernel`.
FoldedKernel spellFoldedFunction(const KernelSurvey& survey);

}  // namespace clarify::rewrite
