#include "compiler/passes/inlining.hpp"

#include <llvm/Target/TargetMachine.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "compiler/primitives.hpp"

namespace clarify::compiler {
namespace {

using namespace llvm;

void removeFunctionsExcept(llvm::Module& program, ArrayRef<Function*> kept) {
  const SmallPtrSet<Function*, 32> keep(kept.begin(), kept.end());
  for (Function& function : program) {
    if (!keep.contains(&function)) function.deleteBody();
  }
  for (Function& function : make_early_inc_range(program)) {
    if (!keep.contains(&function) && function.use_empty()) function.eraseFromParent();
  }
}

}  // namespace

Function& isolateKernel(llvm::Module& program, const std::string& name, const Target& target) {
  Function* kernel = program.getFunction(name);
  if (!kernel) throw std::runtime_error("the program has no kernel '" + name + "'");
  const std::vector<Function*> used = reachableFunctions(*kernel);
  for (GlobalVariable& variable : make_early_inc_range(program.globals())) {
    if (variable.hasAppendingLinkage()) variable.eraseFromParent();
  }
  removeFunctionsExcept(program, used);
  if (Error error = program.materializeAll()) throw std::runtime_error(toString(std::move(error)));
  program.setTargetTriple(target.machine->getTargetTriple().str());
  program.setDataLayout(target.machine->createDataLayout());

  bool hasBarriers = false;
  for (Function& function : program) {
    if (!isPrimitive(function, kIsBarrier)) continue;
    hasBarriers = true;
    // A loop with a sub-group's barrier may still be unrolled.
    if (isPrimitive(function, Primitive::GroupBarrier)) function.setCannotDuplicate();
    function.addFnAttr(Attribute::NoMerge);
  }
  for (Function* function : used) {
    function->removeFnAttr(Attribute::OptimizeNone);
    // `restrict` would let LLVM carry a value over a barrier at which another work-item changes it.
    if (!hasBarriers || function->isIntrinsic()) continue;
    for (Argument& argument : function->args()) argument.removeAttr(Attribute::NoAlias);
  }
  for (GlobalVariable& variable : program.globals()) {
    // Other work-items write local variables too. As declarations, LLVM cannot assume that it sees all their uses.
    if (variable.getAddressSpace() == kLocalSpace) variable.setInitializer(nullptr);
    variable.setLinkage(variable.hasInitializer() ? GlobalValue::PrivateLinkage : GlobalValue::ExternalLinkage);
  }
  return *kernel;
}

void guardIntegerDivisions(Function& function) {
  for (BinaryOperator* division : instructionsOf<BinaryOperator>(function)) {
    if (!division->isIntDivRem()) continue;
    Builder builder(division);
    Value* divisor = builder.CreateFreeze(division->getOperand(1));
    if (isa<ConstantData>(division->getOperand(1))) divisor = division->getOperand(1);
    // The new divisor depends on the old one alone, so a uniform one stays uniform.
    Value* minusOne = builder.CreateICmpEQ(divisor, Constant::getAllOnesValue(divisor->getType()));
    Value* traps = builder.CreateIsNull(divisor);
    if (is_contained({Instruction::SDiv, Instruction::SRem}, division->getOpcode())) {
      traps = builder.CreateOr(traps, minusOne);
    }
    Value* result = builder.CreateBinOp(division->getOpcode(), division->getOperand(0),
                                        builder.CreateSelect(traps, ConstantInt::get(divisor->getType(), 1), divisor));
    if (division->getOpcode() == Instruction::SDiv) {
      result = builder.CreateSelect(minusOne, builder.CreateNeg(result), result);
    }
    if (!division->isExact()) replaceAndErase(*division, result);
  }
}

void freezeConversions(Function& function) {
  for (CastInst* conversion : instructionsOf<CastInst>(function)) {
    if (!isa<FPToSIInst, FPToUIInst>(conversion)) continue;
    Value* frozen = Builder(conversion->getNextNode()).CreateFreeze(conversion);
    conversion->replaceUsesWithIf(frozen, [&](const Use& use) { return use.getUser() != frozen; });
  }
}

void inlineEverything(Function& root, function_ref<bool(const Function&)> isChosen, Leftovers leftovers) {
  std::vector<WeakVH> pending;
  for (CallInst* call : instructionsOf<CallInst>(root)) pending.emplace_back(call);
  while (!pending.empty()) {
    // The last call is inlined first, so that splitting its block moves few instructions.
    auto* call = cast_or_null<CallBase>(pending.back());
    pending.pop_back();
    if (!call || !call->getCalledFunction() || call->getCalledFunction()->isDeclaration()) continue;
    const Function& callee = *call->getCalledFunction();
    if (callee.hasFnAttribute(kCheckAttribute) || callee.hasFnAttribute(kOutOfLineAttribute)) continue;
    if (isChosen && !isChosen(callee)) continue;
    InlineFunctionInfo inlined;
    const InlineResult result = InlineFunction(*call, inlined, false, nullptr, /*InsertLifetime=*/false);
    if (!result.isSuccess()) throw std::runtime_error(std::string("cannot inline: ") + result.getFailureReason());
    pending.insert(pending.end(), inlined.InlinedCallSites.begin(), inlined.InlinedCallSites.end());
  }
  if (leftovers == Leftovers::Remove) removeFunctionsExcept(*root.getParent(), reachableFunctions(root));
}

}  // namespace clarify::compiler
