#pragma once

#include "compiler/checks/provenance.hpp"

// The calls of built-in functions that make work-items wait for each other, or that order their accesses.

namespace clarify::compiler {

/// The built-in that makes an asynchronous copy. It takes the target, the source, the count, the size of an element,
/// and the strides of the target and the source.
inline constexpr std::string_view kGroupCopy = "__library_group_copy";

/// The OpenCL name of a built-in, or of a function of the library. It is empty for the program's own functions.
std::string builtinName(const llvm::Function& function);
std::string builtinName(const llvm::CallInst& call);

/// Most built-ins stay calls, and their result is uninitialised if any argument is. Those that access memory, that
/// choose among their arguments or that exchange them in a sub-group are inlined so that their instructions are
/// checked.
bool isInlinedForChecks(const llvm::Function& builtin);

/// The kind of site, if it is a barrier or another function that a whole group must call.
std::optional<SiteKind> convergentKind(llvm::StringRef builtin);

/// Tells the checker what inlining would lose: the order and scope of an atomic operation, or the event of a copy.
void describeBeforeInlining(llvm::CallInst& call, llvm::StringRef builtin, CheckWriter& writer);
/// In exact code, tells the checker of a barrier, a fence or a wait for copies. Other calls are left alone.
void describeOrdering(llvm::CallInst& call, llvm::StringRef builtin, CheckWriter& writer);

}  // namespace clarify::compiler
