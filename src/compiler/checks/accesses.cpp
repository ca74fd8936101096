#include "compiler/checks/accesses.hpp"

#include <llvm/ADT/PostOrderIterator.h>

#include "compiler/checks/variables.hpp"
#include "compiler/frontend/vector_components.hpp"

namespace clarify::compiler {

using namespace llvm;

namespace {

SiteKind kindOf(const Instruction& access) {
  if (isa<LoadInst>(access)) return access.isAtomic() ? SiteKind::AtomicRead : SiteKind::Read;
  if (isa<StoreInst>(access)) return access.isAtomic() ? SiteKind::AtomicWrite : SiteKind::Write;
  const auto* update = dyn_cast<AtomicRMWInst>(&access);
  if (!update) return SiteKind::AtomicUpdate;
  // These do not depend on the old value, so they may be the first write.
  const auto* operand = dyn_cast<Constant>(update->getValOperand());
  const bool clears = update->getOperation() == AtomicRMWInst::And && operand && operand->isNullValue();
  const bool replaces = clears || update->getOperation() == AtomicRMWInst::Xchg;
  return replaces && update->use_empty() ? SiteKind::AtomicWrite : SiteKind::AtomicUpdate;
}

Align alignmentOf(Instruction& access) {
  if (const auto* update = dyn_cast<AtomicRMWInst>(&access)) return update->getAlign();
  if (const auto* exchange = dyn_cast<AtomicCmpXchgInst>(&access)) return exchange->getAlign();
  return getLoadStoreAlignment(&access);
}

/// Whether the source spells the two values alike, as it does when it names `sums[i]` twice.
bool isSameExpression(const Value* a, const Value* b, unsigned depth = 0) {
  constexpr unsigned kDeepest = 6;
  a = a->stripPointerCasts();
  b = b->stripPointerCasts();
  if (a == b) return true;
  const auto* first = dyn_cast<Instruction>(a);
  const auto* second = dyn_cast<Instruction>(b);
  if (!first || !second || depth == kDeepest || isa<PHINode, AllocaInst>(first) || !first->isSameOperationAs(second))
    return false;
  return all_of(zip(first->operand_values(), second->operand_values()),
                [&](const auto& pair) { return isSameExpression(std::get<0>(pair), std::get<1>(pair), depth + 1); });
}

const Value* withoutConversion(const Value* value) {
  return isa<CastInst>(value) ? cast<CastInst>(value)->getOperand(0) : value;
}

/// As in `*sum += x`. If a warp does that to one place, all but one of the terms are lost.
bool addsToOldValue(const StoreInst& store) {
  const auto* sum = dyn_cast<BinaryOperator>(withoutConversion(store.getValueOperand()));
  return sum && any_of(sum->operand_values(), [&](const Value* term) {
           const auto* old = dyn_cast<LoadInst>(withoutConversion(term));
           return old && isSameExpression(old->getPointerOperand(), store.getPointerOperand());
         });
}

struct Member {
  StructType* record = nullptr;
  unsigned index = 0;
};

constexpr StringLiteral kFirstMemberOf = "clarify.first_member_of";

/// The member of a struct that the pointer is the address of, as its `user` sees it. Clang uses a variable's own
/// address for its first member, and inlining does so for every struct.
Member memberAt(Value* pointer, const GEPOperator* user) {
  const auto* subscript = dyn_cast_if_present<Instruction>(user);
  if (const MDNode* mark = subscript ? subscript->getMetadata(kFirstMemberOf) : nullptr;
      mark && user->getPointerOperand() == pointer)
    return {cast<StructType>(mdconst::extract<Constant>(mark->getOperand(0))->getType()), 0};
  if (const auto* variable = dyn_cast<GlobalVariable>(pointer)) {
    auto* record = dyn_cast<StructType>(variable->getValueType());
    const bool isFirst =
        record && user && record->getNumElements() != 0 && record->getElementType(0) == user->getSourceElementType();
    return isFirst ? Member{record, 0} : Member();
  }
  const auto* step = dyn_cast<GEPOperator>(pointer);
  auto* record = step && step->getNumIndices() == 2 ? dyn_cast<StructType>(step->getSourceElementType()) : nullptr;
  if (!record) return {};
  return {record, static_cast<unsigned>(cast<ConstantInt>(step->getOperand(2))->getZExtValue())};
}

}  // namespace

void markFirstMembers(Function& function) {
  for (GetElementPtrInst* subscript : instructionsOf<GetElementPtrInst>(function)) {
    const auto [record, index] = memberAt(subscript->getPointerOperand(), cast<GEPOperator>(subscript));
    if (!record || index != 0 || !subscript->getSourceElementType()->isArrayTy()) continue;
    subscript->setMetadata(kFirstMemberOf,
                           MDNode::get(function.getContext(), ConstantAsMetadata::get(PoisonValue::get(record))));
  }
}

AccessDescriber::AccessDescriber(Function& function, CheckWriter& writer, ProvenanceBuilder& provenance)
    : function_(function), writer_(writer), provenance_(provenance) {
  for (const AtomicCmpXchgInst* exchange : instructionsOf<AtomicCmpXchgInst>(function))
    exchanged_.push_back(exchange->getPointerOperand());
  for (const StoreInst* store : instructionsOf<StoreInst>(function)) {
    if (writer.tables.isInLockstep && store->isVolatile() && addsToOldValue(*store)) plainUpdates_.insert(store);
  }
}

std::optional<CheckedAccess> AccessDescriber::describe(Instruction& instruction) const {
  if (!isa<LoadInst, StoreInst, AtomicRMWInst, AtomicCmpXchgInst>(instruction)) return std::nullopt;
  const unsigned operand = isa<StoreInst>(instruction) ? 1 : 0;
  Value* value = isa<LoadInst>(instruction) ? &instruction : instruction.getOperand(1 - operand);
  const uint64_t bytes = writer_.layout.getTypeStoreSize(value->getType());
  const uint32_t vectorBytes = sizeOfEnclosingVector(instruction);
  const SiteKind kind = kindOf(instruction);
  const auto isAddress = [&](const Value* other) { return isSameExpression(instruction.getOperand(operand), other); };
  const uint64_t alignment =
      std::min(alignmentOf(instruction).value(), PowerOf2Ceil(vectorBytes ? vectorBytes : bytes));
  const bool hasValue = !instruction.isAtomic() && !value->getType()->isAggregateType() && bytes <= kLargestValue;
  const bool isVolatile = instruction.isVolatile() && !plainUpdates_.contains(&instruction);
  return CheckedAccess{&instruction,
                       operand,
                       kind == SiteKind::Write && hasValue ? value : nullptr,
                       {.kind = kind,
                        .bytes = static_cast<uint32_t>(bytes),
                        .elements = elementCount(value->getType()),
                        .alignment = static_cast<uint32_t>(alignment),
                        .vectorBytes = vectorBytes,
                        .isVolatile = isVolatile || (kind == SiteKind::Read && any_of(exchanged_, isAddress)),
                        .hasValue = hasValue}};
}

void AccessDescriber::checkMemberArrays(Builder& builder, Value* address, Value* bytes) {
  const GEPOperator* user = nullptr;
  for (Value* pointer = address; pointer;) {
    const auto [record, index] = memberAt(pointer, user);
    auto* array = record ? dyn_cast<ArrayType>(record->getElementType(index)) : nullptr;
    // A last member with one element is the old way to write an array of any length.
    if (array && user && (array->getNumElements() > 1 || index + 1 < record->getNumElements())) {
      const DataLayout& layout = writer_.layout;
      const uint64_t size = layout.getTypeAllocSize(array);
      if (!debugInfo_ && !writer_.isScreening) debugInfo_.emplace().processModule(*function_.getParent());
      const StringRef type = record->hasName() ? record->getName().split('.').second.split('.').first : "";
      const std::string name = debugInfo_
                                   ? nameOfMemberArray(*debugInfo_, type, layout.getTypeAllocSize(record),
                                                       layout.getStructLayout(record)->getElementOffset(index), size)
                                   : "";
      Value* offset = builder.CreateSub(provenance_.of(address).offset, provenance_.of(pointer).offset);
      writer_.reportIf(
          builder, isOutside(builder, offset, bytes, builder.getInt64(size)), Check::Bounds,
          {.kind = SiteKind::MemberArray, .name = name},
          {offset, builder.getInt64(size), builder.getInt64(layout.getTypeAllocSize(array->getElementType()))});
    }
    if (isa<GEPOperator>(pointer)) user = cast<GEPOperator>(pointer);
    pointer = isa<GEPOperator, AddrSpaceCastOperator>(pointer) ? cast<User>(pointer)->getOperand(0) : nullptr;
  }
}

Value* isOutside(Builder& builder, Value* offset, Value* bytes, Value* size) {
  Value* end = builder.CreateSelect(builder.CreateICmpUGT(bytes, size), builder.getInt64(0),
                                    builder.CreateSub(builder.CreateAdd(size, builder.getInt64(1)), bytes));
  return builder.CreateICmpUGE(offset, end);
}

std::vector<Instruction*> inOrderOfUse(Function& function) {
  std::vector<Instruction*> instructions;
  for (BasicBlock* block : ReversePostOrderTraversal<Function*>(&function)) {
    for (Instruction& instruction : *block) {
      // The checks' own loads are the only ones that are marked as invariant.
      if (!isCheckCall(instruction) && !instruction.hasMetadata(LLVMContext::MD_invariant_load))
        instructions.push_back(&instruction);
    }
  }
  return instructions;
}

}  // namespace clarify::compiler
