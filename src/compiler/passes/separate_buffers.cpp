#include "compiler/passes/separate_buffers.hpp"

#include <llvm/ADT/MapVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/MDBuilder.h>

#include "compiler/passes/item_function.hpp"
#include "compiler/primitives.hpp"

namespace clarify::compiler {
namespace {

using namespace llvm;

/// The marks grow with the square of this number.
constexpr size_t kMostObjects = 48;
constexpr unsigned kDeepestSearch = 12;

/// Null unless the address surely lies in one pointer argument or local variable.
const Value* objectOf(const Value& address, const KernelInfo& kernel) {
  SmallVector<const Value*, 2> objects;
  getUnderlyingObjects(&address, objects, nullptr, kDeepestSearch);
  if (objects.size() != 1) return nullptr;
  if (const auto* variable = dyn_cast<GlobalVariable>(objects.front()))
    return variable->getAddressSpace() == kLocalSpace ? variable : nullptr;
  const auto* argument = dyn_cast<Argument>(objects.front());
  constexpr auto kFirst = static_cast<unsigned>(Context::Count);
  if (!argument || argument->getArgNo() < kFirst) return nullptr;
  using enum ParameterKind;
  const ParameterKind kind = kernel.parameters[argument->getArgNo() - kFirst].kind;
  return is_contained({GlobalPointer, ConstantPointer, LocalPointer}, kind) ? argument : nullptr;
}

}  // namespace

void markSeparateBuffers(Function& item, const KernelInfo& kernel) {
  // With the distance between two objects, an index can lead from one into the other.
  if (any_of(instructions(item), IsaPred<PtrToIntInst>)) return;
  MapVector<const Value*, SmallVector<Instruction*>> accesses;
  for (Instruction& access : instructions(item)) {
    const Value* address = getLoadStorePointerOperand(&access);
    const Value* object = address ? objectOf(*address, kernel) : nullptr;
    if (object && (accesses.size() < kMostObjects || accesses.contains(object))) accesses[object].push_back(&access);
  }
  LLVMContext& context = item.getContext();
  MDBuilder metadata(context);
  MDNode* domain = metadata.createAnonymousAliasScopeDomain();
  SmallVector<Metadata*> scopes;
  for (size_t i = 0; i < accesses.size(); ++i) scopes.push_back(metadata.createAnonymousAliasScope(domain));
  for (const auto [scope, object] : zip(scopes, accesses)) {
    SmallVector<Metadata*> rest = scopes;
    erase(rest, scope);
    MDNode* own = MDNode::get(context, scope);
    MDNode* others = MDNode::get(context, rest);
    // This replaces the scopes that inlining made of `restrict`, which say no more.
    for (Instruction* access : object.second) {
      access->setMetadata(LLVMContext::MD_alias_scope, own);
      access->setMetadata(LLVMContext::MD_noalias, others);
    }
  }
}

bool areMarkedSeparate(const Instruction& first, const Instruction& second) {
  const MDNode* own = first.getMetadata(LLVMContext::MD_alias_scope);
  const MDNode* others = second.getMetadata(LLVMContext::MD_noalias);
  return own && others && own->getNumOperands() != 0 &&
         all_of(own->operands(), [&](const MDOperand& scope) { return is_contained(others->operands(), scope.get()); });
}

}  // namespace clarify::compiler
