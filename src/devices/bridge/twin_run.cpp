#include "devices/bridge/twin_run.hpp"

#include "devices/bridge/replicas.hpp"
#include "devices/bridge/result_comparison.hpp"
#include "devices/bridge/rounding_probe.hpp"
#include "devices/bridge/stand_ins.hpp"
#include "devices/cpu/checked_run.hpp"
#include "protocol/sub_groups.hpp"
#include "rules/image_formats.hpp"
#include "rules/images.hpp"
#include "runtime/coherence.hpp"
#include "support/lazy.hpp"

namespace clarify::bridge {
namespace {

using Bytes = std::vector<std::byte>;

bool mayHarmDevice(const Report& finding) {
  return std::ranges::count(
             std::array{Rule::OutOfBounds, Rule::InvalidPointer, Rule::MisalignedAccess, Rule::WriteToReadOnly,
                        Rule::DivergentBarrier, Rule::UndeclaredSvm, Rule::UndeclaredUsm, Rule::AssertionFailed},
             finding.rule) != 0;
}

/// A hint about a buffer's contents says nothing against the kernel's results.
bool makesResultsUndefined(const Report& finding) {
  return finding.rule != Rule::BufferElementType && finding.rule != Rule::BufferLayout;
}

bool isDeviceUsm(const Allocation& allocation) { return allocation.needsDriver() && allocation.facts.isUsm(); }

std::string obstacleInArguments(const Launch& launch, const DeviceFacts& cpu) {
  for (const Argument& argument : launch.arguments) {
    // The host would take part in the first run, and the second would wait for it in vain.
    if (argument.svm && !argument.svm->facts.isUsm() && (argument.svm->flags & CL_MEM_SVM_ATOMICS))
      return "it may be talking to the host through SVM";
    const MemoryFacts* image =
        argument.memory && argument.memory->facts().isImage() ? &argument.memory->facts() : nullptr;
    if (image && !offersFormat(cpu, image->image.format, image->type))
      return format("the CPU has no images of {}", formatName(image->image.format));
  }
  return {};
}

std::string obstacleTo(const Launch& launch, BridgedExecutable& executable) {
  const KernelInfo& kernel = launch.kernel;
  const Size3 group = launch.range.local.value_or(Size3{1, 1, 1});
  if (launch.module->bitcode.empty()) return "Clarify's compiler does not see the same program as the driver's";
  if (launch.module->globalVariableBytes != 0) return "the CPU would not share the program's global variables";
  if (volumeOf(group) > kMaxGroupSize) return format("the CPU has no groups of more than {}", kMaxGroupSize);
  if (kernel.usesSubGroups && launch.range.local) {
    const size_t size = executable.askAboutSubGroups(kernel, CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE, group)[0];
    if (std::min(size, volumeOf(group)) != std::min<size_t>(subGroupSize(kernel, group), volumeOf(group)))
      return format("its sub-groups have {} work-items on the device, and {} on the CPU", size,
                    subGroupSize(kernel, group));
  }
  return obstacleInArguments(launch, executable.cpu().facts());
}

/// How the application may be writing other parts of an object while a kernel writes it.
enum class HostAccess : uint8_t { None, Direct, Mapped };

HostAccess hostAccessTo(const Allocation& allocation) {
  return allocation.inDriver && allocation.inDriver->isAlwaysOnHost() ? HostAccess::Direct : HostAccess::None;
}

HostAccess hostAccessTo(const Memory& memory) {
  const MappingTable& mappings = memory.storage().mappings;
  if (mappings.countOf(&memory) + mappings.countOf(&memory.root()) != 0) return HostAccess::Mapped;
  return memory.driverSvm() ? hostAccessTo(*memory.driverSvm()) : HostAccess::None;
}

/// Memory that the launch may write.
struct Output {
  /// Tells the kernel's bytes from the application's. False if restoring the first might destroy the second.
  bool findOwnBytes(const checker::LaunchRecord& record) {
    own = {{0, bytes.size()}};
    if (hostAccess != HostAccess::Direct) return hostAccess == HostAccess::None;
    own.clear();
    const size_t start = bytes.data() - shadow->base;
    for (const checker::ShadowAccess& access : record.accesses) {
      if (access.shadow.get() != shadow || !access.writes) continue;
      for (const auto [begin, end] : access.ranges) {
        if (end > start && begin < start + bytes.size())
          own.push_back({std::max(begin, start) - start, std::min(end - start, bytes.size())});
      }
    }
    // The record may lack some of the kernel's writes.
    return std::ranges::all_of(others(), [&](Range range) {
      return std::ranges::equal(bytes.subspan(range.begin, range.size()),
                                std::span(before).subspan(range.begin, range.size()));
    });
  }

