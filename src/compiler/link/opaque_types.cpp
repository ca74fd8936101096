#include "compiler/link/opaque_types.hpp"

#include <llvm/Transforms/Utils/ValueMapper.h>

#include "compiler/ir_support.hpp"
#include "compiler/primitives.hpp"

namespace clarify::compiler {
namespace {

using namespace llvm;

class OpaqueTypeMap final : public ValueMapTypeRemapper {
 public:
  Type* remapType(Type* type) override {
    if (const auto* opaque = dyn_cast<TargetExtType>(type)) {
      if (opaque->getName() == "spirv.Image") return imageType(type->getContext());
      return Type::getInt64Ty(type->getContext());
    }
    SmallVector<Type*> parts;
    for (Type* part : type->subtypes()) parts.push_back(remapType(part));
    if (type->subtypes() == ArrayRef(parts)) return type;
    if (type->isArrayTy()) return ArrayType::get(parts.front(), type->getArrayNumElements());
    if (type->isFunctionTy()) {
      return FunctionType::get(parts.front(), ArrayRef(parts).drop_front(), type->isFunctionVarArg());
    }
    return StructType::get(type->getContext(), parts, cast<StructType>(type)->isPacked());
  }
};

void changeType(Function& function, FunctionType* type) {
  Function* changed = Function::Create(type, function.getLinkage(), "", function.getParent());
  changed->takeName(&function);
  changed->copyAttributesFrom(&function);
  changed->copyMetadata(&function, 0);
  changed->splice(changed->begin(), &function);
  for (auto [before, after] : zip(function.args(), changed->args())) {
    before.mutateType(after.getType());
    before.replaceAllUsesWith(&after);
  }
  function.replaceAllUsesWith(changed);
  function.eraseFromParent();
}

}  // namespace

StructType* imageType(LLVMContext& context) {
  return StructType::get(PointerType::get(context, kConstantSpace), Type::getInt32Ty(context));
}

void lowerOpaqueTypes(llvm::Module& program) {
  OpaqueTypeMap types;
  for (Function& function : make_early_inc_range(program)) {
    function.setCallingConv(CallingConv::C);
    auto* type = cast<FunctionType>(types.remapType(function.getFunctionType()));
    if (type != function.getFunctionType()) changeType(function, type);
  }
  ValueToValueMapTy unchanged;
  ValueMapper mapper(unchanged, RF_IgnoreMissingLocals | RF_NoModuleLevelChanges, &types);
  for (Function& function : program) {
    for (Instruction& instruction : instructions(function)) {
      mapper.remapInstruction(instruction);
      if (auto* call = dyn_cast<CallInst>(&instruction)) call->setCallingConv(CallingConv::C);
    }
  }
}

}  // namespace clarify::compiler
