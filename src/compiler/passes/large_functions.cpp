#include "compiler/passes/large_functions.hpp"

#include <llvm/Transforms/Utils/PromoteMemToReg.h>
#include <llvm/Transforms/Utils/SSAUpdater.h>

namespace clarify::compiler {
namespace {

using namespace llvm;

constexpr size_t kManyBlocks = 400;
constexpr size_t kLongestBlock = 2500;
/// Exact code seldom runs for long, so it is hurried much sooner.
constexpr size_t kLargeExactCode = 1500;
constexpr size_t kLargeScreeningCode = 14000;
constexpr size_t kPiece = 500;

bool cutLongBlocks(Function& function) {
  SmallVector<Instruction*> cuts;
  for (BasicBlock& block : function) {
    if (block.size() <= kLongestBlock) continue;
    size_t count = 0;
    for (Instruction& instruction : make_range(block.getFirstNonPHIIt(), block.end())) {
      count = isa<AllocaInst>(instruction) ? 0 : count + 1;
      if (count != 0 && count % kPiece == 0) cuts.push_back(&instruction);
    }
  }
  for (Instruction* cut : reverse(cuts)) cut->getParent()->splitBasicBlock(cut);
  return !cuts.empty();
}

Function* declareOpaqueIdentity(Type* type, StringRef name, llvm::Module& module) {
  Function* identity =
      Function::Create(FunctionType::get(type, type, false), GlobalValue::ExternalLinkage, name, module);
  identity->setDoesNotAccessMemory();
  identity->setDoesNotThrow();
  identity->setWillReturn();
  return identity;
}

}  // namespace

bool isHuge(const Function& function) {
  constexpr size_t kMostOptimizedBlocks = 2500;
  return function.size() > kMostOptimizedBlocks;
}

HiddenConditions::HiddenConditions(Function& function) {
  constexpr unsigned kManyTests = 64;
  if (!hasManyBlocks(function)) return;
  DenseMap<const Value*, unsigned> tests;
  for (BasicBlock& block : function) {
    auto* branch = dyn_cast<BranchInst>(block.getTerminator());
    auto* test = branch && branch->isConditional() ? dyn_cast<ICmpInst>(branch->getCondition()) : nullptr;
    if (!test || isa<Constant>(test->getOperand(0)) || ++tests[test->getOperand(0)] <= kManyTests) continue;
    if (!standIn_) standIn_ = declareOpaqueIdentity(test->getType(), "clarify.condition", *function.getParent());
    branch->setCondition(Builder(branch).CreateCall(standIn_, test));
  }
}

HiddenConditions::~HiddenConditions() {
  if (!standIn_) return;
  while (!standIn_->use_empty()) {
    auto* call = cast<CallInst>(standIn_->user_back());
    replaceAndErase(*call, call->getArgOperand(0));
  }
  standIn_->eraseFromParent();
}

bool hasManyBlocks(const Function& function) { return function.size() > kManyBlocks; }

bool isHurried(const Function& function, CodeKind kind) {
  constexpr size_t kInstructionsPerBlock = 10;
  if (kind == CodeKind::Exact) return function.getInstructionCount() > kLargeExactCode;
  return kind == CodeKind::Screening &&
         function.getInstructionCount() + kInstructionsPerBlock * function.size() > kLargeScreeningCode;
}

HiddenFreezes::HiddenFreezes(Function& function) {
  constexpr size_t kManyFreezes = 400;
  const std::vector<FreezeInst*> freezes = instructionsOf<FreezeInst>(function);
  if (!hasManyBlocks(function) && freezes.size() <= kManyFreezes) return;
  for (FreezeInst* freeze : freezes) {
    Type* type = freeze->getType();
    Function*& standIn = standIns_[type];
    if (!standIn) standIn = declareOpaqueIdentity(type, "clarify.freeze", *function.getParent());
    replaceAndErase(*freeze, Builder(freeze).CreateCall(standIn, freeze->getOperand(0)));
  }
}

HiddenFreezes::~HiddenFreezes() {
  for (const auto& [type, standIn] : standIns_) {
    while (!standIn->use_empty()) {
      auto* call = cast<CallInst>(standIn->user_back());
      replaceAndErase(*call, Builder(call).CreateFreeze(call->getArgOperand(0)));
    }
    standIn->eraseFromParent();
  }
}

void promoteStackSlots(Function& function) {
  for (AllocaInst* slot : instructionsOf<AllocaInst>(function)) {
    const auto isAccess = [](const User* user) { return isa<LoadInst, StoreInst>(user); };
    if (!isAllocaPromotable(slot) || !all_of(slot->users(), isAccess)) continue;
    SmallVector<Instruction*> accesses;
    for (User* user : slot->users()) accesses.push_back(cast<Instruction>(user));
    SSAUpdater updater;
    if (!accesses.empty())
      LoadAndStorePromoter(SmallVector<const Instruction*>(accesses.begin(), accesses.end()), updater).run(accesses);
    slot->eraseFromParent();
  }
}

void prepareLargeFunctions(llvm::Module& module, CodeKind kind) {
  const bool isBranchy = any_of(module, hasManyBlocks);
  bool isCut = false;
  for (Function& function : module) isCut |= cutLongBlocks(function);
  for (const char* name : {"disable-machine-licm", "disable-machine-sink", "disable-machine-cse"})
    setLlvmOption(name, isBranchy);
  // The many tests and calls of checked code make these slow, and they gain little there.
  const bool hasManyChecks = kind != CodeKind::Fast && module.getInstructionCount() > kLargeExactCode;
  for (const char* name : {"disable-x86-domain-reassignment", "disable-branch-fold", "disable-lsr"})
    setLlvmOption(name, hasManyChecks);
  // The scheduler that runs after register allocation would see the pieces as one long block again.
  setLlvmOption("disable-post-ra", isCut || hasManyChecks);
  // CodeGenPrepare would join the cut blocks again, and it starts over after each branch that it changes.
  setLlvmOption("disable-cgp", isCut || isBranchy);
}

}  // namespace clarify::compiler
