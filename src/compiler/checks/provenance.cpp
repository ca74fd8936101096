#include "compiler/checks/provenance.hpp"

#include <llvm/Analysis/Utils/Local.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/DebugInfo.h>

#include "compiler/primitives.hpp"

namespace clarify::compiler {

using namespace llvm;

namespace {

constexpr std::array kMembers = {&Provenance::object, &Provenance::offset, &Provenance::size, &Provenance::flags};

CheckedVariable describe(const GlobalVariable& variable) {
  // Clang names a variable of a function FUNCTION.VARIABLE.
  StringRef name = variable.getName().drop_while([](char character) { return character == '.'; });
  if (name.consume_front("__const.") || name.contains('.')) name = name.split('.').second.split('.').first;
  const unsigned space = variable.getAddressSpace();
  const MemorySpace shared = space == kLocalSpace ? MemorySpace::Local : MemorySpace::Global;
  return {name.str(), variable.isConstant() ? MemorySpace::Constant : shared,
          variable.getDataLayout().getTypeAllocSize(variable.getValueType())};
}

Provenance atOffsetIn(Builder& builder, Value* object, Value* offset) {
  return {object, offset, CheckWriter::objectMember(builder, object, offsetof(CheckedObject, size)),
          CheckWriter::objectMember(builder, object, offsetof(CheckedObject, flags))};
}

Provenance atAddressIn(Builder& builder, Value* object, Value* address) {
  return atOffsetIn(
      builder, object,
      builder.CreateSub(address, CheckWriter::objectMember(builder, object, offsetof(CheckedObject, base))));
}

Provenance lookUpByAddress(Builder& builder, Value* pointer) {
  // The checker does not know the addresses of constants, nor in debuggable code those of variables.
  const bool mayBeUnknown = pointer->getType()->getPointerAddressSpace() != kGlobalSpace;
  Value* address = builder.CreatePtrToInt(pointer, builder.getInt64Ty());
  return atAddressIn(builder,
                     CheckWriter::call(builder, CheckWriter::Hook::Locate, {address, builder.getInt32(mayBeUnknown)}),
                     address);
}

/// A parameter that points to shared virtual memory may point into the middle of its allocation.
Provenance ofParameter(Builder& builder, Argument& parameter, Value* object) {
  if (!is_contained({kGlobalSpace, kConstantSpace}, parameter.getType()->getPointerAddressSpace()))
    return atOffsetIn(builder, object, builder.getInt64(0));
  return atAddressIn(builder, object, builder.CreatePtrToInt(&parameter, builder.getInt64Ty()));
}

}  // namespace

SmallVector<const Value*> rootsOf(const Value* pointer) {
  SmallVector<const Value*> roots;
  getUnderlyingObjects(pointer, roots, nullptr, /*MaxLookup=*/0);
  return roots;
}

std::pair<std::string, DebugLoc> declarationOf(AllocaInst& variable) {
  const auto declarations = findDVRDeclares(&variable);
  if (declarations.empty()) return {};
  return {declarations.front()->getVariable()->getName().str(), declarations.front()->getDebugLoc()};
}

void ProvenanceBuilder::noteAccess(const Value* pointer, bool writes) {
  CheckTables& tables = writer_.tables;
  std::vector<bool>& accessed = writes ? tables.isWritten : tables.isRead;
  for (const Value* root : rootsOf(pointer)) {
    if (isa<AllocaInst, Constant>(root)) continue;
    if (isa<Argument>(root) && numbers_.contains(root)) {
      accessed[numbers_[root]] = true;
    } else if (is_contained({kGlobalSpace, kGenericSpace, kConstantSpace}, root->getType()->getPointerAddressSpace())) {
      tables.followsUnknownPointers = true;
      accessed.assign(accessed.size(), true);
    }
  }
}

Provenance ProvenanceBuilder::of(Value* pointer) {
  if (const auto found = known_.find(pointer); found != known_.end()) return found->second;
  const Provenance provenance = compute(pointer);
  return known_[pointer] = provenance;
}

Provenance ProvenanceBuilder::ofVariable(Builder& builder, Value& variable, CheckedVariable description) {
  const bool isShared = description.space == MemorySpace::Local || description.space == MemorySpace::Global;
  const uint64_t fixedFlags = description.space == MemorySpace::Constant ? kIsReadOnly : 0;
  const uint64_t size = description.size;
  const auto [number, isNew] = numbers_.try_emplace(&variable, parameterCount_ + writer_.tables.variables.size());
  if (isNew) writer_.tables.variables.push_back(std::move(description));
  return {builder.getInt32(number->second), builder.getInt64(0), builder.getInt64(size),
          builder.getInt64(isShared ? kTracksReads | kTracksWrites : fixedFlags)};
}

Provenance ProvenanceBuilder::ofPhi(PHINode& phi) {
  Builder builder(&phi);
  Provenance merged{builder.CreatePHI(builder.getInt32Ty(), 2), builder.CreatePHI(builder.getInt64Ty(), 2),
                    builder.CreatePHI(builder.getInt64Ty(), 2), builder.CreatePHI(builder.getInt64Ty(), 2)};
  known_[&phi] = merged;
  for (unsigned i = 0; i < phi.getNumIncomingValues(); ++i) {
    const Provenance incoming = of(phi.getIncomingValue(i));
    for (const auto member : kMembers)
      cast<PHINode>(merged.*member)->addIncoming(incoming.*member, phi.getIncomingBlock(i));
  }
  return merged;
}

Provenance ProvenanceBuilder::compute(Value* pointer) {
  if (auto* phi = dyn_cast<PHINode>(pointer)) return ofPhi(*phi);
  if (isa<AddrSpaceCastOperator, FreezeInst>(pointer) || calleeName(*pointer).starts_with("library.__to_")) {
    return of(cast<User>(pointer)->getOperand(0));
  }
  Builder builder(pointer->getContext());
  if (auto* variable = dyn_cast<GlobalVariable>(pointer)) return ofVariable(builder, *variable, describe(*variable));
  if (auto* variable = dyn_cast<AllocaInst>(pointer)) {
    return ofVariable(builder, *variable,
                      {declarationOf(*variable).first, MemorySpace::Private,
                       *variable->getAllocationSize(variable->getDataLayout())});
  }
  if (isa<Constant>(pointer) && !isa<GEPOperator>(pointer)) {
    return {builder.getInt32(kNoObject), builder.getInt64(0), builder.getInt64(0), builder.getInt64(0)};
  }
  if (auto* instruction = dyn_cast<Instruction>(pointer)) builder.SetInsertPoint(instruction->getNextNode());
  if (auto* argument = dyn_cast<Argument>(pointer)) {
    builder.SetInsertPoint(&*argument->getParent()->getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
    builder.SetCurrentDebugLocation({});
    if (numbers_.contains(argument)) return ofParameter(builder, *argument, builder.getInt32(numbers_[argument]));
  }
  if (auto* step = dyn_cast<GEPOperator>(pointer)) {
    // The code for the operand's provenance is inserted right after the operand, so it dominates this point.
    Provenance moved = of(step->getPointerOperand());
    moved.offset = builder.CreateAdd(moved.offset, emitGEPOffset(&builder, layout_, step, /*NoAssumptions=*/true));
    return moved;
  }
  if (auto* select = dyn_cast<SelectInst>(pointer)) {
    Provenance chosen = of(select->getTrueValue());
    const Provenance other = of(select->getFalseValue());
    for (const auto member : kMembers)
      chosen.*member = builder.CreateSelect(select->getCondition(), chosen.*member, other.*member);
    return chosen;
  }
  return lookUpByAddress(builder, pointer);
}

}  // namespace clarify::compiler
