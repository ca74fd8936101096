#pragma once

#include <llvm/IR/IntrinsicInst.h>

#include "compiler/checks/provenance.hpp"
#include "compiler/checks/taint.hpp"

namespace clarify::compiler {

/// Checks the accesses of one function. A bad write is dropped, and a bad read gives zero.
class MemoryChecks {
 public:
  MemoryChecks(llvm::Function& function, llvm::ArrayRef<llvm::Instruction*> instructions, CheckWriter& writer,
               ProvenanceBuilder& provenance, Taints& taints, bool followsValues);

  /// A load, a store or an atomic.
  void checkAccess(llvm::Instruction& access);
  void checkCopy(llvm::MemIntrinsic& copy);
  void checkGroupCopy(llvm::CallInst& call);
  /// Reports the value if it is uninitialised. As a result, it is only reported if it was also computed with.
  void checkUse(llvm::Instruction& user, llvm::Value* value, SiteKind kind);

 private:
  /// What is known of an operand before any block is split.
  struct Pointer {
    Provenance provenance;
    bool isUntracked = false;  ///< It surely points at private or constant variables.
    bool mayBeGlobal = false;
    llvm::AllocaInst* shadow = nullptr;
    std::string variable;
  };

  void addShadow(llvm::AllocaInst& variable);
  void describe(llvm::Instruction& access, unsigned operand, bool reads, bool writes);
  static llvm::Value* shadowAt(Builder& builder, const Pointer& pointer);
  static llvm::Value* isAllowed(Builder& builder, const Provenance& provenance, llvm::Value* bytes, bool writes);
  static llvm::Value* addressFor(Builder& builder, const Pointer& pointer, llvm::Value* address);
  void followRead(llvm::LoadInst& load, const Pointer& pointer, llvm::Value* allowed, llvm::Value* unwritten,
                  uint32_t site);
  llvm::Value* callCopyHook(Builder& builder, llvm::Instruction& copy, llvm::ArrayRef<llvm::Value*> shape);

  const llvm::DataLayout& layout_;
  CheckWriter& writer_;
  ProvenanceBuilder& provenance_;
  Taints& taints_;
  /// A byte for each byte of a private variable, which is zero once that is written.
  llvm::DenseMap<const llvm::Value*, std::pair<llvm::AllocaInst*, std::string>> shadows_;
  /// By the access and the number of its operand, since a guard replaces the pointers that were loaded.
  std::map<std::pair<const llvm::Instruction*, unsigned>, Pointer> pointers_;
};

}  // namespace clarify::compiler
