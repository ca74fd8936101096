#include "compiler/passes/regions.hpp"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>

#include "compiler/passes/region_map.hpp"

namespace clarify::compiler {
namespace {

using namespace llvm;

/// The most instructions that a region repeats to avoid saving one value.
constexpr int kRecomputeBudget = 12;

struct Region {
  BasicBlock* begin = nullptr;  ///< Before the loop over the vectors. It restores the values that all vectors share.
  BasicBlock* head = nullptr;   ///< Starts one vector's iteration, and restores its own values.
  BasicBlock* latch = nullptr;  ///< Ends that iteration.
  BasicBlock* end = nullptr;    ///< After the loop. It chooses the next region.
  Value* frame = nullptr;
  DenseMap<const Value*, Value*> available;
  SmallVector<unsigned> successors;
};

/// Where a value is kept between regions: in a stack slot if the whole group shares it, and otherwise in each frame.
struct Slot {
  AllocaInst* shared = nullptr;
  uint64_t offset = 0;
  Align alignment;
};

class RegionBuilder {
 public:
  RegionBuilder(Function& function, const LaneLayout& layout, Frame& frame, RegionMap map)
      : function_(function),
        layout_(layout),
        frame_(frame),
        map_(std::move(map)),
        regions_(map_.entries.size()),
        builder_(function.getEntryBlock().getTerminator()),
        next_(createStackSlot(builder_, builder_.getInt32Ty())) {}

  void run() {
    if (regions_.size() > 1) findUpdatesInPlace();
    if (!map_.inLockstep) stateOffset_ = frame_.allocate(sizeof(uint32_t), Align::Of<uint32_t>());
    SmallVector<BasicBlock*> blocks;
    for (BasicBlock& block : drop_begin(function_)) blocks.push_back(&block);
    for (unsigned index = 0; index < regions_.size(); ++index) createLoop(index);
    function_.getEntryBlock().getTerminator()->setSuccessor(0, regions_[map_.firstRegion].begin);

    SmallVector<PHINode*> entryPhis;
    for (BasicBlock* entry : map_.entries) {
      for (PHINode& phi : entry->phis()) entryPhis.push_back(&phi);
    }
    for (PHINode* phi : entryPhis) slots_[phi] = createSlot(*phi);
    for (BasicBlock* block : blocks) localizeOperands(*block);
    for (BasicBlock* block : blocks) redirectExits(*block);
    for (PHINode* phi : entryPhis) replaceAndErase(*phi, PoisonValue::get(phi->getType()));
    for (Region& region : regions_) chooseSuccessor(region);
    for (Instruction* product : frameOffsets_) product->setOperand(1, builder_.getInt64(frame_.size()));
  }

 private:
  unsigned finished() const { return regions_.size(); }
  BasicBlock* createBlock(const char* name) { return BasicBlock::Create(function_.getContext(), name, &function_); }
  Value* inFrame(const Region& region, uint64_t offset) {
    return builder_.CreateInBoundsPtrAdd(region.frame, builder_.getInt64(offset));
  }

  /// The next value of a loop's variable can share the slot of its phi, if the phi is no longer needed by then. The end
  /// of the loop then has nothing to copy.
  void findUpdatesInPlace() {
    const DominatorTree dominators(function_);
    const LoopInfo loops(dominators);
    for (const Loop* loop : loops.getLoopsInPreorder()) {
      BasicBlock* latch = loop->getLoopLatch();
      if (!latch || !isEntry(loop->getHeader())) continue;
      for (const PHINode& phi : loop->getHeader()->phis()) {
        const auto* next = dyn_cast<Instruction>(phi.getIncomingValueForBlock(latch));
        if (!next || map_.groupUniform.contains(&phi) || map_.groupUniform.contains(next)) continue;
        const BasicBlock* home = next->getParent();
        const auto comesBefore = [&](const Use& use) {
          const auto* user = cast<Instruction>(use.getUser());
          const auto* join = dyn_cast<PHINode>(user);
          return dominators.dominates(join ? join->getIncomingBlock(use) : user->getParent(), home);
        };
        if (loops.getLoopFor(home) == loop && map_.regionOf.lookup(home) != map_.regionOf.lookup(latch) &&
            !(isa<PHINode>(next) && isEntry(home)) && all_of(phi.uses(), comesBefore))
          updatedPhis_.try_emplace(next, &phi);
      }
    }
  }

