#include "runtime/svm_heap.hpp"

#include "support/immortal.hpp"

namespace clarify {
namespace {

constexpr size_t kMostFreed = 4096;
constexpr size_t kMostQuarantinedBytes = size_t{128} << 20;

struct Census {
  std::mutex mutex;
  std::map<std::pair<const void*, const void*>, std::pair<Origin, size_t>> byOrigin;
};

Census& census() {
  static const Immortal<Census> instance;
  return *instance;
}

void countUsm(const AllocationFacts& facts, int change) {
  if (!facts.isUsm()) return;
  const std::lock_guard lock(census().mutex);
  auto& [origin, count] = census().byOrigin[{facts.madeBy.call, facts.madeBy.site.identity()}];
  origin = facts.madeBy;
  count += change;
}

uintptr_t addressOf(const void* pointer) { return reinterpret_cast<uintptr_t>(pointer); }
const AllocationFacts& factsIn(const std::shared_ptr<Allocation>& entry) { return entry->facts; }
const AllocationFacts& factsIn(const SvmHeap::Freed& entry) { return entry.facts; }

/// The last entry that starts at or before `last`, if it reaches `first`. Otherwise the end.
auto lastReaching(auto& entries, uintptr_t first, uintptr_t last) {
  const auto after = entries.upper_bound(last);
  if (after == entries.begin()) return entries.end();
  const auto entry = std::prev(after);
  return entry->first + factsIn(entry->second).size > first ? entry : entries.end();
}

}  // namespace

void SvmHeap::forgetFreed(std::map<uintptr_t, Freed>::iterator entry, Dropped& dropped) {
  Freed& freed = entry->second;
  if (freed.quarantined) {
    quarantinedBytes_ -= freed.facts.size;
    dropped.push_back(std::move(freed.quarantined));
  }
  freedByAge_.erase(freed.serial);
  freed_.erase(entry);
}

void SvmHeap::add(std::shared_ptr<Allocation> allocation) {
  countUsm(allocation->facts, 1);
  const uintptr_t first = addressOf(allocation->data);
  const uintptr_t last = first + std::max<size_t>(allocation->size, 1) - 1;
  Dropped dropped;
  const std::lock_guard lock(mutex_);
  largest_ = std::max(largest_.load(), allocation->size);
  for (auto old = lastReaching(freed_, first, last); old != freed_.end(); old = lastReaching(freed_, first, last))
    forgetFreed(old, dropped);
  // Under `explain`, the driver may have freed some unseen.
  for (auto old = lastReaching(allocations_, first, last); old != allocations_.end();
       old = lastReaching(allocations_, first, last))
    dropped.push_back(std::move(allocations_.extract(old).mapped()));
  allocations_[first] = std::move(allocation);
}

bool SvmHeap::remove(const std::shared_ptr<Allocation>& allocation, const Origin& call, bool quarantines) {
  const uintptr_t start = addressOf(allocation->data);
  Freed freed{.facts = allocation->facts};
  freed.facts.freedBy = call;
  // A device's memory is too scarce to be held back.
  if (quarantines && allocation->size <= kMostQuarantinedBytes && !allocation->inDriver) freed.quarantined = allocation;
  if (allocation->isFreed.exchange(true)) return false;
  countUsm(allocation->facts, -1);
  Dropped dropped;
  const std::lock_guard lock(mutex_);
  const auto found = allocations_.find(start);
  // Under `explain`, another thread may have got the address before this call returned from the driver.
  if (found == allocations_.end() || found->second != allocation) return true;
  allocations_.erase(found);
  if (freed.quarantined) quarantinedBytes_ += allocation->size;
  freed.serial = ++frees_;
  freedByAge_.emplace(freed.serial, start);
  freed_.emplace(start, std::move(freed));
  while (freed_.size() > kMostFreed || quarantinedBytes_ > kMostQuarantinedBytes)
    forgetFreed(freed_.find(freedByAge_.begin()->second), dropped);
  return true;
}

std::shared_ptr<Allocation> SvmHeap::find(const void* pointer) const {
  const uintptr_t address = addressOf(pointer);
  const std::lock_guard lock(mutex_);
  const auto found = lastReaching(allocations_, address - 1, address);
  return found == allocations_.end() ? nullptr : found->second;
}

std::optional<SvmHeap::Freed> SvmHeap::findFreed(const void* pointer) const {
  const std::lock_guard lock(mutex_);
  const auto found = lastReaching(freed_, addressOf(pointer), addressOf(pointer));
  return found == freed_.end() ? std::nullopt : std::optional(found->second);
}

void SvmHeap::noteUser(const std::shared_ptr<Event>& command, const Operation& operation) {
  const auto* launch = operation.as<Launch>();
  const AllocationKinds indirect = launch ? launch->indirectKinds : AllocationKinds();
  if (launch && indirect.isEmpty() && launch->declaredAllocations.empty() &&
      std::ranges::all_of(launch->arguments, std::logical_not(), &Argument::svm))
    return;
  const std::lock_guard lock(mutex_);
  for (const AllocationKind kind : kUsmKinds) {
    if (indirect.has(kind)) indirectUsers_[kind].add(command);
  }
  forEachAllocation(operation, [&](Allocation& allocation) {
    if (allocation.facts.isUsm() && !indirect.has(allocation.facts.kind)) allocation.users.add(command);
  });
}

std::vector<std::shared_ptr<Event>> SvmHeap::usersOf(Allocation& allocation) {
  std::vector<std::shared_ptr<Event>> users;
  const std::lock_guard lock(mutex_);
  allocation.users.appendTo(users);
  indirectUsers_[allocation.facts.kind].appendTo(users);
  return users;
}

std::vector<std::pair<Origin, size_t>> unfreedUsm() {
  std::vector<std::pair<Origin, size_t>> unfreed;
  const std::lock_guard lock(census().mutex);
  for (const auto& [key, entry] : census().byOrigin) {
    if (entry.second != 0) unfreed.push_back(entry);
  }
  return unfreed;
}

}  // namespace clarify
