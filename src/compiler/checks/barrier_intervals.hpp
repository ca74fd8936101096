#pragma once

#include <llvm/ADT/DenseSet.h>

#include "compiler/checks/accesses.hpp"

namespace clarify::compiler {

/// The reads of local memory that cannot race: no work-item can write their object between the barrier that it last
/// passed and the next one.
llvm::DenseSet<const llvm::Instruction*> findRaceFreeReads(llvm::Function& function, const AccessDescriber& accesses,
                                                           ProvenanceBuilder& provenance);

}  // namespace clarify::compiler