  Ranges others() const {
    Ranges gaps;
    size_t next = 0;
    for (const Range& range : own) gaps.push_back({std::exchange(next, range.end), range.begin});
    gaps.push_back({next, bytes.size()});
    return gaps;
  }

  void restore() const {
    for (const Range& range : own) std::copy_n(&before[range.begin], range.size(), &bytes[range.begin]);
  }

  /// The bytes that have no value or are not the kernel's, counted from `from`.
  Ranges incomparable(size_t from) const {
    const size_t start = bytes.data() - shadow->base;
    const std::lock_guard lock(checker::shadowMutex());
    Ranges unwritten = shadow->unwritten.rangesIn({start, start + bytes.size()});
    for (Range& range : unwritten) range = {range.begin - start, range.end - start};
    Ranges ranges;
    for (const Range& range : unionOf(unwritten, others())) {
      if (range.end > from) ranges.push_back({std::max(range.begin, from) - from, range.end - from});
    }
    return ranges;
  }

  std::optional<size_t> parameter;
  std::span<std::byte> bytes;  ///< Where the CPU has it.
  const checker::Shadow* shadow;
  HostAccess hostAccess;
  Bytes before;
  Bytes onCpu;
  Ranges own;
};

class TwinRun {
 public:
  explicit TwinRun(const Launch& launch)
      : launch_(launch),
        executable_(static_cast<BridgedExecutable&>(*launch.executable)),
        onCpu_(launch),
        operation_{.accesses = accessesOf(launch)} {}

  TwinOutcome run(bool comparesResults) {
    TwinOutcome outcome{.obstacle = prepare()};
    if (!outcome.obstacle.empty()) {
      loans_.clear();
      runOnDevice();
      return outcome;
    }
    const std::shared_ptr<const checker::LaunchRecord> record = checked_->run();
    if (standIns_.empty()) {
      outcome.record = record;
    } else {
      outcome.findings = record->findings;
    }
    outcome.hasMistake = std::ranges::any_of(record->findings, makesResultsUndefined);
    outcome.isUnsafe = std::ranges::any_of(record->findings, mayHarmDevice);
    const auto canBeRestored = [&](Output& output) { return output.findOwnBytes(*record); };
    if (outcome.isUnsafe || !std::ranges::all_of(outputs_, canBeRestored)) return keepResultsOfCpu(), outcome;
    // Two devices may choose different groups. Relying on a warp would have been a finding.
    comparesResults &= !outcome.hasMistake && !checked_->tables().arithmetic.seesAddresses &&
                       (launch_.range.local || !launch_.kernel.observesGroups || launch_.kernel.observesOnlyWarps);
    for (Output& output : outputs_) {
      if (comparesResults) output.onCpu.assign(output.bytes.begin(), output.bytes.end());
    }
    std::ranges::for_each(outputs_, &Output::restore);
    const ResultComparison comparison(launch_, checked_->tables(), inputs_);
    loans_.clear();
    // Bytes that nothing has written count as current everywhere, but are not the same everywhere.
    invalidateOtherCopies(operation_, onHost);
    runOnDevice();
    if (comparesResults) compare(comparison, outcome.findings);
    return outcome;
  }

