#pragma once

#include <functional>

#include "checker/shadow.hpp"
#include "protocol/sub_groups.hpp"
#include "rules/allocation_facts.hpp"

namespace clarify::checker {

/// A buffer, an image or a variable that a pointer in a kernel may come from.
struct KernelObject {
  std::string_view name;
  MemorySpace space = MemorySpace::Global;
  std::byte* base = nullptr;  ///< Null for a null pointer, and for a variable whose address only the code knows.
  size_t size = 0;
  bool isParameter = false;
  bool isReadOnly = false;
  bool isWriteOnly = false;
  bool isImage = false;
  bool isDangling = false;    ///< It has no base, although the argument is not null.
  bool isUndeclared = false;  ///< SVM or USM that the host did not say the kernel would use.
  std::shared_ptr<Shadow> shadow;
  uint32_t number = 0;
  size_t argumentOffset = 0;                          ///< How far into its allocation the argument points.
  std::shared_ptr<const AllocationFacts> allocation;  ///< Null unless it is or was SVM or USM.
};

inline bool holdGarbage(std::span<const KernelObject> objects) {
  return std::ranges::any_of(objects,
                             [](const KernelObject& object) { return object.shadow && object.shadow->holdsGarbage; });
}

/// What the checker and the debugger need to know about one launch, as one thread runs one kind of its code.
struct LaunchContext {
  const Module& module;
  const KernelInfo& kernel;
  const CheckTables& tables;
  const LaunchBlock& launch;
  std::byte* localMemory;
  /// For a parameter in local memory or passed by value, the base is left out.
  std::span<const KernelObject> parameters;
  std::shared_ptr<Shadow> programVariables;
  /// The SVM or USM at an address. Its base is null if there is none, or if that has been freed.
  std::function<KernelObject(const void*)> findSvm;
  bool isForDebugger = false;

  Size3 sizeOfGroup(const Size3& group) const {
    Size3 size{};
    for (size_t d = 0; d < 3; ++d)
      size[d] = std::min(launch.groupSize[d], launch.globalSize[d] - group[d] * launch.groupSize[d]);
    return size;
  }
  uint32_t itemsInGroup(uint64_t group) const;
  uint32_t subGroupWidth() const { return subGroupSize(kernel, launch.groupSize); }
};

/// Groups are numbered in the order of their rows, and so are the work-items of a group.
struct WorkItem {
  uint64_t group = 0;
  uint32_t item = 0;
};

/// The coordinates of the group or work-item with that number.
inline Size3 placeOf(uint64_t number, const Size3& extent) {
  return {number % extent[0], number / extent[0] % extent[1], number / extent[0] / extent[1]};
}

inline uint32_t LaunchContext::itemsInGroup(uint64_t group) const {
  return volumeOf(sizeOfGroup(placeOf(group, launch.groupCount)));
}

}  // namespace clarify::checker
