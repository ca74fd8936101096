#include "compiler/vectorizer/shared_updates.hpp"

#include <llvm/Transforms/Utils/LoopUtils.h>

namespace clarify::compiler {
namespace {

using namespace llvm;

/// How the lanes' operands are combined into one.
RecurKind reductionFor(AtomicRMWInst::BinOp operation) {
  switch (operation) {
    case AtomicRMWInst::Add:
    case AtomicRMWInst::Sub: return RecurKind::Add;
    case AtomicRMWInst::And: return RecurKind::And;
    case AtomicRMWInst::Or: return RecurKind::Or;
    case AtomicRMWInst::Xor: return RecurKind::Xor;
    case AtomicRMWInst::Min: return RecurKind::SMin;
    case AtomicRMWInst::Max: return RecurKind::SMax;
    case AtomicRMWInst::UMin: return RecurKind::UMin;
    case AtomicRMWInst::UMax: return RecurKind::UMax;
    case AtomicRMWInst::FAdd:
    case AtomicRMWInst::FSub: return RecurKind::FAdd;
    case AtomicRMWInst::FMin: return RecurKind::FMin;
    case AtomicRMWInst::FMax: return RecurKind::FMax;
    default: return RecurKind::None;
  }
}

/// The operand that changes nothing, which idle lanes get.
Constant* neutralOperand(RecurKind kind, Type* type) {
  const unsigned bits = type->getScalarSizeInBits();
  switch (kind) {
    case RecurKind::And:
    case RecurKind::UMin: return Constant::getAllOnesValue(type);
    case RecurKind::SMin: return ConstantInt::get(type, APInt::getSignedMaxValue(bits));
    case RecurKind::SMax: return ConstantInt::get(type, APInt::getSignedMinValue(bits));
    case RecurKind::FAdd: return ConstantFP::getNegativeZero(type);
    case RecurKind::FMin:
    case RecurKind::FMax: return ConstantFP::getQNaN(type);
    default: return Constant::getNullValue(type);
  }
}

/// Summing floats among themselves first would round in a way that no order of the work-items does, and differently at
/// each width. So they are added to the old value one by one, and one exchange stores the result.
void addInOrder(Builder& builder, const AtomicRMWInst& update, Value* address, Value* terms) {
  Type* bits = builder.getIntNTy(update.getType()->getScalarSizeInBits());
  Value* first = builder.CreateAlignedLoad(bits, address, update.getAlign());
  BasicBlock* before = builder.GetInsertBlock();
  BasicBlock* attempt = BasicBlock::Create(builder.getContext(), "attempt", before->getParent());
  BasicBlock* done = BasicBlock::Create(builder.getContext(), "added", before->getParent());
  builder.CreateBr(attempt);
  builder.SetInsertPoint(attempt);
  PHINode* old = builder.CreatePHI(bits, 2);
  Value* sum = builder.CreateFAddReduce(builder.CreateBitCast(old, update.getType()), terms);
  Value* outcome = builder.CreateAtomicCmpXchg(address, old, builder.CreateBitCast(sum, bits), update.getAlign(),
                                               update.getOrdering(),
                                               AtomicCmpXchgInst::getStrongestFailureOrdering(update.getOrdering()));
  old->addIncoming(first, before);
  old->addIncoming(builder.CreateExtractValue(outcome, 0), attempt);
  builder.CreateCondBr(builder.CreateExtractValue(outcome, 1), done, attempt);
  builder.SetInsertPoint(done);
}

}  // namespace

bool isSharedUpdate(const Instruction& instruction, const ShapeAnalysis& shapes) {
  const auto* update = dyn_cast<AtomicRMWInst>(&instruction);
  return update && reductionFor(update->getOperation()) != RecurKind::None && update->use_empty() &&
         shapes.of(update->getPointerOperand()).isUniform();
}

void emitSharedUpdate(Lanes& lanes, AtomicRMWInst& update) {
  Builder& builder = lanes.builder;
  const RecurKind kind = reductionFor(update.getOperation());
  Value* address = lanes.base(update.getPointerOperand());
  Value* operands = lanes.vector(update.getValOperand());
  if (update.getOperation() == AtomicRMWInst::FSub) operands = builder.CreateFNeg(operands);
  operands = builder.CreateSelect(lanes.mask, operands, neutralOperand(kind, operands->getType()));
  if (kind == RecurKind::FAdd) return addInOrder(builder, update, address, operands);
  builder.CreateAtomicRMW(update.getOperation(), address, createSimpleTargetReduction(builder, operands, kind),
                          update.getAlign(), update.getOrdering());
}

}  // namespace clarify::compiler
