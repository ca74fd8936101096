#include "devices/bridge/bridged_stream.hpp"

#include "devices/bridge/bridged_launch.hpp"
#include "devices/bridge/replicas.hpp"
#include "runtime/coherence.hpp"
#include "runtime/operation_record.hpp"

namespace clarify::bridge {
namespace {

class BridgedStream final : public DriverQueue {
 public:
  BridgedStream(std::shared_ptr<Session> session, bool isTimed, std::span<const cl_queue_properties> hints,
                bool leavesTransfers)
      : DriverQueue(std::move(session), isTimed, hints), leavesTransfers_(leavesTransfers) {}

  bool trySubmit(const std::shared_ptr<Command>& command, const Operation& operation,
                 std::span<const Predecessor> predecessors) override {
    {
      SentCommand sent{command};
      const std::vector<Shared<cl_event>> awaited = eventsToAwait(predecessors);
      const auto sending = lockSending();
      auto* launch = static_cast<BridgedLaunch*>(command->preparedLaunch());
      if (!submit(operation, launch, [&](const Enqueue& enqueue) { return send(sent, awaited, enqueue); }))
        return false;
      track(std::move(sent), operation.as<Launch>() != nullptr);
    }
    tidyIfDue();
    return true;
  }

  bool tryJoin(EventId latest, const Operation& operation) override {
    {
      const auto sending = lockSending();
      SentCommand* joined = joinable(latest);
      if (!joined) return false;
      recordOperation(operation, static_cast<uint64_t>(latest), record::CommandEntry::State::Submitted);
      keepMemory(*joined, operation);
      BridgedLaunch launch(*operation.as<Launch>());
      if (!submit(operation, &launch, [&](const Enqueue& enqueue) { return sendJoined(enqueue); })) return false;
    }
    tidyIfDue();
    return true;
  }

 private:
  /// Sends the operation after the data that it needs. False if the host must run it.
  template <class Send>
  bool submit(const Operation& operation, BridgedLaunch* launch, Send send) {
    const ReplicaFinder replicaOf = [&](Memory& root) { return &BridgedMemory::of(root, session()); };
    const auto sendWithData = [&](const Enqueue& enqueue) {
      fetchInputs(operation, replicaOf);
      return send(enqueue);
    };
    if (launch) {
      if (!launch->send(std::ref(sendWithData))) return false;
    } else {
      const Enqueue enqueue = prepare(operation);
      if (!enqueue) return false;
      session().check("a transfer or marker", sendWithData(enqueue));
    }
    invalidateOtherCopies(operation, replicaOf);
    return true;
  }

  /// Makes a command hold what a launch that joins it uses. The driver holds on to the kernel itself.
  static void keepMemory(SentCommand& joined, const Operation& operation) {
    const Launch& launch = *operation.as<Launch>();
    const auto keep = [&](const auto& object) {
      if (object) joined.kept.try_emplace(object.get(), object);
    };
    std::ranges::for_each(launch.arguments, keep, &Argument::memory);
    if (launch.svm->isUnused()) return;
    std::ranges::for_each(launch.arguments, keep, &Argument::svm);
    std::ranges::for_each(launch.declaredAllocations, keep);
    joined.command->context()->svm().noteUser(joined.command, operation);
  }

  Enqueue prepare(const Operation& operation) const {
    if (const auto* fill = operation.as<Fill>())
      return fill->to.owner ? prepareFill(*fill, session()) : preparePointerFill(*fill, session());
    if (const auto* copy = operation.as<Copy>()) {
      const auto isApplications = [](const Location& side) { return !side.owner && !side.allocation; };
      if (leavesTransfers_ && (isApplications(copy->to) || isApplications(copy->from))) return {};
      if (!copy->to.owner && !copy->from.owner) return preparePointerCopy(*copy, session());
      if (copy->to.needsDriver() || copy->from.needsDriver()) return {};
      return copy->to.owner || isBestReadHere(operation.accesses.back()) ? prepareCopy(*copy, session()) : Enqueue();
    }
    // Fetching the inputs is all that a migration to the device does, and a marker gives it its event.
    const auto* migrate = operation.as<Migrate>();
    if (migrate ? migrate->flags != 0 : !operation.as<NoAction>()) return {};
    return [&cl = session().cl()](const EnqueueParameters& where) {
      return cl.clEnqueueMarkerWithWaitList(where.queue, where.waitCount, where.waitList, where.event);
    };
  }

  /// The host reads bytes that it has itself, and bytes that are on another device do not come here only to be read.
  bool isBestReadHere(const MemoryAccess& source) const {
    if (isOf(session(), source.root->driverSvm())) return true;
    const Ranges ranges = rangesToMove(source);
    const Residency& residency = *source.root->residency();
    return !residency.isCurrent(ranges, nullptr) &&
           residency.isCurrent(ranges, &BridgedMemory::of(*source.root, session()));
  }

  bool leavesTransfers_;
};

}  // namespace

std::shared_ptr<DriverQueue> openStream(std::shared_ptr<Session> session, bool isTimed,
                                        std::span<const cl_queue_properties> properties, bool leavesTransfers) {
  std::vector<cl_queue_properties> hints;
  for (size_t i = 0; i + 1 < properties.size(); i += 2) {
    if (properties[i] != CL_QUEUE_PROPERTIES) hints.insert(hints.end(), {properties[i], properties[i + 1]});
  }
  return std::make_shared<BridgedStream>(std::move(session), isTimed, hints, leavesTransfers);
}

}  // namespace clarify::bridge
