#pragma once

#include "report/newer_opencl.hpp"
#include "runtime/memory.hpp"
#include "runtime/queue.hpp"

// The second half of an entry point is usually a lambda. It is one of these named types if it changes state that later
// calls are judged by, since `explain` must then make the same change to its stand-ins. Each `operator()` is defined
// beside the entry points that return it.

namespace clarify {

class CommandBuffer;
class Kernel;

namespace api {

struct CreateObject {
  /// For an object whose constructor does the validating, and that nothing else can see until it has a handle.
  static CreateObject of(std::shared_ptr<Object> object) {
    return {[object = std::move(object)] { return object; }};
  }
  void* operator()() const;

  std::function<std::shared_ptr<Object>()> make;
};

struct CreateMemory {
  void* operator()();

  std::shared_ptr<Context> context;
  Memory::Description description;
};

struct Retain {
  void operator()() const;

  std::shared_ptr<Object> object;
};

struct Release {
  void operator()() const;

  std::shared_ptr<Object> object;
  const char* parameter;
};

struct SetArgument {
  void operator()();

  std::shared_ptr<Kernel> kernel;
  cl_uint index;
  Argument value;
};

struct Enqueue {
  void operator()();

  std::shared_ptr<Queue> queue;
  EventList waitList;
  cl_event* event;
  bool isBlocking;
  std::shared_ptr<Operation> operation;  ///< The commit adds its origin and its accesses.
};

struct WaitForEvents {
  void operator()() const;

  EventList events;
};

struct SetUserEvent {
  void operator()() const;

  std::shared_ptr<Event> event;
  cl_int status;
};

/// For SVM or USM.
struct Allocate {
  void* operator()() const;

  std::shared_ptr<Context> context;
  AllocationKind kind;
  cl_bitfield flags;
  size_t size;
  size_t alignment;
  std::shared_ptr<Device> device;  ///< Null if the call names none.
};

struct Free {
  void operator()() const;

  std::shared_ptr<Context> context;
  std::shared_ptr<Allocation> allocation;  ///< Null for a null pointer.
};

struct RecordCommand {
  void operator()();

  std::shared_ptr<CommandBuffer> buffer;
  std::vector<size_t> awaited;
  cl_sync_point_khr* syncPoint;
  std::shared_ptr<Operation> operation;
};

struct FinalizeCommandBuffer {
  void operator()() const;

  std::shared_ptr<CommandBuffer> buffer;
  Origin call;
};

/// A commit that derives from one of these counts as that one.
using NamedCommit = std::variant<CreateObject, CreateMemory, Retain, Release, SetArgument, Enqueue, WaitForEvents,
                                 SetUserEvent, Allocate, Free, RecordCommand, FinalizeCommandBuffer>;

/// For a call that has no effect once it is valid.
inline constexpr auto kNothingToCommit = [] {};

}  // namespace api
}  // namespace clarify
