#include "devices/cpu/launch_variant.hpp"

#include <bit>
#include <cstring>

#include "protocol/sub_groups.hpp"
#include "runtime/memory.hpp"

namespace clarify::cpu {
namespace {

/// The addresses of the memory object or of the whole allocation that an argument stands for. Empty if there is none.
Range addressesOf(const Argument& argument) {
  const auto from = [](const void* start, size_t size) {
    return Range{reinterpret_cast<uintptr_t>(start), reinterpret_cast<uintptr_t>(start) + size};
  };
  if (argument.memory) return from(argument.memory->data(), argument.memory->facts().size);
  return argument.svm ? from(argument.svm->data, argument.svm->size) : Range{};
}

/// Whether the launch seems to write all of a buffer that the cache cannot hold.
bool overflowsCache(const Launch& launch, uint64_t cache) {
  constexpr uint64_t kMostBytesPerItem = 64;
  const Size3& range = launch.range.global;
  for (size_t i = 0; i < launch.arguments.size(); ++i) {
    if (!launch.kernel.parameters[i].mayBeWritten) continue;
    const uint64_t bytes = addressesOf(launch.arguments[i]).size();
    if (cache != 0 && bytes > cache && bytes / kMostBytesPerItem <= range[0] * range[1] * range[2]) return true;
  }
  return false;
}

bool overlap(Range first, Range second) { return first.begin < second.end && second.begin < first.end; }

/// Nothing is known of what a pointer outside all allocations reaches.
bool hasSeparateBuffers(const Launch& launch) {
  for (size_t i = 0; i < launch.arguments.size(); ++i) {
    const Parameter& parameter = launch.kernel.parameters[i];
    const Argument& argument = launch.arguments[i];
    const bool isPointer =
        parameter.kind == ParameterKind::GlobalPointer || parameter.kind == ParameterKind::ConstantPointer;
    const Range addresses = addressesOf(argument);
    if (isPointer && addresses.size() == 0 && !argument.bytes.empty()) return false;
    if (addresses.size() == 0 || !parameter.mayBeWritten) continue;
    for (const Argument& other : launch.arguments) {
      if (&other != &argument && overlap(addresses, addressesOf(other))) return false;
    }
  }
  return true;
}

void describeArguments(const Launch& launch, const GroupShape& shape, Variant& variant) {
  // Code without loops gains too little to be compiled twice.
  variant.hasSeparateBuffers = launch.kernel.hasLoops && hasSeparateBuffers(launch);
  variant.hasAlignedIds =
      launch.kernel.hasLoops && variant.groupSize[0] != 0 && launch.range.offset[0] % kMaxLanes == 0;
  variant.hasLoneItems = shape.hasLoneItems;
  for (size_t i = 0; i < launch.arguments.size(); ++i) {
    const Parameter& parameter = launch.kernel.parameters[i];
    const Argument& argument = launch.arguments[i];
    if (parameter.isDivisor)
      std::memcpy(&variant.divisors.emplace_back(), argument.bytes.data(),
                  std::min(argument.bytes.size(), sizeof(uint64_t)));
    if (shape.hasLoneItems && parameter.kind == ParameterKind::LocalPointer)
      variant.localArgumentBytes.push_back(std::bit_ceil(argument.localBytes));
  }
}

}  // namespace

Variant variantFor(const Module& module, const Launch& launch, const DeviceFacts& device, const GroupShape& shape,
                   CodeChoice code) {
  const CodeKind kind = code.kind;
  const bool observesGroups = launch.kernel.observesGroups;
  Variant variant{.largeRange = std::max(launch.largestSvmAllocation, module.variableBytes) > kSmallRangeLimit,
                  .kind = kind,
                  .checks = code.checks};
  const std::optional<Size3>& asked = launch.range.local;
  if (asked && observesGroups && (*asked)[0] != shape.size[0]) variant.joinedWidth = (*asked)[0];
  const Size3 extent = {shape.size[0], shape.size[1] * shape.columnLength, shape.size[2]};
  bool isUniform = true;
  for (size_t d = 0; d < 3; ++d) {
    isUniform &= extent[d] == 1 || launch.range.global[d] % extent[d] == 0;
    variant.largeRange |= launch.range.offset[d] + launch.range.global[d] > kSmallRangeLimit;
  }
  if (kind == CodeKind::Exact) {
    // One piece of exact code serves all launches of a kernel.
    variant.largeRange = true;
  } else if (isUniform || (!observesGroups && kind != CodeKind::Debuggable)) {
    std::ranges::copy(extent, variant.groupSize.begin());
    variant.hasShortGroups = !isUniform;
    variant.isRowOrColumn = shape.columnLength > 1;
    // The checker's locks would wait for each streamed store.
    const bool followsWrites =
        code.checks.has(Check::Races) || code.checks.has(Check::Uninitialised) || code.checks.has(Check::Host);
    variant.streamsOutput = (kind == CodeKind::Fast || (kind == CodeKind::Screening && !followsWrites)) &&
                            overflowsCache(launch, device.cacheSize);
  }
  for (size_t i = 0; i < launch.arguments.size(); ++i) {
    const Argument& argument = launch.arguments[i];
    if (launch.kernel.parameters[i].kind == ParameterKind::Sampler)
      variant.opaqueValues.push_back(argument.samplerBits);
    if (!argument.memory) continue;
    const MemoryFacts& memory = argument.memory->facts();
    const cl_image_format& format = memory.image.format;
    if (memory.isImage())
      variant.opaqueValues.push_back(packImageFormat(format.image_channel_order, format.image_channel_data_type));
    variant.largeRange |= memory.size > kSmallRangeLimit;
  }
  fitSubGroups(variant, launch.kernel, shape.size, isUniform ? 0 : launch.range.global[0] % shape.size[0]);
  if (kind == CodeKind::Fast) describeArguments(launch, shape, variant);
  return variant;
}

std::optional<Variant> guessVariant(const Module& module, const KernelInfo& kernel, const Launch& like,
                                    const DeviceFacts& device, unsigned workers) {
  const auto decidesVariant = [](const Parameter& parameter) {
    return parameter.isDivisor || parameter.kind == ParameterKind::Image || parameter.kind == ParameterKind::Sampler;
  };
  if (std::ranges::any_of(kernel.parameters, decidesVariant)) return std::nullopt;
  Launch launch{kernel, nullptr, like.range, like.largestGroup, std::vector<Argument>(kernel.parameters.size())};
  if (kernel.requiredGroupSize[0] != 0)
    std::ranges::copy(kernel.requiredGroupSize, launch.range.local.emplace().begin());
  return variantFor(module, launch, device, chooseGroupShape(launch, device, workers), {.kind = CodeKind::Fast});
}

}  // namespace clarify::cpu
