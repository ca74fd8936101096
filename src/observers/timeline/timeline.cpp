#include "observers/timeline/timeline.hpp"

#include <pthread.h>
#include <unistd.h>

#include "observers/timeline/build_identity.hpp"
#include "observers/timeline/driver_times.hpp"
#include "observers/timeline/log.hpp"
#include "observers/timeline/upload_watch.hpp"
#include "report/newer_opencl.hpp"
#include "runtime/guarded_memory.hpp"
#include "runtime/queue.hpp"
#include "support/immortal.hpp"
#include "support/settings.hpp"
#include "support/thread_id.hpp"

namespace clarify::timeline {
namespace {

using Kind = Entry::Kind;

/// What the child of a fork starts afresh. It is never destroyed.
struct State {
  State(const std::filesystem::path& folder, uint64_t firstNumber) : log(folder, firstNumber) {}

  Log log;
  UploadWatch uploads;
  DriverTimes driverTimes;
  std::once_flag registersExit;
};

std::atomic<State*> current;
/// Each generation numbers its entries apart, since a child inherits its parent's events.
uint64_t forkDepth = 0;
constinit thread_local pid_t thisThread = 0;

Kind kindOf(const Operation& operation) {
  if (operation.as<Launch>()) return Kind::Kernel;
  switch (operation.type) {
    case CL_COMMAND_NATIVE_KERNEL:
    case CL_COMMAND_COMMAND_BUFFER_KHR: return Kind::Kernel;
    case CL_COMMAND_NDRANGE_KERNEL:  // Its range is empty.
    case CL_COMMAND_MARKER:
    case CL_COMMAND_BARRIER: return Kind::Marker;
    default: return Kind::Transfer;
  }
}

size_t bytesOf(const Operation& operation) {
  if (const auto* copy = operation.as<Copy>()) return volumeOf(copy->region);
  if (const auto* fill = operation.as<Fill>()) return volumeOf(fill->region);
  if (const auto* map = operation.as<Map>()) return volumeOf(map->mapping.region);
  if (const auto* unmap = operation.as<Unmap>()) return volumeOf(unmap->mapping.region);
  const auto* map = operation.as<SvmMap>();
  return map ? map->size : 0;
}

class Timeline final : public Timekeeper {
 public:
  Timeline(std::filesystem::path folder, std::optional<bool> samples) : folder_(std::move(folder)), samples_(samples) {
    pthread_atfork(nullptr, nullptr, [] { current = nullptr, thisThread = 0, ++forkDepth; });
  }

  TimelineTicket enqueueBegan(const Queue& queue, const Operation& operation, const EventList& waitList,
                              bool isBlocking) override {
    bool isUnchanged = false;
    if (state().uploads.noteCommand(operation, waitList, isBlocking)) {
      const std::vector<MemoryAccess> accesses = accessesOf(operation.action);
      isUnchanged = compare(*accesses.front().storage, accesses.front().ranges(), accesses.back().ranges());
    }
    TimelineTicket ticket = addCommand(queue, operation, waitList);
    if (!ticket.entry) return ticket;
    ticket.entry->isBlocking = isBlocking;
    ticket.entry->isUnchanged = isUnchanged;
    return begun(std::move(ticket));
  }

  TimelineTicket stepEnqueued(const Queue& queue, const Operation& operation, const EventList& waitList) override {
    // The two steps that stand for the whole buffer do nothing.
    const bool isFrame = operation.type == CL_COMMAND_COMMAND_BUFFER_KHR;
    if (!isFrame) state().uploads.noteCommand(operation, waitList, /*isBlocking=*/false);
    TimelineTicket ticket = addCommand(queue, operation, waitList);
    if (!ticket.entry) return ticket;
    ticket.entry->isStep = true;
    if (isFrame) ticket.entry->kind = Kind::Marker;
    return begun(std::move(ticket));
  }

  TimelineTicket waitBegan(const char* call, const Queue* queue, const EventList& events) override {
    TimelineTicket ticket = add(Kind::Wait, call, "");
    if (!ticket.entry) return ticket;
    if (const Queue* awaited = events.empty() ? queue : events.back()->queue()) place(*ticket.entry, *awaited);
    ticket.entry->isBlocking = true;
    noteAwaited(ticket, events);
    return begun(std::move(ticket));
  }

  TimelineTicket workBegan(HostWork kind, const char* call, std::string_view subject, size_t bytes) override {
    TimelineTicket ticket = add(kind == HostWork::Build ? Kind::Build : Kind::Transfer, call, subject);
    if (!ticket.entry) return ticket;
    ticket.entry->sizes[kind == HostWork::Build ? 1 : 0] = bytes;
    return begun(std::move(ticket));
  }

  void spanEnded(const TimelineTicket& ticket) override {
    Entry& entry = *ticket.entry;
    if (entry.returned == 0) entry.returned = currentTime();
    // A command that was refused before it reached its queue has nobody else to say so.
    if (entry.isCommand() && !entry.isBlocking && std::uncaught_exceptions() != 0) entry.hasFailed = true;
    if (entry.isBlocking) state().driverTimes.collectAfterWait();
  }

  void programBuilt(const TimelineTicket& ticket, const BuiltProgram& built) override {
    Entry& entry = *ticket.entry;
    entry.returned = currentTime();
    entry.label = state().log.labelOf(built.call, built.kernels);
    entry.sizes[0] = identityOf(built);
  }

