#include "compiler/checks/check_writer.hpp"

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Support/Path.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "compiler/passes/item_function.hpp"
#include "compiler/primitives.hpp"

namespace clarify::compiler {

using namespace llvm;

namespace {

Value* callPrimitive(Builder& builder, const Twine& name, Type* type, ArrayRef<Value*> arguments) {
  SmallVector<Type*> types;
  for (const Value* argument : arguments) types.push_back(argument->getType());
  CallInst* call = builder.CreateCall(
      builder.GetInsertBlock()->getModule()->getOrInsertFunction(name.str(), FunctionType::get(type, types, false)),
      arguments);
  call->setDoesNotAccessMemory();
  call->setDoesNotThrow();
  call->addFnAttr(Attribute::WillReturn);
  return call;
}

Value* hooks(Builder& builder) {
  return callPrimitive(builder, symbolOf(Primitive::CheckHooks), builder.getPtrTy(), {});
}

CheckSite withLocation(CheckSite site, const DebugLoc& place) {
  if (!place) return site;
  const DISubprogram* function = place->getScope()->getSubprogram();
  site.unit = sys::path::filename(function->getUnit()->getFilename());
  site.function = function->getName();
  site.file = place->getFilename();
  site.line = place.getLine();
  site.column = place.getCol();
  return site;
}

/// Replaces the value's uses by a phi that is zero where the block `from` was skipped.
Value* mergeWithZero(Value* value, BasicBlock* from, BasicBlock* skipping, BasicBlock* join) {
  PHINode* merged = Builder(join, join->begin()).CreatePHI(value->getType(), 2);
  value->replaceAllUsesWith(merged);
  merged->addIncoming(value, from);
  merged->addIncoming(Constant::getNullValue(value->getType()), skipping);
  return merged;
}

}  // namespace

uint32_t CheckWriter::addSite(CheckSite site, const DebugLoc& place) {
  const auto [entry, isNew] = numbers_.try_emplace(withLocation(std::move(site), place), tables.sites.size());
  if (isNew) tables.sites.push_back(entry->first);
  return entry->second;
}

uint32_t CheckWriter::addCopySites(const DebugLoc& place) {
  // Only the sites of copies have a size of 0. So both are new or both are known, and their numbers are consecutive.
  const uint32_t write = addSite({.kind = SiteKind::Write}, place);
  addSite({.kind = SiteKind::Read}, place);
  return write;
}

Value* CheckWriter::itemIndex(Builder& builder) {
  const auto query = [&](Primitive kind, unsigned dimension) {
    return builder.CreateTrunc(
        callPrimitive(builder, symbolOf(kind), builder.getInt64Ty(), {builder.getInt32(dimension)}),
        builder.getInt32Ty());
  };
  Value* index = query(Primitive::LocalId, 2);
  for (const unsigned d : {1, 0})
    index = builder.CreateAdd(builder.CreateMul(index, query(Primitive::LocalSize, d)), query(Primitive::LocalId, d));
  return index;
}

Value* CheckWriter::call(Builder& builder, Hook hook, ArrayRef<Value*> arguments) {
  Value* table = hooks(builder);
  SmallVector<Value*> all = {loadInvariant(builder, builder.getPtrTy(), table, offsetof(CheckHooks, checker)),
                             itemIndex(builder)};
  append_range(all, arguments);
  SmallVector<Type*> types;
  for (const Value* argument : all) types.push_back(argument->getType());
  const size_t offset = offsetof(CheckHooks, access) + static_cast<size_t>(hook) * sizeof(void*);
  CallInst* call = builder.CreateCall(
      FunctionType::get(hook == Hook::Notify ? builder.getVoidTy() : builder.getInt32Ty(), types, false),
      loadInvariant(builder, builder.getPtrTy(), table, offset), all);
  call->addFnAttr(Attribute::get(builder.getContext(), kCheckAttribute));
  return call;
}

Value* CheckWriter::objectMember(Builder& builder, Value* object, size_t offset) {
  Value* objects = loadInvariant(builder, builder.getPtrTy(), hooks(builder), offsetof(CheckHooks, objects));
  Value* entry = builder.CreateGEP(ArrayType::get(builder.getInt8Ty(), sizeof(CheckedObject)), objects,
                                   builder.CreateZExt(object, builder.getInt64Ty()));
  return loadInvariant(builder, builder.getInt64Ty(), entry, offset);
}

void CheckWriter::notifyIf(Value* condition, Instruction& before, SiteKind kind, Value* detail,
                           ArrayRef<Value*> place) {
  emitIf(condition, before, [&](Builder& builder) -> Value* {
    SmallVector<Value*> arguments = {builder.getInt32(addSite({.kind = kind}, before.getDebugLoc())),
                                     builder.CreateZExt(detail, builder.getInt64Ty())};
    append_range(arguments, place);
    arguments.resize(5, builder.getInt32(0));
    call(builder, Hook::Notify, arguments);
    return nullptr;
  });
}

Value* emitIf(Value* condition, Instruction& before, function_ref<Value*(Builder&)> emit) {
  Builder builder(&before);
  if (const auto* known = dyn_cast<ConstantInt>(condition)) return known->isOne() ? emit(builder) : nullptr;
  BasicBlock* skipping = before.getParent();
  builder.SetInsertPoint(SplitBlockAndInsertIfThen(builder.CreateFreeze(condition), &before, false,
                                                   MDBuilder(before.getContext()).createUnlikelyBranchWeights()));
  Value* value = emit(builder);
  return value ? mergeWithZero(value, builder.GetInsertBlock(), skipping, before.getParent()) : nullptr;
}

Value* executeOnlyIf(Instruction& instruction, Value* condition) {
  if (condition == ConstantInt::getTrue(instruction.getContext())) return &instruction;
  BasicBlock* skipping = instruction.getParent();
  Instruction* end = SplitBlockAndInsertIfThen(Builder(&instruction).CreateFreeze(condition), &instruction, false);
  BasicBlock* join = instruction.getParent();
  instruction.moveBefore(end);
  return instruction.getType()->isVoidTy() ? &instruction
                                           : mergeWithZero(&instruction, end->getParent(), skipping, join);
}

}  // namespace clarify::compiler
