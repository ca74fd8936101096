#pragma once

#include "compiler/analysis/shapes.hpp"
#include "compiler/passes/item_function.hpp"
#include "compiler/target.hpp"

namespace clarify::compiler {

/// The shapes of an item function's values across the lanes of one vector.
ShapeAnalysis analyzeLanes(llvm::Function& item, const LaneLayout& layout);

/// The leaves of a type are the scalar types that it is made of, in order.
llvm::SmallVector<llvm::Type*, 4> leavesOf(llvm::Type* type);

/// The state of the vectoriser: the current mask, and what each value of the item function has become in the vector
/// function. A uniform or linear value is kept as its base, which is a scalar. A varying value is kept as parts: for
/// each of its leaves, one vector with an element for each lane. A varying value of a vector type may instead be packed
/// into a single vector, in which each lane's elements stay together as they do in memory.
class Lanes {
 public:
  Lanes(Builder& builder, const ShapeAnalysis& shapes, const Target& target, const LaneLayout& layout)
      : builder(builder), shapes(shapes), target(target), layout(layout), count(layout.lanes) {}

  Builder& builder;
  const ShapeAnalysis& shapes;
  const Target& target;
  const LaneLayout layout;
  const unsigned count;
  /// The active lanes. Code only runs while there is at least one.
  llvm::Value* mask = nullptr;

  void setBase(const llvm::Value* original, llvm::Value* base) { bases_[original] = base; }
  /// Takes parts, or one packed value.
  void setVarying(const llvm::Value* original, Values values) { varying_[original] = std::move(values); }
  llvm::Value* base(llvm::Value* original) const;
  Values parts(llvm::Value* original);
  llvm::Value* vector(llvm::Value* original) { return parts(original).front(); }
  llvm::Value* packed(llvm::Value* original);
  bool isPacked(const llvm::Value* original) const;

  /// Whether operations on this type work on packed values.
  bool packs(const llvm::Type* type) const { return layout.packsVectors && type->isVectorTy(); }
  /// The value in the form that operations on its type work on, and the types of that form.
  Values preferred(llvm::Value* original) {
    return packs(original->getType()) ? Values{packed(original)} : parts(original);
  }
  llvm::SmallVector<llvm::Type*, 4> preferredTypes(llvm::Type* type) const;
  llvm::Value* pack(llvm::ArrayRef<llvm::Value*> parts);
  /// `perLane` has one element for each lane, as a mask does. If `like` is packed, this repeats each element to match.
  llvm::Value* stretch(llvm::Value* perLane, const llvm::Value* like);

  llvm::Type* vectorOf(llvm::Type* leaf) const { return llvm::FixedVectorType::get(leaf, count); }
  Values splat(llvm::Value* value);
  /// `base + lane * stride` for one lane, or for all.
  llvm::Value* atLane(llvm::Value* base, int64_t stride, llvm::Value* lane);
  llvm::Value* spread(llvm::Value* base, int64_t stride);

  bool allActive() const;
  llvm::Value* bitsOf(llvm::Value* flags) { return builder.CreateBitCast(flags, builder.getIntNTy(count)); }
  llvm::Value* activeBits() { return builder.CreateZExt(bitsOf(mask), builder.getInt64Ty()); }
  llvm::Value* any(llvm::Value* flags) { return builder.CreateIsNotNull(bitsOf(flags)); }
  llvm::Value* holdsForAll(llvm::Value* flags) { return builder.CreateNot(any(builder.CreateNot(flags))); }
  /// Whether the condition holds in every active lane.
  llvm::Value* holdsEverywhere(llvm::Value* condition);
  llvm::Value* firstActive();
  llvm::Value* lastActive();

  /// Emits a single scalar copy of an instruction whose operands are all uniform.
  void runOnce(llvm::Instruction& instruction);
  /// Emits a loop that runs a scalar copy of the instruction for each active lane. This works for any instruction.
  Values runForEachLane(llvm::Instruction& instruction);

 private:
  class LaneLoop;

  llvm::DenseMap<const llvm::Value*, llvm::Value*> bases_;
  llvm::DenseMap<const llvm::Value*, Values> varying_;
  /// Stack arrays with an element for each lane. They only live during one lane loop, so all loops share them.
  llvm::SmallVector<llvm::AllocaInst*> laneArrays_;
};

}  // namespace clarify::compiler
