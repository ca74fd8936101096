#pragma once

#include <llvm/IR/DebugInfo.h>

#include "compiler/checks/provenance.hpp"

// What both kinds of checked code need to know about a load, a store or an atomic operation.

namespace clarify::compiler {

struct CheckedAccess {
  llvm::Value* address() const { return instruction->getOperand(addressOperand); }
  /// What an atomic write stores, or combines with the old value.
  llvm::Value* atomicOperand() const {
    return instruction->getOperand(llvm::isa<llvm::StoreInst>(instruction) ? 0 : instruction->getNumOperands() - 1);
  }
  bool writes() const { return site.kind != SiteKind::Read && site.kind != SiteKind::AtomicRead; }

  llvm::Instruction* instruction;
  unsigned addressOperand;
  llvm::Value* stored;  ///< Null unless it is a plain store.
  CheckSite site;       ///< Without its location.
};

/// Keeps the fact that an array is the first member of a struct, which inlining would lose.
void markFirstMembers(llvm::Function& function);

class AccessDescriber {
 public:
  AccessDescriber(llvm::Function& function, CheckWriter& writer, ProvenanceBuilder& provenance);

  /// Empty if the instruction is of another kind.
  std::optional<CheckedAccess> describe(llvm::Instruction& instruction) const;
  /// Checks that the bytes stay in each array that the address indexes, if that array is a member of a struct.
  void checkMemberArrays(Builder& builder, llvm::Value* address, llvm::Value* bytes);

 private:
  llvm::Function& function_;
  CheckWriter& writer_;
  ProvenanceBuilder& provenance_;
  std::vector<const llvm::Value*> exchanged_;              ///< The addresses of compare-and-swap operations.
  llvm::DenseSet<const llvm::Instruction*> plainUpdates_;  ///< Volatile stores that lockstep does not excuse.
  std::optional<llvm::DebugInfoFinder> debugInfo_;
};

/// Whether some of the bytes from the offset on lie outside an object of that size.
llvm::Value* isOutside(Builder& builder, llvm::Value* offset, llvm::Value* bytes, llvm::Value* size);

/// The function's instructions, each after those whose values it uses, except for phis.
std::vector<llvm::Instruction*> inOrderOfUse(llvm::Function& function);

}  // namespace clarify::compiler
