#include "compiler/passes/optimizer.hpp"

#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/Transforms/Scalar/InferAddressSpaces.h>
#include <llvm/Transforms/Utils/Local.h>
#include <llvm/Transforms/Utils/LoopUtils.h>
#include <llvm/Transforms/Utils/LowerAtomic.h>

#include "compiler/checks/screen_calls.hpp"
#include "compiler/ir_support.hpp"
#include "compiler/passes/large_functions.hpp"
#include "compiler/passes/prefetch.hpp"
#include "compiler/primitives.hpp"

namespace clarify::compiler {
namespace {

using namespace llvm;

constexpr unsigned kLargestUnrolledLoop = 3000;
/// LLVM would unroll about such a loop if it had no tests of screening code in it.
constexpr unsigned kLargestScreenedLoop = 600;
/// On a GPU the accesses of all rounds are then under way at once.
constexpr unsigned kLargestGuardedLoop = 1000;
/// Unrolling turns the entries of a constant table, such as a filter's weights, into constants of the code.
constexpr unsigned kLargestLoopOverTable = 400;
/// LLVM's SLP pass takes time in the square of a block's length.
constexpr size_t kLongestJoinedBlock = 6000;

bool isPrivateArray(const Value* object) { return isa<AllocaInst>(object); }

bool isConstantTable(const Value* object) {
  const auto* variable = dyn_cast<GlobalVariable>(object);
  return variable && variable->isConstant();
}

bool indexes(const Loop& loop, bool (*isWanted)(const Value* object)) {
  return any_of(loop.blocks(), [&](BasicBlock* block) {
    return any_of(*block, [&](Instruction& instruction) {
      const Value* address = getLoadStorePointerOperand(&instruction);
      return address && !loop.isLoopInvariant(address) && isWanted(getUnderlyingObject(address));
    });
  });
}

bool calls(const Loop& loop, auto primitives) {
  return any_of(loop.blocks(), [&](const BasicBlock* block) {
    return any_of(*block, [&](const Instruction& call) { return isCallOf(call, primitives); });
  });
}

/// Unrolling a loop over a private array lets the array live in registers, which is worth more than LLVM thinks.
struct RequestUnrolling : PassInfoMixin<RequestUnrolling> {
  static PreservedAnalyses run(Function& function, FunctionAnalysisManager& analyses) {
    const LoopInfo& loops = analyses.getResult<LoopAnalysis>(function);
    ScalarEvolution& evolution = analyses.getResult<ScalarEvolutionAnalysis>(function);
    // Most tests of screening code vanish once the indices are constants.
    const bool isScreening =
        any_of(instructions(function), [](const Instruction& call) { return isCallOf(call, kIsScreening); });
    for (Loop* loop : loops) request(*loop, evolution, kLargestUnrolledLoop * (isScreening ? 3 : 1));
    return PreservedAnalyses::all();
  }

