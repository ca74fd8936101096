#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

// The contract between the driver and generated code.

namespace clarify {

inline constexpr uint64_t kMaxGroupSize = 4096;

/// What code that runs one work-item at a time needs for each lane of a sub-group, to exchange values.
inline constexpr uint64_t kExchangeBytes = 16;

/// Code for a small range computes ids and buffer offsets in 32 bits.
inline constexpr uint64_t kSmallRangeLimit = uint64_t{1} << 30;

/// The alignment of buffers, of the argument block and of each local argument: that of long16.
inline constexpr uint64_t kBlockAlignment = 128;
/// The alignment of local memory, of the first frame and of the block of program-scope variables.
inline constexpr uint64_t kFrameAlignment = 4096;

/// This many bytes before and after a group's local memory can be read, so a vector load there needs no mask.
inline constexpr uint64_t kLocalMargin = 8192;

/// The kernel that the compiler adds to give program-scope variables their first values.
inline constexpr std::string_view kInitializerKernel = "clarify.initialize";

/// Profilers and debuggers show this symbol. The suffix keeps a kernel named like a C function from replacing it.
inline std::string entrySymbol(std::string_view kernel) { return std::string(kernel) + ".kernel"; }

/// An image argument in the argument block. The built-in library declares the same layout.
struct ImageArgument {
  std::byte* pixels;
  uint64_t rowPitch;
  uint64_t slicePitch;  ///< Between slices of a 3D image, or between layers of an array.
  int32_t width;
  int32_t height;
  int32_t depth;
  int32_t layers;
};

/// An image's format as Variant::opaqueValues holds it.
constexpr uint32_t packImageFormat(uint32_t channelOrder, uint32_t channelType) {
  return channelOrder << 16 | channelType;
}

/// One argument of a printf call.
struct PrintArgument {
  // NOLINTNEXTLINE(performance-enum-size): generated code writes four 32-bit members
  enum class Kind : uint32_t { Integer, Float, Pointer, Other };
  Kind kind;
  uint32_t elementBytes;
  uint32_t elements;
  uint32_t offset;  ///< Into the packed values.
};

using PrintFunction = int(void* sink, const char* format, const PrintArgument* arguments, uint32_t count,
                          const std::byte* values);

/// A failed `assert` prints this, with its condition, its file, its line and the global id. The driver makes a report
/// of it.
inline constexpr std::string_view kAssertionFormat = "%s\x1f%s:%u\x1f(%lu, %lu, %lu)";

/// Lets another thread learn where checked code has got to. Each long loop tests `isAsked` once in each round.
struct RollCall {
  std::atomic<uint32_t> isAsked;
  /// The local ids are those of the first lane, and `mask` has a bit for each lane that is in the loop at `site`.
  void (*answer)(RollCall* self, uint32_t site, uint32_t x, uint32_t y, uint32_t z, uint64_t mask);
};

struct LaunchBlock {
  std::array<uint64_t, 3> globalOffset;
  std::array<uint64_t, 3> globalSize;
  std::array<uint64_t, 3> groupSize;
  std::array<uint64_t, 3> groupCount;
  uint64_t dimensions;
  uint64_t localBytes;         ///< All local memory of a group.
  uint64_t frameBytes;         ///< All frames of a group.
  const std::byte* arguments;  ///< A local pointer is stored here as its offset into local memory.
  std::byte* variables;
  PrintFunction* print;
  void* printSink;
  void* checks;  ///< The ExactHooks or the ScreenHooks of this thread.
  RollCall* rollCall;
};

/// Runs the groups (firstX, y, z) up to but excluding (endX, y, z), of which there is at least one.
using KernelEntry = void(const LaunchBlock* launch, std::byte* localMemory, std::byte* frames, uint64_t firstX,
                         uint64_t endX, uint64_t y, uint64_t z);

inline constexpr std::array<std::string_view, 8> kWorkItemQueries = {
    "local_id",   "local_size", "enqueued_local_size", "group_id",
    "num_groups", "global_id",  "global_size",         "global_offset"};

/// What DebugItem::wait gets for a barrier of the whole group.
inline constexpr uint32_t kGroupMeeting = UINT32_MAX;

/// A work-item of code that is made for a debugger. It has a thread of its own, and those of a group take turns.
struct DebugItem {
  /// For each of kWorkItemQueries: three dimensions, and the answer for any beyond them.
  std::array<std::array<uint64_t, 4>, kWorkItemQueries.size()> answers;
  const LaunchBlock* launch;
  std::byte* localMemory;
  uint64_t* exchangeArea;
  std::byte* stack;
  uint64_t stackBytes;
  std::byte* subGroupArea;  ///< It starts as zeros.
  uint32_t linearId;
  uint32_t groupItems;
  uint32_t firstMeeting;  ///< The number of the first meeting in the function that is running.
  /// Of those that wait in one sub-group, the ones with the lowest number go on first.
  void (*wait)(DebugItem* item, uint32_t meeting);
};

using DebugEntry = void(DebugItem* item);

}  // namespace clarify
