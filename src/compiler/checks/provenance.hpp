#pragma once

#include "compiler/checks/check_writer.hpp"

namespace clarify::compiler {

/// Run-time values that tell which object a pointer is derived from: its number, the pointer's offset in it, and its
/// size and flags as in CheckedObject.
struct Provenance {
  llvm::Value* object;
  llvm::Value* offset;
  llvm::Value* size;
  llvm::Value* flags;
};

/// Follows pointers back to parameters and variables. A pointer that was loaded from memory or cast from an integer is
/// looked up by its address at run time.
class ProvenanceBuilder {
 public:
  /// `parameters` gives the number of each argument that stands for one of the kernel's parameters.
  using Numbers = llvm::DenseMap<const llvm::Value*, uint32_t>;
  ProvenanceBuilder(CheckWriter& writer, Numbers& parameters, size_t parameterCount, const llvm::DataLayout& layout)
      : writer_(writer), layout_(layout), numbers_(parameters), parameterCount_(parameterCount) {}

  Provenance of(llvm::Value* pointer);
  /// Records in the tables what an access through the pointer may touch.
  void noteAccess(const llvm::Value* pointer, bool writes);

 private:
  Provenance compute(llvm::Value* pointer);
  Provenance ofVariable(Builder& builder, llvm::Value& variable, CheckedVariable description);
  Provenance ofPhi(llvm::PHINode& phi);

  CheckWriter& writer_;
  const llvm::DataLayout& layout_;
  Numbers& numbers_;
  size_t parameterCount_;
  llvm::DenseMap<const llvm::Value*, Provenance> known_;
};

/// The underlying objects of the pointer, through any phis and selects.
llvm::SmallVector<const llvm::Value*> rootsOf(const llvm::Value* pointer);
/// The name that the source gives a private variable, and where. Empty for a temporary.
std::pair<std::string, llvm::DebugLoc> declarationOf(llvm::AllocaInst& variable);

}  // namespace clarify::compiler
