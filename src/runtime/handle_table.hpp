#pragma once

#include <array>
#include <deque>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "runtime/object.hpp"
#include "support/spin.hpp"

namespace clarify {

/// A handle is the address of a slot in this table, and never of an object. So any value can be looked up without
/// being read, and a released handle still tells its history. A slot is reused only after many others.
///
/// Each slot has a lock of its own, so threads that use different objects do not meet. Only creating and destroying an
/// object take the table's lock.
class HandleTable {
 public:
  static HandleTable& instance();

  /// The ICD loader finds this pointer at the start of every handle.
  void setDispatch(const void* dispatch) { dispatch_ = dispatch; }

  enum class Lifetime : uint8_t { Counted, Permanent };
  /// Gives the application its first reference.
  void* add(const std::shared_ptr<Object>& object, const char* call, Lifetime lifetime = Lifetime::Counted);

  /// Null unless the handle is a usable object of that kind.
  std::shared_ptr<Object> find(const void* handle, ObjectKind kind) const;
  bool contains(const void* handle) const;
  HandleFacts factsOf(const void* handle) const;
  /// The objects that the application still holds references to.
  std::vector<HandleFacts> held() const;

  void retain(const std::shared_ptr<Object>& object);
  /// False if the application holds no reference.
  bool release(const Object& object, const char* call);
  cl_uint referenceCount(const Object& object) const;

  // Under `explain` the application holds another driver's handles, which are aliases of those in this table.

  /// Asked for each handle that is not known. It gives a stand-in, or null if the value is no handle.
  using Adopter = std::shared_ptr<Object>(const void* handle, ObjectKind kind);
  /// Aliases are looked up only once this has been called.
  void setAdopter(Adopter* adopter) { adopter_ = adopter; }
  /// From now on, the alias stands for the object that `handle` does. With a null handle, the alias is forgotten.
  void setAlias(const void* alias, const void* handle);

 private:
  friend class Object;

  struct Entry {
    std::weak_ptr<Object> object;
    std::shared_ptr<Object> owner;  ///< Set while the application holds references.
    const void* alias = nullptr;
    Origin madeBy;
    Origin releasedBy;
    std::string kernelName;
    cl_uint references = 0;
    ObjectKind kind = ObjectKind::Platform;
    Lifetime lifetime = Lifetime::Counted;
  };
  struct alignas(64) Slot {
    const void* dispatch;
    SpinLock lock;
    Entry entry;
  };
  struct LockedSlot {
    Slot* slot = nullptr;  ///< Null if the handle is not known.
    std::unique_lock<SpinLock> lock;
  };
  /// Slots never move and are never freed, so a reader needs only the count.
  struct Block {
    Slot* slots = nullptr;
    std::atomic<size_t> count = 0;
  };
  struct alignas(64) AliasShard {
    SpinLock lock;
    std::unordered_map<const void*, Slot*> slots;
  };

  static Slot& slotOf(const Object& object) { return *static_cast<Slot*>(object.handle()); }
  Slot* slotAt(const void* handle) const;
  LockedSlot lockSlot(const void* handle) const;
  AliasShard& shardOf(const void* alias) const;
  Slot& claimSlot();
  void forgetAliasOf(Slot& slot);
  void retire(const Object& object);

  const void* dispatch_ = nullptr;
  Adopter* adopter_ = nullptr;
  std::array<Block, 32> blocks_;  ///< Each has room for twice as many slots as the one before.
  mutable std::array<AliasShard, 64> aliases_;

  alignas(64) SpinLock claimLock_;  ///< Guards the members below, and the growth of the blocks.
  size_t lastBlock_ = 0;
  std::deque<Slot*> retired_;
};

}  // namespace clarify
