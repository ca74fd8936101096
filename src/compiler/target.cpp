#include "compiler/target.hpp"

#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/TargetParser/Host.h>
#include <llvm/TargetParser/X86TargetParser.h>

#include <map>
#include <stdexcept>

namespace clarify::compiler {
namespace {

using namespace llvm;

constexpr const char* kTriple = "x86_64-unknown-linux-gnu";

/// Only the vector instructions must be there. The rest, which includes the likes of SGX, is turned off if it is not.
void limitToHost(SubtargetFeatures& features, const std::string& cpu, const StringMap<bool>& host) {
  if (X86::parseArchX86(cpu, /*Only64Bit=*/true) == X86::CK_None) {
    throw std::runtime_error("CLARIFY_CPU is '" + cpu + "', which is no x86-64 processor; try x86-64-v2 or x86-64-v3");
  }
  SmallVector<StringRef> needed;
  X86::getFeaturesForCPU(cpu, needed);
  for (const StringRef feature : needed) {
    if (!host.contains(feature) || host.lookup(feature)) continue;
    if (feature.contains("sse") || feature.starts_with("avx") || feature == "fma")
      throw std::runtime_error("CLARIFY_CPU is '" + cpu + "', but this CPU lacks " + feature.str());
    features.AddFeature(feature, false);
  }
}

Target createTarget(const std::string& cpu) {
  LLVMInitializeX86TargetInfo();
  LLVMInitializeX86Target();
  LLVMInitializeX86TargetMC();
  LLVMInitializeX86AsmPrinter();
  const StringMap<bool> host = sys::getHostCPUFeatures();
  // Without this LLVM turns a gather into a branch for each lane on most AVX2 processors.
  SubtargetFeatures features("+fast-gather");
  if (cpu.empty()) {
    for (const auto& feature : host) features.AddFeature(feature.first(), feature.second);
  } else {
    limitToHost(features, cpu, host);
  }
  std::string error;
  const llvm::Target& x86 = *TargetRegistry::lookupTarget(kTriple, error);
  const std::string name = cpu.empty() ? sys::getHostCPUName().str() : cpu;
  Target target;
  target.machine.reset(x86.createTargetMachine(kTriple, name, features.getString(), TargetOptions(), Reloc::PIC_));
  target.hasFastGathers =
      std::unique_ptr<MCSubtargetInfo>(x86.createMCSubtargetInfo(kTriple, name, ""))->checkFeatures("+fast-gather");
  const MCSubtargetInfo& subtarget = *target.machine->getMCSubtargetInfo();
  target.hasAvx2 = subtarget.checkFeatures("+avx2,+fma");
  target.hasAvx512 = subtarget.checkFeatures("+avx512f,+avx512bw,+avx512dq,+avx512vl");
  if (target.hasAvx2) target.vectorBits = target.hasAvx512 ? 512 : 256;
  return target;
}

}  // namespace

const Target& Target::named(const std::string& cpu) {
  static std::map<std::string, Target> targets;
  if (!targets.contains(cpu)) targets.emplace(cpu, createTarget(cpu));
  return targets.at(cpu);
}

}  // namespace clarify::compiler