 private:
  static Replica* onHost(Memory& /*root*/) { return nullptr; }

  /// Gives the obstacle, if there is one. Nothing has been changed then.
  std::string prepare() {
    try {
      if (std::string obstacle = obstacleTo(launch_, executable_); !obstacle.empty()) return obstacle;
      onCpu_.executable = executable_.onCpu();
      onCpu_.heldOutput = &printed_;
      std::ranges::for_each(onCpu_.arguments, std::bind_front(&TwinRun::replaceDeviceUsm, this));
      const bool lacksSome =
          std::erase_if(onCpu_.declaredAllocations, [](const auto& one) { return isDeviceUsm(*one); }) != 0;
      checked_ = executable_.cpu().prepareCheckedLaunch(onCpu_);
      const bool reachesAny =
          std::ranges::any_of(kUsmKinds, [&](AllocationKind kind) { return launch_.indirectKinds.has(kind); });
      if (checked_->tables().followsUnknownPointers && (lacksSome || reachesAny || !standIns_.empty()))
        return "it may follow pointers into the driver's USM";
      if (mayUseSystemSvm()) return "it may use any memory of the host as SVM, whose bounds are not known";
      bringToHost();
      saveOutputs();
      return {};
    } catch (const Refusal& refusal) {
      return refusal.what();
    } catch (const std::bad_alloc&) {
      return "the host has no memory for copies of its buffers";
    }
  }

  bool mayUseSystemSvm() const {
    const Session& session = executable_.session();
    const auto capabilities = vendor::ask<cl_device_svm_capabilities>(session.cl().clGetDeviceInfo, session.device(),
                                                                      CL_DEVICE_SVM_CAPABILITIES);
    if (!(capabilities & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM)) return false;
    for (size_t i = 0; i < launch_.arguments.size(); ++i) {
      const Argument& argument = launch_.arguments[i];
      const ParameterKind kind = launch_.kernel.parameters[i].kind;
      const bool isPointer = kind == ParameterKind::GlobalPointer || kind == ParameterKind::ConstantPointer;
      if (isPointer && !argument.memory && !argument.svm && argument.bytes.find_first_not_of('\0') != std::string::npos)
        return true;
    }
    return checked_->tables().followsUnknownPointers;
  }

  void replaceDeviceUsm(Argument& argument) {
    if (!argument.svm || !isDeviceUsm(*argument.svm)) return;
    const Allocation& original = *argument.svm;
    std::shared_ptr<Allocation>& standIn = standIns_[argument.svm];
    if (!standIn) {
      standIn = makeStandIn(original.facts.kind, original.size, original.facts.madeBy);
      const std::lock_guard lock(checker::shadowMutex());
      for (const Range& range : original.shadow->unwritten.rangesIn({0, original.size}))
        standIn->shadow->unwritten.assign(range, true);
    }
    pointAt(argument, standIn, offsetInAllocation(argument));
  }

  void bringToHost() {
    std::set<Allocation*> lent;
    const auto borrow = [&](const std::shared_ptr<Allocation>& allocation) {
      if (allocation && allocation->inDriver && lent.insert(allocation.get()).second)
        loans_.push_back(allocation->inDriver->lendToHost());
    };
    fetchInputs(operation_, onHost);
    for (const Argument& argument : onCpu_.arguments)
      borrow(argument.memory ? argument.memory->driverSvm() : argument.svm);
    std::ranges::for_each(onCpu_.declaredAllocations, borrow);
    for (const auto& [original, standIn] : standIns_)
      original->inDriver->copy(standIn->data, original->data, original->size);
  }

