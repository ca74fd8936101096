#pragma once

#include <array>
#include <cstdint>

// The contract between a process that keeps a timeline and the `clarify` command, which reads it afterwards.
//
// Each process has two files in the timeline's folder. `NAME.entries` is an array of Entry, in the order in which they
// began. The process maps it and completes each entry in place, so a crash loses nothing and the command has nothing
// to join. `NAME.names` has a line of JSON for the process, and one for each label and device that an entry names.

namespace clarify::timeline {

inline constexpr const char* kEntriesExtension = ".entries";
inline constexpr const char* kNamesExtension = ".names";

/// A span of a thread, or a command with the call that enqueued it. Times are nanoseconds of the steady clock, and zero
/// until they are known.
struct Entry {
  enum class Kind : uint8_t {
    Unused,
    Kernel,
    Transfer,
    Marker,
    Build,
    Wait,
    Overhead,     ///< The timeline's own work.
    MoreAwaited,  ///< Continues `awaited` of the entry whose number is `sizes[0]`.
  };

  bool isCommand() const { return queue != 0 && kind != Kind::Wait; }

  uint64_t called;
  uint64_t returned;
  uint64_t started;
  uint64_t ended;
  /// A launch's global size. For a transfer the first is its bytes, and for a build it is equal for equal builds, or 0.
  /// For the making of machine code the second is equal for equal code.
  std::array<uint64_t, 3> sizes;
  std::array<uint64_t, 2> awaited;  ///< The numbers of entries in its wait list, or zeros.
  uint32_t label;
  uint32_t thread;
  uint32_t queue;  ///< Counted from 1. Zero for what the host does itself.
  uint16_t device;
  std::array<uint16_t, 3> local;  ///< Zeros if the driver chooses.
  Kind kind;
  uint8_t dimensions;
  bool hasFailed;   ///< A byte of its own, since another thread may set it.
  bool isStep : 1;  ///< It is part of a command buffer, so it has no call of its own.
  bool isBlocking : 1;
  bool isOutOfOrder : 1;
  bool isUpload : 1;
  bool isUnchanged : 1;  ///< It uploads bytes that the device already had.
  bool isSample : 1;     ///< Its times stand for other launches too.
  bool isEstimated : 1;  ///< The driver was not asked. `started` is zero, and `ended` is its probable length.
};

static_assert(sizeof(Entry) == 96);

}  // namespace clarify::timeline
