#pragma once

#include "rewrite/kernel_survey.hpp"

namespace clarify::rewrite {

/// The kernel's own function, into which all those with a barrier are inlined. It needs the prelude of `foldKernel`.
std::string spellFoldedFunction(const KernelSurvey& survey);

}  // namespace clarify::rewrite
