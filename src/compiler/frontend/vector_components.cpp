#include "compiler/frontend/vector_components.hpp"

#include <llvm/ADT/SmallBitVector.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "compiler/ir_support.hpp"
#include "compiler/primitives.hpp"

namespace clarify::compiler {
namespace {

using namespace llvm;

constexpr StringLiteral kVectorSizeAnnotation = "clarify.vector_size";

bool loadsSharedVector(const LoadInst& load) {
  return load.getType()->isVectorTy() && load.getPointerAddressSpace() != kPrivateSpace;
}

/// Emits accesses to parts of the vector that `whole` loads.
class ComponentBuilder {
 public:
  ComponentBuilder(LoadInst& whole, Instruction& before)
      : builder(&before), whole_(whole), element_(whole.getType()->getScalarType()) {}

  Builder builder;

  Value* load(Value* index, unsigned count) {
    Type* type = count == 1 ? element_ : FixedVectorType::get(element_, count);
    return annotate(builder.CreateAlignedLoad(type, addressOf(index), alignmentAt(index), whole_.isVolatile()));
  }

  void store(Value* value, Value* index) {
    annotate(builder.CreateAlignedStore(value, addressOf(index), alignmentAt(index), whole_.isVolatile()));
  }

 private:
  Value* addressOf(Value* index) {
    return builder.CreateInBoundsGEP(element_, whole_.getPointerOperand(),
                                     builder.CreateIntCast(index, builder.getInt64Ty(), isSigned(*index)));
  }

  /// An `int` is extended as in any other subscript, where the vectoriser finds its stride.
  static bool isSigned(const Value& index) { return index.getType()->getIntegerBitWidth() >= 32; }

  Align alignmentAt(const Value* index) const {
    const auto* known = dyn_cast<ConstantInt>(index);
    return commonAlignment(whole_.getAlign(),
                           (known ? known->getZExtValue() : 1) * element_->getScalarSizeInBits() / 8);
  }

  Instruction* annotate(Instruction* access) {
    Constant* size = builder.getInt32(whole_.getDataLayout().getTypeAllocSize(whole_.getType()));
    access->setMetadata(kVectorSizeAnnotation, MDNode::get(access->getContext(), ConstantAsMetadata::get(size)));
    return access;
  }

