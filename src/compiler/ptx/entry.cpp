#include "compiler/ptx/entry.hpp"

#include <llvm/IR/ConstantRange.h>
#include <llvm/IR/IntrinsicsNVPTX.h>

#include "compiler/passes/item_function.hpp"
#include "compiler/primitives.hpp"
#include "protocol/guard_abi.hpp"

namespace clarify::compiler::ptx {
namespace {

using namespace llvm;

constexpr uint32_t kMostItemsInGroup = 1024;
constexpr Align kWidestAccess = Align::Constant<16>();

void passByValue(Argument& argument, uint64_t bytes, Align alignment) {
  AttrBuilder attributes(argument.getContext());
  attributes.addByValAttr(ArrayType::get(Type::getInt8Ty(argument.getContext()), bytes));
  argument.addAttrs(attributes.addAlignmentAttr(alignment));
}

/// Every value is an array of bytes, so that the driver takes just the bytes that the application gave.
Function& declareEntry(Function& kernel, const KernelInfo& info) {
  Builder types(kernel.getContext());
  SmallVector<Type*> parameters;
  for (const Parameter& parameter : info.parameters) {
    parameters.push_back(types.getPtrTy(parameter.kind == ParameterKind::Value          ? kPrivateSpace
                                        : parameter.kind == ParameterKind::LocalPointer ? kLocalSpace
                                                                                        : kGlobalSpace));
  }
  parameters.append({types.getPtrTy(kGlobalSpace), types.getPtrTy(kGlobalSpace), types.getPtrTy()});
  Function& entry = *Function::Create(FunctionType::get(types.getVoidTy(), parameters, false),
                                      GlobalValue::ExternalLinkage, "", kernel.getParent());
  entry.takeName(&kernel);
  entry.setDoesNotThrow();
  entry.setConvergent();
  for (const auto [argument, parameter] : zip(entry.args(), info.parameters)) {
    if (parameter.kind == ParameterKind::Value)
      passByValue(argument, parameter.size, commonAlignment(kWidestAccess, parameter.size));
    if (parameter.kind == ParameterKind::LocalPointer)
      argument.addAttr(Attribute::getWithAlignment(entry.getContext(), kWidestAccess));
  }
  passByValue(*entry.getArg(entry.arg_size() - 1),
              sizeof(GuardedLaunch) + info.parameters.size() * sizeof(ArgumentBounds), Align::Of<GuardedLaunch>());
  return entry;
}

/// LLVM numbers each special register's x, y and z in that order.
Value* readRegister(Builder& builder, Intrinsic::ID x, unsigned dimension, uint32_t low, uint32_t end) {
  if (end == low + 1) return builder.getInt64(low);
  CallInst* value = builder.CreateIntrinsic(x + dimension, {}, {});
  value->addRangeRetAttr(ConstantRange(APInt(32, low), APInt(32, end)));
  return builder.CreateZExt(value, builder.getInt64Ty());
}

static_assert(Intrinsic::nvvm_read_ptx_sreg_tid_x + 2 == Intrinsic::nvvm_read_ptx_sreg_tid_z);

void annotate(Function& kernel, const Twine& name, uint32_t value) {
  LLVMContext& context = kernel.getContext();
  kernel.getParent()
      ->getOrInsertNamedMetadata("nvvm.annotations")
      ->addOperand(MDNode::get(context, {ValueAsMetadata::get(&kernel), MDString::get(context, name.str()),
                                         ConstantAsMetadata::get(Builder(context).getInt32(value))}));
}

}  // namespace

Entry::Entry(Function& kernel, const KernelInfo& info, const Variant& variant)
    : variant_(variant), function_(declareEntry(kernel, info)) {
  Builder builder(BasicBlock::Create(kernel.getContext(), "", &function_));
  SmallVector<Value*> arguments;
  for (const auto [original, given, parameter] : zip(kernel.args(), function_.args(), info.parameters)) {
    if (parameter.kind != ParameterKind::Value) {
      arguments.push_back(builder.CreateAddrSpaceCast(&given, original.getType()));
    } else {
      arguments.push_back(original.hasByValAttr() ? &given : loadInvariant(builder, original.getType(), &given, 0));
    }
  }
  builder.CreateCall(&kernel, arguments);
  builder.CreateRetVoid();
}

Value* Entry::readWord(Builder& builder, size_t offset) const {
  auto* word =
      cast<LoadInst>(loadInvariant(builder, builder.getInt64Ty(), function_.getArg(function_.arg_size() - 1), offset));
  word->setAlignment(Align::Of<uint64_t>());
  return word;
}

Value* Entry::answer(Builder& builder, const CallInst& query, unsigned dimension) const {
  const uint32_t known = variant_.groupSize[dimension];
  const uint32_t most = known != 0 ? known : kMostItemsInGroup;
  const auto localId = [&] { return readRegister(builder, Intrinsic::nvvm_read_ptx_sreg_tid_x, dimension, 0, most); };
  const auto localSize = [&] {
    return readRegister(builder, Intrinsic::nvvm_read_ptx_sreg_ntid_x, dimension, std::max(known, 1U), most + 1);
  };
  const auto group = [&] {
    return readRegister(builder, Intrinsic::nvvm_read_ptx_sreg_ctaid_x, dimension, 0, INT32_MAX);
  };
  const auto groups = [&] {
    return readRegister(builder, Intrinsic::nvvm_read_ptx_sreg_nctaid_x, dimension, 1, uint32_t{INT32_MAX} + 1);
  };
  const auto offset = [&] {
    return readWord(builder, offsetof(GuardedLaunch, globalOffset) + dimension * sizeof(uint64_t));
  };
  const auto times = [&](Value* count) { return builder.CreateNUWMul(count, localSize()); };
  switch (calledPrimitive(query)->kind) {
    case Primitive::LocalId: return localId();
    case Primitive::GroupId: return group();
    case Primitive::NumGroups: return groups();
    case Primitive::GlobalOffset: return offset();
    case Primitive::GlobalSize: return times(groups());
    case Primitive::GlobalId: {
      Value* origin = times(group());
      Value* position = builder.CreateNUWAdd(origin, localId());
      return builder.CreateAdd(position, offset());
    }
    default: return localSize();
  }
}

void Entry::bindQueries() const {
  for (CallInst* call : instructionsOf<CallInst>(function_)) {
    Builder builder(call);
    if (isCallOf(*call, Primitive::WorkDim)) {
      replaceAndErase(*call, readWord(builder, offsetof(GuardedLaunch, dimensions)));
    } else if (isCallOf(*call, kIsWorkItemQuery)) {
      const bool isId =
          is_contained({Primitive::LocalId, Primitive::GroupId, Primitive::GlobalId, Primitive::GlobalOffset},
                       calledPrimitive(*call)->kind);
      Value* result = builder.getInt64(isId ? 0 : 1);
      for (unsigned d = 0; d < 3; ++d) {
        Value* isAsked = builder.CreateICmpEQ(call->getArgOperand(0), builder.getInt32(d));
        if (isAsked != builder.getFalse()) result = builder.CreateSelect(isAsked, answer(builder, *call, d), result);
      }
      replaceAndErase(*call, result);
    }
  }
}

void Entry::bindSynchronisation() const {
  for (Instruction* instruction : instructionsOf<Instruction>(function_)) {
    const bool isFence = isa<FenceInst>(instruction);
    if (!isFence && !isCallOf(*instruction, Primitive::GroupBarrier)) continue;
    Builder(instruction).CreateIntrinsic(isFence ? Intrinsic::nvvm_membar_gl : Intrinsic::nvvm_barrier0, {}, {});
    instruction->eraseFromParent();
  }
  annotate(function_, "kernel", 1);
  // Told the size, the driver fits the registers of the tests into the group.
  for (unsigned d = 0; d < 3 && variant_.groupSize[0] != 0; ++d)
    annotate(function_, Twine("reqntid") + Twine("xyz"[d]), variant_.groupSize[d]);
}

}  // namespace clarify::compiler::ptx
