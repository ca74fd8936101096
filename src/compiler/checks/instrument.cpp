#include "compiler/checks/instrument.hpp"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/IR/InstVisitor.h>
#include <llvm/Transforms/Utils/Local.h>

#include "compiler/checks/memory_checks.hpp"
#include "compiler/passes/inlining.hpp"
#include "compiler/passes/item_function.hpp"
#include "compiler/primitives.hpp"
#include "protocol/launch_abi.hpp"

namespace clarify::compiler {
namespace {

using namespace llvm;

constexpr uint32_t kAllFences = 3;

/// The built-in's name, or nothing if the function is not from the library.
StringRef builtinName(StringRef symbol) { return symbol.consume_front("library.") ? symbol.split('(').first : ""; }

/// Most built-ins stay calls, and their result is uninitialised if any argument is. Those that access memory through a
/// pointer, or select one of their arguments, are inlined so that their instructions are checked.
bool isInlinedForChecks(const Function& function) {
  const StringRef name = builtinName(function.getName());
  if (name.empty() || name.starts_with("select")) return true;
  return !name.starts_with("__") && name != "wait_group_events" && name != "get_fence" &&
         any_of(function.args(), [](const Argument& argument) { return argument.getType()->isPointerTy(); });
}

class FunctionChecker : public InstVisitor<FunctionChecker> {
 public:
  FunctionChecker(Function& function, ArrayRef<Instruction*> instructions, CheckWriter& writer,
                  ProvenanceBuilder& provenance, bool tracksUninitialised)
      : writer_(writer),
        taints_(function, instructions, tracksUninitialised),
        memory_(function, instructions, writer, provenance, taints_, tracksUninitialised) {}

  void visitLoadInst(LoadInst& load) { memory_.checkAccess(load); }
  void visitStoreInst(StoreInst& store) { memory_.checkAccess(store); }
  void visitAtomicRMWInst(AtomicRMWInst& update) { memory_.checkAccess(update); }
  void visitAtomicCmpXchgInst(AtomicCmpXchgInst& exchange) { memory_.checkAccess(exchange); }
  void visitMemIntrinsic(MemIntrinsic& copy) { memory_.checkCopy(copy); }

  void visitBranchInst(BranchInst& branch) {
    if (branch.isConditional()) memory_.checkUse(branch, branch.getCondition(), SiteKind::Branch);
  }
  void visitSwitchInst(SwitchInst& choice) { memory_.checkUse(choice, choice.getCondition(), SiteKind::Branch); }

  void visitBinaryOperator(BinaryOperator& operation) {
    if (!operation.isIntDivRem()) return;
    Builder builder(&operation);
    Value* isZero = builder.getFalse();
    for (Value* element : elementsOf(builder, operation.getOperand(1)))
      isZero = builder.CreateOr(builder.CreateIsNull(element), isZero);
    // An uninitialised divisor is reported as such, and not as a division by zero.
    Value* isKnown = builder.CreateIsNull(taints_.mergedOf(builder, operation.getOperand(1)));
    writer_.notifyIf(builder.CreateAnd(isZero, isKnown), operation, SiteKind::Division, builder.getInt32(0));
  }

  void visitCallInst(CallInst& call) {
    const StringRef name = builtinName(calleeName(call));
    Builder builder(&call);
    if (name == "barrier" || name == "work_group_barrier") {
      writer_.notifyIf(builder.getTrue(), call, SiteKind::Barrier, call.getArgOperand(0));
    } else if (name == "wait_group_events" || name.starts_with("work_group_")) {
      writer_.notifyIf(builder.getTrue(), call, SiteKind::Barrier,
                       builder.getInt32(name == "wait_group_events" ? kAllFences : 0));
    } else if (name == "__library_group_copy") {
      memory_.checkGroupCopy(call);
    } else if (name == "__library_write_image") {
      memory_.checkUse(call, call.getArgOperand(3), SiteKind::Result);
      checkPixel(call, SiteKind::ImageWrite, call.getArgOperand(2), nullptr);
    } else if (name == "__library_read_image" || name == "__library_sample_image") {
      checkPixel(call, SiteKind::ImageRead, call.getArgOperand(4), call.getArgOperand(3));
    }
  }