  /// Returns the number of instructions that the loop has after the requested unrolling.
  static uint64_t request(Loop& loop, ScalarEvolution& evolution, uint64_t largest) {
    uint64_t size = 0;
    for (const BasicBlock* block : loop.blocks()) {
      if (none_of(loop, [&](const Loop* inner) { return inner->contains(block); })) size += block->size();
    }
    for (Loop* inner : loop) size += request(*inner, evolution, largest);
    const uint64_t unrolled = size * evolution.getSmallConstantTripCount(&loop);
    const bool isWorthIt = indexes(loop, isPrivateArray) ||
                           (unrolled <= kLargestScreenedLoop && calls(loop, kIsScreening)) ||
                           (unrolled <= kLargestGuardedLoop && calls(loop, Primitive::FaultIf)) ||
                           (unrolled <= kLargestLoopOverTable && indexes(loop, isConstantTable));
    if (unrolled == 0 || unrolled > largest || !isWorthIt) return size;
    if (hasUnrollTransformation(&loop) == TM_Unspecified) addStringMetadataToLoop(&loop, "llvm.loop.unroll.full", 1);
    return unrolled;
  }
};

struct RemoveSettledScreens : PassInfoMixin<RemoveSettledScreens> {
  static PreservedAnalyses run(Function& function, FunctionAnalysisManager& analyses) {
    // Only a loop's ranges tell more than LLVM has folded already.
    const auto neverHolds = [&](ICmpInst& test) {
      if (!test.getOperand(0)->getType()->isIntegerTy() || !isa<Constant>(test.getOperand(1)) ||
          !analyses.getResult<LoopAnalysis>(function).getLoopFor(test.getParent()))
        return false;
      ScalarEvolution& evolution = analyses.getResult<ScalarEvolutionAnalysis>(function);
      const auto rangeOf = [&](Value* value) {
        return test.isSigned() ? evolution.getSignedRange(evolution.getSCEV(value))
                               : evolution.getUnsignedRange(evolution.getSCEV(value));
      };
      return rangeOf(test.getOperand(0)).icmp(test.getInversePredicate(), rangeOf(test.getOperand(1)));
    };
    return removeSettledScreens(function, neverHolds) ? PreservedAnalyses::none() : PreservedAnalyses::all();
  }
};

/// A work-item that reaches undefined behaviour stops, instead of running into other code.
void returnInsteadOfUnreachable(Function& function) {
  for (UnreachableInst* end : instructionsOf<UnreachableInst>(function)) {
    Builder(end).CreateRetVoid();
    end->eraseFromParent();
  }
}

/// Atomics on local memory can be plain loads and stores, since one thread runs a whole group and its work-items make
/// their atomic operations one after another.
void relaxLocalAtomics(Function& function) {
  for (AtomicRMWInst* update : instructionsOf<AtomicRMWInst>(function)) {
    if (update->getPointerAddressSpace() == kLocalSpace) lowerAtomicRMWInst(update);
  }
  for (AtomicCmpXchgInst* exchange : instructionsOf<AtomicCmpXchgInst>(function)) {
    if (exchange->getPointerAddressSpace() == kLocalSpace) lowerAtomicCmpXchgInst(exchange);
  }
}

}  // namespace

void forgetAlignment(Function& function) {
  for (Instruction& instruction : instructions(function)) {
    if (instruction.isAtomic() || instruction.hasMetadata(LLVMContext::MD_nontemporal)) continue;
    if (auto* load = dyn_cast<LoadInst>(&instruction)) load->setAlignment(Align(1));
    if (auto* store = dyn_cast<StoreInst>(&instruction)) store->setAlignment(Align(1));
    if (auto* fill = dyn_cast<MemIntrinsic>(&instruction)) fill->setDestAlignment(Align(1));
    if (auto* copy = dyn_cast<MemTransferInst>(&instruction)) copy->setSourceAlignment(Align(1));
  }
}

class Optimizer::Pipelines {
 public:
  explicit Pipelines(const Target& target) : builder_(target.machine.get()) {
    // Kernels have no C library, so loops must not become calls of it.
    TargetLibraryInfoImpl libraries(target.machine->getTargetTriple());
    libraries.disableAllFunctions();
    functions_.registerPass([&] { return TargetLibraryAnalysis(libraries); });
    builder_.registerModuleAnalyses(modules_);
    builder_.registerFunctionAnalyses(functions_);
    builder_.registerLoopAnalyses(loops_);
    builder_.crossRegisterProxies(loops_, functions_, callGraphs_, modules_);
    builder_.registerPipelineParsingCallback([](StringRef name, FunctionPassManager& passes, auto /*inner*/) {
      if (name == "request-unrolling") passes.addPass(RequestUnrolling());
      if (name == "infer-spaces") passes.addPass(InferAddressSpacesPass(kGenericSpace));
      if (name == "infer-private") passes.addPass(InferAddressSpacesPass(kLocalSpace));
      if (name == "prefetch-long-steps") passes.addPass(PrefetchLongSteps());
      if (name == "settle-screens") passes.addPass(RemoveSettledScreens());
      return is_contained(
          {"request-unrolling", "infer-spaces", "infer-private", "prefetch-long-steps", "settle-screens"}, name);
    });
  }

  void run(Function& function, StringRef pipeline) {
    FunctionPassManager passes;
    if (Error error = builder_.parsePassPipeline(passes, pipeline))
      throw std::runtime_error(toString(std::move(error)));
    const HiddenFreezes freezes(function);
    const HiddenConditions conditions(function);
    passes.run(function, functions_);
    functions_.clear();
  }

