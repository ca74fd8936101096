#include "compiler/link/kernel_info.hpp"

#include <llvm/ADT/StringSwitch.h>

#include "compiler/frontend/annotations.hpp"
#include "compiler/ir_support.hpp"
#include "compiler/link/pointee_uses.hpp"
#include "compiler/primitives.hpp"
#include "compiler/source_names.hpp"
#include "protocol/launch_abi.hpp"
#include "protocol/messages.hpp"

namespace clarify::compiler {
namespace {

using namespace llvm;

std::string textAt(const MDNode* node, unsigned index) {
  return node ? cast<MDString>(node->getOperand(index))->getString().str() : "";
}

uint64_t numberAt(const MDNode* node, unsigned index) {
  return mdconst::extract<ConstantInt>(node->getOperand(index))->getZExtValue();
}

ParameterKind kindOf(const Argument& argument) {
  if (const auto* opaque = dyn_cast<TargetExtType>(argument.getType())) {
    if (opaque->getName() == "spirv.Image") return ParameterKind::Image;
    if (opaque->getName() == "spirv.Sampler") return ParameterKind::Sampler;
    throw std::runtime_error("kernel '" + argument.getParent()->getName().str() +
                             "' takes a pipe or a device queue, and the device has neither");
  }
  if (!argument.getType()->isPointerTy() || argument.hasByValAttr()) return ParameterKind::Value;
  switch (argument.getType()->getPointerAddressSpace()) {
    case kConstantSpace: return ParameterKind::ConstantPointer;
    case kLocalSpace: return ParameterKind::LocalPointer;
    default: return ParameterKind::GlobalPointer;
  }
}

std::vector<Field> fieldsOf(const Argument& argument) {
  std::vector<Field> fields;
  const MDNode* parameters = argument.getParent()->getMetadata(kFieldsAnnotation);
  if (!parameters) return fields;
  for (const MDOperand& operand : cast<MDNode>(parameters->getOperand(argument.getArgNo()))->operands()) {
    const auto* field = cast<MDNode>(operand);
    fields.push_back({textAt(field, 0), textAt(field, 1), numberAt(field, 2), numberAt(field, 3)});
  }
  return fields;
}

Pointee pointeeOf(const Argument& argument) {
  const MDNode* pointees = argument.getParent()->getMetadata(kPointeesAnnotation);
  if (!pointees) return {};
  auto pointee = decode<Pointee>(textAt(pointees, argument.getArgNo()));
  describeUses(argument, pointee);
  return pointee;
}

/// Describes the parameter and gives it its place at the end of the argument block.
Parameter describeParameter(const Argument& argument, uint64_t& blockSize) {
  const Function& kernel = *argument.getParent();
  const auto text = [&](StringRef key) { return textAt(kernel.getMetadata(key), argument.getArgNo()); };
  const std::string qualifiers = text("kernel_arg_type_qual");
  Parameter parameter{.name = text("kernel_arg_name"),
                      .type = text("kernel_arg_type"),
                      .baseType = text("kernel_arg_base_type"),
                      .kind = kindOf(argument),
                      .access = StringSwitch<ImageAccess>(text("kernel_arg_access_qual"))
                                    .Case("read_only", ImageAccess::ReadOnly)
                                    .Case("write_only", ImageAccess::WriteOnly)
                                    .Case("read_write", ImageAccess::ReadWrite)
                                    .Default(ImageAccess::None),
                      .isConst = StringRef(qualifiers).contains("const"),
                      .isRestrict = StringRef(qualifiers).contains("restrict"),
                      .isVolatile = StringRef(qualifiers).contains("volatile"),
                      .size = sizeof(void*),
                      .fields = fieldsOf(argument),
                      .pointee = pointeeOf(argument)};
  Align alignment(alignof(void*));
  if (parameter.kind == ParameterKind::Image) parameter.size = sizeof(ImageArgument);
  if (parameter.kind == ParameterKind::Value) {
    Type* type = argument.hasByValAttr() ? argument.getParamByValType() : argument.getType();
    parameter.size = kernel.getDataLayout().getTypeAllocSize(type);
    alignment = argument.getParamAlign().value_or(kernel.getDataLayout().getABITypeAlign(type));
  }
  parameter.offset = alignTo(blockSize, alignment);
  blockSize = parameter.offset + parameter.size;
  return parameter;
}

bool isUsedIn(const Value& value, const std::vector<Function*>& functions) {
  return any_of(value.users(), [&](const User* user) {
    if (const auto* instruction = dyn_cast<Instruction>(user))
      return is_contained(functions, instruction->getFunction());
    return isa<ConstantExpr>(user) && isUsedIn(*user, functions);
  });
}

void describeMemory(Function& kernel, KernelInfo& info) {
  const DataLayout& layout = kernel.getDataLayout();
  const std::vector<Function*> functions = reachableFunctions(kernel);
  for (const GlobalVariable& variable : kernel.getParent()->globals()) {
    if (variable.getAddressSpace() != kLocalSpace || !isUsedIn(variable, functions)) continue;
    info.localVariables.push_back({variableName(variable.getName()), layout.getTypeAllocSize(variable.getValueType())});
  }
  for (Function* function : functions) {
    for (const AllocaInst* variable : instructionsOf<AllocaInst>(*function)) {
      Type* type = variable->getAllocatedType();
      if (type->isAggregateType()) info.privateBytes += layout.getTypeAllocSize(type);
    }
  }
}

KernelInfo describeKernel(Function& kernel) {
  KernelInfo info;
  info.name = kernel.getName();
  info.attributes = textAt(kernel.getMetadata(kAttributesAnnotation), 0);
  info.needsUniformGroups = kernel.getFnAttribute("uniform-work-group-size").getValueAsBool();
  for (const Argument& argument : kernel.args()) {
    info.parameters.push_back(describeParameter(argument, info.argumentBytes));
  }
  if (const MDNode* required = kernel.getMetadata("reqd_work_group_size")) {
    info.requiredGroupSize = {numberAt(required, 0), numberAt(required, 1), numberAt(required, 2)};
  }
  describeMemory(kernel, info);
  return info;
}

}  // namespace

std::vector<KernelInfo> describeKernels(llvm::Module& program) {
  std::vector<KernelInfo> kernels;
  for (Function& function : program) {
    if (function.getCallingConv() == CallingConv::SPIR_KERNEL && !function.isDeclaration()) {
      kernels.push_back(describeKernel(function));
    }
  }
  return kernels;
}

}  // namespace clarify::compiler
