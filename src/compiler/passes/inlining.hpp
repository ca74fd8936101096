#pragma once

#include "compiler/ir_support.hpp"
#include "compiler/target.hpp"

namespace clarify::compiler {

/// Retargets a lazily loaded program to the CPU, and removes all that the kernel does not use.
llvm::Function& isolateKernel(llvm::Module& program, const std::string& name, const Target& target);

/// OpenCL lets a division by zero give any value, but x86 would trap, as it would on INT_MIN / -1.
void guardIntegerDivisions(llvm::Function& function);
/// In OpenCL a float that is out of range converts to some integer, which the kernel may then test. In LLVM the result
/// is poison, and the test would be dropped.
void freezeConversions(llvm::Function& function);

enum class Leftovers : uint8_t { Remove, Keep };

/// Inlines from the top down, so that constant arguments prune a callee as it is copied. If `isChosen` is not
/// given, `root` is then the only function with a body.
void inlineEverything(llvm::Function& root, llvm::function_ref<bool(const llvm::Function&)> isChosen = {},
                      Leftovers leftovers = Leftovers::Remove);

}  // namespace clarify::compiler
