#pragma once

#include <llvm/IR/Function.h>

#include "compiler/target.hpp"

namespace clarify::compiler {

/// Host pointers and casts give addresses that are less aligned than their type. x86 only minds if it is told.
void forgetAlignment(llvm::Function& function);

/// The short pipelines of LLVM's passes that run between Clarify's own.
class Optimizer {
 public:
  explicit Optimizer(const Target& target);
  ~Optimizer();

  /// Puts front-end output in SSA form, so that less is copied when it is inlined.
  void tidy(llvm::Function& function);
  void optimizeItem(llvm::Function& item);
  /// Splits vector arithmetic into scalars. Loads and stores stay whole.
  void scalarize(llvm::Function& function);
  /// The reverse, for arithmetic that treats the elements of a vector one by one but alike.
  void joinElements(llvm::Function& function);
  void addPrefetches(llvm::Function& function);
  /// Leaves two-way branches only, and natural loops in simplified and closed SSA form.
  void canonicalizeControlFlow(llvm::Function& function);
  void promoteSlots(llvm::Function& function);
  void cleanWideCode(llvm::Function& function);
  void finish(llvm::Function& entry);

 private:
  class Pipelines;
  std::unique_ptr<Pipelines> pipelines_;
};

}  // namespace clarify::compiler
