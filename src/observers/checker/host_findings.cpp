#include "observers/checker/host_findings.hpp"

namespace clarify::checker {
namespace {

Report about(const CommandTrace& command, Rule rule, std::string message) {
  return {.rule = rule, .message = std::move(message), .site = command.origin.site.place(), .kernel = command.kernel};
}

std::string nameOf(const CommandTrace& command) {
  return command.kernel.empty() ? command.origin.call : format("kernel '{}'", command.kernel);
}

std::string_view verb(bool writes) { return writes ? "writes" : "reads"; }
std::string textOf(Range bytes) { return format("bytes {} to {}", bytes.begin, bytes.end - 1); }

size_t total(const Ranges& ranges) {
  size_t bytes = 0;
  for (const Range& range : ranges) bytes += range.size();
  return bytes;
}

}  // namespace

Report unorderedCommands(const Use& earlier, const CommandTrace& later, const ShadowAccess& access,
                         Range bytes) {
  const CommandTrace& first = *earlier.command;
  const bool isOneQueue = !first.queue.owner_before(later.queue) && !later.queue.owner_before(first.queue);
  Report report = about(later, Rule::UnorderedCommands,
                        format("{} and {} use the same bytes {}, and nothing orders them", nameOf(first), nameOf(later),
                               isOneQueue ? "in an out-of-order queue" : "on different queues"));
  report.notes = {format("{} {} them", first.text(), verb(earlier.writes)),
                  format("{} {} them{}", later.text(), verb(access.writes),
                         access.parameter.empty() ? "" : format(" through '{}'", access.parameter)),
                  format("they share {} of an object of {} bytes", textOf(bytes), access.shadow->size)};
  report.helps = {"put the event of one in the wait list of the other, or wait for one before enqueueing the other"};
  return report;
}

Report usesMappedMemory(const Use& mapping, const CommandTrace& launch, const ShadowAccess& access,
                        Range bytes) {
  Report report = about(launch, Rule::KernelUsesMappedMemory,
                        format("{} {} '{}' while it is mapped", nameOf(launch), verb(access.writes), access.parameter));
  report.notes = {format("{} were mapped for {} by {}", textOf(bytes), mapping.writes ? "writing" : "reading",
                         mapping.command->origin),
                  format("launched by {}", launch.origin)};
  report.helps = {"call clEnqueueUnmapMemObject before the launch"};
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

Report readsUnwrittenBytes(const CommandTrace& transfer, const Ranges& read, const Ranges& unwritten) {
  Report report =
      about(transfer, Rule::ReadsUnwrittenBytes, format("{} reads bytes that nothing wrote", transfer.origin.call));
  report.notes = {format("the call is {}", transfer.origin),
                  format("{} of its {} bytes were never written; the first are {}", total(unwritten), total(read),
                         textOf(unwritten.front()))};
  report.helps = {"check that the launch covers the whole result, or read only the part that it writes"};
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

Report stuckOnUserEvent(const std::vector<const CommandTrace*>& chain) {
  constexpr size_t kMostShown = 12;
  Report report = about(*chain.front(), Rule::StuckOnUserEvent, "a wait is held up by a user event that is not set");
  for (size_t i = 0; i < chain.size(); ++i) {
    if (i == kMostShown && i + 2 < chain.size()) {
      report.notes.push_back(format("then come {} more commands", chain.size() - 1 - i));
      i = chain.size() - 1;
    }
    report.notes.push_back(format("{} waits for {}{}", i == 0 ? "the host" : "that",
                                  chain[i]->sequence ? "" : "the user event from ", chain[i]->text()));
  }
  report.helps = {"call clSetUserEventStatus before the wait, or from another thread"};
  return report;
}

}  // namespace clarify::checker
