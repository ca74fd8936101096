#pragma once

#include <deque>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "runtime/object.hpp"
#include "support/spin.hpp"

namespace clarify {

/// Handles are addresses in this table, never of objects. So any value can be looked up without being read, and a
/// released handle still tells its history. It is reused only after many others.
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

  /// From now on, another driver's handle stands for the object that `handle` does. Null ends what it stood for.
  void setAlias(const void* alias, const void* handle);
  /// Asked for each handle that is not known. It gives a stand-in, or null if the value is no handle.
  using Adopter = std::shared_ptr<Object>(const void* handle, ObjectKind kind);
  void setAdopter(Adopter* adopter) { adopter_ = adopter; }

  void retain(const std::shared_ptr<Object>& object);
  /// False if the application holds no reference.
  bool release(const Object& object, const char* call);
  cl_uint referenceCount(const Object& object) const;

 private:
  friend class Object;

  struct Slot {
    const void* dispatch = nullptr;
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

  static Slot& slotOf(const Object& object) { return *static_cast<Slot*>(object.handle()); }
  const Slot* slotAt(const void* handle) const;
  Slot& claimSlot();
  void retire(const Object& object);

  const void* dispatch_ = nullptr;
  mutable SpinLock mutex_;
  /// Each is twice as long as the one before, and never grows past what it reserved.
  std::vector<std::vector<Slot>> blocks_;
  std::deque<Slot*> retired_;
  std::unordered_map<const void*, Slot*> aliases_;
  Adopter* adopter_ = nullptr;
};

}  // namespace clarify
