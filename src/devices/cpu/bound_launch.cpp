#include "devices/cpu/bound_launch.hpp"

#include <cstring>

#include "host/scratch.hpp"
#include "runtime/memory.hpp"
#include "support/arithmetic.hpp"

namespace clarify::cpu {
namespace {

CpuExecutable::Choice chooseCode(const Launch& launch, const DeviceFacts& device, const GroupShape& shape,
                                 CodeChoice code) {
  auto& executable = static_cast<CpuExecutable&>(*launch.executable);
  return executable.codeFor(launch.kernel, variantFor(executable.module(), launch, device, shape, code));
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
    : BoundLaunch(launch, shape, chooseCode(launch, device, shape, code)) {}

BoundLaunch::BoundLaunch(const Launch& launch, const GroupShape& shape, const CpuExecutable::Choice& choice)
    : BoundLaunch(launch, shape, choice.contest->best()) {
  timeSpent_ = choice.timeSpent;
}

BoundLaunch::BoundLaunch(const Launch& launch, const GroupShape& shape, const toolchain::KernelCode& code)
    : executable_(static_cast<CpuExecutable&>(*launch.executable)), code_(code), printer_(launch.heldOutput) {
  const CodeReply& needs = code_.needs();
  Size3 groupSize = shape.size;
  if (needs.groupSize[0] != 0) std::ranges::copy(needs.groupSize, groupSize.begin());
  block_ = {.dimensions = launch.range.dimensions,
            .localBytes = needs.localBytes,
            .variables = executable_.variables(),
            .print = Printer::print,
            .printSink = &printer_};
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
  if (end <= count[0]) return first < end ? code_.entry()(&block, scratch, frames, first, end, 0, 0) : void();
  // Rows may be so short that dividing for each would take longer than running it.
  uint64_t y = first / count[0] % count[1];
  uint64_t z = first / count[0] / count[1];
  for (uint64_t x = first % count[0]; first < end; x = 0) {
    const uint64_t length = std::min(count[0] - x, end - first);
    code_.entry()(&block, scratch, frames, x, x + length, y, z);
    first += length;
    if (++y == count[1]) y = 0, ++z;
  }
}

}  // namespace clarify::cpu