  LoadInst& whole_;
  Type* element_;
};

/// Calls `visit` for each run of consecutive components in the set.
void forEachRun(const SmallBitVector& components, function_ref<void(unsigned first, unsigned count)> visit) {
  for (unsigned first = 0, end = 0; first < components.size(); first = end + 1) {
    for (end = first; end < components.size() && components[end];) ++end;
    if (end > first) visit(first, end - first);
  }
}

/// The load of the old vector, if the store ends Clang's code for an assignment to components. That code loads the
/// vector, merges the new components into it and stores the result, with no other work in between.
LoadInst* loadBeforeAssignment(StoreInst& store) {
  auto* merge = dyn_cast<Instruction>(store.getValueOperand());
  if (!isa_and_nonnull<InsertElementInst, ShuffleVectorInst>(merge) || merge->getNextNode() != &store ||
      !merge->hasOneUse())
    return nullptr;
  auto* load = dyn_cast<LoadInst>(merge->getOperand(0));
  if (!load || !loadsSharedVector(*load) || !load->hasOneUse() || load->getType() != merge->getType() ||
      load->getPointerOperand() != store.getPointerOperand())
    return nullptr;
  // A shuffle may extend the new components to the vector's length.
  const Instruction* next = load->getNextNode();
  if (next != merge && (!isa<ShuffleVectorInst>(next) || next->getNextNode() != merge)) return nullptr;
  const auto* shuffle = dyn_cast<ShuffleVectorInst>(merge);
  if (!shuffle) return load;
  const auto keepsOrReplaces = [count = elementCount(load->getType())](const auto& pick) {
    return std::cmp_equal(pick.value(), pick.index()) || std::cmp_greater_equal(pick.value(), count);
  };
  return !shuffle->isIdentity() && all_of(enumerate(shuffle->getShuffleMask()), keepsOrReplaces) ? load : nullptr;
}

void storeSwizzle(LoadInst& whole, ShuffleVectorInst& merge, StoreInst& store) {
  const int size = static_cast<int>(elementCount(whole.getType()));
  SmallBitVector written(size);
  for (int i = 0; i < size; ++i) written[i] = merge.getMaskValue(i) >= size;
  ComponentBuilder parts(whole, store);
  Builder& builder = parts.builder;
  forEachRun(written, [&](unsigned first, unsigned count) {
    SmallVector<int> picks(merge.getShuffleMask().slice(first, count));
    for (int& pick : picks) pick -= size;
    parts.store(count == 1 ? builder.CreateExtractElement(merge.getOperand(1), picks.front())
                           : builder.CreateShuffleVector(merge.getOperand(1), picks),
                builder.getInt64(first));
  });
}

void storeOneComponent(LoadInst& whole, InsertElementInst& merge, StoreInst& store) {
  const unsigned size = elementCount(whole.getType());
  Value* value = merge.getOperand(1);
  Value* index = merge.getOperand(2);
  if (isa<ConstantInt>(index) || whole.getPointerAddressSpace() != kGenericSpace)
    return ComponentBuilder(whole, store).store(value, index);
  // A generic pointer may turn out to be private, and a store at a computed address would keep that vector in memory.
  for (unsigned i = 0; i < size; ++i) {
    Constant* candidate = ConstantInt::get(index->getType(), i);
    Instruction* taken = SplitBlockAndInsertIfThen(Builder(&store).CreateICmpEQ(index, candidate), &store, false);
    ComponentBuilder(whole, *taken).store(value, candidate);
  }
}

/// The components of a loaded vector that its users take.
SmallBitVector usedComponents(const LoadInst& load) {
  const unsigned size = elementCount(load.getType());
  SmallBitVector used(size);
  for (const Use& use : load.uses()) {
    const auto* extract = dyn_cast<ExtractElementInst>(use.getUser());
    const auto* index = extract ? dyn_cast<ConstantInt>(extract->getIndexOperand()) : nullptr;
    if (const auto* shuffle = dyn_cast<ShuffleVectorInst>(use.getUser())) {
      for (const int pick : shuffle->getShuffleMask()) {
        if (pick >= 0 && pick / size == use.getOperandNo()) used.set(pick % size);
      }
    } else if (index && index->getValue().ult(size)) {
      used.set(index->getZExtValue());
    } else {
      used.set();
    }
  }
  return used;
}

void loadUsedComponents(LoadInst& whole) {
  const SmallBitVector used = usedComponents(whole);
  if (used.all() || used.none()) return;
  ComponentBuilder parts(whole, whole);
  Values components(used.size(), Constant::getNullValue(whole.getType()->getScalarType()));
  forEachRun(used, [&](unsigned first, unsigned count) {
    copy(elementsOf(parts.builder, parts.load(parts.builder.getInt64(first), count)), components.begin() + first);
  });
  replaceAndErase(whole, fromElements(parts.builder, whole.getType(), components));
}

/// Handles `vector[index]` with a computed index, and says whether the load was for one.
bool loadSubscript(LoadInst& whole) {
  if (!whole.hasOneUse()) return false;
  // Clang loads a vector of three as one of four, and then drops the last component.
  auto* shuffle = dyn_cast<ShuffleVectorInst>(whole.user_back());
  if (shuffle && (!shuffle->isIdentityWithExtract() || shuffle->getOperand(0) != &whole || !shuffle->hasOneUse()))
    return false;
  auto* extract = dyn_cast<ExtractElementInst>(shuffle ? shuffle->user_back() : whole.user_back());
  if (!extract) return false;
  ComponentBuilder parts(whole, *extract);
  parts.builder.SetCurrentDebugLocation(whole.getDebugLoc());
  replaceAndErase(*extract, parts.load(extract->getIndexOperand(), 1));
  if (shuffle) shuffle->eraseFromParent();
  whole.eraseFromParent();
  return true;
}

}  // namespace

void narrowComponentStores(llvm::Module& module) {
  for (Function& function : module) {
    // Going backwards, a block that is split has few instructions left to move.
    const std::vector<StoreInst*> stores = instructionsOf<StoreInst>(function);
    for (StoreInst* store : reverse(stores)) {
      LoadInst* whole = loadBeforeAssignment(*store);
      if (!whole) continue;
      auto& merge = *cast<Instruction>(store->getValueOperand());
      auto* shuffle = dyn_cast<ShuffleVectorInst>(&merge);
      shuffle ? storeSwizzle(*whole, *shuffle, *store)
              : storeOneComponent(*whole, cast<InsertElementInst>(merge), *store);
      store->eraseFromParent();
      merge.eraseFromParent();
      whole->eraseFromParent();
    }
  }
}

void narrowComponentLoads(llvm::Module& module) {
  for (Function& function : module) {
    for (LoadInst* load : instructionsOf<LoadInst>(function)) {
      if (loadsSharedVector(*load) && !loadSubscript(*load)) loadUsedComponents(*load);
    }
  }
}

uint32_t sizeOfEnclosingVector(const Instruction& access) {
  const MDNode* annotation = access.getMetadata(kVectorSizeAnnotation);
  return annotation ? mdconst::extract<ConstantInt>(annotation->getOperand(0))->getZExtValue() : 0;
}

}  // namespace clarify::compiler
