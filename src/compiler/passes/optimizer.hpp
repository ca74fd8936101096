#pragma once

#include <llvm/IR/Function.h>

#include "compiler/target.hpp"

namespace clarify::compiler {

/// Host pointers and casts can give addresses that are less aligned than their type. x86 faults on those only in
/// instructions that assume alignment, so this sets the alignment of all plain accesses to 1.
void forgetAlignment(llvm::Function& function);

/// The short pipelines of LLVM's passes that run between Clarify's own.
class Optimizer {
 public:
  explicit Optimizer(const Target& target);
  ~Optimizer();

  /// Puts front-end output in SSA form, so that less is copied when it is inlined.
  void tidy(llvm::Function& function);
  void optimizeItem(llvm::Function& item);
  /// Only folds constants, for code whose time goes into calls of the checker.
  void optimizeLightly(llvm::Function& item);
  /// Accesses through local pointers that lead to private memory become private accesses.
  void narrowLocalPointers(llvm::Function& item);
  void tidyUnrolledLoops(llvm::Function& function);
  /// Splits vector arithmetic into scalars. Loads and stores stay whole.
  void scalarize(llvm::Function& function);
  /// Joins scalar operations that do the same to each element of a vector into vector operations.
  void joinElements(llvm::Function& function);
  /// Vectorises the inner loops of one work-item, and returns whether any could be.
  bool vectorizeLoops(llvm::Function& function);
  void addPrefetches(llvm::Function& function);
  /// Leaves two-way branches only, and natural loops in simplified and closed SSA form.
  void canonicalizeControlFlow(llvm::Function& function);
  /// Turns stack slots into SSA values.
  void promoteSlots(llvm::Function& function);
  void cleanWideCode(llvm::Function& function);
  void finish(llvm::Function& entry, bool isLight);

 private:
  class Pipelines;
  std::unique_ptr<Pipelines> pipelines_;
};

}  // namespace clarify::compiler
