#pragma once

#include "compiler/vectorizer/stride_guess.hpp"

namespace clarify::compiler {

/// Whether a call has a vector form. Others run once for each lane.
bool isWidenable(const llvm::CallInst& call);

/// Emits the wide form of an instruction other than a phi or a terminator, and records it in `lanes`.
void widenInstruction(Lanes& lanes, StrideGuesser& guesser, llvm::Instruction& instruction);

}  // namespace clarify::compiler
