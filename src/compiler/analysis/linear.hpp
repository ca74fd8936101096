#pragma once

#include "compiler/ir_support.hpp"

// A value is linear if each lane holds `base + lane * stride`. This finds the operations that keep values linear. The
// form only has to hold in the active lanes: `base` is what lane 0 would hold, even if no work-item computes that.

namespace clarify::compiler {

/// A pointer's stride is in bytes. It is empty if the value is not linear.
using Stride = std::optional<int64_t>;

constexpr uint64_t magnitude(int64_t stride) { return stride < 0 ? -static_cast<uint64_t>(stride) : stride; }

Stride linearStride(const llvm::Instruction& instruction, llvm::function_ref<Stride(const llvm::Value*)> strideOf,
                    bool largeRange);

/// Emits the base of an instruction that has a linear stride.
llvm::Value* emitLinearBase(Builder& builder, const llvm::Instruction& instruction,
                            llvm::function_ref<Stride(const llvm::Value*)> strideOf,
                            llvm::function_ref<llvm::Value*(llvm::Value*)> baseOf, bool largeRange);

/// In a small range no object is large, so a 32-bit index cannot wrap between two lanes that access memory. Its
/// extension then does not hide its stride. Returns the index before its extension, or null.
llvm::Value* narrowIndex(const llvm::GetElementPtrInst& address, llvm::Value* index, bool largeRange);

}  // namespace clarify::compiler
