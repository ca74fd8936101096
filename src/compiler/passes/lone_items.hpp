#pragma once

#include "compiler/passes/optimizer.hpp"
#include "protocol/messages.hpp"

namespace clarify::compiler {

/// A work-item that is alone in its group waits for nobody, and shares its local memory with nobody. This removes its
/// barriers and makes that memory private, so that such groups can be the lanes of a vector.
void makeLocalMemoryPrivate(llvm::Function& item, const KernelInfo& kernel, const Variant& variant,
                            Optimizer& optimizer);

}  // namespace clarify::compiler
