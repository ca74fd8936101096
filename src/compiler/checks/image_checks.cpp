#include "compiler/checks/image_checks.hpp"

#include <CL/cl.h>
#include <llvm/Analysis/ValueTracking.h>

#include "compiler/frontend/annotations.hpp"
#include "compiler/passes/item_function.hpp"
#include "compiler/primitives.hpp"

namespace clarify::compiler {

using namespace llvm;

namespace {

// The bits of a sampler in OpenCL C.
constexpr uint32_t kNormalized = 0x1;
constexpr uint32_t kAddressing = 0xe;
constexpr uint32_t kRepeat = 0x6;
constexpr uint32_t kLinear = 0x20;

/// What the item function put into an image, if that can be seen from here.
Value* resolved(Value* part) {
  auto* extraction = dyn_cast<ExtractValueInst>(part);
  Value* inserted =
      extraction ? FindInsertedValue(extraction->getAggregateOperand(), extraction->getIndices()) : nullptr;
  return inserted ? inserted : part;
}

Value* hasAny(Builder& builder, Value* bits, uint32_t mask) {
  return builder.CreateIsNotNull(builder.CreateAnd(bits, mask));
}

Value* isBetween(Builder& builder, Value* value, uint32_t first, uint32_t last) {
  return builder.CreateICmpULE(builder.CreateSub(value, builder.getInt32(first)), builder.getInt32(last - first));
}

Value* samplerFault(Builder& builder, Value* sampler, bool hasIntegerCoordinates, bool hasIntegerPixels) {
  Value* fault = builder.getInt32(0);
  const auto add = [&](Value* condition, SamplerFault kind) {
    fault = builder.CreateSelect(condition, builder.getInt32(static_cast<uint32_t>(kind)), fault);
  };
  Value* repeats = builder.CreateICmpUGE(builder.CreateAnd(sampler, kAddressing), builder.getInt32(kRepeat));
  add(builder.CreateAnd(repeats, builder.CreateNot(hasAny(builder, sampler, kNormalized))),
      SamplerFault::RepeatsPixels);
  if (hasIntegerPixels) add(hasAny(builder, sampler, kLinear), SamplerFault::IntegerPixels);
  if (hasIntegerCoordinates)
    add(builder.CreateOr(hasAny(builder, sampler, kNormalized | kLinear), repeats), SamplerFault::IntegerCoordinates);
  return fault;
}

}  // namespace

void checkImageCall(CallInst& call, StringRef builtin, CheckWriter& writer) {
  StringRef suffix = builtin;
  const bool reads = suffix.consume_front("read_image");
  if (!reads && !suffix.consume_front("write_image")) return;
  Builder builder(&call);
  Value* image = builder.CreateExtractValue(call.getArgOperand(0), 0);
  Value* format = builder.CreateExtractValue(call.getArgOperand(0), 1);
  Value* type = builder.CreateAnd(format, 0xffff);
  const bool isInteger = suffix == "i" || suffix == "ui";
  Value* suits = suffix == "i"    ? isBetween(builder, type, CL_SIGNED_INT8, CL_SIGNED_INT32)
                 : suffix == "ui" ? isBetween(builder, type, CL_UNSIGNED_INT8, CL_UNSIGNED_INT32)
                                  : builder.CreateNot(isBetween(builder, type, CL_SIGNED_INT8, CL_UNSIGNED_INT32));
  if (isInteger && call.hasMetadata(kEitherSignAnnotation))
    suits = isBetween(builder, type, CL_SIGNED_INT8, CL_UNSIGNED_INT32);
  writer.reportIf(builder, builder.CreateNot(suits), Check::Bounds,
                  {.kind = SiteKind::ImageFormat, .name = builtin.str()}, {image, format});
  if (!reads || call.arg_size() != 3) return;
  Value* sampler = builder.CreateTrunc(call.getArgOperand(1), builder.getInt32Ty());
  Value* fault = samplerFault(builder, sampler, call.getArgOperand(2)->getType()->isIntOrIntVectorTy(), isInteger);
  writer.reportIf(builder, builder.CreateIsNotNull(fault), Check::Bounds,
                  {.kind = SiteKind::Sampler, .name = builtin.str()}, {image, sampler, fault});
}

std::optional<PixelAccess> PixelAccess::of(CallInst& call, StringRef builtin) {
  const bool writes = builtin == "__library_write_image";
  if (!writes && builtin != "__library_read_image" && builtin != "__library_sample_image") return std::nullopt;
  PixelAccess access{.image = resolved(call.getArgOperand(0)),
                     .place = call.getArgOperand(writes ? 2 : 4),
                     .sampler = writes ? nullptr : call.getArgOperand(3),
                     .colour = writes ? call.getArgOperand(3) : nullptr};
  if (const auto* format = dyn_cast<ConstantInt>(resolved(call.getArgOperand(1))))
    access.format = format->getZExtValue();
  return access;
}

SmallVector<unsigned, 4> PixelAccess::storedChannels() const {
  switch (format.value_or(0) >> 16) {
    case CL_RGBA:
    case CL_BGRA:
    case CL_ARGB: return {0, 1, 2, 3};
    case CL_RG: return {0, 1};
    case CL_RA: return {0, 3};
    case CL_A: return {3};
    default: return {0};
  }
}

uint32_t PixelAccess::bytes() const {
  if (!format) return 0;
  const uint32_t type = *format & 0xffff;
  if (is_contained<uint32_t>({CL_SIGNED_INT32, CL_UNSIGNED_INT32, CL_FLOAT}, type)) return 4 * storedChannels().size();
  const bool hasBytes = is_contained<uint32_t>({CL_SNORM_INT8, CL_UNORM_INT8, CL_SIGNED_INT8, CL_UNSIGNED_INT8}, type);
  return (hasBytes ? 1 : 2) * storedChannels().size();
}

void PixelAccess::locate(Builder& builder, CheckWriter& writer) {
  Type* word = builder.getInt32Ty();
  Type* size = builder.getInt64Ty();
  Values at = elementsOf(builder, place);
  Values clamped;
  isInside = builder.getTrue();
  for (unsigned d = 0; d < at.size(); ++d) {
    Value* extent = loadInvariant(builder, word, image, offsetof(ImageArgument, width) + d * sizeof(int32_t));
    const bool isLayer = d == 3;
    if (Type* real = at[d]->getType(); real->isFloatTy()) {
      if (!isLayer) {
        at[d] = builder.CreateSelect(hasAny(builder, sampler, kNormalized),
                                     builder.CreateFMul(at[d], builder.CreateSIToFP(extent, real)), at[d]);
      }
      at[d] = builder.CreateUnaryIntrinsic(isLayer ? Intrinsic::roundeven : Intrinsic::floor, at[d]);
      at[d] = builder.CreateFreeze(builder.CreateFPToSI(at[d], word));
    }
    // A read clamps the layer.
    if (!isLayer || !sampler) isInside = builder.CreateAnd(builder.CreateICmpULT(at[d], extent), isInside);
    Value* last = builder.CreateSub(extent, builder.getInt32(1));
    clamped.push_back(builder.CreateBinaryIntrinsic(
        Intrinsic::smax, builder.CreateBinaryIntrinsic(Intrinsic::smin, at[d], last), builder.getInt32(0)));
  }
  // With a sampler that clamps, repeats, normalises or interpolates, any coordinate is valid.
  Value* isFree = sampler ? hasAny(builder, sampler, kNormalized | kAddressing | kLinear) : builder.getFalse();
  Value* row =
      builder.CreateOr(builder.CreateShl(builder.CreateZExt(at[1], size), 32), builder.CreateZExt(at[0], size));
  writer.reportIf(builder, builder.CreateNot(builder.CreateOr(isInside, isFree)), Check::Bounds,
                  {.kind = sampler ? SiteKind::ImageRead : SiteKind::ImageWrite},
                  {image, row, builder.CreateAdd(at[2], at[3])});
  if (!format) return;
  const auto scaled = [&](Value* index, Value* pitch) {
    return builder.CreateMul(builder.CreateZExt(index, size), pitch);
  };
  Value* slice = scaled(builder.CreateAdd(clamped[2], clamped[3]),
                        loadInvariant(builder, size, image, offsetof(ImageArgument, slicePitch)));
  Value* line = scaled(clamped[1], loadInvariant(builder, size, image, offsetof(ImageArgument, rowPitch)));
  address = builder.CreatePtrAdd(
      loadInvariant(builder, builder.getPtrTy(kGlobalSpace), image, offsetof(ImageArgument, pixels)),
      builder.CreateAdd(builder.CreateAdd(slice, line), scaled(clamped[0], builder.getInt64(bytes()))));
}

}  // namespace clarify::compiler