  void saveOutputs() {
    const auto add = [&](std::optional<size_t> parameter, std::span<std::byte> bytes, const Storage& storage,
                         HostAccess access) {
      outputs_.push_back({parameter, bytes, storage.shadow.get(), access, Bytes(bytes.begin(), bytes.end())});
      outputs_.back().onCpu.reserve(parameter ? bytes.size() : 0);
    };
    for (size_t i = 0; i < onCpu_.arguments.size(); ++i) {
      const auto& [value, memory, localBytes, sampler, svm] = onCpu_.arguments[i];
      const Storage* storage = memory ? &memory->storage() : svm.get();
      std::byte* start = memory ? memory->data() : svm ? svm->data : nullptr;
      const std::span bytes(start, memory ? rules::usedBytes(memory->facts()) : svm ? svm->size : 0);
      const bool isOutput = storage && launch_.kernel.parameters[i].mayBeWritten;
      if (isOutput) add(i, bytes, *storage, memory ? hostAccessTo(*memory) : hostAccessTo(*svm));
      inputs_.emplace_back(isOutput ? outputs_.back().before : bytes);
    }
    for (const std::shared_ptr<Allocation>& allocation : onCpu_.declaredAllocations)
      add(std::nullopt, {allocation->data, allocation->size}, *allocation, hostAccessTo(*allocation));
  }

  void keepResultsOfCpu() {
    invalidateOtherCopies(operation_, onHost);
    for (const auto& [original, standIn] : standIns_)
      original->inDriver->copy(original->data, standIn->data, original->size);
    std::fwrite(printed_.data(), 1, printed_.size(), stdout);
    std::fflush(stdout);
  }

  void runOnDevice() {
    Session& session = executable_.session();
    const ReplicaFinder replicaOf = [&](Memory& root) { return &BridgedMemory::of(root, session); };
    cl_command_queue queue = nullptr;
    const bool isSent = executable_.launch(launch_, [&](const Enqueue& enqueue) {
      fetchInputs(operation_, replicaOf);
      const auto held = session.lock();
      queue = session.transferQueue();
      return enqueue({queue, 0, nullptr, nullptr});
    });
    if (isSent) {
      session.check("a launch", session.cl().clFinish(queue));
      invalidateOtherCopies(operation_, replicaOf);
    } else {
      fetchInputs(operation_, onHost);
      executable_.runOnCpu(launch_);
      invalidateOtherCopies(operation_, onHost);
    }
  }

  void compare(const ResultComparison& comparison, Reports& findings) {
    bringToHost();
    Lazy<std::vector<Bytes>> nudged;
    for (const Output& output : outputs_) {
      if (!output.parameter) continue;
      const size_t start = offsetInAllocation(onCpu_.arguments[*output.parameter]);
      const auto fromNudgedInputs = [&]() -> std::span<const std::byte> {
        const std::vector<Bytes>& all =
            nudged.get([&] { return runWithNudgedInputs(onCpu_, checked_->tables(), inputs_, executable_.cpu()); });
        return all.empty() ? std::span<const std::byte>() : std::span(all[*output.parameter]).subspan(start);
      };
      const Results results{*output.parameter,
                            std::span(output.before).subspan(start),
                            std::span(output.onCpu).subspan(start),
                            output.bytes.subspan(start),
                            fromNudgedInputs,
                            output.incomparable(start)};
      if (std::optional<Report> difference = comparison.compare(results, executable_.cpu().facts().name))
        return findings.push_back(std::move(*difference));
    }
  }

  const Launch& launch_;
  BridgedExecutable& executable_;
  Launch onCpu_;
  Operation operation_;
  std::string printed_;
  std::map<std::shared_ptr<Allocation>, std::shared_ptr<Allocation>> standIns_;  ///< For device USM.
  std::vector<std::shared_ptr<void>> loans_;
  std::unique_ptr<cpu::PreparedCheck> checked_;
  std::vector<std::span<const std::byte>> inputs_;
  std::vector<Output> outputs_;
};

}  // namespace

TwinOutcome runOnBoth(const Launch& launch, bool comparesResults) { return TwinRun(launch).run(comparesResults); }

}  // namespace clarify::bridge
