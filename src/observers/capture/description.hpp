#pragma once

#include "report/own_files.hpp"
#include "rules/allocation_facts.hpp"
#include "rules/differences.hpp"
#include "rules/launches.hpp"

// All that a capture says of a launch, apart from the bytes of its memory. docs/capture.md describes the format. The
// members are stored by name and the enumerators by value, so add new ones at the end and rename none.

namespace clarify::capture {

struct Unit : SourceUnit {
  std::map<unsigned, LineMap::Line> lines;  ///< Where the source lies in the user's own files.
  std::string ownFolder;  ///< That of a file which has replaced the source in a replay. It is never stored.
};

/// Bytes that the launch can reach: a memory object, the part of a buffer that some sub-buffers cover, or an
/// allocation. No two blocks share a byte.
struct Block {
  bool isAllocation() const { return address != 0; }

  MemoryFacts facts;     ///< An image has no padding here. An allocation has only a size and flags.
  uint64_t address = 0;  ///< Where an allocation was.
  AllocationKind kind = AllocationKind::Svm;
  bool isDeclared = false;   ///< clSetKernelExecInfo has named it.
  bool isPointedTo = false;  ///< A block or a value holds its address.
};

/// A memory object that lies in a block but is not the block itself: a sub-buffer, or an image of another object.
struct View {
  uint32_t block = 0;
  MemoryFacts facts;  ///< Its `rootOffset` is counted from the start of the block.
};

struct Argument {
  enum class Kind : uint8_t {
    Value,
    NoValue,  ///< Local memory or a null buffer, for which clSetKernelArg gets only a size.
    Sampler,
    Block,
    View,
    Pointer,       ///< Into an allocation.
    StrayPointer,  ///< Into memory that no OpenCL call has allocated.
  };

  Kind kind = Kind::Value;
  std::string name;
  rules::ElementLayout element;  ///< Of what it points to.
  std::string bytes;             ///< Of a value.
  uint32_t index = 0;            ///< Of a block or a view.
  uint64_t number = 0;  ///< The size without a value, a sampler's bits, a pointer's offset, or a stray address.
};

struct Description {
  std::string kernel;
  uint64_t number = 0;  ///< Among the launches of that kernel in its process, from 1.
  std::string origin;   ///< Such as `clEnqueueNDRangeKernel at main.c:12`.
  NDRange range;

  std::string deviceName;
  uint32_t vendorId = 0;
  std::string profile;       ///< The text of a profile file.
  bool isPlainCpu = false;   ///< The device was Clarify's own, and imitated nothing.
  bool wasRepaired = false;  ///< It ran under --repair, and may be too large for the device.
  uint64_t groupLimit = 0;   ///< CL_KERNEL_WORK_GROUP_SIZE

  std::vector<Unit> units;
  std::string binary;  ///< Another driver's, if there are no units.
  std::string workingFolder;

  std::vector<Argument> arguments;
  std::vector<Block> blocks;
  std::vector<View> views;
  std::vector<AllocationKind> indirectKinds;  ///< The kernel may reach all USM of these kinds.
  std::vector<std::string> caveats;           ///< What the capture could not keep, as sentences for the user.
};

/// How the launch has ended.
struct Ending {
  cl_int status = CL_COMPLETE;        ///< Only a complete launch has outputs.
  bool wasRefused = false;            ///< The status is the code of the call that was to enqueue it.
  std::vector<std::string> findings;  ///< The rule and the first line of each.
};

std::string toRecord(const Description& description);
std::string toRecord(const Ending& ending);
/// These take bytes from any source, and throw std::runtime_error with what is wrong. All indices, offsets and sizes in
/// the result agree with each other.
Description descriptionFrom(std::string_view record);
Ending endingFrom(std::string_view record);

}  // namespace clarify::capture
