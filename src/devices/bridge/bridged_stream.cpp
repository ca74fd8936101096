#include "devices/bridge/bridged_stream.hpp"

#include "devices/bridge/driver_queue.hpp"
#include "devices/bridge/executable.hpp"
#include "devices/bridge/replicas.hpp"
#include "runtime/coherence.hpp"

namespace clarify::bridge {
namespace {

class BridgedStream final : public DriverQueue {
 public:
  using DriverQueue::DriverQueue;

  bool trySubmit(const std::shared_ptr<Command>& command, const Operation& operation,
                 std::span<const Predecessor> predecessors) override {
    const ReplicaFinder replicaOf = [&](Memory& root) { return &BridgedMemory::of(root, session()); };
    SentCommand sent{command};
    const auto sending = lockSending();
    const auto sendWithData = [&](const Enqueue& enqueue) {
      fetchInputs(operation, replicaOf);
      return send(sent, predecessors, enqueue);
    };
    if (const auto* launch = operation.as<Launch>()) {
      if (!static_cast<BridgedExecutable&>(*launch->executable).launch(*launch, sendWithData)) return false;
    } else {
      const Enqueue enqueue = prepare(operation);
      if (!enqueue) return false;
      session().check("a transfer or marker", sendWithData(enqueue));
    }
    invalidateOtherCopies(operation, replicaOf);
    track(std::move(sent));
    return true;
  }

 private:
  Enqueue prepare(const Operation& operation) const {
    if (const auto* fill = operation.as<Fill>())
      return fill->to.owner ? prepareFill(*fill, session()) : prepareUsmFill(*fill, session());
    if (const auto* copy = operation.as<Copy>()) {
      if (!copy->to.owner && !copy->from.owner) return prepareUsmCopy(*copy, session());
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
    const Ranges ranges = rangesToMove(source);
    const Residency& residency = *source.root->residency();
    return !residency.isCurrent(ranges, nullptr) &&
           residency.isCurrent(ranges, &BridgedMemory::of(*source.root, session()));
  }
};

}  // namespace

std::shared_ptr<Stream> openStream(std::shared_ptr<Session> session, bool isTimed) {
  return std::make_shared<BridgedStream>(std::move(session), isTimed);
}

}  // namespace clarify::bridge
