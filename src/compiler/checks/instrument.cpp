#include "compiler/checks/instrument.hpp"

#include <llvm/Transforms/Utils/Local.h>

#include "compiler/checks/accesses.hpp"
#include "compiler/checks/builtin_calls.hpp"
#include "compiler/checks/conditionals.hpp"
#include "compiler/checks/exact_checks.hpp"
#include "compiler/checks/image_checks.hpp"
#include "compiler/checks/number_faults.hpp"
#include "compiler/checks/private_choices.hpp"
#include "compiler/checks/results.hpp"
#include "compiler/checks/roll_calls.hpp"
#include "compiler/checks/screening.hpp"
#include "compiler/checks/sub_group_checks.hpp"
#include "compiler/checks/variables.hpp"
#include "compiler/passes/inlining.hpp"
#include "compiler/passes/item_function.hpp"
#include "compiler/primitives.hpp"
#include "compiler/sub_groups/meetings.hpp"

namespace clarify::compiler {
namespace {

using namespace llvm;

void noteBarrier(const CallInst& call, StringRef builtin, CheckTables& tables) {
  const std::optional<SiteKind> kind = convergentKind(builtin);
  tables.usesSubGroups |= kind == SiteKind::SubGroupBarrier || isSubGroupFunction(builtin);
  if (kind != SiteKind::Barrier) return;
  const auto* flags = dyn_cast<ConstantInt>(call.getArgOperand(0));
  tables.hasGlobalBarriers |= !flags || (flags->getZExtValue() & kGlobalFence) != 0;
}

/// Checks the calls of built-ins, and then inlines those whose instructions are to be checked.
void openBuiltins(Function& function, CheckWriter& writer, Leftovers leftovers) {
  for (CallInst* call : instructionsOf<CallInst>(function)) {
    const std::string builtin = builtinName(*call);
    noteBarrier(*call, builtin, writer.tables);
    describeBeforeInlining(*call, builtin, writer);
    checkImageCall(*call, builtin, writer);
  }
  inlineEverything(
      function, [](const Function& callee) { return !builtinName(callee).empty() && isInlinedForChecks(callee); },
      leftovers);
  removeUnreachableBlocks(function);
}

/// The options that promise finite numbers would let LLVM remove the tests of them.
void forgetFiniteness(llvm::Module& program) {
  for (Function& function : program) {
    for (const char* promise : {"no-nans-fp-math", "no-infs-fp-math"}) function.removeFnAttr(promise);
    function.removeRetAttr(Attribute::NoFPClass);
    for (Argument& argument : function.args()) argument.removeAttr(Attribute::NoFPClass);
    for (CallInst* call : instructionsOf<CallInst>(function)) {
      call->removeRetAttr(Attribute::NoFPClass);
      for (unsigned i = 0; i < call->arg_size(); ++i) call->removeParamAttr(i, Attribute::NoFPClass);
    }
  }
}

void checkInPlace(Function& item, CheckWriter& writer) {
  ProvenanceBuilder::Numbers numbers;
  for (Function* function : reachableFunctions(item)) {
    if (!function->getSubprogram() || function->isDeclaration()) continue;
    openBuiltins(*function, writer, Leftovers::Keep);
    ProvenanceBuilder provenance(writer, numbers);
    addExactChecks(*function, writer, provenance, /*followsValues=*/false);
  }
}

void checkInlined(Function& item, const KernelInfo& kernel, CheckWriter& writer) {
  const bool assumesFinite = any_of(reachableFunctions(item), [](const Function* function) {
    return function->getSubprogram() && function->getFnAttribute("no-nans-fp-math").getValueAsBool();
  });
  if (writer.checks.has(Check::Numbers)) forgetFiniteness(*item.getParent());
  for (Function* function : reachableFunctions(item)) markFirstMembers(*function);
  inlineEverything(item, [](const Function& callee) { return builtinName(callee).empty(); });
  removeUnreachableBlocks(item);
  const std::vector<BasicBlock*> conditionals = findConditionalOperators(item);
  numberLoops(item, writer);
  promoteVariables(item, writer);
  writer.tables.arithmetic = describeArithmetic(item);
  writer.tables.arithmetic.seesAddresses = usesAddressesAsNumbers(item);
  if (!writer.isScreening) flattenConditionalOperators(conditionals);
  if (writer.checks.has(Check::Numbers)) markOwnOperations(item, assumesFinite);
  openBuiltins(item, writer, Leftovers::Remove);
  promoteVariables(item, writer);
  if (any_of(instructions(item), isChosenShuffle)) {
    // Screening code follows a `select`, and leaves a branch to exact code.
    flattenConditionalOperators(findConditionalOperators(item));
    mergeTests(item);
    if (!writer.isScreening) markPrivateChoices(item);
  }
  writer.unlistedVariables = findUnlistedVariables(item);
  ProvenanceBuilder::Numbers numbers;
  for (unsigned i = 0; i < kernel.parameters.size(); ++i) numbers[contextArgument(item, Context::Count, i)] = i;
  ProvenanceBuilder provenance(writer, numbers);
  writer.isScreening ? addScreening(item, writer, provenance)
                     : addExactChecks(item, writer, provenance, /*followsValues=*/true);
  if (writer.isScreening) describeStores(item, provenance, writer.tables);
  removeUnassignedMarks(item);
}

/// A block of an image is accessed through a pointer to its bytes, which the checker locates.
void noteImageBlocks(Function& item, const KernelInfo& kernel, CheckTables& tables) {
  const auto movesPiece = [](const Function* function) { return builtinName(*function).ends_with("_block_piece"); };
  if (!kernel.usesSubGroups || none_of(reachableFunctions(item), movesPiece)) return;
  for (const auto [parameter, use] : zip(kernel.parameters, tables.uses)) {
    if (parameter.kind == ParameterKind::Image) use = {true, parameter.mayBeWritten, 1};
  }
}

}  // namespace

CheckTables addChecks(Function& item, const KernelInfo& kernel, const Variant& variant) {
  CheckTables tables{.uses = std::vector<ObjectUse>(kernel.parameters.size())};
  noteImageBlocks(item, kernel, tables);
  tables.isInLockstep = movesInLockstep(item);
  tables.avoidsLockstep = avoidsLockstep(item);
  CheckWriter writer(tables, variant, item.getDataLayout());
  variant.kind == CodeKind::Debuggable ? checkInPlace(item, writer) : checkInlined(item, kernel, writer);
  if (tables.sites.size() >= (1U << kTaintOffsetShift) / 2)
    throw std::runtime_error("the kernel has too many operations to be checked");
  return tables;
}

}  // namespace clarify::compiler
