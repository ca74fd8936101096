#include "compiler/checks/check_writer.hpp"

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

#include "compiler/checks/screen_calls.hpp"
#include "compiler/passes/item_function.hpp"
#include "compiler/primitives.hpp"
#include "support/symbols.hpp"

namespace clarify::compiler {

using namespace llvm;

namespace {

constexpr StringLiteral kNotifyIf = "clarify.notify_if";
constexpr size_t kDetails = 3;

Value* callQuery(Builder& builder, Primitive query, Type* type, ArrayRef<Value*> arguments) {
  CallInst* call = builder.CreateCall(
      builder.GetInsertBlock()->getModule()->getOrInsertFunction(symbolOf(query), functionTypeFor(type, arguments)),
      arguments);
  call->setDoesNotAccessMemory();
  call->setDoesNotThrow();
  call->addFnAttr(Attribute::WillReturn);
  return call;
}

CallInst* callMember(Builder& builder, size_t offset, Type* result, ArrayRef<Value*> arguments) {
  CallInst* call = builder.CreateCall(functionTypeFor(result, arguments),
                                      loadInvariant(builder, builder.getPtrTy(), arguments.front(), offset), arguments);
  call->addFnAttr(Attribute::get(builder.getContext(), kCheckAttribute));
  return call;
}

/// Its parameters are the condition, and then those of ExactHooks::notify.
Function& conditionalNotifier(llvm::Module& module, FunctionType* type) {
  if (Function* known = module.getFunction(kNotifyIf)) return *known;
  Function& function = *Function::Create(type, GlobalValue::InternalLinkage, kNotifyIf, module);
  function.addFnAttr(kCheckAttribute);
  Builder builder(BasicBlock::Create(module.getContext(), "", &function));
  const auto arguments = to_vector_of<Value*>(make_pointer_range(drop_begin(function.args())));
  const Values result = emitChoice(
      builder, builder.CreateNot(builder.CreateFreeze(function.getArg(0))), [&] { return Values{builder.getInt32(0)}; },
      [&] { return Values{callMember(builder, offsetof(ExactHooks, notify), builder.getInt32Ty(), arguments)}; });
  builder.CreateRet(result.front());
  return function;
}

Value* asDetail(Builder& builder, Value* value) {
  Type* type = value->getType();
  if (type->isPointerTy()) return builder.CreatePtrToInt(value, builder.getInt64Ty());
  if (type->isIntegerTy()) return builder.CreateSExt(value, builder.getInt64Ty());
  return builder.CreateBitCast(builder.CreateFPExt(value, builder.getDoubleTy()), builder.getInt64Ty());
}

/// Only a compiler that made SPIR-V knew a folder, in which the file may be found again.
bool isOnDisk(const DILocation& place) { return sys::path::is_absolute(place.getDirectory()); }

std::string pathOf(const DILocation& place) {
  SmallString<128> path(place.getFilename());
  if (isOnDisk(place)) {
    sys::fs::make_absolute(place.getDirectory(), path);
    sys::path::remove_dots(path, /*remove_dot_dot=*/true);
  }
  return path.str().str();
}

CheckSite withLocation(CheckSite site, const DILocation* place) {
  if (!place) return site;
  // An access inside SYCL's `atomic_ref`, for example, is shown where the user calls that.
  while (place->getInlinedAt() && isOnDisk(*place) && isLibraryHeader(pathOf(*place))) place = place->getInlinedAt();
  const DISubprogram* function = place->getScope()->getSubprogram();
  site.unit = sys::path::filename(function->getUnit()->getFilename());
  site.function = function->getName();
  site.file = pathOf(*place);
  site.line = place->getLine();
  site.column = place->getColumn();
  return site;
}

}  // namespace

uint32_t CheckWriter::addSite(CheckSite site, const DebugLoc& place) {
  const auto [entry, isNew] = numbers_.try_emplace(withLocation(std::move(site), place), tables.sites.size());
  if (isNew) tables.sites.push_back(entry->first);
  return entry->second;
}

uint32_t CheckWriter::addCopySites(bool isGroupCopy, const DebugLoc& place) {
  // Only the sites of copies have a size of 0. So both are new or both are known, and their numbers are consecutive.
  const uint32_t write = addSite({.kind = SiteKind::Write, .isGroupCopy = isGroupCopy}, place);
  addSite({.kind = SiteKind::Read, .isGroupCopy = isGroupCopy}, place);
  return write;
}

const CheckWriter::Prologue& CheckWriter::prologueOf(Builder& user) {
  Function& function = *user.GetInsertBlock()->getParent();
  if (const auto known = prologues_.find(&function); known != prologues_.end()) return known->second;
  Builder builder(&function.getEntryBlock(), function.getEntryBlock().begin());
  const auto query = [&](Primitive kind, unsigned dimension) {
    return builder.CreateTrunc(callQuery(builder, kind, builder.getInt64Ty(), {builder.getInt32(dimension)}),
                               builder.getInt32Ty());
  };
  Value* item = query(Primitive::LocalId, 2);
  for (const unsigned d : {1, 0})
    item = builder.CreateAdd(builder.CreateMul(item, query(Primitive::LocalSize, d)), query(Primitive::LocalId, d));
  return prologues_[&function] = {callQuery(builder, Primitive::CheckHooks, builder.getPtrTy(), {}), item};
}

Instruction* CheckWriter::endOfPrologue(Function& function) {
  Builder builder(&function.getEntryBlock());
  return cast<Instruction>(prologueOf(builder).hooks)->getNextNode();
}

Value* CheckWriter::hooksMember(Builder& builder, size_t offset) {
  return builder.CreatePtrAdd(prologueOf(builder).hooks, builder.getInt64(offset));
}

Value* CheckWriter::callHook(Builder& builder, size_t offset, Type* result, ArrayRef<Value*> arguments) {
  const Prologue& prologue = prologueOf(builder);
  SmallVector<Value*> all = {prologue.hooks, prologue.item};
  append_range(all, arguments);
  return callMember(builder, offset, result, all);
}

/// The checker does not know the addresses of private variables and constants.
Value* CheckWriter::mayPointToUnlisted(Builder& builder, Value* address, unsigned space) const {
  constexpr size_t kMostTests = 64;
  constexpr uint64_t kMargin = 4096;  // A pointer may stand a little outside its array.
  if (space != kGenericSpace || !unlistedVariables || unlistedVariables->size() > kMostTests)
    return builder.getInt1(space != kGlobalSpace);
  Value* isNear = builder.getFalse();
  for (Value* variable : *unlistedVariables) {
    const auto* slot = dyn_cast<AllocaInst>(variable);
    const uint64_t bytes = slot ? *slot->getAllocationSize(layout)
                                : layout.getTypeAllocSize(cast<GlobalVariable>(variable)->getValueType());
    Value* offset = builder.CreateSub(address, builder.CreatePtrToInt(variable, builder.getInt64Ty()));
    isNear = builder.CreateOr(builder.CreateICmpULE(builder.CreateAdd(offset, builder.getInt64(kMargin)),
                                                    builder.getInt64(bytes + 2 * kMargin)),
                              isNear);
  }
  return isNear;
}

Value* CheckWriter::locate(Builder& builder, Value* pointer) {
  Value* address = builder.CreatePtrToInt(pointer, builder.getInt64Ty());
  Value* mayBeUnknown = builder.CreateZExt(
      mayPointToUnlisted(builder, address, pointer->getType()->getPointerAddressSpace()), builder.getInt32Ty());
  if (!isScreening)
    return callHook(builder, offsetof(ExactHooks, locate), builder.getInt32Ty(), {address, mayBeUnknown});
  CallInst* call = callMember(builder, offsetof(ScreenHooks, locate), builder.getInt32Ty(),
                              {prologueOf(builder).hooks, address, mayBeUnknown});
  // The answer depends on the address alone, so a pointer that all lanes share is looked up once.
  call->setDoesNotAccessMemory();
  call->setDoesNotThrow();
  call->addFnAttr(Attribute::WillReturn);
  return call;
}

Value* CheckWriter::notifyIf(Builder& builder, Value* condition, uint32_t site, ArrayRef<Value*> details) {
  if (condition == builder.getFalse()) return builder.getInt32(0);
  const Prologue& prologue = prologueOf(builder);
  SmallVector<Value*> arguments = {condition, prologue.hooks, prologue.item, builder.getInt32(site)};
  for (size_t i = 0; i < kDetails; ++i)
    arguments.push_back(i < details.size() ? asDetail(builder, details[i]) : builder.getInt64(0));
  CallInst* call = builder.CreateCall(
      &conditionalNotifier(*builder.GetInsertBlock()->getModule(), functionTypeFor(builder.getInt32Ty(), arguments)),
      arguments);
  call->addFnAttr(Attribute::get(builder.getContext(), kCheckAttribute));
  return call;
}

Value* CheckWriter::notify(Builder& builder, CheckSite site, ArrayRef<Value*> details) {
  return notifyIf(builder, builder.getTrue(), addSite(std::move(site), builder.getCurrentDebugLocation()), details);
}

void CheckWriter::reportIf(Builder& builder, Value* condition, Check family, CheckSite site, ArrayRef<Value*> details) {
  if (!checks.has(family)) return;
  condition = anyOf(builder, condition);
  if (onFault) return onFault(condition, std::move(site), details);
  if (isScreening) return emitSuspect(builder, condition, Suspicion::Fault);
  if (condition != builder.getFalse())
    notifyIf(builder, condition, addSite(std::move(site), builder.getCurrentDebugLocation()), details);
}

bool isCheckCall(const Instruction& instruction) {
  const auto* call = dyn_cast<CallInst>(&instruction);
  return call && (call->hasFnAttr(kCheckAttribute) || isCallOf(*call, kIsScreening));
}

Value* anyOf(Builder& builder, Value* condition) { return builder.CreateOr(elementsOf(builder, condition)); }

Value* shuffleLike(Builder& builder, const ShuffleVectorInst& shuffle, Value* first, Value* second) {
  SmallVector<int> kept;
  for (const auto [index, pick] : enumerate(shuffle.getShuffleMask()))
    kept.push_back(static_cast<int>(pick < 0 ? index + shuffle.getShuffleMask().size() : index));
  Value* shuffled = builder.CreateShuffleVector(first, second, shuffle.getShuffleMask());
  return builder.CreateShuffleVector(shuffled, Constant::getNullValue(shuffled->getType()), kept);
}

void allowInlinedTests(llvm::Module& module) {
  if (Function* notifier = module.getFunction(kNotifyIf)) notifier->removeFnAttr(kCheckAttribute);
}

}  // namespace clarify::compiler
