#pragma once

#include "compiler/vectorizer/stride_guess.hpp"

// These turn the primitives of screen_calls.hpp into tests and calls of the ScreenHooks.

namespace clarify::compiler {

/// Emits one test for all lanes of a vector. Where the lanes are evenly spaced, only the two ends are compared.
void widenScreenCall(Lanes& lanes, StrideGuesser& guesser, llvm::CallInst& call);

/// For a function that runs one work-item at a time.
void lowerScreenCalls(llvm::Function& item);

/// Loads the bounds of the `objects` named objects once, at the start of the entry point. LLVM would leave the loads in
/// their loops, since it cannot know that they are safe.
void hoistScreenBounds(llvm::Function& entry, size_t objects);

}  // namespace clarify::compiler
