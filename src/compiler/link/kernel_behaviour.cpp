#include "compiler/link/kernel_behaviour.hpp"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/CFG.h>
#include <llvm/IR/IntrinsicInst.h>

#include "compiler/primitives.hpp"

namespace clarify::compiler {
namespace {

using namespace llvm;

/// Follows the values that are derived from a pointer through unoptimised code, to find a write. It ignores `const`,
/// since kernels cast that away.
class WriteSearch {
 public:
  bool findsWriteThrough(const Argument& pointer) {
    derived_.insert(&pointer);
    for (size_t next = 0; next != derived_.size();) {
      if (!all_of(derived_[next++]->uses(), [&](const Use& use) { return follow(use); })) return true;
    }
    return false;
  }

 private:
  /// Returns false if the use may write through the pointer, or lets it escape.
  bool follow(const Use& use) {
    const User* user = use.getUser();
    if (isa<LoadInst, ICmpInst>(user)) return true;
    if (isa<GetElementPtrInst, AddrSpaceCastInst, PHINode, SelectInst>(user)) return add(user);
    if (const auto* store = dyn_cast<StoreInst>(user))
      return use.getOperandNo() == 0 && followVariable(*store->getPointerOperand());
    if (const auto* exit = dyn_cast<ReturnInst>(user))
      return all_of(exit->getFunction()->users(), [&](const User* call) { return isa<CallInst>(call) && add(call); });
    if (const auto* copy = dyn_cast<MemTransferInst>(user)) return &use == &copy->getRawSourceUse();
    const auto* call = dyn_cast<CallInst>(user);
    const Function* callee = call ? call->getCalledFunction() : nullptr;
    return callee && !callee->isDeclaration() && !callee->isVarArg() && add(callee->getArg(use.getOperandNo()));
  }

  /// The pointer is stored in `variable`. That is no escape if the variable is private and only loaded and assigned.
  bool followVariable(const Value& variable) {
    return isa<AllocaInst>(variable) && all_of(variable.uses(), [&](const Use& use) {
             return isa<LoadInst>(use.getUser()) ? add(use.getUser())
                                                 : isa<StoreInst>(use.getUser()) && use.getOperandNo() == 1;
           });
  }

  bool add(const Value* value) { return derived_.insert(value), true; }

  SetVector<const Value*> derived_;
};

bool mayBeWritten(const Argument& argument, const Parameter& parameter) {
  if (parameter.kind == ParameterKind::Image) return parameter.access != ImageAccess::ReadOnly;
  return parameter.kind == ParameterKind::GlobalPointer && WriteSearch().findsWriteThrough(argument);
}

/// Follows an integer through the variables, calls, conversions and products of unoptimised code.
bool isDivisor(const Argument& argument) {
  if (!argument.getType()->isIntegerTy()) return false;
  SetVector<const Value*> derived;
  derived.insert(&argument);
  for (size_t next = 0; next != derived.size(); ++next) {
    for (const Use& use : derived[next]->uses()) {
      const auto* user = cast<Instruction>(use.getUser());
      if (user->isIntDivRem() && use.getOperandNo() == 1) return true;
      if (isa<LoadInst, SExtInst, ZExtInst, TruncInst>(user) || user->getOpcode() == Instruction::Mul)
        derived.insert(user);
      if (isa<StoreInst>(user) && isa<AllocaInst>(user->getOperand(1))) derived.insert(user->getOperand(1));
      const auto* call = dyn_cast<CallInst>(user);
      const Function* callee = call ? call->getCalledFunction() : nullptr;
      if (callee && !callee->isDeclaration() && !callee->isVarArg()) derived.insert(callee->getArg(use.getOperandNo()));
    }
  }
  return false;
}

bool hasLoops(const Function* function) {
  SmallVector<std::pair<const BasicBlock*, const BasicBlock*>> backEdges;
  if (!function->isDeclaration()) FindFunctionBackedges(*function, backEdges);
  return !backEdges.empty();
}

/// Whether it is a primitive that depends on where local memory lies.
bool needsRealGroups(const Function* function) {
  using enum Primitive;
  return any_of(std::array{ExchangeArea, LocalBegin, PrivateBegin},
                [&](Primitive kind) { return isPrimitive(*function, kind); });
}

}  // namespace

void describeBehaviour(Function& kernel, KernelInfo& info) {
  const std::vector<Function*> functions = reachableFunctions(kernel);
  const auto usesPrimitive = [&](PrimitiveProperty property) {
    return any_of(functions, [&](const Function* function) { return isPrimitive(*function, property); });
  };
  info.observesGroups = info.hasLocalMemory() || usesPrimitive(kObservesGroup);
  info.cooperates = info.hasLocalMemory() || usesPrimitive(kIsBarrier);
  info.needsRealGroups = any_of(functions, needsRealGroups);
  info.hasLoops = any_of(functions, hasLoops);
  for (auto [argument, parameter] : zip(kernel.args(), info.parameters)) {
    parameter.mayBeWritten = mayBeWritten(argument, parameter);
    parameter.isDivisor = parameter.kind == ParameterKind::Value && isDivisor(argument);
  }
}

}  // namespace clarify::compiler
