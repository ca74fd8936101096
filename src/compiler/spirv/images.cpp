#include "compiler/spirv/images.hpp"

#include <llvm/ADT/StringExtras.h>

#include <spirv/unified1/spirv.hpp>

#include "compiler/frontend/annotations.hpp"
#include "compiler/spirv/builtin_calls.hpp"

namespace clarify::compiler {
namespace {

using namespace llvm;

CallInst& sampledImageOf(const CallInst& user) {
  auto* pair = dyn_cast<CallInst>(user.getArgOperand(0));
  if (!pair || nameOfBuiltin(*pair) != "__spirv_SampledImage")
    throw std::runtime_error("a sampled image does not come from OpSampledImage");
  return *pair;
}

/// `operands` is the place of the optional mask of image operands, which may say whether integers are signed.
CallInst* callFor(CallInst& access, std::string name, Type* colour, unsigned operands, Type* result,
                  ArrayRef<Value*> arguments) {
  const uint64_t mask =
      operands < access.arg_size() ? cast<ConstantInt>(access.getArgOperand(operands))->getZExtValue() : 0;
  const bool isUnsigned = (mask & spv::ImageOperandsZeroExtendMask) != 0;
  name += colour->isHalfTy() ? "h" : colour->isFloatTy() ? "f" : isUnsigned ? "ui" : "i";
  Builder builder(&access);
  CallInst* call = callBuiltin(builder, name, result, arguments);
  if (!isUnsigned && (mask & spv::ImageOperandsSignExtendMask) == 0)
    call->setMetadata(kEitherSignAnnotation, MDNode::get(call->getContext(), {}));
  return call;
}

Value* read(CallInst& access, ArrayRef<Value*> arguments) {
  Type* colour = access.getType()->getScalarType();
  Value* pixel = callFor(access, "read_image", colour, 2, FixedVectorType::get(colour, 4), arguments);
  return access.getType()->isVectorTy() ? pixel : Builder(&access).CreateExtractElement(pixel, uint64_t{0});
}

Value* replacementFor(CallInst& call) {
  const std::string name = nameOfBuiltin(call);
  const SmallVector<Value*> operands(call.args());
  if (name.starts_with("__spirv_ImageRead_")) return read(call, {operands[0], operands[1]});
  if (name.starts_with("__spirv_ImageSampleExplicitLod_")) {
    const CallInst& pair = sampledImageOf(call);
    return read(call, {pair.getArgOperand(0), pair.getArgOperand(1), operands[1]});
  }
  if (name == "__spirv_Image") return sampledImageOf(call).getArgOperand(0);
  if (name != "__spirv_ImageWrite") return nullptr;
  return callFor(call, "write_image", operands[2]->getType()->getScalarType(), 3, call.getType(),
                 ArrayRef(operands).take_front(3));
}

}  // namespace

void lowerImageAccesses(llvm::Module& module) {
  for (Function& function : module) {
    for (CallInst* call : instructionsOf<CallInst>(function)) {
      if (Value* replacement = replacementFor(*call)) replaceAndErase(*call, replacement);
    }
    for (CallInst* call : instructionsOf<CallInst>(function)) {
      if (call->use_empty() && nameOfBuiltin(*call) == "__spirv_SampledImage") call->eraseFromParent();
    }
  }
}

}  // namespace clarify::compiler
