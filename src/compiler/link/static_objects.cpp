#include "compiler/link/static_objects.hpp"

#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "compiler/ir_support.hpp"
#include "compiler/link/program_variables.hpp"

namespace clarify::compiler {
namespace {

using namespace llvm;

/// Removes `llvm.global_ctors` or `llvm.global_dtors`, and gives its functions in the order of their priorities.
std::vector<Function*> takeFunctionList(llvm::Module& program, StringRef name) {
  GlobalVariable* list = program.getNamedGlobal(name);
  if (!list || !list->hasInitializer()) return {};
  std::multimap<uint64_t, Function*> byPriority;
  for (const Use& use : list->getInitializer()->operands()) {
    const auto* entry = dyn_cast<ConstantStruct>(use);
    const bool isPair = entry && entry->getNumOperands() >= 2 && isa<ConstantInt>(entry->getOperand(0));
    auto* function = isPair ? dyn_cast<Function>(entry->getOperand(1)->stripPointerCasts()) : nullptr;
    if (!function || !function->arg_empty())
      throw std::runtime_error("a constructor or destructor of the program is not a function without parameters");
    // Compilers emit it as a kernel, but the application must not see it as one.
    function->setCallingConv(CallingConv::SPIR_FUNC);
    byPriority.emplace(cast<ConstantInt>(entry->getOperand(0))->getLimitedValue(), function);
  }
  if (list->use_empty()) list->eraseFromParent();
  std::vector<Function*> functions;
  for (const auto& [priority, function] : byPriority) functions.push_back(function);
  return functions;
}

/// The calls of a function of the C++ runtime, unless the program brings its own.
std::vector<CallInst*> runtimeCalls(llvm::Module& program, StringRef name) {
  std::vector<CallInst*> calls;
  Function* function = program.getFunction(name);
  if (!function || !function->isDeclaration() || function->arg_empty()) return calls;
  for (User* user : function->users()) {
    if (auto* call = dyn_cast<CallInst>(user); call && call->getCalledFunction() == function) calls.push_back(call);
  }
  return calls;
}

/// Says whether there were any.
bool dropDestructors(llvm::Module& program) {
  const std::vector<CallInst*> registrations = runtimeCalls(program, "__cxa_atexit");
  for (CallInst* call : registrations) {
    if (!call->use_empty()) call->replaceAllUsesWith(Constant::getNullValue(call->getType()));
    call->eraseFromParent();
  }
  if (GlobalVariable* handle = program.getNamedGlobal("__dso_handle"); handle && handle->use_empty())
    handle->eraseFromParent();
  return !takeFunctionList(program, "llvm.global_dtors").empty() || !registrations.empty();
}

/// The values of the word that guards a static local.
enum GuardState : uint8_t { kUnclaimed, kBeingConstructed, kConstructed };

// The guard is used through OpenCL C's own atomics, from which the checker learns that it orders the work-items.
constexpr StringLiteral kAtomicLoad = "_Z11atomic_loadPU3AS1VU7_Atomici";
constexpr StringLiteral kAtomicStore = "_Z12atomic_storePU3AS1VU7_Atomicii";
constexpr StringLiteral kAtomicMax = "_Z16atomic_fetch_maxPU3AS1VU7_Atomicii";

Value* callBuiltin(Builder& builder, StringRef symbol, Type* result, ArrayRef<Value*> arguments) {
  llvm::Module& program = *builder.GetInsertBlock()->getModule();
  return builder.CreateCall(program.getOrInsertFunction(symbol, functionTypeFor(result, arguments)), arguments);
}

/// One work-item is told to construct the object, and the others wait until it has. Gives the block in which they wait.
BasicBlock* lowerGuardAcquire(CallInst& call) {
  Value* guard = call.getArgOperand(0);
  BasicBlock* poll = call.getParent()->splitBasicBlock(&call);
  BasicBlock* after = poll->splitBasicBlock(&call);
  poll->getTerminator()->eraseFromParent();
  Builder builder(poll);
  builder.SetCurrentDebugLocation(call.getDebugLoc());
  Value* seen = callBuiltin(builder, kAtomicLoad, builder.getInt32Ty(), {guard});
  const auto claim = [&] {
    return Values{callBuiltin(builder, kAtomicMax, builder.getInt32Ty(), {guard, builder.getInt32(kBeingConstructed)})};
  };
  const auto is = [&](Value* state, GuardState wanted) {
    return builder.CreateICmpEQ(state, builder.getInt32(wanted));
  };
  Value* state = emitChoice(builder, is(seen, kConstructed), [&] { return Values{seen}; }, claim).front();
  Value* constructs = builder.CreateZExt(is(state, kUnclaimed), call.getType());
  builder.CreateCondBr(is(state, kBeingConstructed), poll, after);
  replaceAndErase(call, constructs);
  return poll;
}

/// The work-item that has constructed the object goes back to those that wait. The construction is then a part of
/// their loop, and so ends even if they are lanes of one vector.
void lowerGuardRelease(CallInst& call, BasicBlock* poll) {
  Builder builder(&call);
  callBuiltin(builder, kAtomicStore, builder.getVoidTy(), {call.getArgOperand(0), builder.getInt32(kConstructed)});
  BasicBlock* block = call.getParent();
  block->splitBasicBlock(&call);
  if (poll) block->getTerminator()->setSuccessor(0, poll);
  call.eraseFromParent();
}

void lowerGuards(llvm::Module& program) {
  // Optimised SPIR-V may have several copies of one guard in a function. Those are left as plain spin loops.
  std::multimap<std::pair<Function*, Value*>, BasicBlock*> polls;
  const auto keyOf = [](CallInst* call) { return std::pair(call->getFunction(), call->getArgOperand(0)); };
  for (CallInst* call : runtimeCalls(program, "__cxa_guard_acquire")) {
    const auto key = keyOf(call);
    polls.emplace(key, lowerGuardAcquire(*call));
  }
  for (CallInst* call : runtimeCalls(program, "__cxa_guard_release")) {
    const auto key = keyOf(call);
    lowerGuardRelease(*call, polls.count(key) == 1 ? polls.find(key)->second : nullptr);
  }
  for (Function& function : program) {
    const auto next = polls.lower_bound({&function, nullptr});
    if (next != polls.end() && next->first.first == &function) EliminateUnreachableBlocks(function);
  }
}

}  // namespace

void lowerStaticObjects(llvm::Module& program, Module& result, std::string& log) {
  lowerGuards(program);
  if (dropDestructors(program) && !result.isCompiledWith("-w"))
    log += "warning: the destructors of program-scope objects and static locals are never run\n";
  for (Function* constructor : takeFunctionList(program, "llvm.global_ctors")) {
    Builder(initializerOf(program).back().getTerminator()).CreateCall(constructor);
    result.hasConstructors = true;
  }
}

}  // namespace clarify::compiler
