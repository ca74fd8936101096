#pragma once

#include <memory>

#include "protocol/module.hpp"

namespace clang {
class ASTConsumer;
}

namespace clarify::compiler {

/// A consumer that adds a warning for each likely mistake in code that can run. Clang's own warnings are not used: `-w`
/// turns off their analyses, the build log would change, and most of them are about style.
std::unique_ptr<clang::ASTConsumer> createMistakeFinder(std::vector<SourceWarning>& warnings);

}  // namespace clarify::compiler
