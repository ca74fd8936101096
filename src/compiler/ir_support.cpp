#include "compiler/ir_support.hpp"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Support/CommandLine.h>

#include <stdexcept>

namespace clarify::compiler {

using namespace llvm;

void replaceAndErase(Instruction& instruction, Value* replacement) {
  instruction.replaceAllUsesWith(replacement);
  instruction.eraseFromParent();
}

Type* bitsTypeOf(Type* type) {
  const bool isWord = type->isPtrOrPtrVectorTy() || type->isAggregateType();
  return type->getWithNewType(IntegerType::get(type->getContext(), isWord ? 64 : type->getScalarSizeInBits()));
}

bool holdsNumbers(const Type* type) { return type->isIntOrIntVectorTy() || type->isFPOrFPVectorTy(); }

unsigned elementCount(const Type* type) {
  const auto* vector = dyn_cast<FixedVectorType>(type);
  return vector ? vector->getNumElements() : 1;
}

Values elementsOf(Builder& builder, Value* value) {
  if (!value->getType()->isVectorTy()) return {value};
  Values elements;
  for (unsigned i = 0; i < elementCount(value->getType()); ++i) {
    elements.push_back(builder.CreateExtractElement(value, i));
  }
  return elements;
}

Value* fromElements(Builder& builder, Type* type, ArrayRef<Value*> elements) {
  if (!type->isVectorTy()) return elements.front();
  Value* vector = PoisonValue::get(type);
  for (unsigned i = 0; i < elementCount(type); ++i) vector = builder.CreateInsertElement(vector, elements[i], i);
  return vector;
}

Value* createVectorIntrinsic(Builder& builder, CallInst& call, Type* type,
                             function_ref<Value*(const Use&, bool staysScalar)> argumentFor) {
  const Intrinsic::ID intrinsic = call.getIntrinsicID();
  Values arguments;
  for (const Use& argument : call.args())
    arguments.push_back(argumentFor(argument, isVectorIntrinsicWithScalarOpAtArg(intrinsic, argument.getOperandNo())));
  return builder.CreateIntrinsic(type, intrinsic, arguments, isa<FPMathOperator>(call) ? &call : nullptr);
}

FunctionType* functionTypeFor(Type* result, ArrayRef<Value*> arguments) {
  SmallVector<Type*> types;
  for (const Value* argument : arguments) types.push_back(argument->getType());
  return FunctionType::get(result, types, false);
}

AllocaInst* createStackSlot(Builder& builder, Type* type) {
  BasicBlock& entry = builder.GetInsertBlock()->getParent()->getEntryBlock();
  return Builder(&entry, entry.begin()).CreateAlloca(type);
}

CountedLoop::CountedLoop(Builder& builder, Value* first, Value* end, uint64_t step) : end_(end), step_(step) {
  BasicBlock* before = builder.GetInsertBlock();
  BasicBlock* body = BasicBlock::Create(builder.getContext(), "loop", before->getParent());
  builder.CreateBr(body);
  builder.SetInsertPoint(body);
  index_ = builder.CreatePHI(first->getType(), 2);
  index_->addIncoming(first, before);
}

void CountedLoop::close(Builder& builder) const {
  BasicBlock* after = BasicBlock::Create(builder.getContext(), "loop.end", index_->getFunction());
  const auto* first = dyn_cast<ConstantInt>(index_->getIncomingValue(0));
  const auto* end = dyn_cast<ConstantInt>(end_);
  if (first && end && first->getZExtValue() + step_ >= end->getZExtValue()) {
    builder.CreateBr(after);
  } else {
    Value* next = builder.CreateNUWAdd(index_, ConstantInt::get(index_->getType(), step_));
    index_->addIncoming(next, builder.GetInsertBlock());
    builder.CreateCondBr(builder.CreateICmpULT(next, end_), index_->getParent(), after);
  }
  builder.SetInsertPoint(after);
}

Values emitChoice(Builder& builder, Value* condition, function_ref<Values()> likely, function_ref<Values()> otherwise) {
  if (const auto* known = dyn_cast<ConstantInt>(condition)) return known->isOne() ? likely() : otherwise();
  LLVMContext& context = builder.getContext();
  Function* function = builder.GetInsertBlock()->getParent();
  BasicBlock* likelyBlock = BasicBlock::Create(context, "likely", function);
  BasicBlock* otherBlock = BasicBlock::Create(context, "otherwise", function);
  BasicBlock* join = BasicBlock::Create(context, "chosen", function);
  builder.CreateCondBr(condition, likelyBlock, otherBlock, MDBuilder(context).createBranchWeights(100, 1));

  const auto emitArm = [&](BasicBlock* block, function_ref<Values()> arm) {
    builder.SetInsertPoint(block);
    const Values values = arm();
    return std::pair(values, builder.CreateBr(join)->getParent());
  };
  const auto [first, firstEnd] = emitArm(likelyBlock, likely);
  const auto [second, secondEnd] = emitArm(otherBlock, otherwise);
  builder.SetInsertPoint(join);
  Values merged;
  for (const auto [a, b] : zip(first, second)) {
    PHINode* phi = builder.CreatePHI(a->getType(), 2);
    phi->addIncoming(a, firstEnd);
    phi->addIncoming(b, secondEnd);
    merged.push_back(phi);
  }
  return merged;
}

std::unique_ptr<llvm::Module> readBitcode(StringRef bytes, LLVMContext& context, bool lazy) {
  const MemoryBufferRef buffer(bytes, "program");
  auto module = lazy ? getLazyBitcodeModule(buffer, context) : parseBitcodeFile(buffer, context);
  if (!module) throw std::runtime_error("unreadable bitcode: " + toString(module.takeError()));
  return std::move(*module);
}

std::string writeBitcode(const llvm::Module& module) {
  std::string bytes;
  raw_string_ostream stream(bytes);
  WriteBitcodeToFile(module, stream);
  return bytes;
}

std::vector<Function*> reachableFunctions(Function& root) {
  SetVector<Function*, std::vector<Function*>> found;
  found.insert(&root);
  for (size_t next = 0; next < found.size(); ++next) {
    if (Error error = found[next]->materialize()) throw std::runtime_error(toString(std::move(error)));
    for (const CallInst* call : instructionsOf<CallInst>(*found[next])) {
      if (Function* callee = call->getCalledFunction()) found.insert(callee);
    }
  }
  return found.takeVector();
}

void setLlvmOption(StringRef name, bool value) {
  static_cast<cl::opt<bool>*>(cl::getRegisteredOptions().at(name))->setValue(value);
}

}  // namespace clarify::compiler
