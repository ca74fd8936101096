#pragma once

#include "compiler/checks/provenance.hpp"

namespace clarify::compiler {

/// Adds the primitives of screen_calls.hpp. Wherever exact code would report something, these abandon the group, raise
/// a suspicion, or tell the checker of the access.
void addScreening(llvm::Function& item, CheckWriter& writer, ProvenanceBuilder& provenance);

}  // namespace clarify::compiler
