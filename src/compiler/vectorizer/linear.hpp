#pragma once

#include "compiler/ir_support.hpp"

// Operations that take values of the form `base + lane * stride` to another such value. The form is claimed for
// active lanes only: `base` is what lane 0 would hold, and it may be a value that no work-item computes.

namespace clarify::compiler {

inline constexpr unsigned kMaxLanes = 64;

/// Bytes for a pointer. Nothing if the value is not of that form.
using Stride = std::optional<int64_t>;

constexpr uint64_t magnitude(int64_t stride) { return stride < 0 ? -static_cast<uint64_t>(stride) : stride; }

Stride linearStride(const llvm::Instruction& instruction, llvm::function_ref<Stride(const llvm::Value*)> strideOf,
                    bool largeRange);

/// The base of an instruction that has a linear stride.
llvm::Value* emitLinearBase(Builder& builder, const llvm::Instruction& instruction,
                            llvm::function_ref<Stride(const llvm::Value*)> strideOf,
                            llvm::function_ref<llvm::Value*(llvm::Value*)> baseOf, bool largeRange);

/// In a small range no object is large, so a 32-bit index cannot wrap between two lanes that access memory. Its
/// extension then does not hide its stride. Gives the index from before the extension, if any.
llvm::Value* narrowIndex(const llvm::GetElementPtrInst& address, llvm::Value* index, bool largeRange);

}  // namespace clarify::compiler
