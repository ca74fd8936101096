#include "compiler/target.hpp"

#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/TargetParser/Host.h>
#include <llvm/TargetParser/X86TargetParser.h>

#include <map>
#include <stdexcept>

#include "support/text.hpp"

namespace clarify::compiler {
namespace {

using namespace llvm;

constexpr const char* kTriple = "x86_64-unknown-linux-gnu";
constexpr const char* kHost = "host";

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
});

bool isProcessor(StringRef name) { return X86::parseArchX86(name, /*Only64Bit=*/true) != X86::CK_None; }

SubtargetFeatures hostFeatures() {
  SubtargetFeatures features;
  for (const auto& feature : sys::getHostCPUFeatures()) features.AddFeature(feature.first(), feature.second);
  return features;
}

/// The host must have the processor's vector instructions. Its other features, such as SGX, are turned off if the host
/// lacks them.
SubtargetFeatures limitToHost(const std::string& cpu) {
  if (!isProcessor(cpu)) {
    throw std::runtime_error("CLARIFY_CPU is '" + cpu + "', which is no x86-64 processor; try x86-64-v2 or x86-64-v3");
  }
  const StringMap<bool> host = sys::getHostCPUFeatures();
  SubtargetFeatures features;
  SmallVector<StringRef> needed;
  X86::getFeaturesForCPU(cpu, needed);
  for (const StringRef feature : needed) {
    if (!host.contains(feature) || host.lookup(feature)) continue;
    if (feature.contains("sse") || feature.starts_with("avx") || feature == "fma")
      throw std::runtime_error("CLARIFY_CPU is '" + cpu + "', but this CPU lacks " + feature.str());
    features.AddFeature(feature, false);
  }
  return features;
}

Target createTarget(const std::string& processor, SubtargetFeatures features) {
  LLVMInitializeX86TargetInfo();
  LLVMInitializeX86Target();
  LLVMInitializeX86TargetMC();
  LLVMInitializeX86AsmPrinter();
  // Without this LLVM turns a gather into a branch for each lane on most AVX2 processors.
  features.AddFeature("fast-gather");
  std::string error;
  const llvm::Target& x86 = *TargetRegistry::lookupTarget(kTriple, error);
  const std::string name = processor == kHost ? sys::getHostCPUName().str() : processor;
  const std::shared_ptr<TargetMachine> machine(
      x86.createTargetMachine(kTriple, name, features.getString(), TargetOptions(), Reloc::PIC_));
  const InstructionSet& widest = *find_if(kInstructionSets, [&](const InstructionSet& set) {
    return machine->getMCSubtargetInfo()->checkFeatures(set.features);
  });
  const std::unique_ptr<MCSubtargetInfo> unchanged(x86.createMCSubtargetInfo(kTriple, name, ""));
  return {widest, processor, machine, unchanged->checkFeatures("+fast-gather")};
}

}  // namespace

const Target& Target::runnable(const std::string& cpu) {
  static std::map<std::string, Target> targets;
  if (!targets.contains(cpu)) targets.emplace(cpu, cpu.empty() ? named(kHost) : createTarget(cpu, limitToHost(cpu)));
  return targets.at(cpu);
}

Target Target::named(const std::string& name) {
  if (name == kHost) return createTarget(name, hostFeatures());
  for (const InstructionSet& set : kInstructionSets) {
    if (set.name == name) return createTarget(std::string(set.typicalProcessor), SubtargetFeatures());
  }
  if (isProcessor(name)) return createTarget(name, SubtargetFeatures());
  throw std::runtime_error(
      clarify::format("there is no target '{}'; use host, {} or the name of an x86-64 processor", name,
                      clarify::join(kInstructionSets, ", ", [](const InstructionSet& set) { return set.name; })));
}

}  // namespace clarify::compiler
