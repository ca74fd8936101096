#pragma once

#include <llvm/IR/IntrinsicInst.h>

#include "compiler/vectorizer/stride_guess.hpp"

namespace clarify::compiler {

/// Whether lanes that access `type` at this stride lie close enough for one vector access and a shuffle.
bool isDenseAccess(llvm::Type* type, int64_t stride, bool isStore, const Target& target);

/// Fetches the lines that the lanes cover, if they lie side by side.
void widenPrefetch(Lanes& lanes, StrideGuesser& guesser, llvm::IntrinsicInst& prefetch);

/// Widens a load or a store that is not uniform. Inactive lanes store nothing and cannot fault. Gives what a
/// load has read.
Values widenAccess(Lanes& lanes, StrideGuesser& guesser, llvm::Instruction& access);

}  // namespace clarify::compiler
