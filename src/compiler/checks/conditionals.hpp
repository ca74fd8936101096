#pragma once

#include "compiler/ir_support.hpp"

namespace clarify::compiler {

/// The blocks at which the two sides of a `?:`, `&&` or `||` meet. Ask before variables are promoted.
std::vector<llvm::BasicBlock*> findConditionalOperators(llvm::Function& function);

/// Where both sides only compute a little, makes a `select` of the branch. An uninitialised condition then makes an
/// uninitialised result, which the program may throw away.
void flattenConditionalOperators(llvm::ArrayRef<llvm::BasicBlock*> joins);

/// Makes one branch of each `a && b` and `a || b` whose `b` only computes a little. Where `b` decides the result, `a`
/// may then be uninitialised.
void mergeTests(llvm::Function& function);

}  // namespace clarify::compiler
