#include "compiler/vectorizer/adjacent_accesses.hpp"

#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/Analysis/ValueTracking.h>

#include <map>

#include "compiler/primitives.hpp"
#include "compiler/vectorizer/stride_guess.hpp"

namespace clarify::compiler {
namespace {

using namespace llvm;

constexpr size_t kMostElements = 4;
/// Each access is compared with this many others at most.
constexpr size_t kMostOpenFamilies = 16;
/// Only strides are wanted here, and those hardly depend on the width.
constexpr unsigned kAssumedLanes = 8;

/// Loads, or stores, of one type at known distances, with nothing between them that fixes their order.
struct Family {
  Instruction* leader;
  std::map<int64_t, Instruction*> members;  ///< By their distance from the leader, in elements.
};

bool mayOverlap(const Value* first, const Value* second) {
  const unsigned a = first->getType()->getPointerAddressSpace();
  const unsigned b = second->getType()->getPointerAddressSpace();
  return a == b || a == kGenericSpace || b == kGenericSpace;
}

bool mustKeepOrder(const Instruction& access, const Instruction& other) {
  if (!other.mayWriteToMemory() && !(isa<StoreInst>(access) && other.mayReadFromMemory())) return false;
  const Value* address = getLoadStorePointerOperand(&other);
  return !address || other.isAtomic() || other.isVolatile() || mayOverlap(getLoadStorePointerOperand(&access), address);
}

/// Loads meet at the first of them, and stores at the last.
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
  RunFinder(Function& item, const LaneLayout& layout)
      : shapes_(analyzeLanes(item, layout)),
        guesser_(shapes_, kAssumedLanes),
        libraries_(noLibraries_),
        assumptions_(item),
        dominators_(item),
        loops_(dominators_),
        evolution_(item, libraries_, assumptions_, dominators_, loops_) {
    for (BasicBlock& block : item) {
      for (Instruction& instruction : block) visit(instruction);
      closeIf([](const Family&) { return true; });
    }
  }

  std::vector<SmallVector<Instruction*>> takeRuns() { return std::move(runs_); }

 private:
  static int64_t bytesOf(Instruction& access) { return getLoadStoreType(&access)->getPrimitiveSizeInBits() / 8; }

  /// Lanes that lie side by side, or share an address, are better off as they are. So is private memory, which is
  /// interleaved later.
  bool isCandidate(Instruction& instruction) {
    const Value* address = getLoadStorePointerOperand(&instruction);
    if (!address || instruction.isAtomic() || instruction.isVolatile()) return false;
    const Type* type = getLoadStoreType(&instruction);
    const bool isPlainScalar = type->isFloatingPointTy() ||
                               (type->isIntegerTy() && is_contained({8U, 16U, 32U, 64U}, type->getIntegerBitWidth()));
    if (!isPlainScalar || address->getType()->getPointerAddressSpace() == kPrivateSpace) return false;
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

  bool admit(Family& family, Instruction& access) {
    if (family.leader->getOpcode() != access.getOpcode() ||
        getLoadStoreType(family.leader) != getLoadStoreType(&access) ||
        getLoadStoreAddressSpace(family.leader) != getLoadStoreAddressSpace(&access))
      return false;
    const std::optional<int64_t> distance = elementsBetween(*family.leader, access);
    return distance && family.members.try_emplace(*distance, &access).second;
  }

  void visit(Instruction& instruction) {
    if (!instruction.mayReadOrWriteMemory()) return;
    const bool isWanted = isCandidate(instruction);
    const Instruction* joined = nullptr;
    for (Family& family : open_) {
      if (isWanted && !joined && admit(family, instruction)) joined = family.leader;
    }
    closeIf(
        [&](const Family& family) { return family.leader != joined && mustKeepOrder(*family.leader, instruction); });
    if (!isWanted || joined) return;
    if (open_.size() == kMostOpenFamilies)
      closeIf([oldest = open_.front().leader](const Family& family) { return family.leader == oldest; });
    open_.push_back({&instruction, {{0, &instruction}}});
  }

  void closeIf(function_ref<bool(const Family&)> test) {
    std::erase_if(open_, [&](const Family& family) { return test(family) && (addRuns(family), true); });
  }

  /// A run that reached into the next lane's would make their accesses overlap.
  void addRuns(const Family& family) {
    const Stride stride = guesser_.strideOf(getLoadStorePointerOperand(family.leader));
    const size_t longest =
        std::min(kMostElements, stride ? magnitude(*stride) / bytesOf(*family.leader) : kMostElements);
    for (auto next = family.members.begin(); next != family.members.end();) {
      SmallVector<Instruction*> run;
      for (int64_t place = next->first; next != family.members.end() && next->first == place && run.size() < longest;
           ++place)
        run.push_back((next++)->second);
      if (run.size() > 1) runs_.push_back(std::move(run));
    }
  }

  const ShapeAnalysis shapes_;
  StrideGuesser guesser_;
  TargetLibraryInfoImpl noLibraries_;
  TargetLibraryInfo libraries_;
  AssumptionCache assumptions_;
  DominatorTree dominators_;
  LoopInfo loops_;
  ScalarEvolution evolution_;
  std::vector<Family> open_;
  std::vector<SmallVector<Instruction*>> runs_;
};

}  // namespace

void mergeAdjacentAccesses(Function& item, const LaneLayout& layout) {
  const std::vector<SmallVector<Instruction*>> runs = RunFinder(item, layout).takeRuns();
  for (const auto& run : runs) merge(run);
}

}  // namespace clarify::compiler
