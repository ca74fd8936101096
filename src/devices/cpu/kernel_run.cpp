#include "devices/cpu/kernel_run.hpp"

#include <pmmintrin.h>

#include <cstring>

#include "devices/cpu/group_shape.hpp"
#include "devices/cpu/printf_format.hpp"
#include "devices/cpu/scratch.hpp"
#include "runtime/memory.hpp"
#include "support/arithmetic.hpp"

namespace clarify::cpu {
namespace {

/// About two microseconds of instructions.
constexpr uint64_t kBriefWork = 10000;

/// Kernels round to nearest and mask exceptions, whatever the thread's owner has chosen.
class FloatingPointMode {
 public:
  explicit FloatingPointMode(bool flushesDenormals) {
    _mm_setcsr(_MM_MASK_MASK | (flushesDenormals ? _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON : 0));
  }
  FloatingPointMode(const FloatingPointMode&) = delete;
  FloatingPointMode& operator=(const FloatingPointMode&) = delete;
  ~FloatingPointMode() { _mm_setcsr(before_); }

 private:
  unsigned before_ = _mm_getcsr();
};

Variant variantFor(const Launch& launch, const Size3& groupSize) {
  Variant variant{.largeRange = launch.largestSvmAllocation > kSmallRangeLimit};
  bool isUniform = true;
  for (size_t d = 0; d < 3; ++d) {
    isUniform &= launch.range.global[d] % groupSize[d] == 0;
    variant.largeRange |= launch.range.offset[d] + launch.range.global[d] > kSmallRangeLimit;
  }
  if (isUniform) std::ranges::copy(groupSize, variant.groupSize.begin());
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

class KernelRun {
 public:
  KernelRun(std::shared_ptr<CpuExecutable> executable, Launch launch, const DeviceFacts& device, WorkerPool& pool)
      : executable_(std::move(executable)), pool_(pool), workers_(pool.size()) {
    const Size3 groupSize = chooseGroupSize(launch, device, workers_);
    choice_ = executable_->codeFor(launch.kernel, variantFor(launch, groupSize));
    const CodeReply& needs = choice_.code->needs();
    block_ = {.dimensions = launch.range.dimensions,
              .localBytes = needs.localBytes,
              .variables = executable_->variables(),
              .print = print,
              .printSink = this};
    for (size_t d = 0; d < 3; ++d) {
      block_.globalOffset[d] = launch.range.offset[d];
      block_.globalSize[d] = launch.range.global[d];
      block_.groupSize[d] = groupSize[d];
      block_.groupCount[d] = divideRoundingUp(launch.range.global[d], groupSize[d]);
      groups_ *= block_.groupCount[d];
      vectorsPerGroup_ *= divideRoundingUp(groupSize[d], d == needs.laneDimension ? needs.lanes : 1);
    }
    block_.frameBytes = saturatingMultiply(needs.frameBytes, needs.framesPersist ? vectorsPerGroup_ : 1);
    layOutArguments(launch.kernel, launch.arguments);
    arguments_ = std::move(launch.arguments);
  }

  bool isBrief() const {
    const uint64_t bound = choice_.code->needs().workBound;
    return bound != 0 && saturatingMultiply(bound * vectorsPerGroup_, groups_) <= kBriefWork;
  }

  void run() {
    using Clock = std::chrono::steady_clock;
    const auto start = choice_.timeSpent ? Clock::now() : Clock::time_point();
    pool_.runShared(isBrief() ? 0 : std::min<uint64_t>(workers_, groups_) - 1, [this] { runGroups(); });
    if (choice_.timeSpent) *choice_.timeSpent += std::chrono::nanoseconds(Clock::now() - start).count();
    if (printed_) std::fflush(stdout);
  }

 private:
  void layOutArguments(const KernelInfo& kernel, const std::vector<Argument>& arguments) {
    argumentBytes_.resize(kernel.argumentBytes + kBlockAlignment);
    std::byte* block = argumentBytes_.data() + (-reinterpret_cast<uintptr_t>(argumentBytes_.data()) % kBlockAlignment);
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
      } else {
        std::memcpy(block + parameter.offset, argument.bytes.data(), argument.bytes.size());
      }
    }
  }

  /// Shares shrink towards the end, so that the threads finish together without meeting often.
  std::pair<uint64_t, uint64_t> claimGroups() {
    uint64_t first = nextGroup_.load(std::memory_order_relaxed);
    uint64_t end = 0;
    do {
      end = first + divideRoundingUp(groups_ - first, uint64_t{4} * workers_);
    } while (first != end && !nextGroup_.compare_exchange_weak(first, end, std::memory_order_relaxed));
    return {first, end};
  }

  void runGroups() {
    const size_t framesOffset = roundUp(block_.localBytes, kFrameAlignment);
    const Scratch scratch(saturatingAdd(framesOffset, block_.frameBytes));
    const FloatingPointMode mode(executable_->mayFlushDenormals());
    const auto& count = block_.groupCount;
    while (true) {
      auto [group, end] = claimGroups();
      if (group == end) return;
      while (group < end) {
        const uint64_t x = group % count[0];
        const uint64_t row = group / count[0];
        const uint64_t length = std::min(count[0] - x, end - group);
        choice_.code->entry()(&block_, scratch.data(), scratch.data() + framesOffset, x, x + length, row % count[1],
                              row / count[1]);
        group += length;
      }
    }
  }

  /// One write for each call, so the output of different work-items does not mix.
  static int print(void* sink, const char* format, const PrintArgument* arguments, uint32_t count,
                   const std::byte* values) {
    const std::optional<std::string> text = formatPrintf(format, {arguments, count}, values);
    static_cast<KernelRun*>(sink)->printed_ = true;
    return text && std::fwrite(text->data(), 1, text->size(), stdout) == text->size() ? 0 : -1;
  }

  std::shared_ptr<CpuExecutable> executable_;
  WorkerPool& pool_;
  unsigned workers_;
  CpuExecutable::Choice choice_{};
  LaunchBlock block_{};
  std::vector<std::byte> argumentBytes_;
  std::vector<Argument> arguments_;  ///< Keeps the memory objects alive.
  uint64_t groups_ = 1;
  uint64_t vectorsPerGroup_ = 1;
  std::atomic<uint64_t> nextGroup_ = 0;
  std::atomic<bool> printed_ = false;
};

}  // namespace

Work prepareKernelRun(std::shared_ptr<CpuExecutable> executable, Launch launch, const DeviceFacts& device,
                      WorkerPool& pool) {
  auto run = std::make_shared<KernelRun>(std::move(executable), std::move(launch), device, pool);
  const bool isBrief = run->isBrief();
  return {[run = std::move(run)] { run->run(); }, isBrief};
}

}  // namespace clarify::cpu
