#include "compiler/passes/streaming.hpp"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IntrinsicsX86.h>

#include "compiler/primitives.hpp"

namespace clarify::compiler {
namespace {

using namespace llvm;

/// LLVM's own `nontemporal` would also apply to the scalar copies that the vectoriser may make of a store.
constexpr StringLiteral kStreamed = "clarify.streamed";
constexpr uint64_t kLineBytes = 64;

}  // namespace

void markStreamedStores(Function& item) {
  // An atomic may publish earlier stores to other threads, but it does not order streamed ones.
  if (any_of(instructions(item), [](const Instruction& instruction) { return instruction.isAtomic(); })) return;
  SmallPtrSet<const Value*, 8> read;
  for (const LoadInst* load : instructionsOf<LoadInst>(item))
    read.insert(getUnderlyingObject(load->getPointerOperand(), /*MaxLookup=*/0));
  const DominatorTree dominators(item);
  const LoopInfo loops(dominators);
  for (StoreInst* store : instructionsOf<StoreInst>(item)) {
    const Value* buffer = getUnderlyingObject(store->getPointerOperand(), /*MaxLookup=*/0);
    if (store->getPointerAddressSpace() == kGlobalSpace && isa<Argument>(buffer) && !read.contains(buffer) &&
        !loops.getLoopFor(store->getParent()))
      store->setMetadata(kStreamed, MDNode::get(item.getContext(), {}));
  }
}

void storeWholeBlock(Builder& builder, const Instruction& original, Value* block, Value* address, Align alignment) {
  const auto cached = [&] { return builder.CreateAlignedStore(block, address, alignment), Values(); };
  const auto streamed = [&] {
    builder.CreateAlignedStore(block, address, Align(kLineBytes))
        ->setMetadata(LLVMContext::MD_nontemporal,
                      MDNode::get(builder.getContext(), ConstantAsMetadata::get(builder.getInt32(1))));
    return Values();
  };
  Value* fillsLines = builder.getFalse();
  if (original.hasMetadata(kStreamed) && original.getDataLayout().getTypeStoreSize(block->getType()) % kLineBytes == 0)
    fillsLines =
        builder.CreateIsNull(builder.CreateAnd(builder.CreatePtrToInt(address, builder.getInt64Ty()), kLineBytes - 1));
  emitChoice(builder, fillsLines, streamed, cached);
}

void awaitStreamedStores(Function& entry) {
  for (ReturnInst* exit : instructionsOf<ReturnInst>(entry))
    Builder(exit).CreateIntrinsic(Intrinsic::x86_sse_sfence, {}, {});
}

}  // namespace clarify::compiler