  void memoryFilled(const TimelineTicket& ticket, const Memory& memory, const void* bytes) override {
    Entry& entry = *ticket.entry;
    if (entry.returned == 0) entry.returned = currentTime();
    const size_t size = memory.facts().size;
    entry.isUnchanged = !memory.facts().isImage() && state().uploads.mayCompare(size) &&
                        compare(memory.storage(), {{0, size}}, {{addressOf(bytes), addressOf(bytes) + size}});
  }

  void commandStarted(const TimelineTicket& ticket, cl_ulong start) override { ticket.entry->started = start; }

  void commandEnded(const TimelineTicket& ticket, cl_int outcome, cl_ulong end) override {
    ticket.entry->ended = end;
    ticket.entry->hasFailed = outcome < 0;
  }

  bool estimates(Entry& entry, const Device& device) override {
    // The command can place a launch only if it just follows the one before.
    const bool mayEstimate = entry.dimensions != 0 && !entry.isOutOfOrder && entry.awaited[0] == 0;
    if (!mayEstimate || !samples_.value_or(device.facts().vendorId == kNvidiaVendorId)) return false;
    const std::optional<uint64_t> length = state().driverTimes.sampler().estimate(entry);
    entry.isEstimated = length.has_value();
    entry.ended = length.value_or(0);
    return entry.isEstimated;
  }

  void commandSent(std::shared_ptr<Entry> entry, SentToDriver sent) override {
    // Exit handlers run in reverse order, so this one runs before those that the driver has registered so far.
    std::call_once(state().registersExit, [] {
      std::atexit([] {
        if (State* known = current) known->driverTimes.stop();
      });
    });
    state().driverTimes.add(std::move(entry), std::move(sent));
  }

 private:
  /// It is made at the first use, so a process that only lists devices leaves no files.
  State& state() const {
    constexpr unsigned kBitsOfGeneration = 40;
    State* known = current.load(std::memory_order_acquire);
    if (known) return *known;
    auto made = std::make_unique<State>(folder_, (forkDepth << kBitsOfGeneration) + 1);
    return current.compare_exchange_strong(known, made.get()) ? *made.release() : *known;
  }

  TimelineTicket add(Kind kind, const char* call, std::string_view subject) const {
    Log& log = state().log;
    TimelineTicket ticket = log.add();
    if (!ticket.entry) return ticket;
    if (thisThread == 0) thisThread = threadId();
    ticket.entry->kind = kind;
    ticket.entry->thread = thisThread;
    ticket.entry->label = log.labelOf(call, subject);
    return ticket;
  }

  /// The clock is read last, so that the span does not hold the finding of its call site.
  static TimelineTicket begun(TimelineTicket ticket) {
    ticket.entry->called = currentTime();
    return ticket;
  }

  void place(Entry& entry, const Queue& queue) const {
    entry.queue = static_cast<uint32_t>(queue.id()) + 1;
    entry.device = state().log.numberOf(*queue.device());
    entry.isOutOfOrder = queue.isOutOfOrder();
  }

  TimelineTicket addCommand(const Queue& queue, const Operation& operation, const EventList& waitList) const {
    const auto* launch = operation.as<Launch>();
    TimelineTicket ticket =
        add(kindOf(operation), operation.origin.call, launch ? launch->kernel.name : std::string_view());
    if (!ticket.entry) return ticket;
    Entry& entry = *ticket.entry;
    place(entry, queue);
    if (launch) {
      entry.dimensions = launch->range.dimensions;
      entry.sizes = launch->range.global;
      if (launch->range.local) std::ranges::copy(*launch->range.local, entry.local.begin());
    } else {
      const auto* copy = operation.as<Copy>();
      entry.sizes[0] = bytesOf(operation);
      entry.isUpload = copy && copy->to.owner && !copy->from.owner;
    }
    noteAwaited(ticket, waitList);
    return ticket;
  }

  void noteAwaited(const TimelineTicket& ticket, const EventList& events) const {
    std::shared_ptr<Entry> entry = events.empty() ? nullptr : ticket.entry;
    size_t used = 0;
    for (const std::shared_ptr<Event>& event : events) {
      if (!event->queue()) continue;
      if (used == entry->awaited.size()) {
        entry = state().log.add().entry;
        if (!entry) return;
        *entry = {.sizes = {ticket.number}, .kind = Kind::MoreAwaited};
        used = 0;
      }
      entry->awaited.at(used++) = static_cast<Command&>(*event).ticket().number;
    }
  }

  /// Reading many bytes takes time that the program would not spend, so that has a span of its own.
  bool compare(Storage& storage, const Ranges& target, const Ranges& source) const {
    constexpr size_t kNoticeable = size_t{1} << 18;
    const cl_ulong began = currentTime();
    const bool isUnchanged = state().uploads.isUnchanged(storage, target, source);
    if (totalSize(source) < kNoticeable) return isUnchanged;
    if (const TimelineTicket ticket = add(Kind::Overhead, "Clarify compares the upload", ""); ticket.entry) {
      ticket.entry->called = began;
      ticket.entry->returned = currentTime();
    }
    return isUnchanged;
  }

  std::filesystem::path folder_;
  std::optional<bool> samples_;
};

}  // namespace

Timekeeper* start(const Settings& chosen) {
  if (chosen.timelineFolder.empty()) return nullptr;
  static const Immortal<Timeline> timeline(chosen.timelineFolder, chosen.samplesLaunches);
  return &*timeline;
}

void releaseFinishedEvents() {
  if (State* known = current) known->driverTimes.collect();
}

bool holdsEvent(cl_event event) {
  State* known = current;
  return known && known->driverTimes.holds(event);
}

}  // namespace clarify::timeline
