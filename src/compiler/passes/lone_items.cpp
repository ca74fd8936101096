#include "compiler/passes/lone_items.hpp"

#include <llvm/IR/ReplaceConstant.h>

#include "compiler/passes/item_function.hpp"
#include "compiler/primitives.hpp"
#include "protocol/launch_abi.hpp"

namespace clarify::compiler {

using namespace llvm;

void makeLocalMemoryPrivate(Function& item, const KernelInfo& kernel, const Variant& variant, Optimizer& optimizer) {
  for (CallInst* call : instructionsOf<CallInst>(item)) {
    if (isBarrier(*call)) call->eraseFromParent();
  }
  const auto replace = [&](Value& object, Type* type, Align alignment) {
    Builder builder(&item.getEntryBlock().front());
    AllocaInst* slot = builder.CreateAlloca(type);
    slot->setAlignment(alignment);
    Value* address = builder.CreateAddrSpaceCast(slot, object.getType());
    object.replaceUsesWithIf(address, [](const Use& use) { return isa<Instruction>(use.getUser()); });
  };
  for (GlobalVariable& variable : item.getParent()->globals()) {
    if (variable.getAddressSpace() != kLocalSpace) continue;
    convertUsersOfConstantsToInstructions({&variable});
    replace(variable, variable.getValueType(), variable.getAlign().valueOrOne());
  }
  auto bytes = variant.localArgumentBytes.begin();
  for (const auto [index, parameter] : enumerate(kernel.parameters)) {
    if (parameter.kind != ParameterKind::LocalPointer) continue;
    replace(*contextArgument(item, Context::Count, index), ArrayType::get(Type::getInt8Ty(item.getContext()), *bytes++),
            Align(kBlockAlignment));
  }
  optimizer.narrowLocalPointers(item);
}

}  // namespace clarify::compiler
