#include "compiler/checks/memory_checks.hpp"

#include <llvm/ADT/SetVector.h>

#include "compiler/frontend/vector_components.hpp"
#include "compiler/primitives.hpp"

namespace clarify::compiler {

using namespace llvm;

namespace {

using Hook = CheckWriter::Hook;

bool isGroupCopy(const Instruction& instruction) { return calleeName(instruction) == "library.__library_group_copy"; }

/// Whether the variable's address never escapes, so that its shadow would not miss a write.
bool isOnlyAccessedDirectly(AllocaInst& variable) {
  SetVector<const Value*> addresses;
  addresses.insert(&variable);
  for (size_t next = 0; next < addresses.size(); ++next) {
    for (const Use& use : addresses[next]->uses()) {
      const User* user = use.getUser();
      if (isa<GetElementPtrInst, AddrSpaceCastInst>(user) ||
          (isa<PHINode, SelectInst>(user) && rootsOf(user).size() == 1)) {
        addresses.insert(user);
      } else if (!isa<LoadInst, MemIntrinsic, ICmpInst>(user) && (!isa<StoreInst>(user) || use.getOperandNo() != 1)) {
        return false;
      }
    }
  }
  return true;
}

/// The integer type, or vector of integers, with the same element size.
Type* bitsTypeOf(Type* type, const DataLayout& layout) {
  Type* element = IntegerType::get(type->getContext(), layout.getTypeStoreSizeInBits(type->getScalarType()));
  return type->isVectorTy() ? type->getWithNewType(element) : element;
}

/// The value as the `access` hook takes it: as 64 bits, or as zero if it is larger.
Value* bitsOf(Builder& builder, Value* value, uint64_t bytes) {
  Type* type = value->getType();
  if (type->isPointerTy()) return builder.CreatePtrToInt(value, builder.getInt64Ty());
  if (bytes > sizeof(uint64_t) || type->isAggregateType()) return builder.getInt64(0);
  return builder.CreateZExt(
      builder.CreateBitCast(builder.CreateFreeze(value), builder.getIntNTy(type->getPrimitiveSizeInBits())),
      builder.getInt64Ty());
}

/// A mask with a bit for each element that is uninitialised.
Value* uninitialisedMask(Builder& builder, Value* taint) {
  Value* bits = builder.getInt32(0);
  for (const auto [index, element] : enumerate(elementsOf(builder, taint))) {
    bits = builder.CreateOr(
        builder.CreateSelect(builder.CreateIsNull(element), builder.getInt32(0), builder.getInt32(1U << index)), bits);
  }
  return bits;
}

Value* hasFlag(Builder& builder, const Provenance& provenance, uint64_t flag) {
  return builder.CreateIsNotNull(builder.CreateAnd(provenance.flags, flag));
}

SiteKind kindOf(const Instruction& access) {
  if (isa<LoadInst>(access)) return access.isAtomic() ? SiteKind::AtomicRead : SiteKind::Read;
  return access.isAtomic() ? SiteKind::AtomicUpdate : SiteKind::Write;
}

Align alignmentOf(Instruction& access) {
  if (const auto* update = dyn_cast<AtomicRMWInst>(&access)) return update->getAlign();
  if (const auto* exchange = dyn_cast<AtomicCmpXchgInst>(&access)) return exchange->getAlign();
  return getLoadStoreAlignment(&access);
}

}  // namespace

MemoryChecks::MemoryChecks(Function& function, ArrayRef<Instruction*> instructions, CheckWriter& writer,
                           ProvenanceBuilder& provenance, Taints& taints, bool tracksUninitialised)
    : layout_(function.getDataLayout()), writer_(writer), provenance_(provenance), taints_(taints) {
  for (Instruction* instruction : instructions) {
    auto* variable = dyn_cast<AllocaInst>(instruction);
    if (variable && tracksUninitialised && isOnlyAccessedDirectly(*variable)) addShadow(*variable);
  }
  for (Instruction* instruction : instructions) {
    const bool isCopy = isa<MemTransferInst>(instruction) || isGroupCopy(*instruction);
    if (isa<LoadInst>(instruction)) recordPointer(*instruction, 0, true, false);
    if (isa<StoreInst>(instruction)) recordPointer(*instruction, 1, false, true);
    if (isa<AtomicRMWInst, AtomicCmpXchgInst>(instruction)) recordPointer(*instruction, 0, true, true);
    if (isCopy || isa<MemSetInst>(instruction)) recordPointer(*instruction, 0, false, true);
    if (isCopy) recordPointer(*instruction, 1, true, false);
  }
}

void MemoryChecks::addShadow(AllocaInst& variable) {
  Builder builder(variable.getNextNode());
  const uint64_t bytes = *variable.getAllocationSize(layout_);
  AllocaInst* shadow = builder.CreateAlloca(ArrayType::get(builder.getInt8Ty(), bytes));
  shadow->setAlignment(variable.getAlign());
  builder.CreateMemSet(shadow, builder.getInt8(0xff), bytes, variable.getAlign());
  shadows_[&variable] = {shadow, declarationOf(variable).first};
}

void MemoryChecks::recordPointer(Instruction& access, unsigned operand, bool reads, bool writes) {
  Value* address = access.getOperand(operand);
  if (reads) provenance_.noteAccess(address, false);
  if (writes) provenance_.noteAccess(address, true);
  const SmallVector<const Value*> roots = rootsOf(address);
  const auto isUntracked = [](const Value* root) {
    return isa<AllocaInst>(root) || (isa<GlobalVariable>(root) && cast<GlobalVariable>(root)->isConstant());
  };
  const auto mayBeGlobal = [](const Value* root) { return root->getType()->getPointerAddressSpace() == kGlobalSpace; };
  Pointer& pointer =
      pointers_[{&access, operand}] = {provenance_.of(address), all_of(roots, isUntracked), any_of(roots, mayBeGlobal)};
  if (roots.size() == 1) std::tie(pointer.shadow, pointer.variable) = shadows_.lookup(roots.front());
}

Value* MemoryChecks::shadowAt(Builder& builder, const Pointer& pointer) {
  return pointer.shadow ? builder.CreatePtrAdd(pointer.shadow, pointer.provenance.offset)
                        : ConstantPointerNull::get(builder.getPtrTy());
}

/// The hooks get null for a private variable, since passing its address would keep it from being promoted to registers.
Value* MemoryChecks::addressFor(Builder& builder, const Pointer& pointer, Value* address) {
  return pointer.isUntracked ? ConstantPointerNull::get(builder.getPtrTy())
                             : builder.CreateAddrSpaceCast(address, builder.getPtrTy());
}

Value* MemoryChecks::isAllowed(Builder& builder, const Provenance& provenance, Value* bytes, bool writes) {
  // Only the final comparison depends on the offset, so LLVM can hoist the rest out of loops.
  Value* end = builder.CreateAdd(provenance.size, builder.getInt64(1));
  Value* limit = builder.CreateSelect(builder.CreateICmpUGT(bytes, provenance.size), builder.getInt64(0),
                                      builder.CreateSub(end, bytes));
  if (writes) limit = builder.CreateSelect(hasFlag(builder, provenance, kIsReadOnly), builder.getInt64(0), limit);
  return builder.CreateICmpULT(provenance.offset, limit);
}

void MemoryChecks::checkUse(Instruction& user, Value* value, SiteKind kind) {
  Builder builder(&user);
  Value* taint = taints_.mergedOf(builder, value);
  writer_.notifyIf(builder.CreateICmpUGE(taint, builder.getInt32(kind == SiteKind::Result ? kComputedTaint : 1)), user,
                   kind, taint);
}

void MemoryChecks::checkAccess(Instruction& access) {
  const unsigned operand = isa<StoreInst>(access) ? 1 : 0;
  const Pointer& pointer = pointers_.at({&access, operand});
  const Provenance& provenance = pointer.provenance;
  auto* load = dyn_cast<LoadInst>(&access);
  Value* value = load ? nullptr : access.getOperand(1 - operand);
  Type* type = load ? load->getType() : value->getType();
  const uint64_t bytes = layout_.getTypeStoreSize(type);
  const uint32_t vectorBytes = sizeOfEnclosingVector(access);
  const uint64_t alignment = std::min(alignmentOf(access).value(), PowerOf2Ceil(vectorBytes ? vectorBytes : bytes));
  const uint32_t site = writer_.addSite({.kind = kindOf(access),
                                         .bytes = static_cast<uint32_t>(bytes),
                                         .elements = elementCount(type),
                                         .alignment = static_cast<uint32_t>(alignment),
                                         .vectorBytes = vectorBytes,
                                         .variable = pointer.variable},
                                        access.getDebugLoc());

  checkUse(access, access.getOperand(operand), SiteKind::Address);
  if (value && pointer.mayBeGlobal) checkUse(access, value, SiteKind::Result);
  Builder builder(&access);
  Value* allowed = isAllowed(builder, provenance, builder.getInt64(bytes), !load);
  Value* isMisaligned = builder.CreateIsNotNull(builder.CreateAnd(provenance.offset, alignment - 1));
  Value* isTracked = hasFlag(builder, provenance, load ? kTracksReads : kTracksWrites);
  Value* needsChecker = builder.CreateOr(builder.CreateOr(builder.CreateNot(allowed), isMisaligned), isTracked);
  Value* unwritten = emitIf(needsChecker, access, [&](Builder& slowPath) {
    Value* taint = value ? taints_.of(value) : slowPath.getInt32(0);
    // A result that was reported counts as written, so that its readers are not reported too.
    if (pointer.mayBeGlobal) {
      Value* isOnlyCopied = slowPath.CreateICmpULT(taint, ConstantInt::get(taint->getType(), kComputedTaint));
      taint = slowPath.CreateSelect(isOnlyCopied, taint, Constant::getNullValue(taint->getType()));
    }
    return CheckWriter::call(
        slowPath, Hook::Access,
        {slowPath.getInt32(site), provenance.object, provenance.offset,
         addressFor(slowPath, pointer, access.getOperand(operand)),
         value ? bitsOf(slowPath, value, bytes) : slowPath.getInt64(0), uninitialisedMask(slowPath, taint)});
  });

  if (load) defineTaintOfLoad(*load, pointer, allowed, unwritten, site);
  if (value && pointer.shadow) {
    Type* bits = type->isAggregateType() ? builder.getIntNTy(8 * bytes) : bitsTypeOf(type, layout_);
    emitIf(allowed, access, [&](Builder& inner) -> Value* {
      inner.CreateAlignedStore(inner.CreateSExt(inner.CreateIsNotNull(taints_.of(value)), bits),
                               shadowAt(inner, pointer), alignmentOf(access));
      return nullptr;
    });
  }
  if (Value* result = executeOnlyIf(access, allowed); load) taints_.rename(*load, *result);
}

void MemoryChecks::defineTaintOfLoad(LoadInst& load, const Pointer& pointer, Value* allowed, Value* unwritten,
                                     uint32_t site) {
  Type* type = load.getType();
  if (type->isAggregateType()) return;
  Value* shadow = nullptr;
  if (pointer.shadow) {
    shadow = emitIf(allowed, load, [&](Builder& builder) {
      return builder.CreateAlignedLoad(bitsTypeOf(type, layout_), shadowAt(builder, pointer), load.getAlign());
    });
  }
  Builder builder(&load);
  Type* taintType = Taints::typeFor(type);
  if (!shadow && unwritten && !pointer.isUntracked) {
    Values bits;
    for (unsigned i = 0; i < elementCount(type); ++i) bits.push_back(builder.CreateAnd(unwritten, 1U << i));
    shadow = fromElements(builder, taintType, bits);
  }
  if (shadow)
    taints_.define(load, builder.CreateSelect(builder.CreateIsNull(shadow), Constant::getNullValue(taintType),
                                              ConstantInt::get(taintType, site + 1)));
}

Value* MemoryChecks::callCopyHook(Builder& builder, Instruction& copy, ArrayRef<Value*> shape) {
  SmallVector<Value*> arguments = {builder.getInt32(writer_.addCopySites(copy.getDebugLoc()))};
  for (const unsigned operand : {0, 1}) {
    const Pointer nothing{{builder.getInt32(kNoObject), builder.getInt64(0)}, true};
    const Pointer& side = pointers_.contains({&copy, operand}) ? pointers_.at({&copy, operand}) : nothing;
    // A fill has no source. A special offset distinguishes that from a copy through a null pointer.
    Value* offset = &side == &nothing ? builder.getInt64(kNoSource) : side.provenance.offset;
    arguments.append(
        {side.provenance.object, offset, addressFor(builder, side, copy.getOperand(operand)), shadowAt(builder, side)});
  }
  append_range(arguments, shape);
  return CheckWriter::call(builder, Hook::Copy, arguments);
}

void MemoryChecks::checkCopy(MemIntrinsic& copy) {
  const Pointer& to = pointers_.at({&copy, 0});
  const Pointer* from = isa<MemTransferInst>(copy) ? &pointers_.at({&copy, 1}) : nullptr;
  checkUse(copy, copy.getRawDest(), SiteKind::Address);
  if (from) checkUse(copy, copy.getOperand(1), SiteKind::Address);
  Builder builder(&copy);
  Value* bytes = builder.CreateZExt(copy.getLength(), builder.getInt64Ty());
  Value* mayWrite = isAllowed(builder, to.provenance, bytes, true);
  Value* allowed = from ? builder.CreateAnd(mayWrite, isAllowed(builder, from->provenance, bytes, false)) : mayWrite;
  const bool isUntracked = to.isUntracked && (!from || from->isUntracked);
  emitIf(isUntracked ? builder.CreateNot(allowed) : builder.getTrue(), copy, [&](Builder& slowPath) -> Value* {
    callCopyHook(slowPath, copy, {bytes, slowPath.getInt64(1), slowPath.getInt64(1), slowPath.getInt64(1)});
    return nullptr;
  });
  if (isUntracked && to.shadow) {
    emitIf(allowed, copy, [&](Builder& inner) -> Value* {
      from && from->shadow ? inner.CreateMemMove(shadowAt(inner, to), copy.getDestAlign(), shadowAt(inner, *from),
                                                 cast<MemTransferInst>(copy).getSourceAlign(), bytes)
                           : inner.CreateMemSet(shadowAt(inner, to), inner.getInt8(0), bytes, copy.getDestAlign());
      return nullptr;
    });
  }
  builder.SetInsertPoint(&copy);
  emitIf(builder.CreateAnd(builder.CreateNot(allowed), mayWrite), copy, [&](Builder& slowPath) -> Value* {
    slowPath.CreateMemSet(copy.getRawDest(), slowPath.getInt8(0), bytes, copy.getDestAlign());
    return nullptr;
  });
  executeOnlyIf(copy, allowed);
}

void MemoryChecks::checkGroupCopy(CallInst& call) {
  Builder builder(&call);
  Value* isAllowed = emitIf(builder.CreateIsNull(CheckWriter::itemIndex(builder)), call, [&](Builder& first) {
    return callCopyHook(first, call,
                        {call.getArgOperand(3), call.getArgOperand(2), call.getArgOperand(4), call.getArgOperand(5)});
  });
  executeOnlyIf(call, Builder(&call).CreateIsNotNull(isAllowed));
}

}  // namespace clarify::compiler
