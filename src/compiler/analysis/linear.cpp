#include "compiler/analysis/linear.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/GetElementPtrTypeIterator.h>
#include <llvm/IR/PatternMatch.h>

#include "compiler/analysis/pointer_bias.hpp"
#include "compiler/plan.hpp"

namespace clarify::compiler {
namespace {

using namespace llvm;
using namespace llvm::PatternMatch;
using StrideOf = function_ref<Stride(const Value*)>;

/// Whether all lanes together span well under half the type's range.
bool isSmallStride(int64_t stride, const Type* type) {
  const unsigned spareBits = std::min(type->getScalarSizeInBits(), 32U) - 2;
  return type->getScalarSizeInBits() > 2 && magnitude(stride) <= (uint64_t{1} << spareBits) / kMaxLanes;
}

Value* usableIndex(const GetElementPtrInst& address, Value* index, StrideOf strideOf, bool largeRange) {
  Value* narrow = narrowIndex(address, index, largeRange);
  const Stride stride = narrow ? strideOf(narrow) : std::nullopt;
  if (!stride || *stride == 0 || !isSmallStride(*stride, narrow->getType())) return index;
  return mayReachLimit(*cast<CastInst>(index), address) ? index : narrow;
}

Stride addressStride(const GetElementPtrInst& address, StrideOf strideOf, bool largeRange) {
  const Stride start = strideOf(address.getPointerOperand());
  if (!start) return std::nullopt;
  auto total = static_cast<uint64_t>(*start);
  for (auto step = gep_type_begin(address); step != gep_type_end(address); ++step) {
    if (step.isStruct()) continue;
    const Stride stride = strideOf(usableIndex(address, step.getOperand(), strideOf, largeRange));
    if (!stride || (*stride != 0 && !step.getOperand()->getType()->isIntegerTy(64))) return std::nullopt;
    total += static_cast<uint64_t>(*stride) * step.getSequentialElementStride(address.getDataLayout());
  }
  return static_cast<int64_t>(total);
}

bool isNonNegativeOperand(const Instruction& extension) {
  return (isa<ZExtInst>(extension) && extension.hasNonNeg()) ||
         isKnownNonNegative(extension.getOperand(0), SimplifyQuery(extension.getDataLayout()));
}

/// Lanes cannot wrap if the active ones keep clear of one end of the range.
bool extendsSafely(const Instruction& extension, int64_t stride) {
  if (!isSmallStride(stride, extension.getOperand(0)->getType())) return false;
  return isNonNegativeOperand(extension) ||
         (isa<SExtInst>(extension) && ComputeNumSignBits(extension.getOperand(0), extension.getDataLayout()) > 1);
}

Stride arithmeticStride(const Instruction& instruction, int64_t first, int64_t second) {
  const auto a = static_cast<uint64_t>(first);
  const auto b = static_cast<uint64_t>(second);
  const APInt* factor = nullptr;
  if (match(&instruction, m_AddLike(m_Value(), m_Value()))) return a + b;
  if (match(&instruction, m_Sub(m_Value(), m_Value()))) return a - b;
  if (match(&instruction, m_Not(m_Value()))) return -(a + b);
  if (match(&instruction, m_c_Mul(m_Value(), m_APInt(factor)))) return (a + b) * factor->getZExtValue();
  if (match(&instruction, m_Shl(m_Value(), m_APInt(factor))) && factor->ult(64)) return a << factor->getZExtValue();
  return std::nullopt;
}

Stride unwrappedStride(const Instruction& instruction, StrideOf strideOf, bool largeRange) {
  if (const auto* address = dyn_cast<GetElementPtrInst>(&instruction))
    return addressStride(*address, strideOf, largeRange);
  if (!isa<SelectInst, BinaryOperator, CastInst, FreezeInst>(instruction)) return std::nullopt;
  SmallVector<int64_t, 3> strides;
  for (const Value* operand : instruction.operand_values()) {
    const Stride stride = strideOf(operand);
    if (!stride) return std::nullopt;
    strides.push_back(*stride);
  }
  if (count(strides, 0) == std::ssize(strides)) return instruction.isIntDivRem() ? Stride() : 0;
  if (isa<BinaryOperator>(instruction)) return arithmeticStride(instruction, strides[0], strides[1]);
  if (isa<SelectInst>(instruction)) return strides[0] == 0 && strides[1] == strides[2] ? strides[1] : Stride();
  if (isa<SExtInst, ZExtInst>(instruction)) return extendsSafely(instruction, strides[0]) ? strides[0] : Stride();
  if (isa<IntToPtrInst>(instruction))
    return instruction.getOperand(0)->getType()->isIntegerTy(64) ? strides[0] : Stride();
  return isa<TruncInst, PtrToIntInst, AddrSpaceCastInst, FreezeInst>(instruction) ? strides[0] : Stride();
}

}  // namespace

Value* narrowIndex(const GetElementPtrInst& address, Value* index, bool largeRange) {
  Value* narrow = nullptr;
  const bool applies = !largeRange && address.isInBounds() && match(index, m_ZExtOrSExt(m_Value(narrow)));
  return applies && narrow->getType()->isIntegerTy(32) ? narrow : nullptr;
}

Stride linearStride(const Instruction& instruction, StrideOf strideOf, bool largeRange) {
  const Type* type = instruction.getType();
  if (!type->isIntOrPtrTy() || type->isIntegerTy(1) || type->getScalarSizeInBits() > 64) return std::nullopt;
  const Stride stride = unwrappedStride(instruction, strideOf, largeRange);
  return stride && type->isIntegerTy() ? SignExtend64(*stride, type->getIntegerBitWidth()) : stride;
}

Value* emitLinearBase(Builder& builder, const Instruction& instruction, StrideOf strideOf,
                      function_ref<Value*(Value*)> baseOf, bool largeRange) {
  Value* first = instruction.getOperand(0);
  if (const auto* address = dyn_cast<GetElementPtrInst>(&instruction)) {
    SmallVector<Value*> indices;
    for (Value* index : address->indices()) {
      indices.push_back(
          builder.CreateSExt(baseOf(usableIndex(*address, index, strideOf, largeRange)), index->getType()));
    }
    return builder.CreateGEP(address->getSourceElementType(), baseOf(first), indices);
  }
  if (isa<SExtInst, ZExtInst>(instruction) && strideOf(first) != 0) {
    // Lane 0 lies below the active lanes when the stride is positive, and above them when it is negative.
    const bool isSigned = strideOf(first) > 0 || !isNonNegativeOperand(instruction);
    return builder.CreateIntCast(baseOf(first), instruction.getType(), isSigned);
  }
  SmallVector<Value*, 3> operands;
  for (Value* operand : instruction.operands()) operands.push_back(baseOf(operand));
  if (match(&instruction, m_DisjointOr(m_Value(), m_Value()))) return builder.CreateAdd(operands[0], operands[1]);
  Instruction* base = instruction.clone();
  for (const auto [index, operand] : enumerate(operands)) base->setOperand(index, operand);
  // Flags such as `nsw` hold for the active lanes, and lane 0 may not be one of them.
  base->dropPoisonGeneratingAnnotations();
  return builder.Insert(base);
}

}  // namespace clarify::compiler
