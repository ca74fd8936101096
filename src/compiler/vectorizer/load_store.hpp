#pragma once

#include "compiler/vectorizer/lanes.hpp"

namespace clarify::compiler {

/// The size of the type's elements, or zero if a vector load or store cannot have such elements.
int64_t elementBytes(const llvm::Type* type);

/// A load or a store that is being widened. Every strategy returns a loaded value in the form that Lanes prefers for
/// its type, so that a test at run time can choose between two strategies.
struct LoadOrStore {
  LoadOrStore(Lanes& lanes, llvm::Instruction& instruction);

  Lanes& lanes;
  llvm::Instruction& instruction;
  llvm::Value* stored;  ///< Null for a load.
  llvm::Value* address;
  llvm::Type* type;
  llvm::Type* element;
  int elements;
  int64_t bytes;  ///< Of one element.
  llvm::Align alignment;

  /// These three turn what was loaded into the preferred form.
  Values fromParts(const Values& parts) const;
  /// `place` gives the index in `block` of one element of one lane.
  Values fromBlock(llvm::Value* block, llvm::function_ref<int(int lane, int part)> place) const;
  Values fromPacked(llvm::Value* packed) const;
  Values runForEachLane() const { return fromParts(lanes.runForEachLane(instruction)); }
};

}  // namespace clarify::compiler
