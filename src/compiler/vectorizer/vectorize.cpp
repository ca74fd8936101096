#include "compiler/vectorizer/vectorize.hpp"

#include "compiler/vectorizer/memory.hpp"
#include "compiler/vectorizer/operations.hpp"

namespace clarify::compiler {
namespace {

using namespace llvm;

/// Emits the blocks in the order of the schedule. Masks and phis pass from block to block through stack slots, which
/// LLVM later turns into SSA form.
class ControlFlowWidener {
 public:
  ControlFlowWidener(Lanes& lanes, LaneAnalysis& analysis, ArrayRef<AccessPlan> plans, Function& wide)
      : lanes_(lanes),
        builder_(lanes.builder),
        schedule_(lanes.shapes.schedule()),
        guesser_(analysis.guesser),
        sites_(analysis.sites),
        plans_(plans),
        wide_(wide) {}

  void run(Value* mask) {
    Scope scope = createScope(schedule_.function(), nullptr, nullptr);
    builder_.CreateBr(scope.starts.front());
    emitNodes(scope, mask);
    builder_.SetInsertPoint(scope.starts.back());
    builder_.CreateRetVoid();
  }

 private:
  /// A level while it is being emitted.
  struct Scope {
    const LoopLevel& level;
    const Scope* outer;
    const ScheduleNode* nodeInOuter;
    std::vector<BasicBlock*> starts;  ///< For each node, and for the level's end.
  };

  BasicBlock* createBlock(const Twine& name) { return BasicBlock::Create(wide_.getContext(), name, &wide_); }
  Type* maskType() const { return lanes_.vectorOf(builder_.getInt1Ty()); }
  Value* noLanes() const { return Constant::getNullValue(maskType()); }
  Value* load(AllocaInst* slot) { return builder_.CreateLoad(slot->getAllocatedType(), slot); }

  Scope createScope(const LoopLevel& level, const Scope* outer, const ScheduleNode* nodeInOuter) {
    Scope scope{level, outer, nodeInOuter, {}};
    for (unsigned i = 0; i < level.end(); ++i) scope.starts.push_back(createBlock("step"));
    scope.starts.push_back(!outer || level.divergent ? createBlock("level.end") : nullptr);
    return scope;
  }

  AllocaInst* maskSlot(const BasicBlock* block) {
    AllocaInst*& slot = maskSlots_[block];
    if (!slot) slot = createStackSlot(builder_, maskType());
    return slot;
  }

  SmallVector<AllocaInst*, 1> phiSlots(const PHINode& phi) {
    auto& slots = phiSlots_[&phi];
    if (!slots.empty()) return slots;
    if (!lanes_.shapes.of(&phi).isVarying()) return slots = {createStackSlot(builder_, phi.getType())};
    for (Type* type : lanes_.preferredTypes(phi.getType())) slots.push_back(createStackSlot(builder_, type));
    return slots;
  }

  /// Where the vector goes when all lanes of a node take one edge.
  BasicBlock* route(const Scope& scope, const ScheduleNode& node, const BasicBlock* successor) const {
    if (BasicBlock* start = scope.starts[scope.level.nextAfter(node, successor)]) return start;
    if (successor == scope.level.nodes.front().block) return scope.starts.front();
    return route(*scope.outer, *scope.nodeInOuter, successor);
  }

  BasicBlock* routeAll(const Scope& scope, const ScheduleNode& node) const {
    if (node.successors.size() == 1) return route(scope, node, node.successors.front());
    return scope.starts[scope.level.nextAfter(node)];
  }

  /// Hands `mask` and the values of the phis to the successor.
  void takeEdge(const BasicBlock& from, BasicBlock& to, Value* mask) {
    const bool merges = schedule_.merges(to);
    builder_.CreateStore(merges ? builder_.CreateOr(load(maskSlot(&to)), mask) : mask, maskSlot(&to));
    for (const PHINode& phi : to.phis()) {
      Value* incoming = phi.getIncomingValueForBlock(&from);
      const Values values =
          lanes_.shapes.of(&phi).isVarying() ? lanes_.preferred(incoming) : Values{lanes_.base(incoming)};
      for (const auto [value, slot] : zip(values, phiSlots(phi))) {
        builder_.CreateStore(merges ? builder_.CreateSelect(lanes_.stretch(mask, value), value, load(slot)) : value,
                             slot);
      }
    }
  }

  /// Clears what an earlier iteration left for a block, so that LLVM sees no value as live around the loop.
  void forget(const BasicBlock& block) {
    builder_.CreateStore(noLanes(), maskSlot(&block));
    for (const PHINode& phi : block.phis()) {
      for (AllocaInst* slot : phiSlots(phi)) builder_.CreateStore(PoisonValue::get(slot->getAllocatedType()), slot);
    }
  }

  void emitNodes(const Scope& scope, Value* levelMask) {
    const LoopLevel& level = scope.level;
    Values masks;
    for (const auto [index, node] : enumerate(level.nodes)) {
      builder_.SetInsertPoint(scope.starts[index]);
      if (index == 0 && level.loop && level.divergent) {
        levelMask = load(maskSlot(node.block));
        builder_.CreateStore(noLanes(), maskSlot(node.block));
      }
      Value* mask = node.sameLanesAs ? masks[*node.sameLanesAs] : levelMask;
      if (!node.sameLanesAs && !node.waiting.empty()) mask = load(maskSlot(node.block));
      masks.push_back(mask);
      if (node.needsGuard()) {
        BasicBlock* body = createBlock("active");
        builder_.CreateCondBr(lanes_.any(mask), body, scope.starts[node.waiting.front()]);
        builder_.SetInsertPoint(body);
      }
      for (const unsigned child : node.dominated) forget(*level.nodes[child].block);
      lanes_.mask = mask;
      node.loop ? emitLoop(scope, node) : emitBlock(scope, node);
    }
  }

