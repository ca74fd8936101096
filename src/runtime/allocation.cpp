#include "runtime/allocation.hpp"

#include "rules/usm.hpp"
#include "runtime/event.hpp"

namespace clarify {
namespace {

const Device& rootOf(const Device& device) { return device.parent() ? rootOf(*device.parent()) : device; }

}  // namespace

void PendingCommands::prune() {
  std::erase_if(commands_, [](const std::weak_ptr<Event>& command) { return command.expired(); });
  afterPruning_ = commands_.size();
}

void PendingCommands::add(const std::shared_ptr<Event>& command) {
  const bool isLast =
      !commands_.empty() && !commands_.back().owner_before(command) && !command.owner_before(commands_.back());
  if (isLast) return;
  if (commands_.size() > 2 * afterPruning_) prune();
  commands_.push_back(command);
}

void PendingCommands::appendTo(std::vector<std::shared_ptr<Event>>& commands) {
  std::erase_if(commands_, [&](const std::weak_ptr<Event>& known) {
    std::shared_ptr<Event> command = known.lock();
    const bool isOver = !command || command->isFinished();
    // Even a finished one is handed on, since this may be its last reference and the caller holds a lock.
    if (command) commands.push_back(std::move(command));
    return isOver;
  });
  afterPruning_ = commands_.size();
}

bool Allocation::isReachableFrom(const Device& user) const {
  if (!facts.isUsm()) {
    const bool reachesHost = (user.facts().svm & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM) != 0;
    return !user.facts().isBridged || provider.get() == &user || (reachesHost && !needsDriver());
  }
  if (!rules::hasUsm(user.facts(), facts.kind)) return false;
  // Each such device has a context of its own in its driver.
  if (user.facts().isBridged) return provider.get() == &user;
  if (!device || &rootOf(*device) == &rootOf(user)) return true;
  return facts.kind == AllocationKind::Shared && user.facts().usm.crossDevice != 0;
}

void Allocation::refuseUser(std::string_view parameter, const Device& user) const {
  const Device* owner = device ? device.get() : provider.get();
  rules::inaccessibleAllocation(parameter, facts, owner ? &owner->facts() : nullptr, user.facts()).raise();
}

}  // namespace clarify
