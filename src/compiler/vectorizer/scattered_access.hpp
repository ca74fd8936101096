#pragma once

#include "compiler/vectorizer/access.hpp"

namespace clarify::compiler {

/// Widens an access for which each lane has an address of its own. Where that is rare, short code matters more than
/// fast code.
Values widenScattered(const Access& access, bool isRare);

/// Updates of local memory become plain loads and stores, which are cheap enough to be worth unrolling.
Values updateEachLane(Lanes& lanes, llvm::AtomicRMWInst& update);

}  // namespace clarify::compiler
