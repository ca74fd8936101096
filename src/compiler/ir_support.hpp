#pragma once

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

#include <memory>
#include <string>
#include <vector>

namespace clarify::compiler {

using Builder = llvm::IRBuilder<>;
using Values = llvm::SmallVector<llvm::Value*, 4>;

struct FunctionEraser {
  void operator()(llvm::Function* function) const { function->eraseFromParent(); }
};
/// A function that is erased from its module unless it is released.
using TemporaryFunction = std::unique_ptr<llvm::Function, FunctionEraser>;

/// Returns a copy of the list, so that the caller may change the function while it goes through it.
template <class Kind>
std::vector<Kind*> instructionsOf(llvm::Function& function) {
  std::vector<Kind*> found;
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    if (auto* match = llvm::dyn_cast<Kind>(&instruction)) found.push_back(match);
  }
  return found;
}

void replaceAndErase(llvm::Instruction& instruction, llvm::Value* replacement);

/// The elements of a vector, or the value itself.
Values elementsOf(Builder& builder, llvm::Value* value);
/// The inverse of elementsOf.
llvm::Value* fromElements(Builder& builder, llvm::Type* type, llvm::ArrayRef<llvm::Value*> elements);
unsigned elementCount(const llvm::Type* type);
/// The integer type, or vector of integers, with the same element size.
llvm::Type* bitsTypeOf(llvm::Type* type);
/// Whether it is an integer, a float, or a vector of either.
bool holdsNumbers(const llvm::Type* type);

/// Emits the form of an intrinsic call that returns the vector `type`. Some arguments, such as the flag of `llvm.abs`,
/// stay scalar in that form.
llvm::Value* createVectorIntrinsic(Builder& builder, llvm::CallInst& call, llvm::Type* type,
                                   llvm::function_ref<llvm::Value*(const llvm::Use&, bool staysScalar)> argumentFor);

/// The type of a function that takes these arguments.
llvm::FunctionType* functionTypeFor(llvm::Type* result, llvm::ArrayRef<llvm::Value*> arguments);

/// A stack slot in the entry block of the function that `builder` is in.
llvm::AllocaInst* createStackSlot(Builder& builder, llvm::Type* type);

/// A loop that runs at least once. Construct it, emit the body, then close it.
class CountedLoop {
 public:
  CountedLoop(Builder& builder, llvm::Value* first, llvm::Value* end, uint64_t step = 1);
  llvm::Value* index() const { return index_; }
  void close(Builder& builder) const;

 private:
  llvm::PHINode* index_;
  llvm::Value* end_;
  uint64_t step_;
};

/// Emits `condition ? likely() : otherwise()` with branches. Both arms return equally many values, or none.
Values emitChoice(Builder& builder, llvm::Value* condition, llvm::function_ref<Values()> likely,
                  llvm::function_ref<Values()> otherwise);

/// Throws std::runtime_error if the bytes are not bitcode. A lazy module keeps referring to them.
std::unique_ptr<llvm::Module> readBitcode(llvm::StringRef bytes, llvm::LLVMContext& context, bool lazy = false);
std::string writeBitcode(const llvm::Module& module);

/// The functions that `root` may call, itself first. Lazy bodies are loaded on the way.
std::vector<llvm::Function*> reachableFunctions(llvm::Function& root);

/// Sets one of LLVM's own options, for the whole process.
void setLlvmOption(llvm::StringRef name, bool value);

}  // namespace clarify::compiler