 private:
  PassBuilder builder_;
  LoopAnalysisManager loops_;
  FunctionAnalysisManager functions_;
  CGSCCAnalysisManager callGraphs_;
  ModuleAnalysisManager modules_;
};

Optimizer::Optimizer(const Target& target) : pipelines_(std::make_unique<Pipelines>(target)) {}
Optimizer::~Optimizer() = default;

#define COMBINE "instcombine<no-verify-fixpoint>"

void Optimizer::tidy(Function& function) { pipelines_->run(function, "sroa,early-cse,simplifycfg"); }

// Left out on purpose: jump threading and unswitching, which make divergent control flow harder, and widening of
// induction variables, which doubles their cost in vectors.
void Optimizer::optimizeItem(Function& item) {
  pipelines_->run(item,
                  "simplifycfg,sroa,infer-spaces,sroa,early-cse," COMBINE
                  ",settle-screens,simplifycfg,loop-mssa(loop-instsimplify,loop-simplifycfg,loop-rotate,licm)," COMBINE
                  ",request-unrolling,loop(loop-deletion,loop-unroll-full),settle-screens,simplifycfg,sroa,"
                  "early-cse<memssa>,settle-screens,infer-spaces,aggressive-instcombine," COMBINE
                  ",settle-screens,reassociate,gvn<no-pre;no-load-pre>,"
                  "loop-mssa(licm),dse,settle-screens,adce," COMBINE ",settle-screens,simplifycfg");
  returnInsteadOfUnreachable(item);
}

void Optimizer::optimizeLightly(Function& item) {
  pipelines_->run(item, "sroa,sccp,early-cse,simplifycfg,adce");
  returnInsteadOfUnreachable(item);
}

void Optimizer::narrowLocalPointers(Function& item) { pipelines_->run(item, "sroa,infer-spaces,infer-private"); }

void Optimizer::tidyUnrolledLoops(Function& function) { pipelines_->run(function, "simplifycfg,early-cse,adce"); }

void Optimizer::scalarize(Function& function) { pipelines_->run(function, "scalarizer,instsimplify,early-cse,adce"); }

void Optimizer::joinElements(Function& function) {
  if (any_of(function, [](const BasicBlock& block) { return block.size() > kLongestJoinedBlock; })) return;
  // A reduction across elements has no wide form.
  setLlvmOption("slp-vectorize-hor", false);
  function.addFnAttr("prefer-vector-width", "512");
  pipelines_->run(function, "slp-vectorizer,early-cse," COMBINE ",adce");
}

bool Optimizer::vectorizeLoops(Function& function) {
  function.addFnAttr("prefer-vector-width", "512");
  pipelines_->run(function, "loop-simplify,loop(indvars),loop-vectorize," COMBINE ",simplifycfg");
  return any_of(function, [](const BasicBlock& block) {
    MDNode* loop = block.getTerminator()->getMetadata(LLVMContext::MD_loop);
    return loop && findOptionMDForLoopID(loop, "llvm.loop.isvectorized");
  });
}

void Optimizer::addPrefetches(Function& function) { pipelines_->run(function, "loop-simplify,prefetch-long-steps"); }

void Optimizer::canonicalizeControlFlow(Function& function) {
  pipelines_->run(function, "lower-switch");
  removeUnreachableBlocks(function);
  pipelines_->run(function, "fix-irreducible,loop-simplify,lcssa");
}

void Optimizer::promoteSlots(Function& function) {
  if (hasManyBlocks(function)) promoteStackSlots(function);
  pipelines_->run(function, "mem2reg,adce");
}

void Optimizer::cleanWideCode(Function& function) {
  pipelines_->run(function, "adce,early-cse," COMBINE ",simplifycfg");
  returnInsteadOfUnreachable(function);
}

void Optimizer::finish(Function& entry, bool isLight) {
  relaxLocalAtomics(entry);
  const std::string hoisting = hasManyBlocks(entry) ? "" : "loop-mssa(licm,loop-deletion),";
  pipelines_->run(entry,
                  isLight ? "mem2reg" : "mem2reg,simplifycfg,early-cse," + hoisting + COMBINE ",adce,simplifycfg");
  forgetAlignment(entry);
}

}  // namespace clarify::compiler
