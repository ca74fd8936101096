#include "compiler/spirv/builtin_calls.hpp"

#include "compiler/builtins/signature.hpp"

namespace clarify::compiler {
namespace {

using namespace llvm;

std::string mangled(const std::string& name) { return std::to_string(name.size()) + name; }

std::string mangled(const Type* type) {
  if (const auto* opaque = dyn_cast<TargetExtType>(type)) {
    if (opaque->getName() != "spirv.Image") return mangled("ocl_sampler");
    std::string name = "__spirv_Image__void";
    for (const unsigned property : opaque->int_params()) name += '_' + std::to_string(property);
    return mangled(name);
  }
  if (type->isVectorTy()) return "Dv" + std::to_string(elementCount(type)) + '_' + mangled(type->getScalarType());
  if (type->isIntegerTy())
    return type->isIntegerTy(8) ? "c" : type->isIntegerTy(16) ? "s" : type->isIntegerTy(64) ? "l" : "i";
  return type->isHalfTy() ? "Dh" : type->isFloatTy() ? "f" : "d";
}

}  // namespace

std::string nameOfBuiltin(const CallInst& call) {
  const Function* callee = call.getCalledFunction();
  const auto signature = callee && callee->isDeclaration() ? Signature::demangle(callee->getName()) : std::nullopt;
  return signature ? signature->name : "";
}

CallInst* callBuiltin(Builder& builder, StringRef name, Type* result, ArrayRef<Value*> arguments) {
  std::string symbol = "_Z" + mangled(name.str());
  for (const Value* argument : arguments) symbol += mangled(argument->getType());
  llvm::Module& module = *builder.GetInsertBlock()->getModule();
  return builder.CreateCall(module.getOrInsertFunction(symbol, functionTypeFor(result, arguments)), arguments);
}

}  // namespace clarify::compiler