 private:
  /// Checks that the coordinate lies inside the image. With a sampler that clamps, repeats, normalises or interpolates,
  /// any coordinate is valid.
  void checkPixel(CallInst& call, SiteKind kind, Value* place, Value* sampler) {
    constexpr uint32_t kNormalizedAddressingOrLinear = 0x2f;
    memory_.checkUse(call, place, SiteKind::Address);
    Builder builder(&call);
    Values at = elementsOf(builder, place);
    if (place->getType()->isFPOrFPVectorTy()) {
      for (Value*& part : at)
        part = builder.CreateFreeze(
            builder.CreateFPToSI(builder.CreateUnaryIntrinsic(Intrinsic::floor, part), builder.getInt32Ty()));
    }
    Value* image = call.getArgOperand(0);
    Value* isOutside = builder.getFalse();
    // A read clamps the array index, so only a write checks it.
    for (unsigned d = 0; d < (sampler ? 3 : 4); ++d) {
      Value* extent =
          loadInvariant(builder, builder.getInt32Ty(), image, offsetof(ImageArgument, width) + d * sizeof(int32_t));
      isOutside = builder.CreateOr(builder.CreateICmpUGE(at[d], extent), isOutside);
    }
    if (sampler)
      isOutside =
          builder.CreateAnd(isOutside, builder.CreateIsNull(builder.CreateAnd(sampler, kNormalizedAddressingOrLinear)));
    writer_.notifyIf(isOutside, call, kind, builder.CreatePtrToInt(image, builder.getInt64Ty()),
                     {at[0], at[1], builder.CreateAdd(at[2], at[3])});
  }

  CheckWriter& writer_;
  Taints taints_;
  MemoryChecks memory_;
};

CheckTables initialTables(Function& item, const KernelInfo& kernel) {
  CheckTables tables;
  for (const Parameter& parameter : kernel.parameters) {
    tables.isRead.push_back(parameter.access == ImageAccess::ReadOnly || parameter.access == ImageAccess::ReadWrite);
    tables.isWritten.push_back(parameter.access == ImageAccess::WriteOnly ||
                               parameter.access == ImageAccess::ReadWrite);
  }
  for (const Function* function : reachableFunctions(item)) {
    tables.usesSubGroups |= isPrimitive(*function, Primitive::SubGroupBarrier);
    tables.synchronizesWithAtomics |=
        builtinName(function->getName()).ends_with("_fence") || function->getName().contains("_Atomic");
  }
  return tables;
}

void checkFunction(Function& function, CheckWriter& writer, ProvenanceBuilder::Numbers& numbers,
                   const KernelInfo& kernel, bool tracksUninitialised) {
  // In reverse post-order, each value is visited before its uses.
  std::vector<Instruction*> instructions;
  for (BasicBlock* block : ReversePostOrderTraversal<Function*>(&function))
    append_range(instructions, make_pointer_range(*block));
  ProvenanceBuilder provenance(writer, numbers, kernel.parameters.size(), function.getDataLayout());
  FunctionChecker checker(function, instructions, writer, provenance, tracksUninitialised);
  for (Instruction* instruction : instructions) checker.visit(*instruction);
}

}  // namespace

CheckTables addChecks(Function& item, const KernelInfo& kernel) {
  CheckTables tables = initialTables(item, kernel);
  CheckWriter writer(tables);
  inlineEverything(item, isInlinedForChecks);
  removeUnreachableBlocks(item);
  promoteVariables(item, writer);
  ProvenanceBuilder::Numbers numbers;
  for (unsigned i = 0; i < kernel.parameters.size(); ++i) numbers[contextArgument(item, Context::Count, i)] = i;
  checkFunction(item, writer, numbers, kernel, /*tracksUninitialised=*/true);
  return tables;
}

CheckTables addChecksInPlace(Function& item, const KernelInfo& kernel) {
  CheckTables tables = initialTables(item, kernel);
  CheckWriter writer(tables);
  ProvenanceBuilder::Numbers numbers;
  for (Function* function : reachableFunctions(item)) {
    if (!function->getSubprogram() || function->isDeclaration()) continue;
    inlineEverything(
        *function, [](const Function& callee) { return !callee.getSubprogram() && isInlinedForChecks(callee); },
        Leftovers::Keep);
    removeUnreachableBlocks(*function);
    checkFunction(*function, writer, numbers, kernel, /*tracksUninitialised=*/false);
  }
  return tables;
}

}  // namespace clarify::compiler
