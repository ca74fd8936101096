#pragma once

#include <memory>

namespace clang {
class ASTConsumer;
}

namespace clarify::compiler {

/// Clang compiles an assignment to `v.even[i]` as if the swizzle's components were consecutive, and so writes the wrong
/// one. This consumer turns such an expression into a subscript of `v` itself. It must come before code generation.
std::unique_ptr<clang::ASTConsumer> createSwizzleSubscriptRewriter();

}  // namespace clarify::compiler
