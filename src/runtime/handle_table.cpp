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
  if (retired_.size() > (adopter_ ? kQuarantineOfAliases : kQuarantine)) {
    Slot* oldest = retired_.front();
    retired_.pop_front();
    if (oldest->alias) aliases_.erase(oldest->alias);
    return *oldest;
  }
  if (blocks_.empty() || blocks_.back().size() == blocks_.back().capacity()) {
    std::vector<Slot> block;
    block.reserve(kFirstBlock << blocks_.size());
    blocks_.push_back(std::move(block));
  }
  return blocks_.back().emplace_back();
}

void* HandleTable::add(const std::shared_ptr<Object>& object, const char* call, Lifetime lifetime) {
  const Origin origin{call, lifetime == Lifetime::Counted ? CallSite::captureIfCheap() : CallSite()};
  const std::lock_guard lock(mutex_);
  Slot& slot = claimSlot();
  slot = {dispatch_, object, object, nullptr, origin, {}, object->kernelName(), 1, object->kind(), lifetime};
  return object->handle_ = &slot;
}

void HandleTable::setAlias(const void* alias, const void* handle) {
  std::shared_ptr<Object> dropped;
  const std::lock_guard lock(mutex_);
  Slot*& slot = aliases_[alias];
  if (slot) {
    // The other driver has reused the address, so that object is gone.
    slot->alias = nullptr;
    dropped = std::move(slot->owner);
  }
  slot = static_cast<Slot*>(const_cast<void*>(handle));
  if (slot) {
    slot->alias = alias;
  } else {
    aliases_.erase(alias);
  }
}

bool HandleTable::contains(const void* handle) const {
  const std::lock_guard lock(mutex_);
  return slotAt(handle) != nullptr;
}

const HandleTable::Slot* HandleTable::slotAt(const void* handle) const {
  if (!aliases_.empty()) {
    if (const auto found = aliases_.find(handle); found != aliases_.end()) return found->second;
  }
  for (const std::vector<Slot>& block : blocks_) {
    const uintptr_t offset = reinterpret_cast<uintptr_t>(handle) - reinterpret_cast<uintptr_t>(block.data());
    if (offset < block.size() * sizeof(Slot) && offset % sizeof(Slot) == 0) return &block[offset / sizeof(Slot)];
  }
  return nullptr;
}

std::shared_ptr<Object> HandleTable::find(const void* handle, ObjectKind kind) const {
  std::unique_lock lock(mutex_);
  const Slot* slot = slotAt(handle);
  if (!slot && handle && adopter_) {
    lock.unlock();
    return adopter_(handle, kind);
  }
  if (!slot || slot->kind != kind) return nullptr;
  if (slot->owner) return slot->owner;
  const std::shared_ptr<Object> survivor = slot->object.lock();
  lock.unlock();  // Ours may become the last reference, and a destructor takes the lock.
  return survivor && survivor->isUsableAfterRelease() ? survivor : nullptr;
}

HandleFacts HandleTable::factsOf(const void* handle) const {
  const std::lock_guard lock(mutex_);
  const Slot* slot = slotAt(handle);
  if (!slot) return {.handle = handle};
  return {slot->alias ? slot->alias : handle,
          slot->owner ? HandleFacts::State::Live : HandleFacts::State::Released,
          slot->kind,
          slot->madeBy,
          slot->releasedBy,
          slot->kernelName};
}

std::vector<HandleFacts> HandleTable::held() const {
  const std::lock_guard lock(mutex_);
  std::vector<HandleFacts> all;
  for (const std::vector<Slot>& block : blocks_) {
    for (const Slot& slot : block) {
      if (slot.owner && slot.lifetime == Lifetime::Counted)
        all.push_back({&slot, HandleFacts::State::Live, slot.kind, slot.madeBy});
    }
  }
  return all;
}

void HandleTable::retain(const std::shared_ptr<Object>& object) {
  const std::lock_guard lock(mutex_);
  Slot& slot = slotOf(*object);
  if (slot.lifetime == Lifetime::Counted && slot.references++ == 0) slot.owner = object;
}

bool HandleTable::release(const Object& object, const char* call) {
  std::shared_ptr<Object> dropped;  // Declared first, so that it is destroyed without the lock.
  std::unique_lock lock(mutex_);
  Slot& slot = slotOf(object);
  if (slot.references == 0) return false;
  if (slot.lifetime == Lifetime::Permanent || --slot.references != 0) return true;
  dropped = std::move(slot.owner);
  slot.releasedBy = {call, {}};
  lock.unlock();
  const CallSite site = CallSite::captureIfCheap();
  lock.lock();
  slot.releasedBy.site = site;
  return true;
}

cl_uint HandleTable::referenceCount(const Object& object) const {
  const std::lock_guard lock(mutex_);
  return slotOf(object).references;
}

void HandleTable::retire(const Object& object) {
  const std::lock_guard lock(mutex_);
  slotOf(object).object.reset();
  retired_.push_back(&slotOf(object));
}

}  // namespace clarify
