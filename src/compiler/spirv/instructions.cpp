#include "compiler/spirv/instructions.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/Local.h>

#include "compiler/frontend/annotations.hpp"
#include "compiler/primitives.hpp"
#include "compiler/spirv/builtin_calls.hpp"
#include "protocol/check_abi.hpp"
#include "protocol/launch_abi.hpp"

namespace clarify::compiler {
namespace {

using namespace llvm;

/// A false assumption would let the optimiser remove the very checks that find it.
void dropHint(IntrinsicInst& hint) {
  switch (hint.getIntrinsicID()) {
    case Intrinsic::expect:
    case Intrinsic::ptr_annotation:
    case Intrinsic::annotation:
    case Intrinsic::arithmetic_fence: return replaceAndErase(hint, hint.getArgOperand(0));
    case Intrinsic::assume:
    case Intrinsic::lifetime_start:
    case Intrinsic::lifetime_end:
    case Intrinsic::var_annotation: hint.eraseFromParent(); return;
    default: return;
  }
}

/// The back end would call the C library, one element at a time.
void callFmod(BinaryOperator& remainder) {
  Builder builder(&remainder);
  replaceAndErase(
      remainder, callBuiltin(builder, "fmod", remainder.getType(), {remainder.getOperand(0), remainder.getOperand(1)}));
}

/// OpSDot, OpUDot and OpSUDot, with or without AccSat. They take more types than OpenCL C's `dot` does.
Value* integerDot(CallInst& call, StringRef name) {
  const bool isFirstSigned = name.starts_with("S");
  const bool isSecondSigned = name.starts_with("SDot");
  Builder builder(&call);
  Type* type = call.getType();
  const auto factors = [&](unsigned index, bool isSigned) {
    Value* vector = call.getArgOperand(index);
    if (!vector->getType()->isVectorTy())
      vector = builder.CreateBitCast(vector, FixedVectorType::get(builder.getInt8Ty(), 4));
    return elementsOf(builder, builder.CreateIntCast(vector, vector->getType()->getWithNewType(type), isSigned));
  };
  Value* sum = Constant::getNullValue(type);
  for (const auto [first, second] : zip(factors(0, isFirstSigned), factors(1, isSecondSigned)))
    sum = builder.CreateAdd(sum, builder.CreateMul(first, second));
  if (!name.contains("AccSat")) return sum;
  return builder.CreateBinaryIntrinsic(isFirstSigned ? Intrinsic::sadd_sat : Intrinsic::uadd_sat, sum,
                                       call.getArgOperand(2));
}

/// The format may lie in any address space, where OpenCL C has only the constant one.
Value* callPrintf(CallInst& call, SmallVector<Value*> arguments) {
  Builder builder(&call);
  auto* type = FunctionType::get(builder.getInt32Ty(), {builder.getPtrTy(kConstantSpace)}, /*isVarArg=*/true);
  arguments.front() = builder.CreateAddrSpaceCast(arguments.front(), type->getParamType(0));
  return builder.CreateCall(call.getModule()->getOrInsertFunction("printf", type), arguments);
}

/// The macro `assert` calls `__assert_fail(condition, file, line, function)`. A module's own version of that function
/// does nothing, unless the runtime of its language finds a driver that it knows.
void reportAssertion(CallInst& call) {
  Builder builder(&call);
  SmallVector<Value*> arguments = {builder.CreateGlobalString(kAssertionFormat, "", kConstantSpace)};
  append_range(arguments, drop_end(call.args()));
  const FunctionCallee globalId =
      call.getModule()->getOrInsertFunction("_Z13get_global_idj", builder.getInt64Ty(), builder.getInt32Ty());
  for (unsigned d = 0; d < 3; ++d) arguments.push_back(builder.CreateCall(globalId, {builder.getInt32(d)}));
  callPrintf(call, arguments);
  call.eraseFromParent();
}

/// The translator writes `work_group_reduce_bitwise_or` and the like, where OpenCL C has no `bitwise`.
void dropBitwise(CallInst& call, std::string name) {
  constexpr std::string_view kWord = "bitwise_";
  name.erase(name.find(kWord), kWord.size());
  Builder builder(&call);
  replaceAndErase(call, callBuiltin(builder, name, call.getType(), {call.getArgOperand(0)}));
}

void lowerCall(CallInst& call) {
  if (auto* intrinsic = dyn_cast<IntrinsicInst>(&call)) return dropHint(*intrinsic);
  if (call.getCalledOperand()->getName() == "__assert_fail" && call.arg_size() == 4 && call.use_empty())
    return reportAssertion(call);
  const std::string callee = nameOfBuiltin(call);
  StringRef name = callee;
  if (name.contains("_group_") && name.contains("_bitwise_")) return dropBitwise(call, callee);
  if (!name.consume_front("__spirv_")) return;
  if (name.starts_with("SDot") || name.starts_with("UDot") || name.starts_with("SUDot"))
    return replaceAndErase(call, integerDot(call, name));
  if (name == "ocl_printf") replaceAndErase(call, callPrintf(call, SmallVector<Value*>(call.args())));
}

/// A pointer in a struct that a kernel takes by value can only point to global memory. Compilers load it as a generic
/// pointer, or as an integer, and then neither the checker nor the optimiser would know that.
void loadAsGlobalPointer(LoadInst& load) {
  const auto* argument = dyn_cast<Argument>(getUnderlyingObject(load.getPointerOperand()));
  if (!argument || !argument->hasByValAttr() || argument->getParent()->getCallingConv() != CallingConv::SPIR_KERNEL)
    return;
  const auto isGeneric = [](const Value* value) {
    return value->getType()->isPointerTy() && value->getType()->getPointerAddressSpace() == kGenericSpace;
  };
  SmallVector<Instruction*> pointers;
  if (isGeneric(&load)) pointers.push_back(&load);
  for (User* user : load.users()) {
    if (load.getType()->isIntegerTy(64) && isa<IntToPtrInst>(user) && isGeneric(user))
      pointers.push_back(cast<Instruction>(user));
  }
  if (pointers.empty()) return;
  Builder builder(&load);
  Value* global = builder.CreateAlignedLoad(builder.getPtrTy(kGlobalSpace), load.getPointerOperand(), load.getAlign());
  Value* generic = builder.CreateAddrSpaceCast(global, builder.getPtrTy(kGenericSpace));
  for (Instruction* pointer : pointers) replaceAndErase(*pointer, generic);
}

/// Whether the kernel leaves the struct as the application gave it.
bool isOnlyRead(const Value& pointer) {
  return all_of(pointer.users(), [](const User* user) {
    return isa<LoadInst>(user) || (isa<GetElementPtrInst, AddrSpaceCastInst>(user) && isOnlyRead(*user));
  });
}

void lowerFunction(Function& function) {
  removeUnreachableBlocks(function);
  for (Instruction& instruction : make_early_inc_range(instructions(function))) {
    // Among the rest are alias scopes. They come from `restrict`, which does not hold across a barrier.
    instruction.dropUnknownNonDebugMetadata(
        {LLVMContext::MD_loop, instruction.getContext().getMDKindID(kEitherSignAnnotation)});
    if (isa<BitCastInst>(instruction) && instruction.getType() == instruction.getOperand(0)->getType()) {
      replaceAndErase(instruction, instruction.getOperand(0));
    } else if (instruction.getOpcode() == Instruction::FRem) {
      callFmod(cast<BinaryOperator>(instruction));
    } else if (auto* call = dyn_cast<CallInst>(&instruction)) {
      lowerCall(*call);
    }
  }
  const auto isUnchanged = [](const Argument& argument) { return !argument.hasByValAttr() || isOnlyRead(argument); };
  if (!all_of(function.args(), isUnchanged)) return;
  for (LoadInst* load : instructionsOf<LoadInst>(function)) loadAsGlobalPointer(*load);
}

}  // namespace

void lowerSpirvInstructions(llvm::Module& module) {
  for (Function& function : module) {
    if (!function.isDeclaration()) lowerFunction(function);
  }
}

void widenLegacyAtomics(llvm::Module& module) {
  for (Function& function : module) {
    for (CallInst* call : instructionsOf<CallInst>(function)) {
      const std::string name = nameOfBuiltin(*call);
      if (!name.starts_with("atomic_") || !name.ends_with("_explicit") || call->arg_size() < 3) continue;
      Builder builder(call);
      const auto constant = [&](auto value) { return builder.getInt32(static_cast<uint32_t>(value)); };
      Use& scope = call->getArgOperandUse(call->arg_size() - 1);
      if (scope == constant(MemoryScope::WorkGroup) &&
          call->getArgOperand(call->arg_size() - 2) == constant(MemoryOrder::Relaxed))
        scope.set(constant(MemoryScope::Device));
    }
  }
}

}  // namespace clarify::compiler
