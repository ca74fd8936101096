#pragma once

#include <llvm/IR/Module.h>

#include "compiler/spirv/line_scopes.hpp"

namespace clarify::compiler {

/// Replaces the debug information of a module that `keepOnlyLines` made by the places that its lines stand for.
void restorePlaces(llvm::Module& module, llvm::ArrayRef<SpirvPlace> places);

/// Drops the descriptions of what the code does not use, which are most of a C++ module. Then gives a description to
/// each function that lacks one, since later stages know the program's own functions by that.
void completeDebugInfo(llvm::Module& module);

/// The name that the source gives to a kernel's parameter, or nothing.
llvm::StringRef sourceNameOf(llvm::Argument& parameter);

}  // namespace clarify::compiler
