#include "observers/checker/host_findings.hpp"

namespace clarify::checker {
namespace {

Report about(const CommandName& command, Rule rule, std::string message) {
  return {.rule = rule, .message = std::move(message), .site = command.origin.site.place(), .kernel = command.kernel};
}

std::string nameOf(const CommandName& command) {
  return command.kernel.empty() ? command.origin.call : format("kernel '{}'", command.kernel);
}

std::string_view verb(bool writes) { return writes ? "writes" : "reads"; }
std::string textOf(Range bytes) { return format("bytes {} to {}", bytes.begin, bytes.end - 1); }

/// Such as `kernel 'fill' uses 'cells'`. `what` stands in where the memory has no name.
std::string usesText(const CommandName& command, const std::string& parameter, std::string_view what) {
  return format("{} uses {}", nameOf(command), parameter.empty() ? std::string(what) : format("'{}'", parameter));
}

std::string memoryText(const Shadow& shadow) {
  const std::unique_ptr<ExposedState>& exposed = shadow.history->exposed;
  if (exposed && exposed->isUsm) return format("the {} bytes of USM from {}", shadow.size, exposed->madeBy);
  return format("an object of {} bytes", shadow.size);
}

std::string extentText(Range addresses, size_t fault) {
  return format("of the {} bytes, only the first {} exist", addresses.size(), fault - addresses.begin);
}

constexpr const char* kAwaitTheRead = "make the read blocking, or wait for its event before using the result";

}  // namespace

Report unorderedCommands(const Use& earlier, const CommandTrace& later, const ShadowAccess& access, Range bytes) {
  const CommandTrace& first = *earlier.command;
  const bool isOneQueue = !first.queue.owner_before(later.queue) && !later.queue.owner_before(first.queue);
  Report report = about(later, Rule::UnorderedCommands,
                        format("{} and {} use the same bytes {}, and nothing orders them", nameOf(first), nameOf(later),
                               isOneQueue ? "in an out-of-order queue" : "on different queues"));
  report.notes = {format("{} {} them", first.text(), verb(earlier.writes)),
                  format("{} {} them{}", later.text(), verb(access.writes),
                         access.parameter.empty() ? "" : format(" through '{}'", access.parameter)),
                  format("they share {} of {}", textOf(bytes), memoryText(*access.shadow))};
  report.helps = {"put the event of one in the wait list of the other, or wait for one before enqueueing the other"};
  return report;
}

Report usesMappedMemory(const Use& mapping, const CommandTrace& command, const ShadowAccess& access, Range bytes) {
  const bool isLaunch = !command.kernel.empty();
  const bool isSvm = access.shadow->history->exposure == Exposure::CoarseSvm;
  const std::string unnamed = isSvm ? "SVM" : "a memory object";
  Report report = about(command, isLaunch ? Rule::KernelUsesMappedMemory : Rule::CommandUsesMappedMemory,
                        format("{} {} {} while it is mapped", nameOf(command), verb(access.writes),
                               access.parameter.empty() ? unnamed : format("'{}'", access.parameter)));
  report.notes = {format("{} were mapped for {} by {}", textOf(bytes), mapping.writes ? "writing" : "reading",
                         mapping.command->origin),
                  format("{} by {}", isLaunch ? "launched" : "enqueued", command.origin)};
  report.helps = {format("call {} before the {}", isSvm ? "clEnqueueSVMUnmap" : "clEnqueueUnmapMemObject",
                         isLaunch ? "launch" : "command")};
  return report;
}

Report writeThroughReadMapping(const Use& mapping, const CommandTrace& unmap) {
  Report report =
      about(*mapping.command, Rule::WriteThroughReadMapping, "the host wrote bytes that were mapped only for reading");
  report.notes = {
      format("{} were mapped with CL_MAP_READ by {}", textOf(boundsOf(mapping.ranges)), mapping.command->origin),
      format("they had changed when they were unmapped by {}", unmap.origin),
      "a driver need not copy such a mapping back, so the writes may be lost"};
  report.helps = {"map them with CL_MAP_READ | CL_MAP_WRITE"};
  return report;
}

Report svmNotMapped(const CommandTrace& command, const ShadowAccess& access, const Origin& madeBy) {
  Report report = about(command, Rule::SvmNotMapped,
                        format("{}, which the host wrote while it was not mapped",
                               usesText(command, access.parameter, "coarse-grained SVM")));
  report.notes = {format("the {} bytes from {} are coarse-grained", access.shadow->size, madeBy),
                  format("they had changed before {}", command.text()),
                  "a device may have its own copy, which only a map and an unmap keep up to date"};
  report.helps = {"put the host's accesses between clEnqueueSVMMap and clEnqueueSVMUnmap"};
  return report;
}

Report hostWritesDeviceMemory(const CommandTrace& command, const ShadowAccess& access, const Origin& madeBy) {
  Report report = about(command, Rule::HostWritesDeviceMemory,
                        format("{}, which the host wrote although only the device may",
                               usesText(command, access.parameter, "device USM")));
  report.notes = {format("the memory is {} bytes of device USM from {}", access.shadow->size, madeBy),
                  format("they had changed before {}", command.text()),
                  "on a GPU, the host crashes when it touches that address",
                  "a math library may do this on purpose, when it sees that the device is a CPU"};
  report.helps = {"copy the data there with clEnqueueMemcpyINTEL, or allocate shared USM"};
  return report;
}

Report freedInUse(const Origin& call, const CommandTrace& user, const std::string& parameter,
                  const AllocationFacts& allocation) {
  const bool isUsm = allocation.isUsm();
  return {.rule = isUsm ? Rule::UsmFreedInUse : Rule::SvmFreedInUse,
          .message = format("{} frees {} while {}", call.call, clarify::nameOf(allocation.kind),
                            usesText(user, parameter, "it")),
          .site = call.site.place(),
          .kernel = user.kernel,
          .notes = {format("the allocation is from {}", allocation.madeBy), format("it is freed by {}", call),
                    format("nothing has waited for {}", user.text())},
          .helps = {format("wait for that command first, or free with {}",
                           isUsm ? "clMemBlockingFreeINTEL" : "a clEnqueueSVMFree that is ordered after it")}};
}

Report hostMemoryTooShort(const CommandTrace& transfer, const ShadowAccess& side, size_t fault) {
  const Range addresses = boundsOf(side.ranges);
  Report report = about(transfer, Rule::InvalidHostMemory,
                        format("{} {} host memory that {}", transfer.origin.call, verb(side.writes),
                               fault == addresses.begin ? "does not exist or has been freed" : "is too short"));
  report.notes = {extentText(addresses, fault), format("the call is {}", transfer.origin),
                  "it would have crashed, so the rest was left out"};
  report.helps = {"check that the size is in bytes, and that the pointer is to an array of that size"};
  return report;
}

Report hostMemoryNotWritable(const CommandTrace& transfer, Range addresses) {
  Report report =
      about(transfer, Rule::InvalidHostMemory, format("{} writes host memory that is read-only", transfer.origin.call));
  report.notes = {format("not all of the {} bytes can be written", addresses.size()),
                  format("the call is {}", transfer.origin), "it would have crashed, so the rest was left out"};
  report.helps = {"give it an array that is not constant"};
  return report;
}

Refusal hostDataTooShort(const HostData& data, size_t fault) {
  Refusal refusal(Rule::InvalidHostMemory, CL_INVALID_HOST_PTR, "the host memory for {} {}",
                  data.flags & CL_MEM_USE_HOST_PTR ? "CL_MEM_USE_HOST_PTR" : "CL_MEM_COPY_HOST_PTR",
                  fault == data.addresses.begin ? "does not exist or has been freed" : "is too short");
  return refusal.note("{}", extentText(data.addresses, fault))
      .help("check that the size is in bytes, and that host_ptr is to an array of that size");
}

Report hostArrayGone(const CommandTrace& command, const ShadowAccess& access, const Origin& madeBy) {
  Report report =
      about(command, Rule::InvalidHostMemory,
            format("{}, whose host array has been freed", usesText(command, access.parameter, "a memory object")));
  report.notes = {format("it was made with CL_MEM_USE_HOST_PTR by {}", madeBy),
                  format("{} would have crashed, so it is left out, as are all later uses", command.text())};
  report.helps = {"keep the array until the object is destroyed, or make the object with CL_MEM_COPY_HOST_PTR"};
  return report;
}

Report hostArrayChanged(const CommandTrace& command, const ShadowAccess& access, const Origin& madeBy) {
  Report report = about(command, Rule::HostArrayChanged,
                        format("{}, whose host array was changed or freed while it was not mapped",
                               usesText(command, access.parameter, "a buffer")));
  report.notes = {format("it was made with CL_MEM_USE_HOST_PTR by {}", madeBy),
                  format("the array had changed before {}", command.text()),
                  "a device may have its own copy, which would not show the change"};
  report.helps = {"keep the array until the buffer is destroyed, and write it only while the buffer is mapped"};
  return report;
}

Report overlappingHostArrays(const CommandTrace& command, const ShadowAccess& access, const Origin& madeBy,
                             const ExposedState::Overwrite& overwrite) {
  Report report = about(command, Rule::OverlappingHostArrays,
                        format("{}, whose host array overlaps that of another buffer which was written",
                               usesText(command, access.parameter, "a buffer")));
  report.notes = {
      format("it was made with CL_MEM_USE_HOST_PTR by {}", madeBy),
      format("the other was made by {}, and written by {}", overwrite.bufferMadeBy, overwrite.command.text()),
      "a device may keep a copy of each, and then neither shows what was written to the other"};
  report.helps = {"make one buffer over the whole array, and sub-buffers for its parts"};
  return report;
}

Report readUsedEarly(const CommandTrace& read) {
  Report report =
      about(read, Rule::ReadNotAwaited,
            format("the host used the target of a non-blocking {} before waiting for it", read.origin.call));
  report.notes = {format("the read is {}", read.origin), "until it completes, the target may hold its old contents"};
  report.helps = {kAwaitTheRead};
  return report;
}

Report readTargetIsSource(const CommandTrace& read, const Origin& user) {
  Report report =
      about(read, Rule::ReadNotAwaited,
            format("{} takes the target of a non-blocking {} that may not be complete", user.call, read.origin.call));
  report.notes = {format("the read is {}", read.origin), format("its target is the source of {}", user)};
  report.helps = {kAwaitTheRead};
  return report;
}

Report readsShareTarget(const CommandTrace& earlier, const CommandTrace& later) {
  Report report =
      about(later, Rule::ReadNotAwaited, "two non-blocking reads write the same host memory, and nothing orders them");
  report.notes = {format("one is {}", earlier.origin), format("the other is {}", later.origin)};
  report.helps = {"give each read memory of its own, or wait for the first before enqueueing the second"};
  return report;
}

Report readNeverAwaited(const CommandTrace& read) {
  Report report = about(read, Rule::ReadNotAwaited,
                        format("the program ends without having waited for a non-blocking {}", read.origin.call));
  report.notes = {format("the read is {}", read.origin), "if the result was used, it may not have been there yet"};
  report.helps = {kAwaitTheRead};
  return report;
}

Report hostMemoryChanged(const CommandTrace& transfer, bool isTarget) {
  Report report = about(transfer, Rule::HostMemoryChanged,
                        format("the {} of a non-blocking {} was changed or freed before the transfer was waited for",
                               isTarget ? "target" : "source", transfer.origin.call));
  report.notes = {format("the transfer is {}", transfer.origin),
                  "a driver may use that memory at any time until the transfer completes"};
  report.helps = {"make the transfer blocking, or wait for its event before touching the memory"};
  return report;
}

Report readsUnwrittenBytes(const Origin& call, const Ranges& read, const Ranges& unwritten) {
  Report report = about({call}, Rule::ReadsUnwrittenBytes, format("{} reads bytes that nothing wrote", call.call));
  report.notes = {format("the call is {}", call),
                  format("{} of its {} bytes were never written, or got an uninitialised value; the first are {}",
                         totalSize(unwritten), totalSize(read), textOf(unwritten.front()))};
  report.helps = {"check that the launch covers the whole result, or read only the part that it writes",
                  "if it does, look for a variable or local memory that the kernel copies before it is set"};
  return report;
}

Report unflushedQueue(const CommandTrace& awaited, const CommandTrace& unflushed) {
  Report report = about(awaited, Rule::UnflushedQueue,
                        format("a wait depends on {}, whose queue was not flushed", nameOf(unflushed)));
  report.notes = {format("the host waits for {}", awaited.text()), format("that waits for {}", unflushed.text()),
                  "a driver may hold a command back until its queue is flushed, and then this wait never ends"};
  report.helps = {"call clFlush on the other queue before waiting"};
  return report;
}

Report callbackOfUnflushedCommand(const CommandTrace& awaited, const CommandName& caller) {
  Report report = about(caller, Rule::UnflushedQueue,
                        format("a wait depends on a callback of {}, whose queue was not flushed", nameOf(caller)));
  report.notes = {awaited.isUserEvent() ? format("the host waits for the user event from {}", awaited.origin)
                                        : format("the host waits for {}, which waits for a user event", awaited.text()),
                  format("that event is set by a callback of {}", caller.text()),
                  "a driver may hold a command back until its queue is flushed, and then this wait never ends"};
  report.helps = {"call clFlush on that command's queue before waiting"};
  return report;
}

Report waitInCallback(const Origin& call) {
  Report report = about({call}, Rule::WaitInCallback, format("{} waits inside a callback", call.call));
  report.notes = {format("the call is {}", call),
                  "a driver may run callbacks on the thread that completes commands, and then this wait never ends"};
  report.helps = {"enqueue without blocking and set another callback, or hand the work to a thread of your own"};
  return report;
}

Report kernelSharedByThreads(const CommandTrace& launch, const KernelInfo& kernel, const ContestedArgument& argument) {
  Report report = about(launch, Rule::KernelSharedByThreads,
                        format("two threads set argument '{}' of kernel '{}' at the same time, and both launch it",
                               kernel.parameters[argument.index].name, kernel.name));
  report.notes = {"one thread set it, and another replaced the value before any launch had used it",
                  format("the second of the launches is {}", launch.origin)};
  report.helps = {
      "give each thread its own kernel object, or hold one lock from the first clSetKernelArg to the launch"};
  return report;
}

Report stuckOnUserEvent(const std::vector<const CommandTrace*>& chain) {
  constexpr size_t kMostShown = 12;
  Report report = about(*chain.front(), Rule::StuckOnUserEvent, "a wait is held up by a user event that is not set");
  for (size_t i = 0; i < chain.size(); ++i) {
    if (i == kMostShown && i + 2 < chain.size()) {
      report.notes.push_back(format("then come {} more commands", chain.size() - 1 - i));
      i = chain.size() - 1;
    }
    report.notes.push_back(format("{} waits for {}{}", i == 0 ? "the host" : "that",
                                  chain[i]->isUserEvent() ? "the user event from " : "", chain[i]->text()));
  }
  report.helps = {"call clSetUserEventStatus before the wait, or from another thread"};
  return report;
}

}  // namespace clarify::checker
