#pragma once

#include "compiler/ir_support.hpp"
#include "protocol/messages.hpp"

namespace clarify::compiler {

/// For a debugger: moves each instruction whose line is in one of the user's own files to that file. Scopes and
/// variables stay.
void moveToOwnFiles(llvm::Module& program, const OwnLines& lines);

/// For a profiler: leaves only each instruction's file and line. The vectoriser and the later stages move instructions
/// between functions, so the scopes that they have brought along no longer fit.
void keepOnlyLineTable(llvm::Module& program, const OwnLines& lines);

}  // namespace clarify::compiler
