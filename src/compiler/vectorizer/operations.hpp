#pragma once

#include "compiler/vectorizer/stride_guess.hpp"

namespace clarify::compiler {

/// Whether a call has a vector form. Others run once for each lane.
bool isWidenable(const llvm::CallInst& call);

/// Whether running the instruction once has the same effect as running it for each lane.
bool runsOnce(const llvm::Instruction& instruction, const ShapeAnalysis& shapes);

/// Emits the vector form of an instruction, and records it in `lanes`. It is not for phis, terminators or accesses.
void widenInstruction(Lanes& lanes, StrideGuesser& guesser, llvm::Instruction& instruction);

}  // namespace clarify::compiler
