#pragma once

#include "compiler/checks/check_writer.hpp"

namespace clarify::compiler {

/// Run-time values that tell which object a pointer is derived from. The offset and the size count only for variables,
/// since the checker knows where the other objects lie. Elsewhere they describe an object without an end.
struct Provenance {
  llvm::Value* object;
  llvm::Value* offset;
  llvm::Value* size;
};

Provenance unbounded(Builder& builder, llvm::Value* object);

/// The kinds of object that a pointer may be derived from, as far as the compiler can tell.
struct Roots {
  llvm::SmallVector<uint32_t, 2> objects;  ///< The parameters and variables.
  llvm::AllocaInst* onlyVariable = nullptr;
  bool hasUnknown = false;  ///< It may come from memory or from an integer, or be null.
  bool hasPrivate = false;  ///< The checker knows the address of neither a private variable nor a constant.
  bool hasConstant = false;
  bool hasParameter = false;
  bool mayBeGlobal = false;
  bool mayBeLocal = false;
  uint64_t steps = 0;  ///< Has the lowest bit of every distance by which a pointer before the last phi or select moves.
};

/// Follows pointers back to parameters and variables. A pointer that was loaded from memory or cast from an integer is
/// looked up by its address at run time.
class ProvenanceBuilder {
 public:
  /// The number of each variable, and of each argument that stands for one of the kernel's parameters.
  using Numbers = llvm::DenseMap<const llvm::Value*, uint32_t>;
  ProvenanceBuilder(CheckWriter& writer, Numbers& numbers) : writer_(writer), numbers_(numbers) {}

  /// Guarded code has no checker to ask, and sets this. It describes each pointer that is derived from no variable.
  std::function<Provenance(Builder& builder, llvm::Value* root)> describeRoot;

  Provenance of(llvm::Value* pointer);
  const Roots& rootsOf(llvm::Value* pointer);
  /// Whether the offset in the object is surely a multiple of the alignment.
  bool isAligned(llvm::Value* pointer, uint64_t alignment);
  /// Adds the variable to the tables if it is new.
  uint32_t numberOf(llvm::Value& variable);
  CheckedVariable& describe(llvm::Value& variable);
  /// Records in the tables what an access through the pointer may touch.
  void noteAccess(llvm::Value* pointer, const CheckSite& site);

 private:
  Provenance compute(llvm::Value* pointer);
  Provenance ofPhi(llvm::PHINode& phi);

  CheckWriter& writer_;
  Numbers& numbers_;
  llvm::DenseMap<const llvm::Value*, Provenance> known_;
  std::map<const llvm::Value*, Roots> roots_;
};

/// Writes a local variable's offset into the tables, if the checks gave it a number.
void recordLocalOffset(const llvm::GlobalVariable& variable, uint64_t offset, CheckTables& tables);

}  // namespace clarify::compiler
