#include "compiler/checks/private_choices.hpp"

#include <llvm/Analysis/PostDominators.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/SSAUpdater.h>

#include "compiler/checks/builtin_calls.hpp"
#include "compiler/checks/sub_group_checks.hpp"
#include "compiler/checks/variables.hpp"

namespace clarify::compiler {
namespace {

using namespace llvm;

constexpr StringLiteral kPrivateChoice = "clarify.private_choice";

/// Null unless the instruction writes a private variable.
AllocaInst* variableWrittenBy(User& instruction) {
  if (!isa<StoreInst, MemIntrinsic>(instruction)) return nullptr;
  return dyn_cast<AllocaInst>(getUnderlyingObject(instruction.getOperand(isa<StoreInst>(instruction) ? 1 : 0)));
}

/// All that is computed from a shuffle, also by way of private variables.
SetVector<Value*> valuesOfShuffles(Function& function) {
  SetVector<Value*> values;
  for (Instruction& instruction : instructions(function)) {
    if (isChosenShuffle(instruction)) values.insert(&instruction);
  }
  for (size_t next = 0; next < values.size(); ++next) {
    for (User* user : values[next]->users()) {
      AllocaInst* variable = variableWrittenBy(*user);
      values.insert(variable ? variable : user);
    }
  }
  return values;
}

bool staysPrivate(Instruction& instruction) {
  if (variableWrittenBy(instruction) || unassignedSite(instruction) || instruction.isLifetimeStartOrEnd()) return true;
  const auto* call = dyn_cast<CallInst>(&instruction);
  if (!call) return !instruction.mayWriteToMemory();
  const std::string builtin = builtinName(*call);
  const auto isNumber = [](const Value* value) { return holdsNumbers(value->getType()); };
  return (isa<IntrinsicInst>(call) || (!builtin.empty() && !convergentKind(builtin))) && isNumber(call) &&
         all_of(call->args(), isNumber);
}

bool staysPrivateUntil(BranchInst& branch, BasicBlock* join) {
  constexpr size_t kMostBlocks = 64;
  SetVector<BasicBlock*> between(succ_begin(&branch), succ_end(&branch));
  for (size_t next = 0; next < between.size(); ++next) {
    BasicBlock* block = between[next];
    if (block == join) continue;
    // What a loop leaves behind needs no phi at the join.
    if (next >= kMostBlocks || block == branch.getParent() || !all_of(*block, staysPrivate)) return false;
    between.insert(succ_begin(block), succ_end(block));
  }
  return true;
}

/// As `std::min` does with its references.
bool choosesVariable(const SelectInst& choice) {
  SmallVector<const Value*> objects;
  if (choice.getType()->isPointerTy()) getUnderlyingObjects(&choice, objects);
  return !objects.empty() && all_of(objects, IsaPred<AllocaInst>);
}

void passCondition(BranchInst& branch, BasicBlock& join, const DominatorTree& dominators) {
  Builder builder(&join, join.getFirstInsertionPt());
  builder.SetCurrentDebugLocation(branch.getDebugLoc());
  SSAUpdater conditions;
  conditions.Initialize(builder.getInt1Ty(), "condition");
  // As in `a && b`, the join may be reached without the branch.
  conditions.AddAvailableValue(&join.getParent()->getEntryBlock(), builder.getFalse());
  conditions.AddAvailableValue(dominators.getNode(&join)->getIDom()->getBlock(), builder.getFalse());
  conditions.AddAvailableValue(branch.getParent(), branch.getCondition());
  Value* condition = conditions.GetValueInMiddleOfBlock(&join);
  for (PHINode* phi : to_vector(make_pointer_range(join.phis()))) {
    if (phi == condition || phi->getType()->isAggregateType()) continue;
    Instruction* chosen = builder.Insert(SelectInst::Create(condition, phi, phi));
    phi->replaceUsesWithIf(chosen, [&](const Use& use) { return use.getUser() != chosen; });
  }
}

}  // namespace

void markPrivateChoices(Function& function) {
  const SetVector<Value*> values = valuesOfShuffles(function);
  if (values.empty()) return;
  const DominatorTree dominators(function);
  const PostDominatorTree joins(function);
  for (Value* value : values) {
    auto* branch = dyn_cast<BranchInst>(value);
    BasicBlock* join = branch ? joins.getNode(branch->getParent())->getIDom()->getBlock() : nullptr;
    if (!join || !staysPrivateUntil(*branch, join)) continue;
    branch->setMetadata(kPrivateChoice, MDNode::get(function.getContext(), {}));
    passCondition(*branch, *join, dominators);
  }
  for (SelectInst* choice : instructionsOf<SelectInst>(function)) {
    if (values.contains(choice->getCondition()) && choosesVariable(*choice))
      choice->setMetadata(kPrivateChoice, MDNode::get(function.getContext(), {}));
  }
}

bool isPrivateChoice(const Instruction& instruction) { return instruction.hasMetadata(kPrivateChoice); }

}  // namespace clarify::compiler
