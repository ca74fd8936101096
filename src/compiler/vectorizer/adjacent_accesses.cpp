#include "compiler/vectorizer/adjacent_accesses.hpp"

#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/Analysis/ValueTracking.h>

#include <map>

#include "compiler/passes/separate_buffers.hpp"
#include "compiler/primitives.hpp"
#include "compiler/vectorizer/load_store.hpp"
#include "compiler/vectorizer/row_blocks.hpp"

namespace clarify::compiler {
namespace {

using namespace llvm;

/// A run that is longer than this is a block of a row, whose length must be a power of two.
constexpr size_t kLongestOddRun = 4;
/// A load moves up past this many stores at most.
constexpr size_t kMostPassedStores = 64;
/// Each access is compared with this many others at most.
constexpr size_t kMostOpenChains = 16;
/// Only strides are wanted here, and those hardly depend on the width.
constexpr unsigned kAssumedLanes = 8;

/// Loads, or stores, of one type at known distances from each other, with nothing between them that fixes their order.
/// A run is a part of a chain that has no gaps.
struct Chain {
  Instruction* leader;
  std::map<int64_t, Instruction*> members;  ///< By their distance from the leader, in elements.
  SmallVector<Instruction*> passedStores;   ///< If the leader is a load: those that are, or may end up, behind it.
};

bool mayOverlap(const Value* first, const Value* second) {
  const unsigned a = first->getType()->getPointerAddressSpace();
  const unsigned b = second->getType()->getPointerAddressSpace();
  return a == b || a == kGenericSpace || b == kGenericSpace;
}

/// The merged load takes the place of the first load, and the merged store that of the last store.
void merge(ArrayRef<Instruction*> run) {
  const auto isEarlier = [](const Instruction* a, const Instruction* b) { return a->comesBefore(b); };
  const bool stores = isa<StoreInst>(run.front());
  const auto* meeting = stores ? max_element(run, isEarlier) : min_element(run, isEarlier);
  Builder builder(*meeting);
  Type* element = getLoadStoreType(*meeting);
  Type* type = FixedVectorType::get(element, run.size());
  Value* address =
      builder.CreateInBoundsGEP(element, getLoadStorePointerOperand(*meeting), builder.getInt64(run.begin() - meeting));
  const Align alignment = getLoadStoreAlignment(run.front());
  if (stores) {
    Values elements;
    for (Instruction* store : run) elements.push_back(cast<StoreInst>(store)->getValueOperand());
    builder.CreateAlignedStore(fromElements(builder, type, elements), address, alignment);
    for (Instruction* store : run) store->eraseFromParent();
    return;
  }
  for (const auto [load, value] : zip(run, elementsOf(builder, builder.CreateAlignedLoad(type, address, alignment))))
    replaceAndErase(*load, value);
}

class RunFinder {
 public:
  RunFinder(Function& item, const LaneLayout& layout, size_t longest)
      : longest_(longest),
        shapes_(analyzeLanes(item, layout)),
        guesser_(shapes_, kAssumedLanes),
        rowWalks_(shapes_, kAssumedLanes),
        libraries_(noLibraries_),
        assumptions_(item),
        evolution_(item, libraries_, assumptions_, shapes_.dominators(), shapes_.loops()) {
    for (BasicBlock& block : item) {
      for (Instruction& instruction : block) visit(instruction);
      closeIf([](const Chain&) { return true; });
    }
  }

  std::vector<SmallVector<Instruction*>> takeRuns() { return std::move(runs_); }

 private:
  static int64_t bytesOf(Instruction& access) { return elementBytes(getLoadStoreType(&access)); }

  /// An access whose lanes lie side by side or share an address is already cheap. So is private memory, once it is
  /// interleaved.
  bool isCandidate(Instruction& instruction) {
    const Value* address = getLoadStorePointerOperand(&instruction);
    if (!address || instruction.isAtomic() || instruction.isVolatile()) return false;
    const Type* type = getLoadStoreType(&instruction);
    const bool isNumber = !type->isVectorTy() && !type->isPointerTy() && elementBytes(type) != 0;
    if (!isNumber || address->getType()->getPointerAddressSpace() == kPrivateSpace) return false;
    if (rowWalks_.contains(instruction)) return false;  // It will be merged with its own later iterations instead.
    const Stride stride = guesser_.strideOf(address);
    return !stride || std::cmp_greater(magnitude(*stride), bytesOf(instruction));
  }

  /// In a small range, two addresses in one object are less than 2^31 bytes apart. So the low halves tell the distance,
  /// even where an index might wrap for all that LLVM knows.
  std::optional<int64_t> elementsBetween(Instruction& from, Instruction& to) {
    const SCEV* difference = evolution_.getMinusSCEV(evolution_.getSCEV(getLoadStorePointerOperand(&to)),
                                                     evolution_.getSCEV(getLoadStorePointerOperand(&from)));
    if (isa<SCEVCouldNotCompute>(difference)) return std::nullopt;
    if (!shapes_.largeRange()) difference = evolution_.getTruncateExpr(difference, Type::getInt32Ty(to.getContext()));
    const auto* bytes = dyn_cast<SCEVConstant>(difference);
    if (!bytes || bytes->getAPInt().srem(bytesOf(to)) != 0) return std::nullopt;
    return bytes->getAPInt().getSExtValue() / bytesOf(to);
  }

