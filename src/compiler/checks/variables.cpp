#include "compiler/checks/variables.hpp"

#include <llvm/ADT/SetVector.h>
#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

#include "compiler/primitives.hpp"

namespace clarify::compiler {

using namespace llvm;

namespace {

/// Metadata on the `freeze` that stands for a variable's value before any assignment. It holds the site.
constexpr StringLiteral kUnassigned = "clarify.unassigned";

const DIType* withoutAliases(const DIType* type) {
  while (const auto* derived = dyn_cast_or_null<DIDerivedType>(type)) {
    if (is_contained({dwarf::DW_TAG_pointer_type, dwarf::DW_TAG_reference_type, dwarf::DW_TAG_rvalue_reference_type},
                     derived->getTag()))
      break;
    type = derived->getBaseType();
  }
  return type;
}

const DICompositeType* asComposite(const DIType* type, dwarf::Tag tag) {
  const auto* composite = dyn_cast_or_null<DICompositeType>(withoutAliases(type));
  return composite && composite->getTag() == tag ? composite : nullptr;
}

const DICompositeType* asStruct(const DIType* type) {
  const DICompositeType* record = asComposite(type, dwarf::DW_TAG_structure_type);
  return record ? record : asComposite(type, dwarf::DW_TAG_class_type);
}

/// Null unless it takes room in the struct, as a data member or a base class does.
const DIDerivedType* asMember(const DINode* element) {
  const auto* member = dyn_cast_or_null<DIDerivedType>(element);
  const bool takesRoom = member && !member->isStaticMember() &&
                         is_contained({dwarf::DW_TAG_member, dwarf::DW_TAG_inheritance}, member->getTag());
  return takesRoom ? member : nullptr;
}

void addMembers(const DICompositeType& type, const std::string& prefix, uint64_t start, std::vector<Field>& members) {
  for (const DINode* element : type.getElements()) {
    const DIDerivedType* member = asMember(element);
    if (!member) continue;
    const std::string name = member->getName().empty() ? prefix : prefix + '.' + member->getName().str();
    const uint64_t offset = start + member->getOffsetInBits() / 8;
    if (const DICompositeType* inner = asStruct(member)) {
      addMembers(*inner, name, offset, members);
    } else {
      members.push_back({.name = name, .offset = offset, .size = member->getSizeInBits() / 8});
    }
  }
}

/// Clang reads and writes a vector of three as one of four, which keeps its variable from being promoted.
void widenTriple(AllocaInst& variable) {
  auto* triple = dyn_cast<FixedVectorType>(variable.getAllocatedType());
  if (!triple || triple->getNumElements() != 3) return;
  Type* quadruple = FixedVectorType::get(triple->getElementType(), 4);
  const auto isWholeAccess = [&](Use& use) {
    Value* user = use.getUser();
    return getLoadStorePointerOperand(user) == &variable &&
           is_contained<Type*>({triple, quadruple}, getLoadStoreType(user));
  };
  if (!all_of(variable.uses(), isWholeAccess)) return;
  variable.setAllocatedType(quadruple);
  for (User* user : to_vector(variable.users())) {
    if (getLoadStoreType(user) != triple) continue;
    Builder builder(cast<Instruction>(user));
    if (auto* store = dyn_cast<StoreInst>(user)) {
      store->setOperand(0, builder.CreateShuffleVector(store->getValueOperand(), {0, 1, 2, PoisonMaskElem}));
    } else {
      replaceAndErase(*cast<Instruction>(user),
                      builder.CreateShuffleVector(builder.CreateLoad(quadruple, &variable), {0, 1, 2}));
    }
  }
}

/// Unoptimised SYCL code reaches every variable through a generic pointer, which keeps it from being promoted too.
void bypassGenericCasts(AllocaInst& variable) {
  for (User* user : to_vector(variable.users())) {
    auto* generic = dyn_cast<AddrSpaceCastInst>(user);
    if (!generic) continue;
    for (Use& use : make_early_inc_range(generic->uses())) {
      if (isa<LoadInst>(use.getUser()) || (isa<StoreInst>(use.getUser()) && use.getOperandNo() == 1))
        use.set(&variable);
    }
    if (generic->use_empty()) generic->eraseFromParent();
  }
}

Value* firstValueOf(AllocaInst& variable, Builder& builder, CheckWriter& writer) {
  Type* type = variable.getAllocatedType();
  const auto [name, place] = declarationOf(variable);
  if (name.empty() || type->isAggregateType()) return Constant::getNullValue(type);
  auto* mark = cast<Instruction>(builder.CreateFreeze(Constant::getNullValue(type)));
  const uint32_t site = writer.addSite({.kind = SiteKind::Declaration,
                                        .bytes = static_cast<uint32_t>(writer.layout.getTypeStoreSize(type)),
                                        .elements = elementCount(type),
                                        .name = name},
                                       place);
  mark->setMetadata(kUnassigned, MDNode::get(mark->getContext(), ConstantAsMetadata::get(builder.getInt32(site))));
  return mark;
}

}  // namespace

std::pair<std::string, DebugLoc> declarationOf(AllocaInst& variable) {
  const auto declarations = findDVRDeclares(&variable);
  if (declarations.empty()) return {};
  return {declarations.front()->getVariable()->getName().str(), declarations.front()->getDebugLoc()};
}

CheckedVariable describePrivate(AllocaInst& variable) {
  CheckedVariable description{declarationOf(variable).first, MemorySpace::Private,
                              *variable.getAllocationSize(variable.getDataLayout())};
  if (description.name.empty()) return description;
  const DIType* type = findDVRDeclares(&variable).front()->getVariable()->getType();
  while (const DICompositeType* array = asComposite(type, dwarf::DW_TAG_array_type)) type = array->getBaseType();
  if (const DICompositeType* record = asStruct(type)) {
    addMembers(*record, "", 0, description.members);
    description.structBytes = record->getSizeInBits() / 8;
  }
  return description;
}

bool isOnlyAccessedDirectly(AllocaInst& variable, function_ref<bool(Value*)> pointsOnlyThere) {
  SetVector<Value*> addresses;
  addresses.insert(&variable);
  for (size_t next = 0; next < addresses.size(); ++next) {
    for (const Use& use : addresses[next]->uses()) {
      User* user = use.getUser();
      if (isa<GetElementPtrInst, AddrSpaceCastInst>(user) ||
          (isa<PHINode, SelectInst>(user) && pointsOnlyThere(user))) {
        addresses.insert(user);
      } else if (!isa<LoadInst, MemIntrinsic, ICmpInst>(user) && (!isa<StoreInst>(user) || use.getOperandNo() != 1)) {
        return false;
      }
    }
  }
  return true;
}

std::vector<Value*> findUnlistedVariables(Function& function) {
  std::vector<Value*> found;
  for (AllocaInst* variable : instructionsOf<AllocaInst>(function)) {
    if (!isOnlyAccessedDirectly(*variable, [](Value*) { return true; })) found.push_back(variable);
  }
  for (GlobalVariable& variable : function.getParent()->globals()) {
    const unsigned space = variable.getAddressSpace();
    if (!variable.use_empty() && (space == kLocalSpace || (variable.isConstant() && space != kConstantSpace)))
      found.push_back(&variable);
  }
  return found;
}

void promoteVariables(Function& function, CheckWriter& writer) {
  // Promoting a variable that holds another's address can make that one promotable, so this repeats.
  while (true) {
    std::vector<AllocaInst*> variables = instructionsOf<AllocaInst>(function);
    for (AllocaInst* variable : variables) {
      bypassGenericCasts(*variable);
      widenTriple(*variable);
    }
    std::erase_if(variables, [](const AllocaInst* variable) { return !isAllocaPromotable(variable); });
    if (variables.empty()) return;
    for (AllocaInst* variable : variables) {
      Builder builder(variable->getNextNode());
      builder.CreateStore(firstValueOf(*variable, builder, writer), variable);
      // Nothing needs the variable's name from here on, and each assignment would get a record.
      for (DbgVariableRecord* record : findDVRDeclares(variable)) record->eraseFromParent();
    }
    DominatorTree dominators(function);
    PromoteMemToReg(variables, dominators);
  }
}

std::optional<uint32_t> unassignedSite(const Instruction& value) {
  const MDNode* mark = isa<FreezeInst>(value) ? value.getMetadata(kUnassigned) : nullptr;
  return mark ? std::optional<uint32_t>(mdconst::extract<ConstantInt>(mark->getOperand(0))->getZExtValue())
              : std::nullopt;
}

void removeUnassignedMarks(Function& function) {
  for (FreezeInst* mark : instructionsOf<FreezeInst>(function)) {
    if (unassignedSite(*mark)) replaceAndErase(*mark, mark->getOperand(0));
  }
}

std::string nameOfMemberArray(const DebugInfoFinder& debugInfo, StringRef structName, uint64_t structBytes,
                              uint64_t offset, uint64_t bytes) {
  std::string name;
  for (const DIType* type : debugInfo.types()) {
    const DICompositeType* record = asStruct(type);
    if (!record || record->getSizeInBits() != 8 * structBytes) continue;
    for (const DINode* element : record->getElements()) {
      const DIDerivedType* member = asMember(element);
      if (!member || member->getOffsetInBits() != 8 * offset || member->getSizeInBits() != 8 * bytes) continue;
      if (type->getName() == structName) return member->getName().str();
      name = member->getName();
    }
  }
  return name;
}

}  // namespace clarify::compiler
