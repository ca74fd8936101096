#include "compiler/checks/unassigned_flags.hpp"

#include <llvm/IR/IntrinsicInst.h>

#include "compiler/checks/screen_calls.hpp"
#include "compiler/checks/variables.hpp"

namespace clarify::compiler {

using namespace llvm;

namespace {

/// Past this many bytes, the code that looks at each piece of a struct is not worth its compile time.
constexpr uint64_t kLargestUnrolled = 1024;

Type* flagsTypeOf(Type* type) { return type->getWithNewType(Type::getInt1Ty(type->getContext())); }

}  // namespace

UnassignedFlags::UnassignedFlags(Function& function, ProvenanceBuilder& provenance) : provenance_(provenance) {
  for (AllocaInst* variable : instructionsOf<AllocaInst>(function)) {
    if (isOnlyAccessedDirectly(*variable, [&](Value* pointer) { return !provenance.rootsOf(pointer).hasUnknown; }))
      addShadow(*variable);
  }
  for (Instruction& instruction : instructions(function)) {
    auto* load = dyn_cast<LoadInst>(&instruction);
    if (unassignedSite(instruction) ||
        (load && shadows_.contains(provenance.rootsOf(load->getPointerOperand()).onlyVariable)))
      mayBeUnassigned_.insert(&instruction);
  }
  for (size_t next = 0; next < mayBeUnassigned_.size(); ++next) {
    for (const User* user : mayBeUnassigned_[next]->users()) {
      if (isa<PHINode, SelectInst, CastInst, ExtractElementInst, InsertElementInst, ShuffleVectorInst>(user))
        mayBeUnassigned_.insert(user);
    }
  }
}

void UnassignedFlags::addShadow(AllocaInst& variable) {
  const CheckedVariable description = provenance_.describe(variable);
  Builder builder(variable.getNextNode());
  AllocaInst* shadow = shadows_[&variable] =
      builder.CreateAlloca(ArrayType::get(builder.getInt8Ty(), description.size));
  shadow->setAlignment(variable.getAlign());
  const auto fill = [&](uint64_t begin, uint64_t end, uint8_t byte) {
    if (begin >= end) return;
    builder.CreateMemSet(builder.CreatePtrAdd(shadow, builder.getInt64(begin)), builder.getInt8(byte), end - begin,
                         commonAlignment(variable.getAlign(), begin));
  };
  fill(0, description.size, description.name.empty() ? 0 : 0xff);
  if (description.structBytes == 0 || description.size > kLargestUnrolled) return;
  // Padding counts as written.
  for (uint64_t start = 0; start < description.size; start += description.structBytes) {
    uint64_t done = start;
    for (const Field& member : description.members) {
      fill(done, start + member.offset, 0);
      done = start + member.offset + member.size;
    }
    fill(done, start + description.structBytes, 0);
  }
}

Value* UnassignedFlags::shadowAt(Builder& builder, Value* pointer) {
  const Roots& roots = provenance_.rootsOf(pointer);
  AllocaInst* shadow = shadows_.lookup(roots.onlyVariable);
  // Exact code follows a pointer that may be into one of several variables.
  if (!roots.onlyVariable && roots.hasPrivate) emitSuspect(builder, builder.getTrue(), Suspicion::Fault);
  return shadow ? builder.CreatePtrAdd(shadow, provenance_.of(pointer).offset) : nullptr;
}

Value* UnassignedFlags::flagsOf(Value* value) const {
  Value* flags = flags_.lookup(value);
  return flags ? flags : Constant::getNullValue(flagsTypeOf(value->getType()));
}

void UnassignedFlags::use(Builder& builder, Value* value) {
  if (Value* flags = flags_.lookup(value)) emitSuspect(builder, anyOf(builder, flags), Suspicion::Fault);
}

void UnassignedFlags::visitAccess(Builder& builder, const CheckedAccess& access) {
  Instruction& instruction = *access.instruction;
  Value* shadow = shadowAt(builder, access.address());
  for (Value* operand : instruction.operand_values()) {
    if (!shadow || operand != access.stored) use(builder, operand);
  }
  if (!shadow) return;
  const Align alignment(access.site.alignment);
  if (access.stored) {
    builder.CreateAlignedStore(builder.CreateSExt(flagsOf(access.stored), bitsTypeOf(access.stored->getType())), shadow,
                               alignment);
  } else if (access.writes()) {
    builder.CreateMemSet(shadow, builder.getInt8(0), access.site.bytes, alignment);
  } else if (access.site.hasValue) {
    flags_[&instruction] =
        builder.CreateIsNotNull(builder.CreateAlignedLoad(bitsTypeOf(instruction.getType()), shadow, alignment));
  }
}

void UnassignedFlags::visitCopy(Builder& builder, MemIntrinsic& copy) {
  for (Value* operand : copy.args()) use(builder, operand);
  auto* transfer = dyn_cast<MemTransferInst>(&copy);
  Value* to = shadowAt(builder, copy.getRawDest());
  Value* from = transfer ? shadowAt(builder, transfer->getRawSource()) : nullptr;
  if (to && from) {
    builder.CreateMemCpy(to, copy.getDestAlign(), from, transfer->getSourceAlign(), copy.getLength());
  } else if (to) {
    builder.CreateMemSet(to, builder.getInt8(0), copy.getLength(), copy.getDestAlign());
  } else if (from) {
    const uint64_t bytes = cast<ConstantInt>(copy.getLength())->getZExtValue();
    if (bytes > kLargestUnrolled) return emitSuspect(builder, builder.getTrue(), Suspicion::Fault);
    const Align piece = commonAlignment(std::min(transfer->getSourceAlign().valueOrOne(), Align(4)), bytes);
    Type* type = builder.getIntNTy(8 * piece.value());
    Value* unassigned = Constant::getNullValue(type);
    for (uint64_t at = 0; at < bytes; at += piece.value())
      unassigned = builder.CreateOr(
          builder.CreateAlignedLoad(type, builder.CreatePtrAdd(from, builder.getInt64(at)), piece), unassigned);
    emitSuspect(builder, builder.CreateIsNotNull(unassigned), Suspicion::Fault);
  }
}

/// Null if the instruction does more than copy.
Value* UnassignedFlags::flagsOfCopy(Builder& builder, Instruction& instruction) {
  const auto operand = [&](unsigned index) { return flagsOf(instruction.getOperand(index)); };
  switch (instruction.getOpcode()) {
    case Instruction::ExtractElement:
      use(builder, instruction.getOperand(1));
      return builder.CreateExtractElement(operand(0), instruction.getOperand(1));
    case Instruction::InsertElement:
      use(builder, instruction.getOperand(2));
      return builder.CreateInsertElement(operand(0), operand(1), instruction.getOperand(2));
    case Instruction::ShuffleVector:
      return shuffleLike(builder, cast<ShuffleVectorInst>(instruction), operand(0), operand(1));
    case Instruction::Select:
      use(builder, instruction.getOperand(0));
      return builder.CreateSelect(instruction.getOperand(0), operand(1), operand(2));
    case Instruction::SExt:
    case Instruction::ZExt:
    case Instruction::Trunc:
    case Instruction::BitCast:
      return operand(0)->getType() == flagsTypeOf(instruction.getType()) ? operand(0) : nullptr;
    default: return nullptr;
  }
}

void UnassignedFlags::visit(Builder& builder, Instruction& instruction) {
  if (unassignedSite(instruction)) {
    flags_[&instruction] = Constant::getAllOnesValue(flagsTypeOf(instruction.getType()));
  } else if (auto* phi = dyn_cast<PHINode>(&instruction)) {
    if (!mayBeUnassigned_.contains(phi)) return;
    phis_.push_back(phi);
    flags_[phi] = builder.CreatePHI(flagsTypeOf(phi->getType()), 2);
  } else if (any_of(instruction.operand_values(), [&](Value* operand) { return flags_.contains(operand); })) {
    if (Value* flags = flagsOfCopy(builder, instruction)) {
      flags_[&instruction] = flags;
    } else {
      for (Value* operand : instruction.operand_values()) use(builder, operand);
    }
  }
}

void UnassignedFlags::completePhis() {
  for (PHINode* phi : phis_) {
    for (unsigned i = 0; i < phi->getNumIncomingValues(); ++i)
      cast<PHINode>(flags_[phi])->addIncoming(flagsOf(phi->getIncomingValue(i)), phi->getIncomingBlock(i));
  }
}

}  // namespace clarify::compiler
