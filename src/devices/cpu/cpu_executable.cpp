#include "devices/cpu/cpu_executable.hpp"

#include <cstring>

#include "devices/cpu/cached_compiler.hpp"
#include "support/digest.hpp"

namespace clarify::cpu {
namespace {

constexpr std::chrono::nanoseconds kWorthCompiling = std::chrono::milliseconds(30);
/// Beyond this many, a kernel's further group sizes are not even timed.
constexpr size_t kMostVariants = 256;

/// Images and samplers are taken to be the simplest there are.
Variant withPlainImages(const KernelInfo& kernel) {
  Variant variant;
  for (const Parameter& parameter : kernel.parameters) {
    if (parameter.kind == ParameterKind::Image) variant.opaqueValues.push_back(packImageFormat(CL_RGBA, CL_FLOAT));
    if (parameter.kind == ParameterKind::Sampler) variant.opaqueValues.push_back(0);
  }
  return variant;
}

Variant forAnyShape(const Variant& variant) {
  return {.largeRange = variant.largeRange,
          .opaqueValues = variant.opaqueValues,
          .kind = variant.kind,
          .joinedWidth = variant.joinedWidth};
}

}  // namespace

std::string remarksOn(const Module& module) {
  constexpr std::array<uint32_t, 3> kUsualGroup = {256, 1, 1};
  const std::string moduleDigest = digest({module.bitcode});
  std::string remarks;
  for (const KernelInfo& kernel : module.kernels) {
    CodeRequest request{.kernel = kernel, .variant = withPlainImages(kernel), .onlyRemarks = true};
    request.variant.groupSize = kUsualGroup;
    if (kernel.requiredGroupSize[0] != 0) {
      std::ranges::copy(kernel.requiredGroupSize, request.variant.groupSize.begin());
    } else if (!kernel.observesGroups) {
      request.variant.groupSize[1] = kUsualGroup[0];
      request.variant.isRowOrColumn = true;
    }
    remarks += generateKernel(module, moduleDigest, std::move(request)).remarks;
  }
  return remarks;
}

CpuExecutable::CpuExecutable(std::shared_ptr<const Module> module)
    : module_(std::move(module)), digest_(digest({module_->bitcode})), kernels_(module_->kernels.size()) {}

const KernelCode& CpuExecutable::compile(const KernelInfo& kernel, const Variant& variant, Entry& entry) const {
  return entry.code ? *entry.code
                    : entry.code.emplace(kernel.name,
                                         generateKernel(*module_, digest_, {.kernel = kernel, .variant = variant}));
}

CpuExecutable::Choice CpuExecutable::codeFor(const KernelInfo& kernel, const Variant& variant) {
  auto& [mutex, entries, registers] = variantsOf(kernel);
  const std::lock_guard lock(mutex);
  const auto known = entries.find(variant);
  if (known != entries.end() && (known->second.code || known->second.timeSpent >= kWorthCompiling.count())) {
    return {&compile(kernel, variant, known->second), nullptr};
  }
  const Variant general = forAnyShape(variant);
  const auto differsInShapeOnly = [&](const auto& other) {
    return other.second.code && forAnyShape(other.first) == general;
  };
  if (std::ranges::none_of(entries, differsInShapeOnly)) return {&compile(kernel, variant, entries[variant]), nullptr};
  const bool isTimed = known != entries.end() || entries.size() < kMostVariants;
  return {&compile(kernel, general, entries[general]), isTimed ? &entries[variant].timeSpent : nullptr};
}

uint64_t CpuExecutable::gpuRegisters(const KernelInfo& kernel) {
  auto& [mutex, entries, registers] = variantsOf(kernel);
  const std::lock_guard lock(mutex);
  if (registers) return *registers;
  // A GPU samples in hardware.
  CodeRequest request{.kernel = kernel, .variant = withPlainImages(kernel), .onlyEstimates = true};
  return registers.emplace(generateKernel(*module_, digest_, std::move(request)).gpuRegisters);
}

std::byte* CpuExecutable::variables() {
  if (module_->variableBytes == 0) return nullptr;
  const std::lock_guard lock(variablesMutex_);
  if (!variables_.data()) initializeVariables();
  return variables_.data();
}

void CpuExecutable::initializeVariables() {
  const KernelCode& code = compile({.name = std::string(kInitializerKernel)}, {.groupSize = {1, 1, 1}}, initializer_);
  variables_ = AlignedMemory(module_->variableBytes, kFrameAlignment);
  std::memset(variables_.data(), 0, variables_.size());
  const LaunchBlock launch{
      .globalSize = {1, 1, 1}, .groupSize = {1, 1, 1}, .groupCount = {1, 1, 1}, .variables = variables_.data()};
  code.entry()(&launch, nullptr, nullptr, 0, 1, 0, 0);
}

}  // namespace clarify::cpu
