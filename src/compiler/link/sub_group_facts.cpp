#include "compiler/link/sub_group_facts.hpp"

#include "compiler/ir_support.hpp"
#include "compiler/primitives.hpp"
#include "support/text.hpp"

namespace clarify::compiler {
namespace {

using namespace llvm;

std::optional<uint32_t> demandOf(const Function& kernel, StringRef key) {
  const MDNode* node = kernel.getMetadata(key);
  if (!node || node->getNumOperands() == 0) return std::nullopt;
  const auto* number = mdconst::dyn_extract_or_null<ConstantInt>(node->getOperand(0));
  return number ? std::optional<uint32_t>(number->getLimitedValue(UINT32_MAX)) : std::nullopt;
}

bool writesVolatileMemory(Function* function) {
  return any_of(instructionsOf<StoreInst>(*function), [](const StoreInst* store) {
    return store->isVolatile() && !store->isAtomic() && store->getPointerAddressSpace() != kPrivateSpace;
  });
}

}  // namespace

void describeSubGroups(Function& kernel, const Dialect& dialect, KernelInfo& info) {
  const std::vector<uint32_t>& sizes = dialect.subGroupSizes;
  // A compiler for a device without such sizes ignores the attribute.
  if (const auto required = demandOf(kernel, "intel_reqd_sub_group_size"); required && !sizes.empty()) {
    if (!is_contained(sizes, *required)) {
      throw std::runtime_error(
          clarify::format("kernel '{}' requires sub-groups of {} work-items, but the device has only these sizes: {}",
                          info.name, *required, clarify::join(sizes, ", ")));
    }
    info.requiredSubGroupSize = *required;
  }
  info.requiredSubGroups = demandOf(kernel, "required_num_sub_groups").value_or(0);
  info.fixedSubGroupSize = info.requiredSubGroupSize != 0 ? info.requiredSubGroupSize : dialect.fixedSubGroupSize;

  const std::vector<Function*> functions = reachableFunctions(kernel);
  info.usesSubGroups = any_of(functions, [](const Function* function) {
    return isPrimitive(*function, kIsSubGroupQuery) || isPrimitive(*function, kIsMeeting);
  });
  info.movesInLockstep = dialect.isInLockstep && (info.hasLocalMemory() || any_of(functions, writesVolatileMemory));
  info.observesOnlyWarps = info.movesInLockstep && !info.observesGroups;
  info.observesGroups |= info.movesInLockstep;
  info.cooperates |= info.usesSubGroups || info.movesInLockstep;
  info.needsRealGroups |= info.usesSubGroups;
}

}  // namespace clarify::compiler
