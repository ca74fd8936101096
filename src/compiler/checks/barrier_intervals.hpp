#pragma once

#include <llvm/ADT/DenseSet.h>

#include "compiler/checks/accesses.hpp"

namespace clarify::compiler {

/// The reads and the atomic operations on local memory that cannot race. Between the barriers around such a read,
/// nothing writes its object. Between those around such an atomic operation, only atomic operations use its object.
/// `readsMarks` says that such accesses are tested for unwritten bytes, as which the target of a running copy counts.
llvm::DenseSet<const llvm::Instruction*> findRaceFreeAccesses(llvm::Function& function, const AccessDescriber& accesses,
                                                              ProvenanceBuilder& provenance, bool readsMarks);

}  // namespace clarify::compiler