  void createLoop(unsigned index) {
    Region& region = regions_[index];
    region.begin = createBlock("region");
    region.head = createBlock("region.head");
    region.latch = createBlock("region.latch");
    builder_.SetInsertPoint(region.begin);
    builder_.CreateStore(builder_.getInt32(finished()), next_);
    SmallVector<CountedLoop, 3> loops;
    Value* vectorIndex = builder_.getInt32(0);
    SmallVector<unsigned, 3> outermostFirst = {2, 1, 0};
    erase(outermostFirst, layout_.dimension);
    outermostFirst.push_back(layout_.dimension);
    for (const unsigned d : outermostFirst) {
      const unsigned step = d == layout_.dimension ? layout_.lanes : 1;
      Value* size = endOfLocalIds(builder_, layout_, d);
      Value* id = loops.emplace_back(builder_, builder_.getInt32(0), size, step).index();
      region.available[contextArgument(function_, Context::LocalId, d)] = id;
      Value* vectors = builder_.CreateLShr(builder_.CreateAdd(size, builder_.getInt32(step - 1)), Log2_32(step));
      vectorIndex =
          builder_.CreateNUWAdd(builder_.CreateNUWMul(vectorIndex, vectors), builder_.CreateLShr(id, Log2_32(step)));
    }
    region.frame = contextArgument(function_, Context::AllFrames);
    if (regions_.size() > 1) {
      // The frame's size is filled in at the end.
      frameOffsets_.push_back(builder_.Insert(
          BinaryOperator::CreateNUWMul(builder_.CreateZExt(vectorIndex, builder_.getInt64Ty()), builder_.getInt64(0))));
      region.frame = builder_.CreateInBoundsPtrAdd(region.frame, frameOffsets_.back());
    }
    region.available[contextArgument(function_, Context::Frame)] = region.frame;

    const auto state = [&] { return builder_.CreateLoad(builder_.getInt32Ty(), inFrame(region, stateOffset_)); };
    if (map_.inLockstep || index == map_.firstRegion) {
      builder_.CreateBr(region.head);
    } else {
      builder_.CreateCondBr(builder_.CreateICmpEQ(state(), builder_.getInt32(index)), region.head, region.latch);
    }
    Builder(region.head).CreateBr(map_.entries[index]);
    builder_.SetInsertPoint(region.latch);
    if (!map_.inLockstep) {
      Value* mostUrgent = builder_.CreateLoad(builder_.getInt32Ty(), next_);
      builder_.CreateStore(builder_.CreateBinaryIntrinsic(Intrinsic::umin, mostUrgent, state()), next_);
    }
    for (const CountedLoop& loop : reverse(loops)) loop.close(builder_);
    region.end = builder_.GetInsertBlock();
  }

  Slot createSlot(const Instruction& value) {
    if (map_.groupUniform.contains(&value)) return {.shared = createStackSlot(builder_, value.getType())};
    const DataLayout& layout = function_.getDataLayout();
    const Align alignment = std::min(layout.getABITypeAlign(value.getType()), Align(64));
    return {nullptr, frame_.allocate(layout.getTypeAllocSize(value.getType()), alignment), alignment};
  }

  void save(const Region& region, Value* value, const Slot& slot) {
    if (slot.shared) {
      builder_.CreateStore(value, slot.shared);
    } else {
      builder_.CreateAlignedStore(value, inFrame(region, slot.offset), slot.alignment);
    }
  }

  /// Saves the value where it is computed, unless that is done already.
  Slot keep(Instruction& value) {
    if (slots_.contains(&value)) return slots_[&value];
    const PHINode* phi = updatedPhis_.lookup(&value);
    const Slot slot = phi ? slots_[phi] : createSlot(value);
    builder_.SetInsertPoint(*value.getInsertionPointAfterDef());
    save(regions_[map_.regionOf.lookup(value.getParent())], &value, slot);
    return slots_[&value] = slot;
  }

  /// A shared value is read before the loop, so that one vector's iteration cannot change it for the next.
  Value* restore(const Region& region, Instruction& value) {
    const Slot slot = keep(value);
    builder_.SetInsertPoint((slot.shared ? region.begin : region.head)->getTerminator());
    if (slot.shared) return builder_.CreateLoad(value.getType(), slot.shared);
    return builder_.CreateAlignedLoad(value.getType(), inFrame(region, slot.offset), slot.alignment);
  }

  /// Whether the value follows from ids, arguments and shared values within the budget.
  bool isRecomputable(const Value& value, int& budget) const {
    const auto* instruction = dyn_cast<Instruction>(&value);
    if (!instruction || map_.groupUniform.contains(instruction)) return true;
    const Value* original = originals_.lookup(instruction);
    if (original) return isRecomputable(*original, budget);
    if (--budget < 0 || instruction->mayReadOrWriteMemory() || !isSafeToSpeculativelyExecute(instruction)) return false;
    return all_of(instruction->operand_values(),
                  [&](const Value* operand) { return isRecomputable(*operand, budget); });
  }

  Value* recompute(unsigned index, const Instruction& value) {
    Instruction* copy = value.clone();
    for (Use& operand : copy->operands()) operand.set(bringInto(index, operand));
    copy->insertBefore(regions_[index].head->getTerminator());
    return copy;
  }

  /// Makes a value from another region available at the start of this one, by recomputing or restoring it.
  Value* bringInto(unsigned index, Value* value) {
    if (Value* original = originals_.lookup(value)) value = original;
    Region& region = regions_[index];
    if (Value* known = region.available.lookup(value)) return known;
    auto* instruction = dyn_cast<Instruction>(value);
    if (!instruction || !map_.regionOf.contains(instruction->getParent())) return value;
    int budget = kRecomputeBudget;
    const bool repeat = !map_.groupUniform.contains(value) && isRecomputable(*value, budget);
    Value* result = repeat ? recompute(index, *instruction) : restore(region, *instruction);
    region.available[value] = result;
    return result;
  }

