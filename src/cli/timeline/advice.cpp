#include "cli/timeline/advice.hpp"

#include <algorithm>
#include <utility>

#include "cli/timeline/wording.hpp"
#include "report/report.hpp"

namespace clarify::cli {
namespace {

using Kind = Entry::Kind;

// Less than this, in one process, is not worth anyone's attention. docs/timing.md states these limits.
constexpr uint64_t kLeastRepeats = 2;
constexpr uint64_t kLeastUploadedBytes = 64 << 10;
constexpr uint64_t kLeastIdleTime = 10'000'000;
// It takes eight gaps or more to reach that, so a single pause or a stall of a busy system does not pass for a habit.
constexpr uint64_t kMostCountedOfGap = kLeastIdleTime / 8;
constexpr uint64_t kIdleShareIsOneIn = 3;

constexpr size_t kMostOfKind = 3;

const char* helpForIdleAfter(const Entry& wait) {
  if (wait.kind == Kind::Wait) {
    return "unless the host needs the results there, leave the wait out and let the queue or events keep the order; "
           "otherwise enqueue the next work first, and wait for the earlier work's event";
  }
  if (wait.isUpload)
    return "write without blocking, and leave the host's array alone until the write's event is complete";
  return "fetch results less often, or do not block there and enqueue the next work before you wait for that event";
}

}  // namespace

std::string Advice::text() const {
  return format("advice[{}]: {}\n  = note: {}\n  = help: {}\n", name, printable(message), printable(place), help);
}

void Adviser::Waste::operator+=(const Waste& other) {
  example = other.example;
  count += other.count;
  nanoseconds += other.nanoseconds;
  amount += other.amount;
}

void Adviser::add(const ProcessLog& log, const Entry& entry) {
  if (entry.hasFailed) return;
  if (entry.kind == Kind::Build && entry.sizes[0] != 0) {
    const auto [known, isFirst] = builds_.try_emplace(entry.sizes[0]);
    if (!isFirst) known->second += {entry, 1, log.costOf(entry)};
    for (const std::string& kernel : kernelsOf(log.labelOf(entry)))
      rebuilt_[kernel] = isFirst ? nullptr : &known->second;
  } else if (entry.kind == Kind::Build && entry.sizes[1] != 0 && !madeCode_.insert(entry.sizes[1]).second) {
    // The CPU device makes the same machine code again for each program. Only the first time is needed.
    const auto program = rebuilt_.find(log.labelOf(entry).subject);
    if (program != rebuilt_.end() && program->second) program->second->nanoseconds += log.costOf(entry);
  }
  if (entry.isUnchanged) uploads_[entry.label] += {entry, 1, log.costOf(entry), entry.sizes[0]};
  noteDeviceUse(log, entry);
}

/// A device counts as idle because of a call if that waited for all its work, and the next came only afterwards.
void Adviser::noteDeviceUse(const ProcessLog& log, const Entry& entry) {
  // A device's clock is only known this well. A command that starts later than that after its call had another reason.
  constexpr uint64_t kClockError = 20'000;
  constexpr uint64_t kLongestLatency = 100'000;
  if (entry.queue == 0) {
    for (auto& [number, device] : devices_) {
      if (entry.kind == Kind::Build) device.wait.reset();
      if (entry.kind != Kind::Wait) device.excused += log.costOf(entry);
    }
    return;
  }
  DeviceUse& device = devices_[entry.device];
  if (entry.kind == Kind::Kernel || entry.kind == Kind::Transfer) {
    const std::optional<Entry> wait = std::exchange(device.wait, std::nullopt);
    if (entry.ended == 0) return;
    const uint64_t resumed = std::min(entry.started, entry.called + kLongestLatency);
    if (wait && entry.called >= wait->returned && resumed > device.busyUntil + device.excused) {
      const uint64_t gap = resumed - device.busyUntil - device.excused;
      device.idleAfter[wait->label] += {*wait, 1, gap, std::min(gap, kMostCountedOfGap)};
    }
    device.firstStart = std::min(device.firstStart, entry.started);
    device.busyUntil = std::max(device.busyUntil, entry.ended);
  }
  if (entry.isBlocking && !device.wait && device.busyUntil != 0 && entry.returned + kClockError >= device.busyUntil) {
    device.wait = entry;
    device.excused = 0;
  }
}

void Adviser::endProcess(const ProcessLog& log) {
  // Stacks that differ further out are one place to the user.
  const auto byPlace = [&](const std::map<uint32_t, Waste>& byLabel) {
    std::map<Label, Waste> all;
    for (const auto& [label, waste] : byLabel) all[log.labelOf(waste.example)] += waste;
    return all;
  };
  rebuilt_.clear();
  madeCode_.clear();
  for (auto& [identity, waste] : std::exchange(builds_, {})) {
    if (waste.count < kLeastRepeats) continue;
    const Label& label = log.labelOf(waste.example);
    repeatedBuilds_[label] += {waste.example, waste.count, waste.nanoseconds, 1};
  }
  for (const auto& [label, waste] : byPlace(std::exchange(uploads_, {}))) {
    if (waste.count >= kLeastRepeats && waste.amount >= kLeastUploadedBytes) unchangedUploads_[label] += waste;
  }
  for (const auto& [number, device] : std::exchange(devices_, {})) {
    const uint64_t inUse = device.busyUntil - device.firstStart;
    for (const auto& [label, waste] : byPlace(device.idleAfter)) {
      if (waste.amount >= kLeastIdleTime && waste.nanoseconds >= inUse / kIdleShareIsOneIn)
        idleDevices_[label] += {waste.example, waste.count, waste.nanoseconds, inUse};
    }
  }
}

std::vector<Advice> Adviser::advice() const {
  std::vector<Advice> all;
  const auto addCostliest = [&](const std::map<Label, Waste>& found, const auto& word) {
    std::vector<std::pair<Label, Waste>> sorted(found.begin(), found.end());
    std::ranges::sort(sorted, std::greater(), [](const auto& one) { return one.second.nanoseconds; });
    for (size_t i = 0; i < std::min(sorted.size(), kMostOfKind); ++i) {
      const auto& [label, waste] = sorted[i];
      Advice& advice = all.emplace_back(word(label, waste, durationText(static_cast<double>(waste.nanoseconds))));
      advice.place = format("the call is {}{}", label.call, label.site.empty() ? "" : " at " + label.site);
    }
    if (sorted.size() > kMostOfKind)
      all.back().place += format(", and {} more places have the same", sorted.size() - kMostOfKind);
  };
  addCostliest(repeatedBuilds_, [](const Label& label, const Waste& waste, const std::string& time) {
    const std::vector<std::string> kernels = kernelsOf(label);
    const std::string program = kernels.empty() ? "a program" : format("the program with '{}'", kernels.front());
    return Advice{
        .name = "repeated-build",
        .message = format("{} was built {} times where {} would do, which wasted {}", program,
                          waste.count + waste.amount, waste.amount == 1 ? "once" : format("{}", waste.amount), time),
        .help =
            "the source, the options and the device were the same, so build it once and keep the program "
            "and its context"};
  });
  addCostliest(unchangedUploads_, [](const Label& /*label*/, const Waste& waste, const std::string& time) {
    return Advice{.name = "unchanged-upload",
                  .message = format("unchanged bytes were uploaded again {} times, {} in all, which wasted {}",
                                    waste.count, bytesText(static_cast<double>(waste.amount)), time),
                  .help =
                      "nothing had written to the device's copy, so keep that memory object, and upload again only "
                      "when the data changes"};
  });
  addCostliest(idleDevices_, [](const Label& label, const Waste& waste, const std::string& time) {
    return Advice{.name = "idle-device",
                  .message = format("the device was idle for {}, or {}% of the time, after {} blocking calls of {}",
                                    time, 100 * waste.nanoseconds / waste.amount, waste.count, label.call),
                  .help = helpForIdleAfter(waste.example)};
  });
  return all;
}

}  // namespace clarify::cli
