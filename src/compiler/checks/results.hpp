#pragma once

#include "compiler/checks/provenance.hpp"

// What it takes to compare a kernel's results on two devices. These functions need the program's own calls inlined.

namespace clarify::compiler {

/// It must come before any checks are added, since they compute too.
Arithmetic describeArithmetic(llvm::Function& item);

/// Such a kernel may rightly give other results on a device whose memory lies elsewhere.
bool usesAddressesAsNumbers(llvm::Function& item);

/// Notes in the uses of each object what is stored there, and finds the counters.
void describeStores(llvm::Function& item, ProvenanceBuilder& provenance, CheckTables& tables);

}  // namespace clarify::compiler
