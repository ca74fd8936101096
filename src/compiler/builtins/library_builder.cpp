// Build-time tool: clarify-library-builder OUTPUT LIBCLC OWN...
// Joins Clarify's built-ins with those of libclc that it does not replace, and names each by its Signature::key.

#include <llvm/IR/Instructions.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Transforms/IPO/GlobalDCE.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include <cmath>
#include <set>

#include "compiler/builtins/library.hpp"
#include "compiler/builtins/signature.hpp"
#include "compiler/ir_support.hpp"
#include "compiler/primitives.hpp"
#include "support/file.hpp"

namespace clarify::compiler {
namespace {

using namespace llvm;

const std::set<std::string> kWholeVectorFunctions = {"cross",     "dot",           "distance",    "length",
                                                     "normalize", "fast_distance", "fast_length", "fast_normalize"};

/// The compiler writes these itself, for every type and address space.
bool isGenerated(StringRef name) {
  return any_of(std::array{"convert_", "vload", "vstore", "atom_", "atomic_", "async_", "shuffle", "prefetch"},
                [&](StringRef prefix) { return name.starts_with(prefix); }) ||
         name == "any" || name == "all";
}

std::unique_ptr<llvm::Module> load(const char* path, LLVMContext& context) {
  const auto bytes = readFile(path);
  if (!bytes) throw std::runtime_error(std::string("cannot read ") + path);
  return readBitcode(*bytes, context);
}

void link(llvm::Module& library, std::unique_ptr<llvm::Module> part) {
  if (Linker::linkModules(library, std::move(part))) throw std::runtime_error("the built-ins do not link");
}

/// libclc indexes tables by conversions that saturate, as a GPU's do. On x86 a large number gives the lowest integer.
void saturateConversions(Function& function) {
  for (FPToSIInst* conversion : instructionsOf<FPToSIInst>(function)) {
    Builder builder(conversion);
    Value* number = conversion->getOperand(0);
    Type* type = conversion->getType();
    const unsigned bits = type->getScalarSizeInBits();
    Value* isSmall =
        builder.CreateFCmpOLT(number, ConstantFP::get(number->getType(), std::ldexp(1.0, static_cast<int>(bits) - 1)));
    Value* beyond =
        builder.CreateSelect(builder.CreateFCmpORD(number, number),
                             ConstantInt::get(type, APInt::getSignedMaxValue(bits)), Constant::getNullValue(type));
    replaceAndErase(*conversion, builder.CreateSelect(isSmall, builder.CreateFPToSI(number, type), beyond));
  }
}

/// libclc relies on signed overflow wrapping in places, as in abs_diff(INT_MAX, INT_MIN).
void allowSignedOverflow(Function& function) {
  for (BinaryOperator* operation : instructionsOf<BinaryOperator>(function)) {
    if (isa<OverflowingBinaryOperator>(operation)) operation->setHasNoSignedWrap(false);
  }
}

void keepPortableCopy(Function& function, const Signature& signature) {
  ValueToValueMapTy copies;
  Function* copy = CloneFunction(&function, copies);
  copy->setName(kPortablePrefix + signature.name + "." + signature.parameters.front().element);
  copy->setLinkage(GlobalValue::ExternalLinkage);
}

void selectFromLibclc(llvm::Module& libclc, const llvm::Module& own) {
  std::set<std::string> replaced;
  std::set<StringRef> external;
  for (const Function& function : own) {
    const auto signature = Signature::demangle(function.getName());
    if (signature && !function.isDeclaration()) replaced.insert(signature->key());
    if (const PrimitiveInfo* primitive = findPrimitive(function)) external.insert(primitive->externalName);
  }
  const auto originals = to_vector(make_pointer_range(libclc));
  for (Function& function : make_pointee_range(originals)) {
    saturateConversions(function);
    allowSignedOverflow(function);
    const auto signature = Signature::demangle(function.getName());
    if (!signature || function.isDeclaration() || signature->name.starts_with("__")) continue;
    if (external.contains(signature->name) && !signature->hasVectors()) keepPortableCopy(function, *signature);
    const bool elementwise = signature->hasVectors() && !kWholeVectorFunctions.contains(signature->name);
    if (elementwise || isGenerated(signature->name) || replaced.contains(signature->key())) {
      function.deleteBody();
    } else {
      function.setLinkage(GlobalValue::ExternalLinkage);
    }
  }
  libclc.setTargetTriple(own.getTargetTriple());
  libclc.setDataLayout(own.getDataLayout());
}

void dropTargetDetails(Function& function) {
  function.setCallingConv(CallingConv::C);
  for (const char* key : {"target-features", "frame-pointer", "no-builtins"}) function.removeFnAttr(key);
  for (Instruction& instruction : instructions(function)) {
    instruction.setMetadata(LLVMContext::MD_tbaa, nullptr);
    if (auto* call = dyn_cast<CallInst>(&instruction)) call->setCallingConv(CallingConv::C);
  }
}

/// A primitive that the table lacks would otherwise only be noticed by the first program that needs it.
void checkDeclarations(const llvm::Module& own) {
  for (const Function& function : own) {
    if (function.isDeclaration() && !function.isIntrinsic() && !Signature::demangle(function.getName()) &&
        !findPrimitive(function))
      throw std::runtime_error(function.getName().str() + " has no definition and no row in primitives.cpp");
  }
}

void buildLibrary(ArrayRef<const char*> paths) {
  LLVMContext context;
  const std::unique_ptr<llvm::Module> library = load(paths[2], context);
  for (const char* path : paths.drop_front(3)) link(*library, load(path, context));
  checkDeclarations(*library);
  std::unique_ptr<llvm::Module> libclc = load(paths[1], context);
  selectFromLibclc(*libclc, *library);
  link(*library, std::move(libclc));

  ModuleAnalysisManager unused;
  GlobalDCEPass().run(*library, unused);
  for (Function& function : *library) {
    dropTargetDetails(function);
    const auto signature = Signature::demangle(function.getName());
    if (signature && !function.isDeclaration()) function.setName(signature->key());
  }
  if (verifyModule(*library, &errs())) throw std::runtime_error("the library is not valid IR");
  if (!replaceFile(paths[0], writeBitcode(*library))) throwSystemError(std::string("cannot write ") + paths[0]);
}

}  // namespace
}  // namespace clarify::compiler

int main(int argc, const char** argv) {
  try {
    if (argc < 4) throw std::runtime_error("usage: clarify-library-builder OUTPUT LIBCLC OWN...");
    clarify::compiler::buildLibrary({argv + 1, argv + argc});
    return 0;
  } catch (const std::exception& error) {
    llvm::errs() << error.what() << '\n';
    return 1;
  }
}
