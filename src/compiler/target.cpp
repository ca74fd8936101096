#include "compiler/target.hpp"

#include <sys/auxv.h>

#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/TargetParser/AArch64TargetParser.h>
#include <llvm/TargetParser/Host.h>
#include <llvm/TargetParser/X86TargetParser.h>

#include <map>
#include <stdexcept>

#include "support/text.hpp"

namespace clarify::compiler {
namespace {

using namespace llvm;

constexpr const char* kHost = "host";

/// NEON has these too. Like SSE, it has registers of 128 bits, and neither masks nor gathers.
constexpr CostTable kSseCosts = {
    .vectorOperation = 1,
    .mathCall = 40,
    .division = 8,
    .gatherPerLane = 7,
    .scatterPerLane = 7,
    .rowBlockPerLane = 1.5,
    .laneLoopPerLane = 7,
    .localAtomic = 4,
    .divergentBranch = 6,
    .integerLatency = 4,
    .floatLatency = 8,
    .spill = 2,
    .lanesAlongYFactor = 1.6,
};

constexpr CostTable kAvx2Costs = {
    .vectorOperation = 1,
    .mathCall = 40,
    .division = 8,
    .gatherPerLane = 4,
    .scatterPerLane = 7,
    .rowBlockPerLane = 1,
    .laneLoopPerLane = 7,
    .localAtomic = 4,
    .divergentBranch = 6,
    .integerLatency = 4,
    .floatLatency = 8,
    .spill = 2,
    .lanesAlongYFactor = 1.6,
};

/// The costs of vector operations, divisions, gathers, scatters and branches follow their throughput on a Zen 4.
constexpr CostTable kAvx512Costs = {
    .vectorOperation = 1.5,
    .mathCall = 40,
    .division = 10,
    .gatherPerLane = 4,
    .scatterPerLane = 5,
    .rowBlockPerLane = 1,
    .laneLoopPerLane = 7,
    .localAtomic = 4,
    .divergentBranch = 9,
    .integerLatency = 4,
    .floatLatency = 8,
    .spill = 2,
    .lanesAlongYFactor = 1.6,
};

/// A processor gets the first one whose features it has.
constexpr auto kInstructionSets = std::to_array<InstructionSet>({
    {.name = "avx512",
     .typicalProcessor = "x86-64-v4",
     .features = "+avx2,+fma,+avx512f,+avx512bw,+avx512dq,+avx512vl",
     .vectorBits = 512,
     .vectorRegisters = 32,
     .smallestMaskedElement = 1,
     .hasFma = true,
     .hasGathers = true,
     .hasScatters = true,
     .hasMaskRegisters = true,
     .costs = kAvx512Costs},
    {.name = "avx2",
     .typicalProcessor = "x86-64-v3",
     .features = "+avx2,+fma",
     .vectorBits = 256,
     .vectorRegisters = 16,
     .smallestMaskedElement = 4,
     .hasFma = true,
     .hasGathers = true,
     .costs = kAvx2Costs},
    {.name = "sse",
     .typicalProcessor = "x86-64-v2",
     .features = "+sse2",
     .vectorBits = 128,
     .vectorRegisters = 16,
     .costs = kSseCosts},
    {.name = "neon",
     .architecture = Architecture::Arm,
     .typicalProcessor = "generic",
     .features = "+neon",
     .vectorBits = 128,
     .vectorRegisters = 32,
     .hasFma = true,
     .costs = kSseCosts},
});

std::optional<Architecture> architectureOf(StringRef processor) {
  if (X86::parseArchX86(processor, /*Only64Bit=*/true) != X86::CK_None) return Architecture::X86;
  return AArch64::parseCpu(processor) ? std::optional(Architecture::Arm) : std::nullopt;
}

const llvm::Target& backEndOf(const std::string& triple) {
  LLVMInitializeX86TargetInfo();
  LLVMInitializeAArch64TargetInfo();
  if (Triple(triple).isX86()) {
    LLVMInitializeX86Target();
    LLVMInitializeX86TargetMC();
    LLVMInitializeX86AsmPrinter();
  } else {
    LLVMInitializeAArch64Target();
    LLVMInitializeAArch64TargetMC();
    LLVMInitializeAArch64AsmPrinter();
  }
  std::string error;
  return *TargetRegistry::lookupTarget(triple, error);
}

/// `model` is the processor that LLVM makes code for, and `processor` the name that stands for it in Clarify.
Target createTarget(const std::string& processor, Architecture architecture, StringRef model,
                    SubtargetFeatures features = SubtargetFeatures()) {
  const bool isX86 = architecture == Architecture::X86;
  const std::string triple = isX86 ? "x86_64-unknown-linux-gnu" : "aarch64-unknown-linux-gnu";
  const llvm::Target& backEnd = backEndOf(triple);
  // Without this LLVM turns a gather into a branch for each lane on most AVX2 processors.
  if (isX86) features.AddFeature("fast-gather");
  const std::shared_ptr<TargetMachine> machine(
      backEnd.createTargetMachine(triple, model, features.getString(), TargetOptions(), Reloc::PIC_));
  const InstructionSet& widest = *find_if(kInstructionSets, [&](const InstructionSet& set) {
    return set.architecture == architecture && machine->getMCSubtargetInfo()->checkFeatures(set.features);
  });
  const std::unique_ptr<MCSubtargetInfo> unchanged(backEnd.createMCSubtargetInfo(triple, model, ""));
  return {widest, processor, machine, isX86 && unchanged->checkFeatures("+fast-gather")};
}

#ifdef __aarch64__

/// One chip may have unlike cores, and a board's system may not enable all that they have. So the code is for any Armv8
/// core, and only its atomic instructions depend on the processor.
Target targetOnHost(const std::string& cpu) {
  const std::optional<AArch64::CpuInfo> chosen = AArch64::parseCpu(cpu);
  if (cpu != kHost && !chosen)
    throw std::runtime_error("CLARIFY_CPU is '" + cpu + "', which is no 64-bit Arm processor; try cortex-a53");
  SubtargetFeatures features;
  features.AddFeature("lse",
                      (getauxval(AT_HWCAP) & HWCAP_ATOMICS) != 0 && (!chosen || chosen->Arch != AArch64::ARMV8A));
  return createTarget(cpu, Architecture::Arm, "generic", features);
}

#else

/// The host must have the processor's vector instructions. Its other features, such as SGX, are turned off if the host
/// lacks them.
Target targetOnHost(const std::string& cpu) {
  const StringMap<bool> host = sys::getHostCPUFeatures();
  SubtargetFeatures features;
  if (cpu == kHost) {
    for (const auto& feature : host) features.AddFeature(feature.first(), feature.second);
    return createTarget(cpu, Architecture::X86, sys::getHostCPUName(), features);
  }
  if (architectureOf(cpu) != Architecture::X86)
    throw std::runtime_error("CLARIFY_CPU is '" + cpu + "', which is no x86-64 processor; try x86-64-v2 or x86-64-v3");
  SmallVector<StringRef> needed;
  X86::getFeaturesForCPU(cpu, needed);
  for (const StringRef feature : needed) {
    if (!host.contains(feature) || host.lookup(feature)) continue;
    if (feature.contains("sse") || feature.starts_with("avx") || feature == "fma")
      throw std::runtime_error("CLARIFY_CPU is '" + cpu + "', but this CPU lacks " + feature.str());
    features.AddFeature(feature, false);
  }
  return createTarget(cpu, Architecture::X86, cpu, features);
}

#endif

}  // namespace

const Target& Target::runnable(const std::string& cpu) {
  static std::map<std::string, Target> targets;
  if (!targets.contains(cpu)) targets.emplace(cpu, targetOnHost(cpu.empty() ? kHost : cpu));
  return targets.at(cpu);
}

Target Target::named(const std::string& name) {
  if (name == kHost) return targetOnHost(name);
  for (const InstructionSet& set : kInstructionSets) {
    if (set.name == name)
      return createTarget(std::string(set.typicalProcessor), set.architecture, set.typicalProcessor);
  }
  if (const std::optional<Architecture> architecture = architectureOf(name))
    return createTarget(name, *architecture, name);
  throw std::runtime_error(
      clarify::format("there is no target '{}'; use host, {} or the name of an x86-64 or 64-bit Arm processor", name,
                      clarify::join(kInstructionSets, ", ", [](const InstructionSet& set) { return set.name; })));
}

}  // namespace clarify::compiler
