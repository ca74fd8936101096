#include "devices/bridge/bridged_stream.hpp"

#include "devices/bridge/driver_queue.hpp"
#include "devices/bridge/executable.hpp"
#include "devices/bridge/replicas.hpp"

namespace clarify::bridge {
namespace {

class BridgedStream final : public DriverQueue {
 public:
  using DriverQueue::DriverQueue;

  bool take(const std::shared_ptr<Command>& command, const Order* order,
            std::span<const Predecessor> predecessors) override {
    const Order::Locator replicaOf = [&](Memory& root) { return &BridgedMemory::of(root, session()); };
    Flight flight{command};
    const auto sending = lockSending();
    const auto sendWithData = [&](const Enqueue& enqueue) {
      if (order) order->fetch(replicaOf);
      return send(flight, predecessors, enqueue);
    };
    if (const auto* run = order ? std::get_if<Order::Run>(&order->action) : nullptr) {
      if (!static_cast<BridgedExecutable&>(*run->executable).launch(run->launch, sendWithData)) return false;
    } else {
      const Enqueue enqueue = prepare(*command, order);
      if (!enqueue) return false;
      session().check("a transfer or marker", sendWithData(enqueue));
    }
    if (order) order->noteWrites(replicaOf);
    follow(std::move(flight));
    return true;
  }

 private:
  Enqueue prepare(const Command& command, const Order* order) const {
    const Enqueue marker = [&cl = session().cl()](const Slot& slot) {
      return cl.clEnqueueMarkerWithWaitList(slot.queue, slot.waitCount, slot.waitList, slot.event);
    };
    if (!order) return command.isBarrier() || command.type() == CL_COMMAND_MARKER ? marker : Enqueue();
    if (const auto* fill = std::get_if<Order::Fill>(&order->action)) return prepareFill(*fill, session());
    const auto* copy = std::get_if<Order::Copy>(&order->action);
    if (!copy) return std::holds_alternative<Order::Migrate>(order->action) ? marker : Enqueue();
    // Bytes that are elsewhere do not come here only to be read.
    const Access& source = order->accesses.front();
    if (!copy->to.owner && source.root->residency()->isCurrent(source.ranges, nullptr)) return {};
    if (!copy->to.owner &&
        !source.root->residency()->isCurrent(source.ranges, &BridgedMemory::of(*source.root, session())))
      return {};
    return prepareCopy(*copy, session());
  }
};

}  // namespace

std::shared_ptr<Stream> openStream(std::shared_ptr<Session> session, bool isTimed) {
  return std::make_shared<BridgedStream>(std::move(session), isTimed);
}

}  // namespace clarify::bridge
