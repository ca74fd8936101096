#include "compiler/vectorizer/teams.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Support/KnownBits.h>

#include "compiler/passes/item_function.hpp"
#include "compiler/primitives.hpp"

namespace clarify::compiler {
namespace {

using namespace llvm;
using namespace llvm::PatternMatch;

constexpr unsigned kNarrowestTeam = 16;
constexpr unsigned kDeepestSum = 5;

/// A shift or a mask that splits an id at a team's boundary.
struct Split {
  BinaryOperator* operation;
  unsigned lanes;  ///< The widest vector that lies within one team.
  bool keepsMember;
};

class SplitFinder {
 public:
  SplitFinder(Function& item, const LaneLayout& layout) : item_(item), layout_(layout) {}

  std::vector<Split> find() const {
    std::vector<Split> splits;
    if (!layout_.hasAlignedIds || layout_.dimension != 0) return splits;
    for (BinaryOperator* operation : instructionsOf<BinaryOperator>(item_)) {
      const auto* constant = dyn_cast<ConstantInt>(operation->getOperand(1));
      const bool isShift = match(operation, m_Shr(m_Value(), m_Value()));
      if (!constant || !operation->getType()->isIntegerTy() || (!isShift && operation->getOpcode() != Instruction::And))
        continue;
      const APInt& bits = constant->getValue();
      const uint64_t low = isShift ? bits.getLimitedValue() : std::max(bits.countr_zero(), bits.countr_one());
      const unsigned lanes = 1U << std::min<uint64_t>(low, Log2_32(kMaxLanes));
      if (lanes >= kNarrowestTeam && isId(*operation->getOperand(0), lanes))
        splits.push_back({operation, lanes, !isShift && bits[0]});
    }
    return splits;
  }

 private:
  bool isMultiple(const Value& value, unsigned lanes) const {
    if (isa<ZExtInst, SExtInst, TruncInst>(value) && isMultiple(*cast<CastInst>(value).getOperand(0), lanes))
      return true;
    if (&value == contextArgument(item_, Context::GroupOrigin))
      return layout_.groupSize[0] != 0 && layout_.groupSize[0] % lanes == 0;
    return computeKnownBits(&value, item_.getDataLayout()).countMinTrailingZeros() >= Log2_32(lanes);
  }

  /// Whether it is the local id in x plus multiples of `lanes`.
  bool isId(const Value& value, unsigned lanes, unsigned depth = 0) const {
    if (&value == contextArgument(item_, Context::LocalId)) return true;
    if (depth == kDeepestSum || value.getType()->getScalarSizeInBits() < 16) return false;
    if (isa<ZExtInst, SExtInst, TruncInst>(value)) return isId(*cast<CastInst>(value).getOperand(0), lanes, depth + 1);
    const Value* first = nullptr;
    const Value* second = nullptr;
    return match(&value, m_AddLike(m_Value(first), m_Value(second))) &&
           ((isId(*first, lanes, depth + 1) && isMultiple(*second, lanes)) ||
            (isId(*second, lanes, depth + 1) && isMultiple(*first, lanes)));
  }

  Function& item_;
  const LaneLayout& layout_;
};

}  // namespace

unsigned narrowestTeam(Function& item, const Variant& variant) {
  const LaneLayout alongX({}, variant);
  unsigned lanes = kMaxLanes;
  for (const Split& split : SplitFinder(item, alongX).find()) lanes = std::min(lanes, split.lanes);
  return lanes;
}

void exposeTeams(Function& item, const LaneLayout& layout) {
  std::vector<Split> splits = SplitFinder(item, layout).find();
  // A vector that is a sub-group may be wider than a team.
  std::erase_if(splits, [&](const Split& split) { return split.lanes < layout.lanes; });
  if (splits.empty()) return;
  Builder builder(&item.getEntryBlock(), item.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  Value* index = createLaneIndex(builder);
  for (const Split& split : splits) {
    builder.SetInsertPoint(split.operation);
    Value* lane = builder.CreateTrunc(index, split.operation->getType());
    Value* ofFirstLane =
        builder.CreateBinOp(split.operation->getOpcode(), builder.CreateSub(split.operation->getOperand(0), lane),
                            split.operation->getOperand(1));
    replaceAndErase(*split.operation, split.keepsMember
                                          ? builder.CreateAdd(ofFirstLane, lane, "", /*HasNUW=*/true, /*HasNSW=*/true)
                                          : ofFirstLane);
  }
}

}  // namespace clarify::compiler
