#pragma once

#include "protocol/module.hpp"

namespace clang {
class Preprocessor;
}

namespace clarify::compiler {

/// Makes each `#include` find the unit's embedded headers before any file on disk.
void preferEmbeddedHeaders(clang::Preprocessor& preprocessor, const SourceUnit& unit);

/// Fills in the unit's `conditionProbe` while the preprocessor runs.
void recordConditions(clang::Preprocessor& preprocessor, SourceUnit& unit);

}  // namespace clarify::compiler
