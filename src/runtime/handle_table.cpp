#include "runtime/handle_table.hpp"

#include "support/immortal.hpp"

namespace clarify {
namespace {

constexpr size_t kFirstBlock = 256;
/// A handle is reused only when this many were retired after it.
constexpr size_t kQuarantine = 32768;

}  // namespace

Object::~Object() {
  if (handle_) HandleTable::instance().retire(*this);
}

HandleTable& HandleTable::instance() {
  static const Immortal<HandleTable> table;
  return *table;
}

HandleTable::Slot& HandleTable::claimSlot() {
  if (retired_.size() > kQuarantine) {
    Slot* oldest = retired_.front();
    retired_.pop_front();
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
  const std::lock_guard lock(mutex_);
  Slot& slot = claimSlot();
  slot = {dispatch_, object, object, call, "", 1, object->kind(), lifetime};
  return object->handle_ = &slot;
}

const HandleTable::Slot* HandleTable::slotAt(const void* handle) const {
  for (const std::vector<Slot>& block : blocks_) {
    const uintptr_t offset = reinterpret_cast<uintptr_t>(handle) - reinterpret_cast<uintptr_t>(block.data());
    if (offset < block.size() * sizeof(Slot) && offset % sizeof(Slot) == 0) return &block[offset / sizeof(Slot)];
  }
  return nullptr;
}

std::shared_ptr<Object> HandleTable::find(const void* handle, ObjectKind kind) const {
  std::unique_lock lock(mutex_);
  const Slot* slot = slotAt(handle);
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
  return {handle, slot->owner ? HandleFacts::State::Live : HandleFacts::State::Released, slot->kind, slot->madeBy,
          slot->releasedBy};
}

void HandleTable::retain(const std::shared_ptr<Object>& object) {
  const std::lock_guard lock(mutex_);
  Slot& slot = slotOf(*object);
  if (slot.lifetime == Lifetime::Counted && slot.references++ == 0) slot.owner = object;
}

bool HandleTable::release(const Object& object, const char* call) {
  std::shared_ptr<Object> dropped;  // Declared first, so that it is destroyed without the lock.
  const std::lock_guard lock(mutex_);
  Slot& slot = slotOf(object);
  if (slot.references == 0) return false;
  if (slot.lifetime == Lifetime::Counted && --slot.references == 0) {
    dropped = std::move(slot.owner);
    slot.releasedBy = call;
  }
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
