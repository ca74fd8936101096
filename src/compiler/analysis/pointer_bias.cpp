#include "compiler/analysis/pointer_bias.hpp"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/GetElementPtrTypeIterator.h>
#include <llvm/IR/Operator.h>
#include <llvm/IR/PatternMatch.h>

#include "compiler/primitives.hpp"

namespace clarify::compiler {
namespace {

using namespace llvm;
using namespace llvm::PatternMatch;

/// A search gives up after this many values, which keeps compile time linear.
constexpr size_t kMostVisited = 64;
/// One small offset has at most this many bits. The sum of kMostVisited of them is still far below 2^31.
constexpr unsigned kSmallOffsetBits = 22;

/// What is proved about a sum of offsets.
enum class Bias : uint8_t { Small, NonNegative, Unknown };

using Visited = SmallSetVector<const Value*, 8>;

/// Arguments and variables point into their objects. So do the pointers that the driver puts in the launch block and
/// in an image's descriptor. Any other pointer that is loaded may have been stored with a bias.
bool pointsIntoObject(const Value& pointer) {
  const auto* load = dyn_cast<LoadInst>(&pointer);
  if (!load) return isa<Argument, GlobalVariable, AllocaInst>(pointer);
  const auto* block = dyn_cast<Argument>(load->getPointerOperand());
  return load->hasMetadata(LLVMContext::MD_invariant_load) ||
         (block && block->getDereferenceableBytes() != 0 && load->getPointerAddressSpace() == kConstantSpace);
}

bool derivesPointer(const Value& value) { return isa<GEPOperator, AddrSpaceCastOperator, PHINode, SelectInst>(value); }

/// Adds the pointers that the visited ones are derived from. False if one of them has an unknown origin.
bool addSources(Visited& pointers) {
  for (size_t next = 0; next < pointers.size(); ++next) {
    const Value& pointer = *pointers[next];
    if (pointsIntoObject(pointer) || isa<ConstantData>(pointer)) continue;
    if (!derivesPointer(pointer) || pointers.size() > kMostVisited) return false;
    for (const Value* operand : cast<User>(pointer).operand_values()) {
      if (operand->getType()->isPointerTy()) pointers.insert(operand);
    }
  }
  return true;
}

bool isOnlyPrefetched(const Value& pointer) {
  return pointer.hasOneUse() && match(pointer.user_back(), m_Intrinsic<Intrinsic::prefetch>());
}

/// Adds the pointers that are derived from the visited ones. False if one of them escapes.
bool addDerived(Visited& pointers) {
  for (size_t next = 0; next < pointers.size(); ++next) {
    for (const User* user : pointers[next]->users()) {
      const auto* store = dyn_cast<StoreInst>(user);
      if (isa<PtrToIntInst>(user) || (store && store->getValueOperand() == pointers[next])) return false;
      if (derivesPointer(*user) && !isOnlyPrefetched(*user) && pointers.insert(user) && pointers.size() > kMostVisited)
        return false;
    }
  }
  return true;
}

Bias biasOfStep(const GEPOperator& step, const DataLayout& layout, const Value* ignoredIndex) {
  Bias bias = Bias::Small;
  for (auto index = gep_type_begin(step); index != gep_type_end(step); ++index) {
    const Value* value = index.getOperand();
    if (index.isStruct() || value == ignoredIndex) continue;
    const unsigned bits = ComputeMaxSignificantBits(value, layout) - 1 +
                          Log2_64_Ceil(std::max<uint64_t>(index.getSequentialElementStride(layout), 1));
    if (bits > kSmallOffsetBits)
      bias = std::max(bias, isKnownNonNegative(value, SimplifyQuery(layout)) ? Bias::NonNegative : Bias::Unknown);
  }
  return bias;
}

Bias biasOfSteps(const Visited& pointers, const DataLayout& layout, const Value* ignoredIndex) {
  Bias bias = Bias::Small;
  for (const Value* pointer : pointers) {
    if (const auto* step = dyn_cast<GEPOperator>(pointer))
      bias = std::max(bias, biasOfStep(*step, layout, ignoredIndex));
  }
  return bias;
}

Bias biasOf(const Value& pointer, const DataLayout& layout) {
  Visited pointers;
  pointers.insert(&pointer);
  return addSources(pointers) ? biasOfSteps(pointers, layout, nullptr) : Bias::Unknown;
}

}  // namespace

bool mayBeBiased(const Value& pointer, const DataLayout& layout) { return biasOf(pointer, layout) != Bias::Small; }

bool mayReachLimit(const CastInst& index, const GetElementPtrInst& address) {
  const DataLayout& layout = address.getDataLayout();
  Visited derived;
  derived.insert(&address);
  if (!addDerived(derived)) return true;
  const Bias before = biasOf(*address.getPointerOperand(), layout);
  const Bias bias = std::max(before, biasOfSteps(derived, layout, &index));
  // Only a negative bias can make up for a large unsigned index.
  if (isa<ZExtInst>(index)) return bias == Bias::Unknown;
  // A loop that steps a pointer accesses memory through it, so its steps are not taken as a bias.
  return (any_of(derived, IsaPred<PHINode>) ? before : bias) != Bias::Small;
}

bool mayLeadToOtherObject(const Value& index) {
  Visited terms;
  terms.insert(&index);
  for (size_t next = 0; next < terms.size(); ++next) {
    const Value* term = terms[next];
    if (!term->getType()->isIntOrIntVectorTy(64)) continue;
    if (isa<Argument, LoadInst, PtrToIntInst>(term) || terms.size() > kMostVisited) return true;
    // A product, a mask or a remainder computes a place within an array, and an extension has only 32 bits.
    const auto* operation = dyn_cast<Instruction>(term);
    if (!operation || is_contained<unsigned>({Instruction::Mul, Instruction::And, Instruction::URem, Instruction::SRem},
                                             operation->getOpcode()))
      continue;
    terms.insert(operation->value_op_begin(), operation->value_op_end());
  }
  return false;
}

}  // namespace clarify::compiler
