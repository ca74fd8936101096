#include "explain/timing.hpp"

#include <numeric>

#include "explain/stand_ins.hpp"
#include "support/digest.hpp"
#include "support/immortal.hpp"

namespace clarify::explain {
namespace {

template <class Kind>
const Kind* commitOf(const Commit& commit) {
  return commit ? std::get_if<Kind>(&*commit) : nullptr;
}

/// An entry lasts until the driver reuses the address.
struct KnownBinaries {
  std::mutex mutex;
  std::map<const void*, std::string> digests;
};

KnownBinaries& knownBinaries() {
  static const Immortal<KnownBinaries> known;
  return *known;
}

std::string digestOfBinaries(cl_program program) {
  const std::lock_guard lock(knownBinaries().mutex);
  return knownBinaries().digests[program];
}

Outcome timeCommand(const EnqueueCall& enqueue, const Queue& queue, const Operation& operation,
                    const EventList& waitList, bool isBlocking, const std::function<Outcome(cl_event*)>& call) {
  const TimedSpan span(timekeeper(), &Timekeeper::enqueueBegan, queue, operation, waitList, isBlocking);
  if (!span) return call(enqueue.event);
  // On NVIDIA, an event that the application asks for costs much less while its queue has no profiling.
  const bool mayPause = queue.device()->facts().vendorId == kNvidiaVendorId && isProfilingHidden(enqueue.queue);
  const bool isEstimated = (!enqueue.event || mayPause) && span->estimates(*span.ticket().entry, *queue.device());
  if (mayPause && (enqueue.event || !isEstimated)) pauseProfiling(enqueue.queue, isEstimated);
  cl_event ours = nullptr;
  const cl_ulong sentAt = currentTime();
  const Outcome outcome = call(enqueue.event || isEstimated ? enqueue.event : &ours);
  if (outcome.code != CL_SUCCESS) span->commandEnded(span.ticket(), outcome.code, 0);
  if (!outcome.event) return outcome;
  if (const auto event = enqueue.event ? standInFor<Event>(outcome.event) : nullptr; event && event->queue())
    static_cast<Command&>(*event).ticket().number = span.ticket().number;
  if (isEstimated) return outcome;
  if (enqueue.event) real().clRetainEvent(outcome.event);
  span->commandSent(span.ticket().entry, {real(), outcome.event, sentAt});
  return outcome;
}

}  // namespace

Outcome timeEnqueue(const EnqueueCall& enqueue, const Commit& commit, const std::function<Outcome(cl_event*)>& call) {
  if (const auto* judged = commitOf<api::Enqueue>(commit)) {
    judged->operation->origin.call = enqueue.name;
    return timeCommand(enqueue, *judged->queue, *judged->operation, judged->waitList, judged->isBlocking, call);
  }
  // The driver may accept what the rules do not. Then only the name is known.
  const auto queue = standInFor<Queue>(enqueue.queue);
  if (!queue) return call(enqueue.event);
  const KernelInfo kernel{.name = enqueue.kernel ? HandleTable::instance().factsOf(enqueue.kernel).kernelName : ""};
  const Operation operation{.origin = {enqueue.name},
                            .action = enqueue.kernel ? Action(Launch{kernel, nullptr, {.dimensions = 0}}) : NoAction()};
  return timeCommand(enqueue, *queue, operation, {}, /*isBlocking=*/false, call);
}

Outcome timeWait(const char* name, cl_command_queue queue, const Commit& commit, const std::function<Outcome()>& call) {
  static const EventList kNone;
  const auto* wait = commitOf<api::WaitForEvents>(commit);
  const TimedSpan span(timekeeper(), &Timekeeper::waitBegan, name, queue ? standInFor<Queue>(queue).get() : nullptr,
                       wait ? wait->events : kNone);
  return call();
}

Outcome timeBuild(const char* name, cl_program program, std::span<const cl_device_id> devices, const char* options,
                  const std::function<Outcome()>& call) {
  const TimedSpan span(timekeeper(), &Timekeeper::workBegan, HostWork::Build, name, "", 0);
  const Outcome outcome = call();
  if (!program) program = static_cast<cl_program>(outcome.result);
  const auto standIn = span && outcome.code == CL_SUCCESS ? standInFor<Program>(program) : nullptr;
  if (!standIn) return outcome;
  std::vector<size_t> positions(devices.empty() ? standIn->devices().size() : 0);
  std::iota(positions.begin(), positions.end(), 0);
  for (cl_device_id handle : devices) {
    const auto device = standInFor<Device>(handle);
    const std::optional<size_t> position = device ? indexOfDevice(standIn->devices(), *device) : std::nullopt;
    if (!position) return outcome;
    positions.push_back(*position);
  }
  // With a callback the build may go on, and asking for its kernels might wait for it.
  auto* first = realHandleOf<cl_device_id>(*standIn->devices()[positions.front()]);
  const auto query = real().clGetProgramBuildInfo;
  const bool hasKernels =
      vendor::ask<cl_build_status>(query, program, first, CL_PROGRAM_BUILD_STATUS) == CL_BUILD_SUCCESS &&
      std::string_view(name) != "clCompileProgram";
  const std::string kernels =
      hasKernels ? vendor::askText(real().clGetProgramInfo, program, CL_PROGRAM_KERNEL_NAMES) : "";
  span->programBuilt(span.ticket(), {name, *standIn, positions, options ? options : "", kernels,
                                     standIn->isFromBinaries() ? digestOfBinaries(program) : ""});
  return outcome;
}

Outcome rememberBinaries(const Outcome& made, size_t count, const size_t* sizes, const unsigned char** binaries) {
  if (!made.result) return made;
  std::string all;
  for (size_t i = 0; i < count; ++i) all = digest({all, {reinterpret_cast<const char*>(binaries[i]), sizes[i]}});
  const std::lock_guard lock(knownBinaries().mutex);
  knownBinaries().digests[made.result] = std::move(all);
  return made;
}

Outcome timeCreation(const char* name, const Commit& commit, const std::function<Outcome()>& call) {
  const auto* creation = commitOf<api::CreateMemory>(commit);
  if (!creation || !(creation->description.facts.flags & CL_MEM_COPY_HOST_PTR)) return call();
  const void* bytes = creation->description.hostPointer;
  const TimedSpan span(timekeeper(), &Timekeeper::workBegan, HostWork::Transfer, name, "",
                       creation->description.facts.size);
  const Outcome outcome = call();
  if (const auto memory = span && outcome.result ? standInFor<Memory>(outcome.result) : nullptr)
    span->memoryFilled(span.ticket(), *memory, bytes);
  return outcome;
}

}  // namespace clarify::explain
