#pragma once

#include <functional>
#include <variant>

#include "rules/launches.hpp"
#include "runtime/allocation.hpp"

namespace clarify {

class Executable;
class Memory;
class SvmHeap;

/// Where a box of bytes lies: in a memory object, which this keeps alive, or in the application's own memory.
struct Location {
  Location(const void* host, const Box& box) : start(static_cast<std::byte*>(const_cast<void*>(host))), box(box) {}
  Location(std::shared_ptr<Memory> memory, const Box& box);

  bool needsDriver() const { return allocation && allocation->needsDriver(); }

  std::byte* start;
  Box box;                                 ///< Counted from `start`.
  std::shared_ptr<Memory> owner;           ///< Null for the application's memory.
  std::shared_ptr<Allocation> allocation;  ///< Set if that memory is SVM or USM.
};

/// The value of one parameter in a launch. The parameter's kind says which member counts.
struct Argument {
  std::string bytes;  ///< A value, or a pointer to SVM or USM.
  std::shared_ptr<Memory> memory;
  size_t localBytes = 0;
  uint32_t samplerBits = 0;
  std::shared_ptr<Allocation> svm;  ///< What such a pointer points into at the launch.
};

rules::ArgumentFacts factsOf(const Argument& argument, const Parameter& parameter);

/// One thread has replaced an argument that another had set, and both have then launched the kernel.
struct ContestedArgument {
  size_t index;
  int firstThread;
  int secondThread;
};

/// Runs a kernel over a range that is not empty.
struct Launch {
  const KernelInfo& kernel;
  std::shared_ptr<Executable> executable;  ///< It owns `kernel`.
  NDRange range;
  size_t largestGroup;  ///< The limit for a group size that the device chooses.
  std::vector<Argument> arguments;
  size_t largestSvmAllocation = 0;
  const SvmHeap* svm = nullptr;           ///< The allocations that the kernel may reach through pointers.
  std::shared_ptr<const Report> refusal;  ///< Why the device cannot run it as it is, if it is to be repaired.
  /// What clSetKernelExecInfo lets it reach besides its arguments: these allocations, and all those of these kinds.
  std::vector<std::shared_ptr<Allocation>> declaredAllocations;
  AllocationKinds indirectKinds;
  std::optional<ContestedArgument> contested;  ///< Looked for only in a context that has observers.
  std::string* heldOutput = nullptr;  ///< If it is set, the CPU prints into this and not to the standard output.
  const Module* module = nullptr;     ///< What the executable was loaded from. `kernel` is a part of it.
};

/// Reads, writes or copies a buffer, an image, SVM or USM.
struct Copy {
  Location to;
  Location from;
  Size3 region;  ///< Bytes, rows and slices.
};

struct Fill {
  Location to;
  Size3 region;  ///< Its rows hold whole patterns.
  std::string pattern;
  std::string colour;  ///< For an image, this is what the application gave and the pattern was encoded from.
};

struct Map {
  std::shared_ptr<Memory> memory;
  Mapping mapping;
  bool keepsContents;
};

struct Unmap {
  std::shared_ptr<Memory> memory;
  Mapping mapping;
};

/// The host and the kernels share SVM, so these two matter only to observers.
struct SvmMap {
  const void* pointer;
  size_t size;
  cl_map_flags flags;
};

struct SvmUnmap {
  const void* pointer;
};

struct Migrate {
  std::vector<std::shared_ptr<Memory>> objects;
  cl_mem_migration_flags flags;
};

/// Runs a function on the host, as a native kernel does. It may read and write the buffers.
struct HostTask {
  std::function<void()> function;
  std::vector<std::shared_ptr<Memory>> buffers;
};

/// Only orders other commands, as a marker does.
struct NoAction {};

using Action = std::variant<NoAction, Launch, Copy, Fill, Map, Unmap, SvmMap, SvmUnmap, Migrate, HostTask>;

/// Bytes that an operation may read or write.
struct MemoryAccess {
  enum class Mode : uint8_t {
    Read,
    Overwrite,  ///< Every byte is written, so the old contents do not matter.
    Modify,     ///< Any byte may be read, and any may be written.
  };

  bool writes() const { return mode != Mode::Read; }
  Ranges ranges() const { return rangesOf(box, region); }

  Mode mode;
  Box box;  ///< Counted from the start of the storage. Without a storage, its offset is an address.
  Size3 region;
  Storage* storage = nullptr;  ///< Null for the application's memory and for SVM and USM.
  Memory* root = nullptr;      ///< The object that owns the storage.
};

/// The bytes that an action may read or write. Those of a copy are the target and then the source.
std::vector<MemoryAccess> accessesOf(const Action& action);

/// The whole description of one command. It never changes once the command is enqueued. Devices run it,
/// and observers watch it.
struct Operation {
  /// Null if the action is of another kind.
  template <class Kind>
  const Kind* as() const {
    return std::get_if<Kind>(&action);
  }

  /// Whether the later commands of an out-of-order queue wait for this one.
  bool isBarrier() const { return type == CL_COMMAND_BARRIER; }
  /// Whether it waits for all the earlier commands of its queue, if its wait list is empty.
  bool isMarkerOrBarrier() const { return isBarrier() || type == CL_COMMAND_MARKER; }

  cl_command_type type;
  Origin origin;  ///< Finding its call site takes time, so that is sure only if the context has observers.
  Action action;
  /// Those of the action, which keeps their objects alive. To save time, a launch lists none in a context that has
  /// neither an observer nor another driver's device, since nothing would read them.
  std::vector<MemoryAccess> accesses;
};

/// Adds to a finding in a kernel the call that has launched it.
Report asFindingOf(const Origin& launch, Report finding);

/// Visits the SVM and USM that the operation names.
void forEachAllocation(const Operation& operation, const std::function<void(Allocation&)>& visit);

}  // namespace clarify
