#pragma once

#include <atomic>

#include "rules/allocation_facts.hpp"
#include "runtime/storage.hpp"

namespace clarify {

class Device;
class Event;

/// SVM or USM that another driver has allocated. Destroying this frees it.
class DriverMemory {
 public:
  DriverMemory() = default;
  DriverMemory(const DriverMemory&) = delete;
  DriverMemory& operator=(const DriverMemory&) = delete;
  virtual ~DriverMemory() = default;

  virtual void* address() const = 0;
  /// Copies between this memory and the host's, and returns when that is done.
  virtual void copy(void* to, const void* from, size_t bytes) = 0;
  /// The host may touch coarse-grained SVM only between these two, which return when they are done.
  virtual void map(const void* /*start*/, size_t /*bytes*/, cl_bitfield /*flags*/) {}
  virtual void unmap(const void* /*start*/) {}
  /// Lets the host touch all of coarse-grained SVM until the result is destroyed. It is null for other memory.
  virtual std::shared_ptr<void> lendToHost() { return nullptr; }
  /// False for device USM, and for coarse-grained SVM.
  virtual bool isAlwaysOnHost() const = 0;
};

/// Commands that may not have finished. Adding one takes constant time on average.
class PendingCommands {
 public:
  void add(const std::shared_ptr<Event>& command);
  /// Gives all that are unfinished, and perhaps a few more.
  void appendTo(std::vector<std::shared_ptr<Event>>& commands);

 private:
  void prune();

  std::vector<std::weak_ptr<Event>> commands_;
  size_t afterPruning_ = 0;
};

/// Memory that the application names by its address: shared virtual memory (SVM) or unified shared memory (USM).
struct Allocation : Storage {
  Allocation(AllocationKind kind, AlignedMemory memory, Origin madeBy)
      : Storage(Kind::Svm, std::move(memory)), facts{kind, data, size, madeBy} {}
  /// For bytes that another driver has.
  Allocation(AllocationKind kind, void* start, size_t size, Origin madeBy)
      : Storage(Kind::Svm, start, size), facts{kind, data, size, madeBy} {}

  /// Whether the host might crash on touching it, or see stale bytes.
  bool needsDriver() const { return inDriver && !inDriver->isAlwaysOnHost(); }
  /// Refuses memory that the device cannot reach. `name` is called for the parameter that points to it.
  template <class Name>
  void checkReachableFrom(const Device& user, Name name) const {
    if (!isReachableFrom(user)) refuseUser(name(), user);
  }
  bool isReachableFrom(const Device& user) const;

  const AllocationFacts facts;
  cl_bitfield flags = 0;
  std::shared_ptr<Device> device;    ///< The one that the application named, if any.
  std::shared_ptr<Device> provider;  ///< The one whose driver has made it, unless Clarify has.
  std::unique_ptr<DriverMemory> inDriver;
  std::atomic<bool> isFreed = false;
  PendingCommands users;  ///< The heap's mutex guards it.

 private:
  [[noreturn]] void refuseUser(std::string_view parameter, const Device& user) const;
};

}  // namespace clarify
