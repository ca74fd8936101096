#include "compiler/vectorizer/preparation.hpp"

#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "compiler/vectorizer/adjacent_accesses.hpp"
#include "compiler/vectorizer/narrowing.hpp"
#include "compiler/vectorizer/teams.hpp"

namespace clarify::compiler {
namespace {

using namespace llvm;

/// Copies of small structs become loads and stores, which have vector forms.
void expandSmallCopy(MemIntrinsic& fill) {
  constexpr uint64_t kMostPieces = 16;
  const auto* length = dyn_cast<ConstantInt>(fill.getLength());
  const auto* copy = dyn_cast<MemTransferInst>(&fill);
  if (!length || fill.isVolatile()) return;
  Align unit = commonAlignment(std::min(fill.getDestAlign().valueOrOne(), Align(4)), length->getZExtValue());
  if (copy) unit = std::min(unit, copy->getSourceAlign().valueOrOne());
  const uint64_t pieces = length->getZExtValue() / unit.value();
  if (pieces == 0 || pieces > kMostPieces) return;
  Builder builder(&fill);
  Type* type = FixedVectorType::get(builder.getIntNTy(8 * unit.value()), pieces);
  Value* value =
      copy ? builder.CreateAlignedLoad(type, copy->getRawSource(), unit)
           : builder.CreateBitCast(builder.CreateVectorSplat(length->getZExtValue(), fill.getArgOperand(1)), type);
  builder.CreateAlignedStore(value, fill.getRawDest(), unit);
  fill.eraseFromParent();
}

TemporaryFunction copyOf(Function& function) {
  ValueToValueMapTy copies;
  return TemporaryFunction(CloneFunction(&function, copies));
}

}  // namespace

TemporaryFunction copyWithJoinedElements(Function& item, Optimizer& optimizer) {
  TemporaryFunction copy = copyOf(item);
  optimizer.joinElements(*copy);
  return copy;
}

TemporaryFunction copyWithVectorizedLoops(Function& item, Optimizer& optimizer) {
  TemporaryFunction copy = copyOf(item);
  return optimizer.vectorizeLoops(*copy) ? std::move(copy) : nullptr;
}

TemporaryFunction copyForWidening(Function& item, const LaneLayout& layout, Optimizer& optimizer) {
  TemporaryFunction copy = copyOf(item);
  for (IntrinsicInst* call : instructionsOf<IntrinsicInst>(*copy)) {
    if (call->isAssumeLikeIntrinsic() && call->use_empty()) {
      call->eraseFromParent();
    } else if (auto* fill = dyn_cast<MemIntrinsic>(call)) {
      expandSmallCopy(*fill);
    }
  }
  exposeTeams(*copy, layout);
  if (!layout.packsVectors) optimizer.scalarize(*copy);
  optimizer.canonicalizeControlFlow(*copy);
  mergeAdjacentAccesses(*copy, layout);
  narrowByteArithmetic(*copy);
  return copy;
}

TemporaryFunction copyForPlan(Function& item, const Plan& plan, const Variant& variant, Optimizer& optimizer) {
  if (plan.scalarReason == ScalarReason::AlongRows) return copyWithVectorizedLoops(item, optimizer);
  TemporaryFunction joined = plan.joinsElements ? copyWithJoinedElements(item, optimizer) : nullptr;
  if (plan.choice.lanes == 1) return joined;
  return copyForWidening(joined ? *joined : item, LaneLayout(plan.choice, variant), optimizer);
}

}  // namespace clarify::compiler
