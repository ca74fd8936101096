#pragma once

#include "compiler/vectorizer/lanes.hpp"

namespace clarify::compiler {

/// Zero if the type's elements cannot be the elements of a vector in memory.
int64_t elementBytes(const llvm::Type* type);

/// A load or a store that is being widened. Every way to load gives the form that Lanes prefers for the type, so that
/// a test at run time can choose between them.
struct Access {
  Access(Lanes& lanes, llvm::Instruction& instruction);

  Lanes& lanes;
  llvm::Instruction& instruction;
  llvm::Value* stored;  ///< Null for a load.
  llvm::Value* address;
  llvm::Type* type;
  llvm::Type* element;
  int elements;
  int64_t bytes;  ///< Of one element.
  llvm::Align alignment;

  bool isLocal() const;
  Values fromParts(const Values& parts) const;
  /// From a vector in which `place` finds each lane's elements.
  Values fromBlock(llvm::Value* block, llvm::function_ref<int(int lane, int part)> place) const;
  Values fromPacked(llvm::Value* packed) const;
  Values runForEachLane() const { return fromParts(lanes.runForEachLane(instruction)); }
};

}  // namespace clarify::compiler
