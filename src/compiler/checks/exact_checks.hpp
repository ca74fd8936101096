#pragma once

#include "compiler/checks/provenance.hpp"

namespace clarify::compiler {

/// Makes every access ask the checker, which drops a bad write and gives zero for a bad read. With `followsValues`,
/// the code also follows uninitialised bits and bad numbers to where they are used.
void addExactChecks(llvm::Function& function, CheckWriter& writer, ProvenanceBuilder& provenance, bool followsValues);

}  // namespace clarify::compiler
