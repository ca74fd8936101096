#pragma once

#include <llvm/IR/IntrinsicInst.h>

#include "compiler/checks/provenance.hpp"
#include "compiler/checks/taint.hpp"

namespace clarify::compiler {

/// Checks the accesses of one function. A bad write is dropped, and a bad read gives zero.
class MemoryChecks {
 public:
  MemoryChecks(llvm::Function& function, llvm::ArrayRef<llvm::Instruction*> instructions, CheckWriter& writer,
               ProvenanceBuilder& provenance, Taints& taints, bool tracksUninitialised);

  /// A load, a store or an atomic.
  void checkAccess(llvm::Instruction& access);
  void checkCopy(llvm::MemIntrinsic& copy);
  void checkGroupCopy(llvm::CallInst& call);
  /// Reports the value if it is uninitialised. For SiteKind::Result, a value that was only copied is not reported.
  void checkUse(llvm::Instruction& user, llvm::Value* value, SiteKind kind);

 private:
  /// What is known of a pointer operand. It is collected before the checks split any block.
  struct Pointer {
    Provenance provenance;
    bool isUntracked = false;  ///< It surely points at private or constant variables.
    bool mayBeGlobal = false;
    llvm::AllocaInst* shadow = nullptr;
    std::string variable;
  };

  void addShadow(llvm::AllocaInst& variable);
  void recordPointer(llvm::Instruction& access, unsigned operand, bool reads, bool writes);
  static llvm::Value* shadowAt(Builder& builder, const Pointer& pointer);
  static llvm::Value* isAllowed(Builder& builder, const Provenance& provenance, llvm::Value* bytes, bool writes);
  static llvm::Value* addressFor(Builder& builder, const Pointer& pointer, llvm::Value* address);
  void defineTaintOfLoad(llvm::LoadInst& load, const Pointer& pointer, llvm::Value* allowed, llvm::Value* unwritten,
                         uint32_t site);
  llvm::Value* callCopyHook(Builder& builder, llvm::Instruction& copy, llvm::ArrayRef<llvm::Value*> shape);

  const llvm::DataLayout& layout_;
  CheckWriter& writer_;
  ProvenanceBuilder& provenance_;
  Taints& taints_;
  /// The shadow and the name of each private variable. A shadow byte is zero once the variable's byte is written.
  llvm::DenseMap<const llvm::Value*, std::pair<llvm::AllocaInst*, std::string>> shadows_;
  /// The key is the access and its operand number, because checking a load of a pointer replaces that pointer's value.
  std::map<std::pair<const llvm::Instruction*, unsigned>, Pointer> pointers_;
};

}  // namespace clarify::compiler
