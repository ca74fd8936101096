#include "compiler/ptx/guarded_code.hpp"

#include <llvm/IR/DebugInfo.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>

#include "compiler/backend/machine_code.hpp"
#include "compiler/builtins/library.hpp"
#include "compiler/builtins/resolver.hpp"
#include "compiler/checks/builtin_calls.hpp"
#include "compiler/checks/screen_calls.hpp"
#include "compiler/passes/inlining.hpp"
#include "compiler/primitives.hpp"
#include "compiler/ptx/address_spaces.hpp"
#include "compiler/ptx/guards.hpp"
#include "compiler/ptx/sure_blocks.hpp"
#include "compiler/ptx/sure_loops.hpp"

namespace clarify::compiler::ptx {
namespace {

using namespace llvm;

constexpr const char* kTriple = "nvptx64-nvidia-nvcl";

/// The driver compiles PTX for an older GPU to the code of a newer one.
Target gpuWith(uint32_t computeCapability) {
  constexpr std::array kGenerations = {75U, 70U, 60U, 50U, 35U};
  const auto* generation = find_if(kGenerations, [&](uint32_t known) { return known <= computeCapability; });
  if (generation == kGenerations.end()) throw Unsupported("the GPU's compute capability is below 3.5");
  LLVMInitializeNVPTXTargetInfo();
  LLVMInitializeNVPTXTarget();
  LLVMInitializeNVPTXTargetMC();
  LLVMInitializeNVPTXAsmPrinter();
  std::string error;
  Target gpu;
  gpu.processor = "sm_" + std::to_string(*generation);
  gpu.machine.reset(TargetRegistry::lookupTarget(kTriple, error)
                        ->createTargetMachine(kTriple, gpu.processor, "", TargetOptions(), std::nullopt));
  return gpu;
}

void refuseUnsupportedKernel(const KernelInfo& kernel) {
  const auto isOpaque = [](const Parameter& parameter) {
    return parameter.kind == ParameterKind::Image || parameter.kind == ParameterKind::Sampler;
  };
  if (any_of(kernel.parameters, isOpaque)) throw Unsupported("it takes images or samplers");
  if (kernel.usesSubGroups) throw Unsupported("it uses sub-groups");
}

/// The name of the library's function that does on a GPU what this one does on the CPU, if it may have one.
std::string nameForGpu(const Function& function) {
  const bool isSingle = function.getReturnType()->isFloatTy();
  const PrimitiveInfo* primitive = findPrimitive(function);
  if (primitive && is_contained({Primitive::SleefFunction, Primitive::LibmFunction}, primitive->kind))
    return (kPortablePrefix + primitive->externalName + (isSingle ? ".float" : ".double")).str();
  return isSingle && function.getName().starts_with("library.") ? "__nvidia_" + builtinName(function) : "";
}

/// A GPU has no SLEEF, so libclc's functions take its place. They may call other built-ins in turn.
void useGpuBuiltins(llvm::Module& program) {
  for (bool hasChanged = true; std::exchange(hasChanged, false); resolveBuiltins(program)) {
    Library library(program);
    for (Function* function : to_vector(make_pointer_range(program))) {
      Function* replacement = function->use_empty() ? nullptr : library.import(nameForGpu(*function));
      if (!replacement || replacement->getFunctionType() != function->getFunctionType()) continue;
      function->replaceAllUsesWith(replacement);
      hasChanged = true;
    }
  }
}

void refuseUnboundCalls(Function& function) {
  for (const CallInst* call : instructionsOf<CallInst>(function)) {
    if (isa<IntrinsicInst>(call) || isCallOf(*call, Primitive::FaultIf) || isCallOf(*call, Primitive::GroupBarrier))
      continue;
    throw Unsupported(isCallOf(*call, Primitive::Print) ? "it prints" : "it uses a function that PTX lacks");
  }
}

void optimize(llvm::Module& program, const Target& gpu) {
  LoopAnalysisManager loops;
  FunctionAnalysisManager functions;
  CGSCCAnalysisManager callGraphs;
  ModuleAnalysisManager modules;
  PassBuilder builder(gpu.machine.get());
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(callGraphs);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, callGraphs, modules);
  // LLVM would warn of each loop that it cannot unroll as asked.
  program.getContext().setDiagnosticHandlerCallBack([](const DiagnosticInfo* /*warning*/, void* /*unused*/) {});
  builder.buildPerModuleDefaultPipeline(OptimizationLevel::O2).run(program, modules);
  program.getContext().setDiagnosticHandlerCallBack(nullptr);
}

/// While they are only declared, LLVM cannot take it that no other work-item writes them.
void defineLocalVariables(llvm::Module& program) {
  for (GlobalVariable& variable : program.globals()) {
    if (!variable.hasInitializer()) variable.setInitializer(UndefValue::get(variable.getValueType()));
    variable.setLinkage(GlobalValue::InternalLinkage);
  }
}

CodeReply compile(Compilation& c) {
  refuseUnsupportedKernel(c.kernel);
  const Target gpu = gpuWith(c.variant.computeCapability);
  const Entry entry(isolateKernel(c.module, c.kernel.name, c.target), c.kernel, c.variant);
  Function& function = entry.function();
  CodeReply reply{.checks = addGuards(entry, c.kernel, c.variant)};
  StripDebugInfo(c.module);
  useGpuBuiltins(c.module);
  inlineEverything(function);
  entry.bindQueries();
  c.optimizer.optimizeItem(function);
  c.optimizer.canonicalizeControlFlow(function);
  addSureLoops(function);
  removeSettledScreens(function, [](ICmpInst& /*test*/) { return false; });
  refuseUnboundCalls(function);
  addSureBlocks(entry);
  entry.bindSynchronisation();
  useAddressSpacesOfPtx(function);
  c.module.setTargetTriple(kTriple);
  c.module.setDataLayout(gpu.machine->createDataLayout());
  optimize(c.module, gpu);
  lowerFaults(entry);
  defineLocalVariables(c.module);
  reply.ptx = emitMachineCode(c.module, gpu, CodeGenFileType::AssemblyFile, /*isHurried=*/false);
  return reply;
}

}  // namespace

CodeReply makeGuardedCode(Compilation& compilation) {
  try {
    return compile(compilation);
  } catch (const Unsupported& reason) {
    return {.remarks = reason.what()};
  }
}

}  // namespace clarify::compiler::ptx