  bool isEntry(const BasicBlock* block) const {
    return map_.regionOf.contains(block) && map_.entries[map_.regionOf.lookup(block)] == block;
  }

  Value* valueIn(unsigned index, Value* value) {
    const auto* instruction = dyn_cast<Instruction>(value);
    const bool isOwn = instruction && map_.regionOf.lookup(instruction->getParent()) == index &&
                       !(isa<PHINode>(instruction) && isEntry(instruction->getParent()));
    if (isOwn) return value;
    Value* local = bringInto(index, value);
    if (local != value) originals_[local] = value;
    return local;
  }

  void localizeOperands(BasicBlock& block) {
    const unsigned index = map_.regionOf.lookup(&block);
    for (Instruction* instruction : to_vector(make_pointer_range(block))) {
      if (isa<PHINode>(instruction) && isEntry(&block)) continue;
      for (Use& operand : instruction->operands()) operand.set(valueIn(index, operand));
    }
  }

  /// Ends the vector's iteration. `to` is the entry of the next region, or null if the work-items are done.
  BasicBlock* createExit(BasicBlock& from, BasicBlock* to) {
    const unsigned index = map_.regionOf.lookup(&from);
    const unsigned target = to ? map_.regionOf.lookup(to) : finished();
    Region& region = regions_[index];
    BasicBlock* exit = createBlock("region.exit");
    if (to) {
      for (const PHINode& phi : to->phis()) {
        Value* incoming = phi.getIncomingValueForBlock(&from);
        if (isa<UndefValue>(incoming) || incoming == &phi) continue;
        if (updatedPhis_.lookup(incoming) == &phi) {
          keep(*cast<Instruction>(incoming));
          continue;
        }
        incoming = valueIn(index, incoming);
        builder_.SetInsertPoint(exit);
        save(region, incoming, slots_[&phi]);
      }
    }
    builder_.SetInsertPoint(exit);
    builder_.CreateStore(builder_.getInt32(target), map_.inLockstep ? next_ : inFrame(region, stateOffset_));
    builder_.CreateBr(region.latch);
    if (!is_contained(region.successors, target)) region.successors.push_back(target);
    return exit;
  }

  void redirectExits(BasicBlock& block) {
    Instruction* terminator = block.getTerminator();
    for (unsigned i = 0; i < terminator->getNumSuccessors(); ++i) {
      BasicBlock* successor = terminator->getSuccessor(i);
      if (isEntry(successor)) terminator->setSuccessor(i, createExit(block, successor));
    }
    if (!isa<ReturnInst, UnreachableInst>(terminator)) return;
    terminator->eraseFromParent();
    BranchInst::Create(createExit(block, nullptr), &block);
  }

  void chooseSuccessor(Region& region) {
    if (!map_.inLockstep) {
      if (dispatch_) return static_cast<void>(BranchInst::Create(dispatch_, region.end));
      // Any region may be next, so one switch serves all.
      dispatch_ = createBlock("dispatch");
      BranchInst::Create(dispatch_, region.end);
      region.end = dispatch_;
      region.successors = to_vector(seq(finished() + 1));
      erase(region.successors, map_.firstRegion);
    }
    const auto start = [&](unsigned index) {
      if (index != finished()) return regions_[index].begin;
      return Builder(createBlock("done")).CreateRetVoid()->getParent();
    };
    builder_.SetInsertPoint(region.end);
    SwitchInst* choice =
        builder_.CreateSwitch(builder_.CreateLoad(builder_.getInt32Ty(), next_),
                              start(region.successors.empty() ? finished() : region.successors.pop_back_val()));
    for (const unsigned index : region.successors) choice->addCase(builder_.getInt32(index), start(index));
  }

  Function& function_;
  const LaneLayout& layout_;
  Frame& frame_;
  RegionMap map_;
  std::vector<Region> regions_;
  Builder builder_;
  Value* next_;
  /// If the vectors are not in lockstep, each frame holds at this offset the region that its vector runs next.
  uint64_t stateOffset_ = 0;
  BasicBlock* dispatch_ = nullptr;
  DenseMap<const Value*, Slot> slots_;
  DenseMap<const Value*, const PHINode*> updatedPhis_;  ///< By the next value that shares their slot.
  /// Maps a restored or recomputed value to the value that it is a copy of.
  DenseMap<const Value*, Value*> originals_;
  SmallVector<Instruction*> frameOffsets_;
};

}  // namespace

void formRegions(Function& function, const LaneLayout& layout, Frame& frame, Optimizer& optimizer) {
  RegionBuilder(function, layout, frame, cutAtBarriers(function, optimizer)).run();
}

}  // namespace clarify::compiler