  /// For two plain accesses of one work-item.
  bool areIndependent(Instruction& first, Instruction& second) {
    if (!mayOverlap(getLoadStorePointerOperand(&first), getLoadStorePointerOperand(&second)) ||
        areMarkedSeparate(first, second))
      return true;
    return getLoadStoreType(&first) == getLoadStoreType(&second) &&
           getLoadStoreAddressSpace(&first) == getLoadStoreAddressSpace(&second) &&
           elementsBetween(first, second).value_or(0) != 0;
  }

  /// Whether later accesses may still join the chain. Its stores will move down past `other`, and its later loads up.
  bool mayPass(Chain& chain, Instruction& other) {
    const bool stores = isa<StoreInst>(chain.leader);
    if (!stores && !other.mayWriteToMemory()) return true;
    if (!isa<LoadInst, StoreInst>(other) || other.isAtomic() || other.isVolatile()) return false;
    if (stores) return all_of(chain.members, [&](const auto& member) { return areIndependent(*member.second, other); });
    chain.passedStores.push_back(&other);
    return chain.passedStores.size() <= kMostPassedStores;
  }

  bool admit(Chain& chain, Instruction& access) {
    if (chain.leader->getOpcode() != access.getOpcode() ||
        getLoadStoreType(chain.leader) != getLoadStoreType(&access) ||
        getLoadStoreAddressSpace(chain.leader) != getLoadStoreAddressSpace(&access))
      return false;
    const std::optional<int64_t> distance = elementsBetween(*chain.leader, access);
    const auto mayMoveUp = [&](Instruction* store) { return areIndependent(access, *store); };
    return distance && all_of(chain.passedStores, mayMoveUp) && chain.members.try_emplace(*distance, &access).second;
  }

  void visit(Instruction& instruction) {
    if (!instruction.mayReadOrWriteMemory()) return;
    const bool isWanted = isCandidate(instruction);
    const Instruction* joined = nullptr;
    for (Chain& chain : open_) {
      if (isWanted && !joined && admit(chain, instruction)) joined = chain.leader;
    }
    closeIf([&](Chain& chain) { return chain.leader != joined && !mayPass(chain, instruction); });
    if (!isWanted || joined) return;
    if (open_.size() == kMostOpenChains)
      closeIf([oldest = open_.front().leader](const Chain& chain) { return chain.leader == oldest; });
    open_.push_back({&instruction, {{0, &instruction}}, sinkingStores()});
  }

  /// These may yet move down past this place, where a load that moves up would meet them.
  SmallVector<Instruction*> sinkingStores() const {
    SmallVector<Instruction*> stores;
    for (const Chain& chain : open_) {
      if (isa<StoreInst>(chain.leader)) append_range(stores, make_second_range(chain.members));
    }
    return stores;
  }

  void closeIf(function_ref<bool(Chain&)> test) {
    std::erase_if(open_, [&](Chain& chain) { return test(chain) && (addRuns(chain), true); });
  }

  /// A run is no longer than the stride, since the accesses of neighbouring lanes would otherwise overlap.
  void addRuns(const Chain& chain) {
    const Stride stride = guesser_.strideOf(getLoadStorePointerOperand(chain.leader));
    const size_t longest = std::min(longest_, stride ? magnitude(*stride) / bytesOf(*chain.leader) : longest_);
    for (auto next = chain.members.begin(); next != chain.members.end();) {
      SmallVector<Instruction*> run;
      for (int64_t place = next->first; next != chain.members.end() && next->first == place && run.size() < longest;
           ++place)
        run.push_back((next++)->second);
      for (; run.size() > kLongestOddRun && !isPowerOf2_64(run.size()); --next) run.pop_back();
      if (run.size() > 1) runs_.push_back(std::move(run));
    }
  }

  size_t longest_;
  ShapeAnalysis shapes_;
  StrideGuesser guesser_;
  RowWalks rowWalks_;
  TargetLibraryInfoImpl noLibraries_;
  TargetLibraryInfo libraries_;
  AssumptionCache assumptions_;
  ScalarEvolution evolution_;
  std::vector<Chain> open_;
  std::vector<SmallVector<Instruction*>> runs_;
};

}  // namespace

void mergeAdjacentAccesses(Function& item, const LaneLayout& layout, unsigned longest) {
  const std::vector<SmallVector<Instruction*>> runs = RunFinder(item, layout, longest).takeRuns();
  for (const auto& run : runs) merge(run);
}

}  // namespace clarify::compiler
