#pragma once

#include "checker/shadow.hpp"
#include "protocol/check_abi.hpp"
#include "protocol/launch_abi.hpp"
#include "protocol/module.hpp"

namespace clarify::checker {

/// A buffer, an image or a variable that a pointer in a kernel may come from.
struct KernelObject {
  std::string name;
  MemorySpace space = MemorySpace::Global;
  std::byte* base = nullptr;  ///< Null for a variable, whose address only the code knows.
  size_t size = 0;
  bool isParameter = false;
  bool isReadOnly = false;
  bool isImage = false;
  std::shared_ptr<Shadow> shadow;
};

/// What the checker and the debugger need to know about one launch.
struct LaunchContext {
  const Module& module;
  const KernelInfo& kernel;
  const CheckTables& tables;
  const LaunchBlock& launch;
  std::byte* localMemory;
  std::vector<KernelObject> parameters;
  std::vector<std::shared_ptr<Shadow>> sharedVirtualMemory;
  bool isForDebugger;

  Size3 sizeOfGroup(const Size3& group) const {
    Size3 size{};
    for (size_t d = 0; d < 3; ++d)
      size[d] = std::min(launch.groupSize[d], launch.globalSize[d] - group[d] * launch.groupSize[d]);
    return size;
  }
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

}  // namespace clarify::checker
