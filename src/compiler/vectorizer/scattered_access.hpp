#pragma once

#include "compiler/vectorizer/load_store.hpp"

// The strategies for accesses in which each lane has an address of its own.

namespace clarify::compiler {

/// The smallest element that a gather or a scatter instruction moves.
inline constexpr int64_t kWordBytes = 4;
/// A value of this size fills the smallest vector register.
inline constexpr int64_t kLargeValueBytes = 16;

/// Whether an unrolled load reads each lane's value in one piece. Otherwise it reads elements or words.
inline bool loadsWholeValuePerLane(int64_t bytes) { return bytes >= kLargeValueBytes || llvm::isPowerOf2_64(bytes); }

/// Whether the lanes' addresses can be written as one uniform base and 32-bit offsets.
bool hasNarrowOffsets(llvm::Value* address, const ShapeAnalysis& shapes);

/// `strategy` is Permute, Gather, Scatter, Unrolled or LaneLoop.
Values widenScattered(const LoadOrStore& access, AccessStrategy strategy);

/// The Unrolled strategy for an atomic update. All lanes must be active.
Values updateEachLane(Lanes& lanes, llvm::AtomicRMWInst& update);

}  // namespace clarify::compiler
