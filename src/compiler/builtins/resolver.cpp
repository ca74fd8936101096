#include "compiler/builtins/resolver.hpp"

#include <llvm/ADT/StringSwitch.h>

#include "compiler/builtins/families.hpp"

namespace clarify::compiler {

using namespace llvm;

Type* Overload::elementType(unsigned parameter) const {
  return StringSwitch<Type*>(signature.parameters[parameter].element)
      .Cases("short", "ushort", builder.getInt16Ty())
      .Cases("int", "uint", builder.getInt32Ty())
      .Cases("long", "ulong", builder.getInt64Ty())
      .Case("half", builder.getHalfTy())
      .Case("float", builder.getFloatTy())
      .Case("double", builder.getDoubleTy())
      .Default(builder.getInt8Ty());
}

Value* Overload::call(Function& callee, ArrayRef<Value*> arguments) const {
  SmallVector<Value*> adapted;
  for (const auto [value, parameter] : zip(arguments, callee.args())) {
    adapted.push_back(value->getType()->isPointerTy() ? builder.CreateAddrSpaceCast(value, parameter.getType())
                                                      : value);
  }
  return builder.CreateCall(&callee, adapted);
}

namespace {

Emitted emitLibraryCall(const Overload& overload) {
  Function* callee = overload.library.import(overload.signature.key());
  if (!callee || callee->getReturnType() != overload.resultType()) return std::nullopt;
  return overload.call(*callee, to_vector_of<Value*>(make_pointer_range(overload.function.args())));
}

void defineOverload(Function& function, const Signature& signature, Library& library) {
  Builder builder(BasicBlock::Create(function.getContext(), "", &function));
  const Overload overload{builder, library, signature, function};
  for (const auto family : {emitConversion, emitVectorData, emitAtomic, emitBitOperation, emitImageAccess,
                            emitSubGroupFunction, emitLibraryCall, emitElementwise}) {
    const Emitted result = family(overload);
    if (!result) continue;
    builder.CreateRet(overload.resultType()->isVoidTy() ? nullptr : *result);
    function.setLinkage(GlobalValue::InternalLinkage);
    return;
  }
  function.deleteBody();
}

}  // namespace

void resolveBuiltins(llvm::Module& program) {
  lowerPrintf(program);
  Library library(program);
  // Imports add declarations at the end of the list, so this loop comes to them too.
  for (Function& function : program) {
    if (!function.isDeclaration() || function.use_empty()) continue;
    if (const auto signature = Signature::demangle(function.getName())) {
      defineOverload(function, *signature, library);
    } else if (function.getName().starts_with("__")) {
      if (Function* definition = library.import(function.getName())) function.replaceAllUsesWith(definition);
    }
  }
}

}  // namespace clarify::compiler
