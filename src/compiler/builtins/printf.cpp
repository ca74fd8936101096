#include "compiler/builtins/families.hpp"
#include "compiler/primitives.hpp"
#include "protocol/launch_abi.hpp"

namespace clarify::compiler {
namespace {

using namespace llvm;

PrintArgument::Kind kindOf(const CallInst& call, const Use& argument) {
  const Type* type = argument->getType();
  if (call.isByValArgument(call.getArgOperandNo(&argument))) return PrintArgument::Kind::Other;
  if (type->isIntOrIntVectorTy()) return PrintArgument::Kind::Integer;
  if (type->isFPOrFPVectorTy()) return PrintArgument::Kind::Float;
  return type->isPointerTy() ? PrintArgument::Kind::Pointer : PrintArgument::Kind::Other;
}

void lowerCall(CallInst& call) {
  llvm::Module& program = *call.getModule();
  const DataLayout& layout = program.getDataLayout();
  Builder builder(&call);
  const auto values = drop_begin(call.args());
  SmallVector<Type*> types;
  for (const Use& value : values) types.push_back(value->getType());
  StructType* packedType = StructType::get(call.getContext(), types);
  Value* packed = createStackSlot(builder, packedType);

  SmallVector<uint32_t> descriptions;
  for (const auto [index, value] : enumerate(values)) {
    builder.CreateStore(value, builder.CreateStructGEP(packedType, packed, index));
    // In the order of PrintArgument's members.
    descriptions.append({static_cast<uint32_t>(kindOf(call, value)),
                         static_cast<uint32_t>(layout.getTypeStoreSize(value->getType()->getScalarType())),
                         elementCount(value->getType()),
                         static_cast<uint32_t>(layout.getStructLayout(packedType)->getElementOffset(index))});
  }
  Constant* data = ConstantDataArray::get(call.getContext(), descriptions);
  auto* table = new GlobalVariable(program, data->getType(), true, GlobalValue::PrivateLinkage, data, "printf.types",
                                   nullptr, GlobalValue::NotThreadLocal, kConstantSpace);
  Value* format = call.getArgOperand(0);
  const FunctionCallee print =
      program.getOrInsertFunction(symbolOf(Primitive::Print), builder.getInt32Ty(), format->getType(), table->getType(),
                                  builder.getInt32Ty(), packed->getType());
  replaceAndErase(call, builder.CreateCall(print, {format, table, builder.getInt32(types.size()), packed}));
}

}  // namespace

void lowerPrintf(llvm::Module& program) {
  // In C++ the name is mangled.
  for (const char* symbol : {"printf", "_Z6printfPU3AS2Kcz"}) {
    Function* printf = program.getFunction(symbol);
    if (!printf || !printf->isDeclaration() || !printf->isVarArg() || printf->arg_size() != 1) continue;
    for (User* user : make_early_inc_range(printf->users())) {
      if (auto* call = dyn_cast<CallInst>(user)) lowerCall(*call);
    }
  }
}

}  // namespace clarify::compiler
