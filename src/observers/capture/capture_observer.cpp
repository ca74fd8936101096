#include "observers/capture/capture_observer.hpp"

#include <cstring>

#include "checker/shadow.hpp"
#include "observers/capture/image_boxes.hpp"
#include "report/publish.hpp"
#include "support/settings.hpp"
#include "support/symbols.hpp"

namespace clarify::capture {
namespace {

/// The launch that this thread is running on the host.
thread_local EventId running;

class HostReader final : public MemoryReader {
 public:
  explicit HostReader(bool holdsShadowMutex) : holdsShadowMutex_(holdsShadowMutex) {}

  void readObject(Memory& root, Range range, char* to) override {
    const MemoryFacts& facts = root.facts();
    if (Residency* residency = root.residency())
      residency->fetch({facts.isImage() ? Range{0, facts.size} : range}, nullptr);
    if (root.driverSvm()) borrow(*root.driverSvm());
    if (!facts.isImage()) return static_cast<void>(std::memcpy(to, root.data() + range.begin, range.size()));
    const ImageFacts& image = facts.image;
    for (const auto& [origin, region, offset] : boxesOf(image, range)) {
      const std::byte* first =
          root.data() + origin[2] * image.slicePitch + origin[1] * image.rowPitch + origin[0] * image.pixelBytes;
      const size_t rowBytes = region[0] * image.pixelBytes;
      for (size_t row = 0; row < region[1]; ++row)
        std::memcpy(to + offset + row * rowBytes, first + row * image.rowPitch, rowBytes);
    }
  }

  void readAllocation(Allocation& allocation, Range range, char* to) override {
    if (allocation.needsDriver() && !borrow(allocation))
      return allocation.inDriver->copy(to, allocation.data + range.begin, range.size());
    std::memcpy(to, allocation.data + range.begin, range.size());
  }

  Ranges unwrittenIn(const Storage& storage, Range range) override {
    if (!storage.shadow) return {};
    std::unique_lock lock(checker::shadowMutex(), std::defer_lock);
    if (!holdsShadowMutex_) lock.lock();
    return storage.shadow->unwritten.rangesIn(range);
  }

 private:
  /// False for memory that the host can never touch.
  bool borrow(Allocation& allocation) {
    const auto [loan, isNew] = loans_.try_emplace(&allocation);
    if (isNew) loan->second = allocation.inDriver->lendToHost();
    return loan->second != nullptr;
  }

  bool holdsShadowMutex_;
  std::map<const Allocation*, std::shared_ptr<void>> loans_;
};

Reports findingsOf(const FinishedCommand& command) {
  Reports findings = command.record ? command.record->findings : Reports();
  std::ranges::copy_if(command.deviceFindings, std::back_inserter(findings),
                       [](const Report& finding) { return finding.rule != Rule::LaunchNotChecked; });
  return findings;
}

}  // namespace

CaptureObserver::CaptureObserver(const Settings& settings, DeviceDescriber describeDevice)
    : selection_(settings, /*mayKeepFindings=*/settings.checks),
      isChecked_(settings.checks),
      describeDevice_(std::move(describeDevice)) {}

CaptureObserver::Candidate* CaptureObserver::find(EventId id) {
  const std::lock_guard lock(mutex_);
  const auto found = candidates_.find(id);
  return found == candidates_.end() ? nullptr : &found->second;
}

Reports CaptureObserver::commandEnqueued(const EnqueuedCommand& command) {
  const auto* launch = command.operation.as<Launch>();
  if (const uint64_t number = launch ? selection_.choose(launch->kernel.name) : 0) {
    const std::lock_guard lock(mutex_);
    candidates_.emplace(command.id, Candidate{command.operation, *command.device, number});
  }
  return {};
}

/// Most checked launches have no finding, so their inputs are written only once they are suspected. But nothing
/// foretells that a kernel's first launch will never end.
bool CaptureObserver::isRecordedFromStart(const Candidate& candidate) const {
  return !selection_.keepsOnlyFindings() || candidate.number == 1;
}

bool CaptureObserver::isolates(EventId id) {
  const Candidate* candidate = find(id);
  return candidate && isRecordedFromStart(*candidate);
}

Reports CaptureObserver::commandStarted(EventId id, const Operation& /*operation*/) {
  Candidate* candidate = find(id);
  if (candidate && isRecordedFromStart(*candidate) && (!isChecked_ || candidate->device.facts().isBridged))
    begin(*candidate, /*holdsShadowMutex=*/false);
  return {};
}

/// The host runs a launch of another driver's device to compare the two, and no suspicion comes before a difference.
bool CaptureObserver::takeOver(EventId id, const Operation& /*operation*/) {
  running = id;
  Candidate* candidate = find(id);
  if (candidate && (isRecordedFromStart(*candidate) || candidate->device.facts().isBridged))
    begin(*candidate, /*holdsShadowMutex=*/false);
  return false;
}

void CaptureObserver::launchSuspected(const Launch& /*launch*/) {
  if (Candidate* candidate = find(running)) begin(*candidate, /*holdsShadowMutex=*/true);
}

void CaptureObserver::begin(Candidate& candidate, bool holdsShadowMutex) {
  if (candidate.recording || !candidate.failure.empty()) return;
  try {
    selection_.checkHasRoom();
    const Launch& launch = *candidate.operation.as<Launch>();
    Description description =
        describeLaunch(launch, candidate.device.facts(), candidate.operation.origin, candidate.number);
    describeDevice_(candidate.device.facts(), description);
    HostReader reader(holdsShadowMutex);
    candidate.recording.emplace(selection_.folder(), launch, std::move(description), reader);
  } catch (const std::exception& error) {
    candidate.failure = error.what();
  }
}

std::optional<std::pair<Rule, std::string>> CaptureObserver::takeNewCause(const FinishedCommand& command) {
  std::optional<std::pair<Rule, std::string>> first;
  for (Report& finding : findingsOf(command)) {
    finding.site = command.operation.origin.site.place();
    const std::optional<std::string> cause = causeOf(finding);
    const std::lock_guard lock(mutex_);
    if (cause && causes_.insert(*cause).second && !first) first = {finding.rule, *cause};
  }
  return first;
}

void CaptureObserver::end(Candidate& candidate, const FinishedCommand& command) {
  const auto cause = selection_.keepsOnlyFindings() ? takeNewCause(command) : std::nullopt;
  if (selection_.keepsOnlyFindings() && !cause) {
    if (candidate.recording) candidate.recording->discard();
    return;
  }
  if (!candidate.recording) {
    if (!candidate.failure.empty()) throw std::runtime_error(candidate.failure);
    throw std::runtime_error(
        cause ? format("its inputs were gone when the finding came; choose it with --kernel and --launch {}",
                       candidate.number)
              : "it has never run");
  }
  selection_.countFile();
  if (cause) candidate.recording->nameAfter(cause->first, cause->second);
  Ending ending{.status = command.status};
  for (const Report& finding : findingsOf(command))
    makeKernelNamesReadable(ending.findings.emplace_back(format("{}: {}", infoOf(finding.rule).name, finding.message)));
  HostReader reader(/*holdsShadowMutex=*/false);
  candidate.recording->finish(ending, reader);
}

Reports CaptureObserver::commandFinished(const FinishedCommand& command) {
  std::unique_lock lock(mutex_);
  const auto entry = candidates_.extract(command.id);
  lock.unlock();
  try {
    if (entry) end(entry.mapped(), command);
    return {};
  } catch (const std::exception& error) {
    return {captureFailed(command.operation.as<Launch>()->kernel.name, command.operation.origin, error.what())};
  }
}

}  // namespace clarify::capture
