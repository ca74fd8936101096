#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>

#include "rules/byte_ranges.hpp"

namespace clarify {

/// The copy of a memory object that another driver holds.
class Replica {
 public:
  Replica() = default;
  Replica(const Replica&) = delete;
  Replica& operator=(const Replica&) = delete;
  virtual ~Replica() = default;

  /// These copy from and to the object's bytes in the host's memory, and return when they are done.
  virtual void upload(Range range) = 0;
  virtual void download(Range range) = 0;

 private:
  friend class Residency;

  const void* owner_ = nullptr;
  uint64_t bit_ = 0;
  std::unique_ptr<Replica> next_;
};

/// The replicas of one memory object, and which of them have its current bytes. A null replica stands for the host.
class Residency {
 public:
  /// Bytes that nothing has written count as current everywhere, until the host fetches them.
  Residency(size_t size, bool hasContents)
      : holders_{{0, hasContents ? kHost : kEveryone}, {size, 0}}, placesOfAll_(holders_.begin()->second) {}

  /// The replica that `owner` has added, or null. This takes no lock.
  Replica* find(const void* owner) const;
  /// If two threads add a replica for one owner at the same time, both get the first.
  Replica& add(const void* owner, std::unique_ptr<Replica> replica);

  /// These take no lock. They are true only if all bytes have the same places, which is usual.
  bool isAllCurrent(const Replica* place) const { return (placesOfAll_ & bitOf(place)) != 0; }
  bool isAllOnlyAt(const Replica* place) const { return placesOfAll_ == bitOf(place); }

  bool isCurrent(const Ranges& ranges, const Replica* place) const;
  /// Copies to the place those of the bytes that are stale there, by way of the host.
  void fetch(const Ranges& ranges, Replica* place);
  void noteWrite(const Ranges& ranges, const Replica* place);

  static constexpr size_t kMostReplicas = 63;

 private:
  /// A set of places. The lowest bit is the host, and each replica has one of the others.
  using Places = uint64_t;
  using Runs = std::map<size_t, Places>;
  static constexpr Places kHost = 1;
  static constexpr Places kEveryone = ~Places{0};

  static Places bitOf(const Replica* place) { return place ? place->bit_ : kHost; }
  Replica& oneOf(Places places) const;
  /// Whether the test holds for the places of each byte.
  template <class Test>
  bool holdsFor(Range range, Test test) const;
  Runs::iterator splitAt(size_t offset);
  template <class Change>
  void update(Range range, Change change);

  mutable std::mutex mutex_;
  std::unique_ptr<Replica> replicas_;  ///< A list, which only grows at its front.
  std::atomic<Replica*> first_ = nullptr;
  /// From each offset up to the next, the places that have the current bytes. The last entry only marks the end.
  Runs holders_;
  std::atomic<Places> placesOfAll_;  ///< Those of the only run, or none if there are several.
};

}  // namespace clarify
