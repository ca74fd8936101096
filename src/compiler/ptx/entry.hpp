#pragma once

#include "compiler/ir_support.hpp"
#include "protocol/messages.hpp"

namespace clarify::compiler::ptx {

/// The function that the GPU launches, with the parameters that protocol/guard_abi.hpp describes.
class Entry {
 public:
  /// It calls the kernel, and takes its name.
  Entry(llvm::Function& kernel, const KernelInfo& info, const Variant& variant);

  llvm::Function& function() const { return function_; }
  llvm::Argument* records() const { return function_.getArg(function_.arg_size() - 3); }
  llvm::Argument* flag() const { return function_.getArg(function_.arg_size() - 2); }
  /// Reads a member of the GuardedLaunch, or of the bounds that follow it.
  llvm::Value* readWord(Builder& builder, size_t offset) const;

  /// Replaces the work-item queries, once all calls are inlined.
  void bindQueries() const;
  /// Replaces barriers and fences, and marks the function as a kernel.
  void bindSynchronisation() const;

 private:
  llvm::Value* answer(Builder& builder, const llvm::CallInst& query, unsigned dimension) const;

  const Variant& variant_;
  llvm::Function& function_;
};

}  // namespace clarify::compiler::ptx
