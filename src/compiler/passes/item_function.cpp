#include "compiler/passes/item_function.hpp"

#include <llvm/IR/ConstantRange.h>

#include "compiler/link/opaque_types.hpp"
#include "compiler/primitives.hpp"
#include "protocol/launch_abi.hpp"

namespace clarify::compiler {
namespace {

using namespace llvm;

FunctionType* itemFunctionType(const Function& kernel, const KernelInfo& info, const Variant& variant) {
  Builder types(kernel.getContext());
  SmallVector<Type*> parameters(static_cast<size_t>(Context::GroupOrigin), types.getInt32Ty());
  // 32-bit ids keep `int i = get_global_id(0)` free of the truncations that would hide its stride.
  parameters.resize(static_cast<size_t>(Context::Launch), types.getIntNTy(variant.largeRange ? 64 : 32));
  parameters.append({types.getPtrTy(), types.getPtrTy(kLocalSpace), types.getPtrTy(), types.getPtrTy()});
  for (const auto [argument, parameter] : zip(kernel.args(), info.parameters)) {
    parameters.push_back(parameter.kind == ParameterKind::Image ? types.getPtrTy(kConstantSpace) : argument.getType());
  }
  return FunctionType::get(types.getVoidTy(), parameters, false);
}

void declareRanges(Function& item, const Variant& variant) {
  const auto declare = [&](Context which, unsigned dimension, uint64_t low, uint64_t end) {
    const ConstantRange range(APInt(32, low), APInt(32, end));
    contextArgument(item, which, dimension)->addAttr(Attribute::get(item.getContext(), Attribute::Range, range));
  };
  for (unsigned d = 0; d < 3; ++d) {
    const uint32_t extent = LaneLayout({}, variant).extent(d);
    declare(Context::LocalId, d, 0,
            variant.isRowOrColumn ? variant.groupSize[d]
            : extent != 0         ? extent
                                  : kMaxGroupSize);
    for (const Context size : {Context::LocalSize, Context::EnqueuedSize}) declare(size, d, 1, kMaxGroupSize + 1);
    if (variant.largeRange) continue;
    for (const Context id : {Context::GroupOrigin, Context::GroupId, Context::GlobalOffset}) {
      declare(id, d, 0, kSmallRangeLimit);
    }
    for (const Context size : {Context::GroupCount, Context::GlobalSize}) declare(size, d, 1, kSmallRangeLimit + 1);
  }
}

/// With these attributes LLVM reads the argument block in place instead of copying it, and may hoist the loads.
void declareConstantMemory(Argument& pointer, uint64_t bytes, Align alignment) {
  AttrBuilder attributes(pointer.getContext());
  attributes.addAttribute(Attribute::NoAlias).addAttribute(Attribute::ReadOnly);
  pointer.addAttrs(attributes.addDereferenceableAttr(bytes).addAlignmentAttr(alignment));
}

/// The code is made for whole groups. In a smaller last group, the work-items that do not exist return at once.
void returnIfBeyondGroup(Builder& builder, const Variant& variant) {
  Function& item = *builder.GetInsertBlock()->getParent();
  Value* exists = builder.getTrue();
  for (unsigned d = 0; d < 3; ++d) {
    if (variant.groupSize[d] > 1)
      exists = builder.CreateAnd(builder.CreateICmpSLT(contextArgument(item, Context::LocalId, d),
                                                       contextArgument(item, Context::LocalSize, d)),
                                 exists);
  }
  BasicBlock* body = BasicBlock::Create(item.getContext(), "exists", &item);
  BasicBlock* beyond = BasicBlock::Create(item.getContext(), "beyond", &item);
  builder.CreateCondBr(exists, body, beyond);
  Builder(beyond).CreateRetVoid();
  builder.SetInsertPoint(body);
}

struct Query {
  Primitive primitive;
  Context context;
  uint64_t beyondThirdDimension;
};

constexpr auto kQueries = std::to_array<Query>({
    {Primitive::LocalId, Context::LocalId, 0},
    {Primitive::LocalSize, Context::LocalSize, 1},
    {Primitive::EnqueuedLocalSize, Context::EnqueuedSize, 1},
    {Primitive::GroupId, Context::GroupId, 0},
    {Primitive::NumGroups, Context::GroupCount, 1},
    {Primitive::GlobalId, Context::GroupOrigin, 0},
    {Primitive::GlobalSize, Context::GlobalSize, 1},
    {Primitive::GlobalOffset, Context::GlobalOffset, 0},
});

Value* queryValue(Builder& builder, Context which, unsigned dimension, const Variant& variant) {
  const uint32_t knownSize = variant.groupSize[dimension];
  Value* value = contextArgument(*builder.GetInsertBlock()->getParent(), which, dimension);
  if (which == Context::LocalId && knownSize == 1) return builder.getInt32(0);
  if (which == Context::LocalId && variant.isFlat) {
    Value* id = linearLocalId(builder, variant);
    for (unsigned d = 0; d < dimension; ++d)
      id = builder.CreateUDiv(id, queryValue(builder, Context::LocalSize, d, variant));
    return builder.CreateURem(id, queryValue(builder, Context::LocalSize, dimension, variant));
  }
  if ((which == Context::LocalSize || which == Context::EnqueuedSize) && knownSize) return builder.getInt32(knownSize);
  if (which != Context::GroupOrigin) return value;
  Value* localId = builder.CreateZExt(queryValue(builder, Context::LocalId, dimension, variant), value->getType());
  return builder.CreateAdd(value, localId, "", /*HasNUW=*/true, /*HasNSW=*/!variant.largeRange);
}

/// Several of the application's narrow groups may run as one. This gives the answer in x that the narrow group would
/// give.
Value* joinedQueryValue(Builder& builder, Context which, const Variant& variant) {
  const auto joined = [&](Context context) {
    return builder.CreateZExt(queryValue(builder, context, 0, variant), builder.getInt64Ty());
  };
  Value* width = builder.getInt64(variant.joinedWidth);
  switch (which) {
    case Context::LocalId: return builder.CreateURem(joined(Context::LocalId), width);
    case Context::LocalSize:
    case Context::EnqueuedSize: return width;
    case Context::GroupCount: return builder.CreateUDiv(joined(Context::GlobalSize), width);
    case Context::GroupId:
      return builder.CreateUDiv(
          builder.CreateNUWAdd(builder.CreateNUWMul(joined(Context::GroupId), joined(Context::EnqueuedSize)),
                               joined(Context::LocalId)),
          width);
    default: return joined(which);
  }
}

Value* answer(CallInst& call, const Query& query, const Variant& variant) {
  Builder builder(&call);
  Value* result = builder.getInt64(query.beyondThirdDimension);
  for (unsigned d = 0; d < 3; ++d) {
    Value* asked = builder.CreateICmpEQ(call.getArgOperand(0), builder.getInt32(d));
    if (asked == builder.getFalse()) continue;
    Value* value = d == 0 && variant.joinedWidth
                       ? joinedQueryValue(builder, query.context, variant)
                       : builder.CreateZExt(queryValue(builder, query.context, d, variant), call.getType());
    result = asked == builder.getTrue() ? value : builder.CreateSelect(asked, value, result);
  }
  return result;
}

}  // namespace

Value* endOfLocalIds(Builder& builder, const LaneLayout& layout, unsigned dimension) {
  if (const uint32_t known = layout.extent(dimension)) return builder.getInt32(known);
  if (layout.isFlat) return groupItems(builder, {});
  return contextArgument(*builder.GetInsertBlock()->getParent(), Context::LocalSize, dimension);
}

Value* linearLocalId(Builder& builder, const Variant& variant) {
  if (variant.isFlat) return contextArgument(*builder.GetInsertBlock()->getParent(), Context::LocalId);
  Value* id = queryValue(builder, Context::LocalId, 2, variant);
  for (const unsigned d : {1, 0}) {
    Value* before = builder.CreateMul(id, queryValue(builder, Context::LocalSize, d, variant), "", true, true);
    id = builder.CreateAdd(before, queryValue(builder, Context::LocalId, d, variant), "", true, true);
  }
  return id;
}

Value* groupItems(Builder& builder, const Variant& variant) {
  const auto size = [&](unsigned d) { return queryValue(builder, Context::LocalSize, d, variant); };
  return builder.CreateMul(builder.CreateMul(size(0), size(1)), size(2));
}

Function& createItemFunction(Function& kernel, const KernelInfo& info, const Variant& variant) {
  Function& item = *Function::Create(itemFunctionType(kernel, info, variant), GlobalValue::ExternalLinkage,
                                     "clarify.item", kernel.getParent());
  item.setDoesNotThrow();
  item.setConvergent();
  declareRanges(item, variant);
  Builder builder(BasicBlock::Create(kernel.getContext(), "", &item));
  SmallVector<Value*> arguments;
  auto opaque = variant.opaqueValues.begin();
  auto divisor = variant.divisors.begin();
  for (const auto [original, parameter] : zip(kernel.args(), info.parameters)) {
    Argument* argument = contextArgument(item, Context::Count, original.getArgNo());
    Value* value = argument;
    if (parameter.kind == ParameterKind::Sampler) {
      value = builder.getInt64(*opaque++);
    } else if (parameter.isDivisor && divisor != variant.divisors.end()) {
      value = ConstantInt::get(argument->getType(), *divisor++);
    } else if (parameter.kind == ParameterKind::Image) {
      declareConstantMemory(*argument, sizeof(ImageArgument), Align::Of<ImageArgument>());
      value = builder.CreateInsertValue(PoisonValue::get(imageType(item.getContext())), argument, 0);
      value = builder.CreateInsertValue(value, builder.getInt32(*opaque++), 1);
    } else if (original.hasByValAttr()) {
      const Align alignment = std::min(original.getParamAlign().valueOrOne(), Align(kBlockAlignment));
      declareConstantMemory(*argument, parameter.size, alignment);
    } else if (original.hasNoAliasAttr()) {
      argument->addAttr(Attribute::NoAlias);
      kernel.removeParamAttr(original.getArgNo(), Attribute::NoAlias);
    }
    arguments.push_back(value);
  }
  if (variant.hasShortGroups) returnIfBeyondGroup(builder, variant);
  builder.CreateCall(&kernel, arguments);
  builder.CreateRetVoid();
  return item;
}

void bindWorkItemQueries(Function& item, const Variant& variant) {
  for (CallInst* call : instructionsOf<CallInst>(item)) {
    const PrimitiveInfo* primitive = calledPrimitive(*call);
    if (!primitive || !primitive->has(kIsWorkItemQuery)) continue;
    replaceAndErase(*call, answer(*call, *std::ranges::find(kQueries, primitive->kind, &Query::primitive), variant));
  }
}

Value* createLaneIndex(Builder& builder) {
  return builder.CreateCall(
      builder.GetInsertBlock()->getModule()->getOrInsertFunction(symbolOf(Primitive::LaneIndex), builder.getInt64Ty()));
}

Value* loadInvariant(Builder& builder, Type* type, Value* block, size_t offset) {
  Value* address = builder.CreateConstInBoundsGEP1_64(builder.getInt8Ty(), block, offset);
  LoadInst* load = builder.CreateAlignedLoad(type, address, Align(1));
  load->setMetadata(LLVMContext::MD_invariant_load, MDNode::get(builder.getContext(), {}));
  return load;
}

}  // namespace clarify::compiler