  void emitLoop(const Scope& outer, const ScheduleNode& node) {
    const Scope scope = createScope(*node.loop, &outer, &node);
    builder_.CreateBr(scope.starts.front());
    emitNodes(scope, lanes_.mask);
    if (!node.loop->divergent) return;
    builder_.SetInsertPoint(scope.starts.back());
    builder_.CreateCondBr(lanes_.any(load(maskSlot(node.block))), scope.starts.front(), routeAll(outer, node));
  }

  void emitBlock(const Scope& scope, const ScheduleNode& node) {
    BasicBlock& block = *node.block;
    for (const PHINode& phi : block.phis()) {
      Values values;
      for (AllocaInst* slot : phiSlots(phi)) values.push_back(load(slot));
      lanes_.shapes.of(&phi).isVarying() ? lanes_.setVarying(&phi, values) : lanes_.setBase(&phi, values.front());
    }
    for (Instruction& instruction : make_range(block.getFirstNonPHIIt(), block.getTerminator()->getIterator())) {
      emitInstruction(instruction);
    }
    if (node.successors.size() == 2) return emitBranch(scope, node, *cast<BranchInst>(block.getTerminator()));
    for (BasicBlock* successor : node.successors) takeEdge(block, *successor, lanes_.mask);
    builder_.CreateBr(routeAll(scope, node));
  }

  void emitInstruction(Instruction& instruction) {
    builder_.SetCurrentDebugLocation(instruction.getDebugLoc());
    if (sites_.empty() || sites_.front().instruction != &instruction)
      return widenInstruction(lanes_, guesser_, instruction);
    widenAccess(lanes_, guesser_, sites_.front(), plans_.front());
    sites_ = sites_.drop_front();
    plans_ = plans_.drop_front();
  }

  void emitBranch(const Scope& scope, const ScheduleNode& node, const BranchInst& branch) {
    if (node.divergent) {
      // Inactive lanes may hold poison, which must not leak into a mask.
      Value* condition = builder_.CreateFreeze(lanes_.vector(branch.getCondition()));
      takeEdge(*node.block, *branch.getSuccessor(0), builder_.CreateAnd(condition, lanes_.mask));
      takeEdge(*node.block, *branch.getSuccessor(1), builder_.CreateAnd(builder_.CreateNot(condition), lanes_.mask));
      builder_.CreateBr(routeAll(scope, node));
      return;
    }
    const std::array edges = {createBlock("edge"), createBlock("edge")};
    builder_.CreateCondBr(lanes_.base(branch.getCondition()), edges[0], edges[1],
                          branch.getMetadata(LLVMContext::MD_prof));
    for (const auto [index, edge] : enumerate(edges)) {
      builder_.SetInsertPoint(edge);
      takeEdge(*node.block, *branch.getSuccessor(index), lanes_.mask);
      builder_.CreateBr(route(scope, node, branch.getSuccessor(index)));
    }
  }

  Lanes& lanes_;
  Builder& builder_;
  const Schedule& schedule_;
  StrideGuesser& guesser_;
  /// The accesses that are still to be emitted, in order, and their plans.
  ArrayRef<AccessSite> sites_;
  ArrayRef<AccessPlan> plans_;
  Function& wide_;
  DenseMap<const BasicBlock*, AllocaInst*> maskSlots_;
  DenseMap<const PHINode*, SmallVector<AllocaInst*, 1>> phiSlots_;
};

/// The last vector of a row may be partly beyond the group.
Value* existingLanes(Lanes& lanes, const Function& wide, const LaneLayout& layout) {
  if (layout.fillsAllVectors()) return ConstantInt::getTrue(lanes.vectorOf(lanes.builder.getInt1Ty()));
  return lanes.builder.CreateICmpSLT(lanes.spread(contextArgument(wide, Context::LocalId, layout.dimension), 1),
                                     lanes.splat(endOfLocalIds(lanes.builder, layout, layout.dimension)).front());
}

}  // namespace

Function& vectorize(Function& item, LaneAnalysis& analysis, ArrayRef<AccessPlan> plans, const Target& target,
                    Optimizer& optimizer) {
  checkAccessPlans(plans, analysis, target);
  Function& wide = *Function::Create(item.getFunctionType(), item.getLinkage(), "clarify.wide", item.getParent());
  wide.copyAttributesFrom(&item);
  Builder builder(BasicBlock::Create(item.getContext(), "", &wide));
  Lanes lanes(builder, analysis.shapes, target, analysis.layout);
  for (auto [original, argument] : zip(item.args(), wide.args())) lanes.setBase(&original, &argument);
  ControlFlowWidener(lanes, analysis, plans, wide).run(existingLanes(lanes, wide, analysis.layout));
  optimizer.promoteSlots(wide);
  return wide;
}

}  // namespace clarify::compiler
