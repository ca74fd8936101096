#pragma once

#include <clang/AST/ASTContext.h>
#include <clang/AST/Expr.h>

#include <optional>

#include "protocol/module.hpp"

// Each function here judges one node of the syntax tree, and does not ask whether it can be reached.

namespace clarify::compiler {

struct Suspicion {
  clang::SourceLocation location;
  SourceWarning warning;  ///< Without its place.
};

/// Decimal commas, and constants that lose their value.
std::optional<Suspicion> suspectNumber(const clang::Stmt& node, const clang::ASTContext& tree);
/// Operators and statements that do not mean what they seem to.
std::optional<Suspicion> suspectSlip(const clang::Stmt& node, const clang::ASTContext& tree);
std::optional<Suspicion> suspectPrintf(const clang::Stmt& node, const clang::ASTContext& tree);

/// The type as OpenCL C names it, without qualifiers or typedefs, such as `uint` or `float4`.
std::string plainNameOf(clang::QualType type, const clang::ASTContext& tree);

}  // namespace clarify::compiler
