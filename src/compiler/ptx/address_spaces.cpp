#include "compiler/ptx/address_spaces.hpp"

#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/ReplaceConstant.h>
#include <llvm/Transforms/Utils/ValueMapper.h>

#include "compiler/primitives.hpp"
#include "compiler/ptx/guards.hpp"

namespace clarify::compiler::ptx {
namespace {

using namespace llvm;

/// The global and the local space have the same numbers in both.
class SpaceMap final : public ValueMapTypeRemapper {
 public:
  Type* remapType(Type* type) override {
    if (const auto* pointer = dyn_cast<PointerType>(type)) {
      const unsigned space = pointer->getAddressSpace();
      return PointerType::get(type->getContext(), space == kConstantSpace  ? kGlobalSpace
                                                  : space == kGenericSpace ? 0
                                                                           : space);
    }
    SmallVector<Type*> parts;
    for (Type* part : type->subtypes()) parts.push_back(remapType(part));
    if (type->subtypes() == ArrayRef(parts)) return type;
    if (type->isArrayTy()) return ArrayType::get(parts.front(), type->getArrayNumElements());
    if (const auto* vector = dyn_cast<VectorType>(type)) return VectorType::get(parts.front(), vector);
    if (type->isFunctionTy())
      return FunctionType::get(parts.front(), ArrayRef(parts).drop_front(), type->isFunctionVarArg());
    return StructType::get(type->getContext(), parts, cast<StructType>(type)->isPacked());
  }
};

/// PTX allows few characters in a name, so each variable gets a plain one.
void moveVariables(llvm::Module& program) {
  SmallVector<Constant*> moved;
  for (GlobalVariable* old : to_vector(make_pointer_range(program.globals()))) {
    old->removeDeadConstantUsers();
    if (!old->use_empty()) {
      const bool isLocal = old->getAddressSpace() == kLocalSpace;
      if (!isLocal && (!old->hasInitializer() || old->getInitializer()->needsRelocation()))
        throw Unsupported("it has variables at program scope");
      auto* variable = new GlobalVariable(program, old->getValueType(), old->isConstant(), old->getLinkage(),
                                          isLocal ? nullptr : old->getInitializer(), "clarify_" + Twine(moved.size()),
                                          nullptr, GlobalValue::NotThreadLocal, isLocal ? kLocalSpace : kGlobalSpace);
      variable->setAlignment(program.getDataLayout().getPreferredAlign(old));
      old->replaceAllUsesWith(ConstantExpr::getPointerCast(variable, old->getType()));
      moved.push_back(variable);
    }
    old->eraseFromParent();
  }
  convertUsersOfConstantsToInstructions(moved);
}

}  // namespace

void useAddressSpacesOfPtx(Function& function) {
  llvm::Module& program = *function.getParent();
  moveVariables(program);
  SpaceMap types;
  ValueToValueMapTy unchanged;
  ValueMapper mapper(unchanged, RF_IgnoreMissingLocals | RF_NoModuleLevelChanges, &types);
  for (Instruction& instruction : instructions(function)) mapper.remapInstruction(instruction);
  for (AddrSpaceCastInst* cast : instructionsOf<AddrSpaceCastInst>(function)) {
    if (cast->getSrcTy() == cast->getDestTy()) replaceAndErase(*cast, cast->getOperand(0));
  }
  for (CallInst* call : instructionsOf<CallInst>(function)) {
    const auto* callee = dyn_cast<Function>(call->getCalledOperand());
    SmallVector<Type*> overloads;
    if (callee && callee->isIntrinsic() && callee->getFunctionType() != call->getFunctionType() &&
        Intrinsic::getIntrinsicSignature(callee->getIntrinsicID(), call->getFunctionType(), overloads))
      call->setCalledFunction(Intrinsic::getDeclaration(&program, callee->getIntrinsicID(), overloads));
  }
}

}  // namespace clarify::compiler::ptx
