#include "compiler/checks/provenance.hpp"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/Utils/Local.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Support/KnownBits.h>

#include "compiler/checks/variables.hpp"
#include "compiler/link/program_variables.hpp"
#include "compiler/primitives.hpp"
#include "compiler/source_names.hpp"

namespace clarify::compiler {

using namespace llvm;

namespace {

constexpr std::array kMembers = {&Provenance::object, &Provenance::offset, &Provenance::size};
/// Metadata on a variable in local memory, with its index in CheckTables::variables.
constexpr StringLiteral kVariableIndex = "clarify.checked";

CheckedVariable describeGlobal(const GlobalVariable& variable) {
  const MemorySpace shared = variable.getAddressSpace() == kLocalSpace ? MemorySpace::Local : MemorySpace::Global;
  return {variableName(variable.getName()), variable.isConstant() ? MemorySpace::Constant : shared,
          variable.getDataLayout().getTypeAllocSize(variable.getValueType()),
          programVariableOffset(variable).value_or(kNotPlaced)};
}

/// The one pointer from which an integer is computed by adding, subtracting and rounding, or null.
Value* pointerBehind(Value* integer, unsigned depth = 0) {
  constexpr unsigned kDeepest = 6;
  if (auto* conversion = dyn_cast<PtrToIntOperator>(integer)) return conversion->getPointerOperand();
  auto* operation = dyn_cast<BinaryOperator>(integer);
  if (!operation || depth == kDeepest) return nullptr;
  Value* first = pointerBehind(operation->getOperand(0), depth + 1);
  Value* second = pointerBehind(operation->getOperand(1), depth + 1);
  if (second || !is_contained({Instruction::Add, Instruction::Sub, Instruction::And}, operation->getOpcode()))
    return nullptr;
  return first;
}

/// The pointer that this one is derived from in a single step, or null.
Value* sourceOf(Value* pointer) {
  if (isa<GEPOperator, AddrSpaceCastOperator, FreezeInst>(pointer) || calleeName(*pointer).starts_with("library.__to_"))
    return cast<User>(pointer)->getOperand(0);
  auto* conversion = dyn_cast<IntToPtrInst>(pointer);
  return conversion ? pointerBehind(conversion->getOperand(0)) : nullptr;
}

/// A number whose lowest bit divides the distance from `sourceOf(pointer)`.
uint64_t stepOf(const Value* pointer, const DataLayout& layout) {
  const auto* address = dyn_cast<GEPOperator>(pointer);
  if (!address) return isa<IntToPtrInst>(pointer) ? 1 : 0;
  MapVector<Value*, APInt> indices;
  APInt constant(64, 0);
  if (!address->collectOffset(layout, 64, indices, constant)) return 1;
  for (const auto& [index, scale] : indices)
    constant |= scale << computeKnownBits(index, layout).countMinTrailingZeros();
  return constant.getZExtValue();
}

}  // namespace

Provenance unbounded(Builder& builder, Value* object) {
  return {object, builder.getInt64(kUnknownOffset), builder.getInt64(2 * kUnknownOffset)};
}

uint32_t ProvenanceBuilder::numberOf(Value& variable) {
  CheckTables& tables = writer_.tables;
  const auto [number, isNew] = numbers_.try_emplace(&variable, tables.uses.size());
  if (!isNew) return number->second;
  auto* global = dyn_cast<GlobalVariable>(&variable);
  if (global) {
    Constant* index = Builder(variable.getContext()).getInt32(tables.variables.size());
    global->setMetadata(kVariableIndex, MDNode::get(variable.getContext(), ConstantAsMetadata::get(index)));
  }
  tables.variables.push_back(global ? describeGlobal(*global) : describePrivate(cast<AllocaInst>(variable)));
  tables.uses.emplace_back();
  return number->second;
}

CheckedVariable& ProvenanceBuilder::describe(Value& variable) {
  const uint32_t number = numberOf(variable);
  CheckTables& tables = writer_.tables;
  return tables.variables[number - (tables.uses.size() - tables.variables.size())];
}

const Roots& ProvenanceBuilder::rootsOf(Value* pointer) {
  while (Value* source = sourceOf(pointer)) pointer = source;
  const auto [entry, isNew] = roots_.try_emplace(pointer);
  Roots& roots = entry->second;
  SetVector<Value*> reached;
  if (isNew) reached.insert(pointer);
  for (size_t next = 0; next < reached.size(); ++next) {
    Value* value = reached[next];
    if (Value* source = sourceOf(value)) {
      reached.insert(source);
      roots.steps |= stepOf(value, writer_.layout);
    } else if (auto* phi = dyn_cast<PHINode>(value)) {
      reached.insert(phi->value_op_begin(), phi->value_op_end());
    } else if (auto* select = dyn_cast<SelectInst>(value)) {
      reached.insert(select->value_op_begin() + 1, select->value_op_end());
    } else {
      const unsigned space = value->getType()->getPointerAddressSpace();
      const bool isVariable = isa<AllocaInst, GlobalVariable>(value);
      const bool isKnown = isVariable || numbers_.contains(value);
      const bool isConstant = isa<GlobalVariable>(value) && cast<GlobalVariable>(value)->isConstant();
      if (isKnown) roots.objects.push_back(isVariable ? numberOf(*value) : numbers_[value]);
      roots.onlyVariable = dyn_cast<AllocaInst>(value);
      roots.hasUnknown |= !isKnown;
      roots.hasPrivate |= isa<AllocaInst>(value);
      roots.hasConstant |= isConstant;
      roots.hasParameter |= isKnown && !isVariable;
      if (isConstant || isa<ConstantData>(value)) continue;
      roots.mayBeGlobal |= is_contained({kGlobalSpace, kConstantSpace, kGenericSpace}, space);
      roots.mayBeLocal |= is_contained({kLocalSpace, kGenericSpace}, space);
    }
  }
  if (roots.objects.size() != 1 || roots.hasUnknown) roots.onlyVariable = nullptr;
  return roots;
}

bool ProvenanceBuilder::isAligned(Value* pointer, uint64_t alignment) {
  uint64_t steps = rootsOf(pointer).steps;
  for (; sourceOf(pointer); pointer = sourceOf(pointer)) steps |= stepOf(pointer, writer_.layout);
  return steps % alignment == 0;
}

void ProvenanceBuilder::noteAccess(Value* pointer, const CheckSite& site) {
  const Roots& roots = rootsOf(pointer);
  CheckTables& tables = writer_.tables;
  const bool isAtomic = site.kind != SiteKind::Read && site.kind != SiteKind::Write;
  const uint32_t sizes = site.bytes | site.alignment;
  const auto note = [&](ObjectUse& use) {
    use.isRead |= site.kind != SiteKind::Write;
    use.isWritten |= site.kind != SiteKind::Read && site.kind != SiteKind::AtomicRead;
    use.granule = std::min(use.granule, sizes & -sizes);
  };
  for (const uint32_t object : roots.objects) note(tables.uses[object]);
  tables.communicates |= roots.mayBeGlobal && (isAtomic || site.isVolatile);
  tables.followsUnknownPointers |= roots.hasUnknown && (roots.mayBeGlobal || roots.mayBeLocal);
}

Provenance ProvenanceBuilder::of(Value* pointer) {
  if (const auto found = known_.find(pointer); found != known_.end()) return found->second;
  const Provenance provenance = compute(pointer);
  return known_[pointer] = provenance;
}

Provenance ProvenanceBuilder::ofPhi(PHINode& phi) {
  Builder builder(&phi);
  Provenance merged{builder.CreatePHI(builder.getInt32Ty(), 2), builder.CreatePHI(builder.getInt64Ty(), 2),
                    builder.CreatePHI(builder.getInt64Ty(), 2)};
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
  Builder builder(pointer->getContext());
  if (isa<AllocaInst, GlobalVariable>(pointer))
    return {builder.getInt32(numberOf(*pointer)), builder.getInt64(0), builder.getInt64(describe(*pointer).size)};
  if (numbers_.contains(pointer) && !describeRoot) return unbounded(builder, builder.getInt32(numbers_[pointer]));
  if (auto* instruction = dyn_cast<Instruction>(pointer)) builder.SetInsertPoint(instruction->getNextNode());
  if (Value* source = sourceOf(pointer)) {
    // The code for the source's provenance is inserted right after the source, so it dominates this point.
    Provenance moved = of(source);
    if (auto* step = dyn_cast<GEPOperator>(pointer)) {
      moved.offset = builder.CreateAdd(moved.offset, emitGEPOffset(&builder, writer_.layout, step, true));
    } else if (auto* conversion = dyn_cast<IntToPtrInst>(pointer)) {
      moved.offset = builder.CreateAdd(
          moved.offset, builder.CreatePtrDiff(builder.getInt8Ty(), conversion,
                                              builder.CreateAddrSpaceCast(source, conversion->getType())));
    }
    return moved;
  }
  if (describeRoot && !isa<SelectInst>(pointer)) return describeRoot(builder, pointer);
  if (isa<Constant>(pointer)) return unbounded(builder, builder.getInt32(kNoObject));
  if (auto* select = dyn_cast<SelectInst>(pointer)) {
    Provenance chosen = of(select->getTrueValue());
    const Provenance other = of(select->getFalseValue());
    for (const auto member : kMembers)
      chosen.*member = builder.CreateSelect(select->getCondition(), chosen.*member, other.*member);
    return chosen;
  }
  if (auto* argument = dyn_cast<Argument>(pointer)) {
    builder.SetInsertPoint(writer_.endOfPrologue(*argument->getParent()));
    builder.SetCurrentDebugLocation({});
  }
  return unbounded(builder, writer_.locate(builder, pointer));
}

void recordLocalOffset(const GlobalVariable& variable, uint64_t offset, CheckTables& tables) {
  const MDNode* mark = variable.getMetadata(kVariableIndex);
  const uint64_t index = mark ? mdconst::extract<ConstantInt>(mark->getOperand(0))->getZExtValue() : UINT64_MAX;
  // A snapshot has the marks, but not the tables.
  if (index < tables.variables.size()) tables.variables[index].offset = offset;
}

}  // namespace clarify::compiler
