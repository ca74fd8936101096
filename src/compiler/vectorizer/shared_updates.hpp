#pragma once

#include "compiler/vectorizer/lanes.hpp"

// The strategy `reduction`: one atomic operation does the work of all lanes.

namespace clarify::compiler {

/// Whether it is an atomic operation in which all lanes update one address, and none uses the old value.
bool isSharedUpdate(const llvm::Instruction& instruction, const ShapeAnalysis& shapes);

/// The result is the one that the active lanes would get by making their updates one after another.
void emitSharedUpdate(Lanes& lanes, llvm::AtomicRMWInst& update);

}  // namespace clarify::compiler
