#include "compiler/vectorizer/repacking.hpp"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IntrinsicInst.h>

#include <map>

#include "compiler/vectorizer/lane_count.hpp"

namespace clarify::compiler {
namespace {

using namespace llvm;

bool isElementwise(const Instruction& instruction) {
  if (const auto* call = dyn_cast<IntrinsicInst>(&instruction)) {
    return isTriviallyVectorizable(call->getIntrinsicID()) &&
           all_of(call->args(), [&](const Use& argument) { return argument->getType() == call->getType(); });
  }
  if (isa<CastInst>(instruction))
    return elementCount(instruction.getOperand(0)->getType()) == elementCount(instruction.getType());
  return isa<BinaryOperator, UnaryOperator, CmpInst, SelectInst, FreezeInst, PHINode>(instruction);
}

unsigned inputCount(const Instruction& instruction) {
  return isa<CallInst>(instruction) ? cast<CallInst>(instruction).arg_size() : instruction.getNumOperands();
}

/// The parts that one input of alike instructions has.
Values inputsOf(const Values& parts, unsigned index) {
  Values inputs;
  const auto* first = dyn_cast<PHINode>(parts.front());
  for (Value* part : parts) {
    inputs.push_back(first ? cast<PHINode>(part)->getIncomingValueForBlock(first->getIncomingBlock(index))
                           : cast<Instruction>(part)->getOperand(index));
  }
  return inputs;
}

/// Everything that one stored value is computed from, as far as its parts are computed alike.
class Web {
 public:
  Web(const std::map<Values, Value*>& loaded, const LoopInfo& loops) : loaded_(loaded), loops_(loops) {}

  void repackIfCheaper(const Values& parts, Instruction& packed) {
    gain_ = weightOf(*packed.getParent(), loops_);
    explore(parts, *packed.getParent());
    if (gain_ <= 0 || members_.empty() || !isOnlyFor(packed)) return;
    packed.replaceAllUsesWith(pack(parts, packed));
  }

 private:
  bool areAlike(const Values& parts) const {
    const auto* first = dyn_cast<Instruction>(parts.front());
    if (!first || !isElementwise(*first) || SmallPtrSet<Value*, 16>(parts.begin(), parts.end()).size() != parts.size())
      return false;
    return all_of(parts, [&](const Value* part) {
      const auto* other = dyn_cast<Instruction>(part);
      return other && !members_.contains(other) && other->getParent() == first->getParent() &&
             other->isSameOperationAs(first) &&
             (!isa<CallInst>(first) ||
              cast<CallInst>(first)->getCalledOperand() == cast<CallInst>(other)->getCalledOperand()) &&
             (!isa<SelectInst>(first) || first->getOperand(0)->getType()->isVectorTy() ||
              first->getOperand(0) == other->getOperand(0));
    });
  }

  void explore(const Values& parts, const BasicBlock& user) {
    if (!parts.front()->getType()->isVectorTy() || inner_.contains(parts)) return;
    if (const auto load = loaded_.find(parts); load != loaded_.end()) {
      gain_ += weightOf(*cast<Instruction>(load->second)->getParent(), loops_);
    } else if (areAlike(parts)) {
      const auto& first = *cast<Instruction>(parts.front());
      inner_[parts] = nullptr;
      members_.insert(parts.begin(), parts.end());
      for (unsigned i = 0; i < inputCount(first); ++i) explore(inputsOf(parts, i), *first.getParent());
    } else if (!all_of(parts, [](const Value* part) { return isa<Constant>(part) || getSplatValue(part); })) {
      leaves_.insert(parts.begin(), parts.end());
      // One value for all elements, such as a mask, is only spread out, and often once before a loop.
      const auto* source = dyn_cast<Instruction>(parts.front());
      gain_ -= all_equal(parts) && source ? weightOf(*source->getParent(), loops_) / 4 : weightOf(user, loops_);
    }
  }

  /// Otherwise the parts would be computed as well. Shuffles lead to the store.
  bool isOnlyFor(const Instruction& packed) const {
    const std::function<bool(const User*)> isInside = [&](const User* user) {
      return user == &packed || members_.contains(user) ||
             (isa<ShuffleVectorInst>(user) && all_of(user->users(), isInside));
    };
    return all_of(members_,
                  [&](const Value* member) { return !leaves_.contains(member) && all_of(member->users(), isInside); });
  }

  Value* pack(const Values& parts, Instruction& before) {
    if (!parts.front()->getType()->isVectorTy()) return parts.front();
    if (const auto load = loaded_.find(parts); load != loaded_.end()) return load->second;
    if (inner_.contains(parts)) return inner_[parts] ? inner_[parts] : packInner(parts);
    Builder builder(&before);
    const unsigned lanes = elementCount(parts.front()->getType());
    if (!all_equal(parts))
      return builder.CreateShuffleVector(concatenateVectors(builder, parts), createInterleaveMask(lanes, parts.size()));
    if (Value* scalar = getSplatValue(parts.front())) return builder.CreateVectorSplat(lanes * parts.size(), scalar);
    return builder.CreateShuffleVector(parts.front(), createReplicatedMask(parts.size(), lanes));
  }

  Value* packInner(const Values& parts) {
    auto* last = cast<Instruction>(*max_element(
        parts, [](Value* a, Value* b) { return cast<Instruction>(a)->comesBefore(cast<Instruction>(b)); }));
    auto* first = cast<Instruction>(parts.front());
    Instruction* packed = first->clone();
    packed->mutateType(
        FixedVectorType::get(first->getType()->getScalarType(), elementCount(first->getType()) * parts.size()));
    for (Value* part : parts) packed->andIRFlags(part);
    if (auto* call = dyn_cast<IntrinsicInst>(packed))
      call->setCalledFunction(Intrinsic::getDeclaration(first->getModule(), call->getIntrinsicID(), packed->getType()));
    packed->insertAfter(last);
    inner_[parts] = packed;
    for (unsigned i = 0; i < inputCount(*first); ++i) {
      const auto* phi = dyn_cast<PHINode>(first);
      packed->setOperand(i, pack(inputsOf(parts, i), phi ? *phi->getIncomingBlock(i)->getTerminator() : *packed));
    }
    return packed;
  }

  const std::map<Values, Value*>& loaded_;
  const LoopInfo& loops_;
  std::map<Values, Value*> inner_;
  SmallPtrSet<const Value*, 32> members_;
  SmallPtrSet<const Value*, 32> leaves_;
  double gain_ = 0;  ///< In transpositions.
};

}  // namespace

void repack(Function& wide, const Transpositions& transpositions) {
  const DominatorTree dominators(wide);
  const LoopInfo loops(dominators);
  std::map<Values, Value*> loaded;
  for (const auto& [packed, parts] : transpositions.afterLoads) {
    if (isa_and_present<Instruction>(packed)) loaded.emplace(Values(parts.begin(), parts.end()), packed);
  }
  for (const auto& [packed, parts] : transpositions.beforeStores) {
    if (isa_and_present<ShuffleVectorInst>(packed) && !is_contained(parts, nullptr))
      Web(loaded, loops).repackIfCheaper(Values(parts.begin(), parts.end()), *cast<Instruction>(packed));
  }
}

}  // namespace clarify::compiler
