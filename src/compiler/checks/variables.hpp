#pragma once

#include <llvm/IR/DebugInfo.h>

#include "compiler/checks/check_writer.hpp"

// What the source says about variables and structs, and the private variables that need no memory.

namespace clarify::compiler {

/// The name that the source gives a private variable, and where. Empty for a temporary.
std::pair<std::string, llvm::DebugLoc> declarationOf(llvm::AllocaInst& variable);
CheckedVariable describePrivate(llvm::AllocaInst& variable);
/// Whether the variable's address never escapes, so that a shadow would not miss a write.
bool isOnlyAccessedDirectly(llvm::AllocaInst& variable, llvm::function_ref<bool(llvm::Value*)> pointsOnlyThere);
/// The variables that a generic pointer from memory may point to, although the checker may not know their addresses.
std::vector<llvm::Value*> findUnlistedVariables(llvm::Function& function);

/// Puts the function's variables in SSA form as far as they can be, without dropping any access to memory. Until a
/// variable is assigned, it holds a mark that `unassignedSite` knows.
void promoteVariables(llvm::Function& function, CheckWriter& writer);
/// The site of the declaration, if the value stands for a variable that has not been assigned.
std::optional<uint32_t> unassignedSite(const llvm::Instruction& value);
void removeUnassignedMarks(llvm::Function& function);

/// The name of an array that is a member of some struct, or an empty string.
std::string nameOfMemberArray(const llvm::DebugInfoFinder& debugInfo, llvm::StringRef structName, uint64_t structBytes,
                              uint64_t offset, uint64_t bytes);

}  // namespace clarify::compiler
