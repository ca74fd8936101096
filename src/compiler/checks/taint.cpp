#include "compiler/checks/taint.hpp"

#include <llvm/IR/Dominators.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

#include "compiler/checks/provenance.hpp"

namespace clarify::compiler {

using namespace llvm;

namespace {

/// Metadata on the `freeze` that stands for a variable's value before any assignment. It holds the taint to start with.
constexpr StringLiteral kUnassigned = "clarify.unassigned";

bool isClean(const Value* taint) { return isa<Constant>(taint) && cast<Constant>(taint)->isNullValue(); }

/// The larger taint wins, so any taint beats none, and a computed one beats a copied one.
Value* mergeTaints(Builder& builder, Value* a, Value* b) {
  if (!a || isClean(a)) return b;
  return isClean(b) ? a : builder.CreateBinaryIntrinsic(Intrinsic::umax, a, b);
}

/// Converts a taint to another number of elements. Each new element merges the taints of those that it overlaps.
Value* reshape(Builder& builder, Value* taint, Type* type) {
  if (taint->getType() == type) return taint;
  if (isClean(taint)) return Constant::getNullValue(type);
  const Values from = elementsOf(builder, taint);
  const size_t count = elementCount(type);
  Values to(count, nullptr);
  for (size_t i = 0; i < count; ++i) {
    for (size_t j = i * from.size() / count; j * count < (i + 1) * from.size(); ++j)
      to[i] = mergeTaints(builder, to[i], from[j]);
  }
  return fromElements(builder, type, to);
}

}  // namespace

void promoteVariables(Function& function, CheckWriter& writer) {
  // Promoting a variable that holds another's address can make that one promotable, so this repeats.
  while (true) {
    std::vector<AllocaInst*> variables = instructionsOf<AllocaInst>(function);
    std::erase_if(variables, [](const AllocaInst* variable) { return !isAllocaPromotable(variable); });
    if (variables.empty()) return;
    for (AllocaInst* variable : variables) {
      Builder builder(variable->getNextNode());
      Value* first = Constant::getNullValue(variable->getAllocatedType());
      const auto [name, place] = declarationOf(*variable);
      if (!name.empty() && !first->getType()->isAggregateType()) {
        auto* mark = cast<Instruction>(first = builder.CreateFreeze(first));
        const uint32_t site = writer.addSite({.kind = SiteKind::Declaration, .variable = name}, place);
        mark->setMetadata(kUnassigned,
                          MDNode::get(mark->getContext(), ConstantAsMetadata::get(builder.getInt32(site + 1))));
      }
      builder.CreateStore(first, variable);
    }
    DominatorTree dominators(function);
    PromoteMemToReg(variables, dominators);
  }
}

Type* Taints::typeFor(Type* type) {
  Type* word = Type::getInt32Ty(type->getContext());
  return type->isVectorTy() ? type->getWithNewType(word) : word;
}

Taints::Taints(Function& function, ArrayRef<Instruction*> instructions, bool isEnabled) {
  if (!isEnabled) return;
  Builder builder(function.getContext());
  for (Instruction* instruction : instructions) {
    if (instruction->getType()->isVoidTy() || isa<AllocaInst>(instruction)) continue;
    builder.SetInsertPoint(instruction);
    taints_[instruction] = propagate(builder, *instruction);
  }
  for (Instruction* instruction : instructions) {
    const auto* phi = dyn_cast<PHINode>(instruction);
    for (unsigned i = 0; phi && i < phi->getNumIncomingValues(); ++i) {
      cast<PHINode>(of(instruction))->addIncoming(of(phi->getIncomingValue(i)), phi->getIncomingBlock(i));
    }
  }
}

Taints::~Taints() {
  for (const auto& [load, placeholder] : placeholders_) replaceAndErase(*placeholder, placeholder->getOperand(0));
  for (Instruction* mark : marks_) replaceAndErase(*mark, mark->getOperand(0));
}

Value* Taints::of(Value* value) const {
  Value* taint = taints_.lookup(value);
  return taint ? taint : Constant::getNullValue(typeFor(value->getType()));
}

Value* Taints::mergedOf(Builder& builder, Value* value) const {
  return reshape(builder, of(value), builder.getInt32Ty());
}

void Taints::define(const LoadInst& load, Value* taint) {
  Instruction* placeholder = placeholders_.lookup(&load);
  if (!placeholder) return;
  placeholder->setOperand(0, taint);
}

void Taints::rename(const Value& before, const Value& after) {
  if (Value* taint = taints_.lookup(&before)) taints_[&after] = taint;
}

Value* Taints::taintOfArithmetic(Builder& builder, Instruction& instruction) const {
  Type* type = typeFor(instruction.getType());
  Value* taint = Constant::getNullValue(type);
  for (Value* operand : instruction.operand_values())
    taint = mergeTaints(builder, taint, reshape(builder, of(operand), type));
  if (isClean(taint)) return taint;
  return builder.CreateSelect(builder.CreateIsNull(taint), taint, builder.CreateOr(taint, kComputedTaint));
}

Value* Taints::propagate(Builder& builder, Instruction& instruction) {
  Type* type = typeFor(instruction.getType());
  const auto operand = [&](unsigned index) { return of(instruction.getOperand(index)); };
  if (const MDNode* mark = instruction.getMetadata(kUnassigned)) {
    marks_.push_back(&instruction);
    return ConstantInt::get(type, mdconst::extract<ConstantInt>(mark->getOperand(0))->getZExtValue());
  }
  if (instruction.getType()->isAggregateType() || instruction.isAtomic()) return Constant::getNullValue(type);
  switch (instruction.getOpcode()) {
    case Instruction::PHI: return builder.CreatePHI(type, 2);
    case Instruction::Load:
      builder.SetInsertPoint(instruction.getNextNode());
      return placeholders_[&instruction] = cast<Instruction>(builder.CreateFreeze(Constant::getNullValue(type)));
    case Instruction::ExtractElement:
      return mergeTaints(builder, builder.CreateExtractElement(operand(0), instruction.getOperand(1)), operand(1));
    case Instruction::InsertElement:
      return builder.CreateInsertElement(operand(0), operand(1), instruction.getOperand(2));
    case Instruction::ShuffleVector: {
      // An element that the mask leaves out is padding.
      const auto& shuffle = cast<ShuffleVectorInst>(instruction);
      SmallVector<int> kept;
      for (const auto [index, pick] : enumerate(shuffle.getShuffleMask()))
        kept.push_back(static_cast<int>(pick < 0 ? index + elementCount(type) : index));
      return builder.CreateShuffleVector(builder.CreateShuffleVector(operand(0), operand(1), shuffle.getShuffleMask()),
                                         Constant::getNullValue(type), kept);
    }
    case Instruction::Select: {
      Value* decided = reshape(builder, operand(0), type);
      Value* chosen = builder.CreateSelect(instruction.getOperand(0), operand(1), operand(2));
      return isClean(decided) ? chosen
                              : builder.CreateSelect(builder.CreateIsNull(decided), chosen,
                                                     builder.CreateOr(decided, kComputedTaint));
    }
    // These count as copies and not as computations, since C promotes a narrow integer even to copy it.
    case Instruction::SExt:
    case Instruction::ZExt:
    case Instruction::Trunc:
    case Instruction::BitCast:
    case Instruction::AddrSpaceCast:
    case Instruction::Freeze: return reshape(builder, operand(0), type);
    default: return taintOfArithmetic(builder, instruction);
  }
}

}  // namespace clarify::compiler
