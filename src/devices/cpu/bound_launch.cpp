#include "devices/cpu/bound_launch.hpp"

#include <cstring>

#include "devices/cpu/printf_format.hpp"
#include "host/scratch.hpp"
#include "runtime/memory.hpp"
#include "support/arithmetic.hpp"
#include "support/signals.hpp"

namespace clarify::cpu {
namespace {

/// Whether the launch seems to write all of a buffer that the cache cannot hold.
bool overflowsCache(const Launch& launch, uint64_t cache) {
  constexpr uint64_t kMostBytesPerItem = 64;
  const Size3& range = launch.range.global;
  for (size_t i = 0; i < launch.arguments.size(); ++i) {
    const std::shared_ptr<Memory>& memory = launch.arguments[i].memory;
    if (!memory || !launch.kernel.parameters[i].mayBeWritten) continue;
    const uint64_t bytes = memory->facts().size;
    if (cache != 0 && bytes > cache && bytes / kMostBytesPerItem <= range[0] * range[1] * range[2]) return true;
  }
  return false;
}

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
  return variant;
}

ImageArgument describeImage(const Memory& memory) {
  const ImageFacts& image = memory.facts().image;
  const auto extent = [&](size_t d) { return static_cast<int32_t>(image.size[d]); };
  const bool isArray = isImageArray(memory.facts().type);
  return {memory.data(), image.rowPitch,          image.slicePitch,       extent(0),
          extent(1),     isArray ? 1 : extent(2), isArray ? extent(2) : 1};
}

}  // namespace

BoundLaunch::BoundLaunch(const Launch& launch, const DeviceFacts& device, const GroupShape& shape, CodeChoice code)
    : executable_(static_cast<CpuExecutable&>(*launch.executable)),
      choice_(executable_.codeFor(launch.kernel, variantFor(executable_.module(), launch, device, shape, code))) {
  const CodeReply& needs = choice_.code->needs();
  Size3 groupSize = shape.size;
  if (needs.groupSize[0] != 0) std::ranges::copy(needs.groupSize, groupSize.begin());
  block_ = {.dimensions = launch.range.dimensions,
            .localBytes = needs.localBytes,
            .variables = executable_.variables(),
            .print = print,
            .printSink = this};
  for (size_t d = 0; d < 3; ++d) {
    block_.globalOffset[d] = launch.range.offset[d];
    block_.globalSize[d] = launch.range.global[d];
    block_.groupSize[d] = groupSize[d];
    // Divisions are a good part of what a small launch costs.
    block_.groupCount[d] =
        launch.range.global[d] <= groupSize[d] ? 1 : divideRoundingUp(launch.range.global[d], groupSize[d]);
    groups_ *= block_.groupCount[d];
    vectorsPerGroup_ *= d == needs.laneDimension ? divideRoundingUp(groupSize[d], needs.lanes) : groupSize[d];
  }
  block_.frameBytes = saturatingMultiply(needs.frameBytes, needs.framesPersist ? vectorsPerGroup_ : 1);
  layOutArguments(launch.kernel, launch.arguments);
  if (!host::Scratch::isAvailable(scratchBytes()))
    rules::noMemoryForGroup(launch.kernel, volumeOf(groupSize), scratchBytes()).raise();
}

void BoundLaunch::layOutArguments(const KernelInfo& kernel, const std::vector<Argument>& arguments) {
  const size_t room = kernel.argumentBytes + kBlockAlignment;
  if (room > fewArguments_.size()) manyArguments_.resize(room);
  std::byte* block = manyArguments_.empty() ? fewArguments_.data() : manyArguments_.data();
  block += -reinterpret_cast<uintptr_t>(block) % kBlockAlignment;
  block_.arguments = block;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const Parameter& parameter = kernel.parameters[i];
    const Argument& argument = arguments[i];
    const auto put = [&](const auto& value) {
      std::memcpy(block + parameter.offset, static_cast<const void*>(&value), parameter.size);
    };
    if (parameter.kind == ParameterKind::LocalPointer) {
      const uint64_t offset = roundUp(block_.localBytes, kBlockAlignment);
      block_.localBytes = offset + argument.localBytes;
      put(offset);
    } else if (parameter.kind == ParameterKind::Image) {
      put(describeImage(*argument.memory));
    } else if (argument.memory) {
      put(argument.memory->data());
    } else if (argument.bytes.empty()) {
      std::memset(block + parameter.offset, 0, parameter.size);  // A null buffer.
    } else {
      std::memcpy(block + parameter.offset, argument.bytes.data(), argument.bytes.size());
    }
  }
}

size_t BoundLaunch::scratchBytes() const {
  return saturatingAdd(roundUp(block_.localBytes, kFrameAlignment), block_.frameBytes);
}

void BoundLaunch::runGroups(const LaunchBlock& block, std::byte* scratch, uint64_t first, uint64_t end) const {
  std::byte* frames = scratch + roundUp(block_.localBytes, kFrameAlignment);
  const auto& count = block_.groupCount;
  if (end <= count[0]) return first < end ? choice_.code->entry()(&block, scratch, frames, first, end, 0, 0) : void();
  while (first < end) {
    const uint64_t x = first % count[0];
    const uint64_t row = first / count[0];
    const uint64_t length = std::min(count[0] - x, end - first);
    choice_.code->entry()(&block, scratch, frames, x, x + length, row % count[1], row / count[1]);
    first += length;
  }
}

void BoundLaunch::flushOutput() const {
  if (!printed_) return;
  const WriteSignalGuard guard({SIGXFSZ});
  if (std::fflush(stdout) != 0) guard.discardRaised();
}

/// Each call makes one write, so the output of different work-items does not mix.
int BoundLaunch::print(void* sink, const char* format, const PrintArgument* arguments, uint32_t count,
                       const std::byte* values) {
  const std::optional<std::string> text = formatPrintf(format, {arguments, count}, values);
  static_cast<BoundLaunch*>(sink)->printed_ = true;
  if (!text) return -1;
  const WriteSignalGuard guard({SIGXFSZ});
  const bool isWritten = std::fwrite(text->data(), 1, text->size(), stdout) == text->size();
  if (!isWritten || std::ferror(stdout)) guard.discardRaised();
  return isWritten ? 0 : -1;
}

}  // namespace clarify::cpu
