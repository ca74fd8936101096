#include "runtime/handle_table.hpp"

#include "support/immortal.hpp"

namespace clarify {
namespace {

constexpr size_t kFirstBlock = 256;
/// A handle is reused only when this many were retired after it.
constexpr size_t kQuarantine = 32768;
/// Another driver reuses its addresses at once, and a short ring stays in the cache.
constexpr size_t kQuarantineOfAliases = 1024;

}  // namespace

Object::~Object() {
  if (handle_) HandleTable::instance().retire(*this);
}

HandleTable& HandleTable::instance() {
  static const Immortal<HandleTable> table;
  return *table;
}

HandleTable::Slot& HandleTable::claimSlot() {
  const std::lock_guard lock(claimLock_);
  if (retired_.size() > (adopter_ ? kQuarantineOfAliases : kQuarantine)) {
    Slot* oldest = retired_.front();
    retired_.pop_front();
    // The next one has been unused for so long that it has left the cache.
    for (size_t at = 0; at < sizeof(Slot); at += alignof(Slot))
      __builtin_prefetch(reinterpret_cast<const char*>(retired_.front()) + at, /*rw=*/1);
    return *oldest;
  }
  if (blocks_[lastBlock_].count == kFirstBlock << lastBlock_) ++lastBlock_;
  Block& block = blocks_.at(lastBlock_);
  if (!block.slots) block.slots = std::allocator<Slot>().allocate(kFirstBlock << lastBlock_);
  Slot* slot = new (block.slots + block.count) Slot{dispatch_};
  block.count.fetch_add(1, std::memory_order_release);
  return *slot;
}

void HandleTable::retire(const Object& object) {
  Slot& slot = slotOf(object);
  {
    const std::lock_guard lock(slot.lock);
    slot.entry.object.reset();
  }
  const std::lock_guard lock(claimLock_);
  retired_.push_back(&slot);
}

void* HandleTable::add(const std::shared_ptr<Object>& object, const char* call, Lifetime lifetime) {
  Entry entry{.object = object,
              .owner = object,
              .madeBy = {call, lifetime == Lifetime::Counted ? CallSite::captureIfCheap() : CallSite()},
              .kernelName = object->kernelName(),
              .references = 1,
              .kind = object->kind(),
              .lifetime = lifetime};
  Slot& slot = claimSlot();
  if (adopter_) forgetAliasOf(slot);
  const std::lock_guard lock(slot.lock);
  slot.entry = std::move(entry);
  return object->handle_ = &slot;
}

HandleTable::AliasShard& HandleTable::shardOf(const void* alias) const {
  // Fibonacci hashing, since a driver's objects may all have the same low bits.
  constexpr uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
  return aliases_[(reinterpret_cast<uintptr_t>(alias) * kGoldenRatio >> 32) % aliases_.size()];
}

void HandleTable::forgetAliasOf(Slot& slot) {
  std::unique_lock slotLock(slot.lock);
  const void* alias = slot.entry.alias;
  slotLock.unlock();
  if (!alias) return;
  AliasShard& shard = shardOf(alias);
  const std::lock_guard lock(shard.lock);
  if (const auto found = shard.slots.find(alias); found != shard.slots.end() && found->second == &slot)
    shard.slots.erase(found);
}

void HandleTable::setAlias(const void* alias, const void* handle) {
  std::shared_ptr<Object> dropped;  // Declared first, so that it is destroyed without a lock.
  AliasShard& shard = shardOf(alias);
  const std::lock_guard shardLock(shard.lock);
  Slot*& slot = shard.slots[alias];
  if (slot) {
    // The other driver has reused the address, so that object is gone.
    const std::lock_guard lock(slot->lock);
    slot->entry.alias = nullptr;
    dropped = std::move(slot->entry.owner);
  }
  slot = static_cast<Slot*>(const_cast<void*>(handle));
  if (slot) {
    const std::lock_guard lock(slot->lock);
    slot->entry.alias = alias;
  } else {
    shard.slots.erase(alias);
  }
}

HandleTable::Slot* HandleTable::slotAt(const void* handle) const {
  for (const Block& block : blocks_) {
    const size_t count = block.count.load(std::memory_order_acquire);
    if (count == 0) break;
    const uintptr_t offset = reinterpret_cast<uintptr_t>(handle) - reinterpret_cast<uintptr_t>(block.slots);
    if (offset < count * sizeof(Slot) && offset % sizeof(Slot) == 0) return &block.slots[offset / sizeof(Slot)];
  }
  return nullptr;
}

[[gnu::always_inline]] inline HandleTable::LockedSlot HandleTable::lockSlot(const void* handle) const {
  if (adopter_) {
    AliasShard& shard = shardOf(handle);
    const std::lock_guard lock(shard.lock);
    if (const auto found = shard.slots.find(handle); found != shard.slots.end())
      return {found->second, std::unique_lock(found->second->lock)};
  }
  Slot* slot = slotAt(handle);
  return slot ? LockedSlot{slot, std::unique_lock(slot->lock)} : LockedSlot();
}

std::shared_ptr<Object> HandleTable::find(const void* handle, ObjectKind kind) const {
  auto [slot, lock] = lockSlot(handle);
  if (!slot) return handle && adopter_ ? adopter_(handle, kind) : nullptr;
  const Entry& entry = slot->entry;
  if (entry.kind != kind) return nullptr;
  if (entry.owner) return entry.owner;
  const std::shared_ptr<Object> survivor = entry.object.lock();
  lock.unlock();  // Ours may become the last reference, and a destructor takes the lock.
  return survivor && survivor->isUsableAfterRelease() ? survivor : nullptr;
}

bool HandleTable::contains(const void* handle) const { return lockSlot(handle).slot != nullptr; }

HandleFacts HandleTable::factsOf(const void* handle) const {
  const auto [slot, lock] = lockSlot(handle);
  if (!slot) return {.handle = handle};
  const Entry& entry = slot->entry;
  return {.handle = entry.alias ? entry.alias : handle,
          .state = entry.owner ? HandleFacts::State::Live : HandleFacts::State::Released,
          .kind = entry.kind,
          .madeBy = entry.madeBy,
          .releasedBy = entry.releasedBy,
          .kernelName = entry.kernelName};
}

std::vector<HandleFacts> HandleTable::held() const {
  std::vector<HandleFacts> all;
  for (const Block& block : blocks_) {
    for (size_t i = 0; i < block.count.load(std::memory_order_acquire); ++i) {
      Slot& slot = block.slots[i];
      const std::lock_guard lock(slot.lock);
      if (slot.entry.owner && slot.entry.lifetime == Lifetime::Counted)
        all.push_back({&slot, HandleFacts::State::Live, slot.entry.kind, slot.entry.madeBy});
    }
  }
  return all;
}

void HandleTable::retain(const std::shared_ptr<Object>& object) {
  Slot& slot = slotOf(*object);
  const std::lock_guard lock(slot.lock);
  if (slot.entry.lifetime == Lifetime::Counted && slot.entry.references++ == 0) slot.entry.owner = object;
}

bool HandleTable::release(const Object& object, const char* call) {
  std::shared_ptr<Object> dropped;  // Declared first, so that it is destroyed without the lock.
  Slot& slot = slotOf(object);
  Entry& entry = slot.entry;
  std::unique_lock lock(slot.lock);
  if (entry.references == 0) return false;
  if (entry.lifetime == Lifetime::Permanent || --entry.references != 0) return true;
  dropped = std::move(entry.owner);
  entry.releasedBy = {call, {}};
  lock.unlock();
  const CallSite site = CallSite::captureIfCheap();
  lock.lock();
  entry.releasedBy.site = site;
  return true;
}

cl_uint HandleTable::referenceCount(const Object& object) const {
  Slot& slot = slotOf(object);
  const std::lock_guard lock(slot.lock);
  return slot.entry.references;
}

}  // namespace clarify
