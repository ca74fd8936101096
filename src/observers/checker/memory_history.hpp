#pragma once

#include "checker/shadow.hpp"
#include "observers/checker/command_trace.hpp"
#include "observers/checker/range_index.hpp"
#include "runtime/guarded_memory.hpp"

// What the host checker remembers of each block of memory. Its own mutex guards all this.

namespace clarify::checker {

/// An access by an earlier command, which later ones are compared with.
struct Use {
  TracePointer command;
  Ranges ranges;
  bool writes = false;
};

struct LiveMapping {
  Use use;
  std::vector<RangeKey> rows;     ///< In `mappedForReading` or `mappedForWriting`.
  std::optional<RangeKey> watch;  ///< In the ChangeWatch, if the host may only read.
};

/// How the application can reach a block without mapping it.
enum class Exposure : uint8_t {
  None,
  HostArray,  ///< It was made with CL_MEM_USE_HOST_PTR.
  CoarseSvm,
  DeviceUsm,
  /// Fine-grained SVM, host or shared USM, or an allocation that is also the array of a buffer. The host may write it
  /// at any time, unseen.
  FreeSvm,
};

/// What is known of a block whose address the application has.
struct ExposedState {
  /// Another buffer over the same array has been written.
  struct Overwrite {
    CommandName command;
    Origin bufferMadeBy;
  };

  void forgetDigests() {
    digest.clear();
    digestsWhenMade.reset();
  }

  Origin madeBy;
  bool isUsm = false;
  RangeKey place;        ///< In the index of host arrays.
  size_t usedBytes = 0;  ///< Of its array, without the padding after an image's last row.
  bool isImage = false;
  bool isWriteOnly = false;
  bool isGone = false;      ///< Its array was found unreadable.
  bool isCompared = false;  ///< Whether a change between two commands must be the application's doing.
  size_t runningCommands = 0;
  std::string digest;  ///< Of a sample, after the last command. Empty if there is none to compare with.
  uint64_t digestEpoch = 0;
  std::optional<std::pair<std::string, std::string>> digestsWhenMade;  ///< Of an array's start and of its body.
  std::optional<size_t> allocatedSize;  ///< If the array seems to be a whole block from malloc.
  std::optional<Overwrite> overwrite;
  bool isOverlapReported = false;
  std::vector<std::pair<TracePointer, std::string>> svmUsers;  ///< Enqueued commands, each with its name for the block.
};

struct MemoryHistory {
  Exposure exposure = Exposure::None;
  bool allowsConcurrentUse = false;  ///< SVM with atomics.
  std::vector<Use> recentUses;
  std::multimap<size_t, LiveMapping> mappings;  ///< By first byte.
  RangeIndex<const LiveMapping*> mappedForReading;
  RangeIndex<const LiveMapping*> mappedForWriting;
  std::vector<Report> heldFindings;       ///< They count only if a later command reads the memory.
  std::unique_ptr<ExposedState> exposed;  ///< Null unless it has an exposure.
};

inline Range addressesOf(const Shadow& shadow) {
  return {addressOf(shadow.base), addressOf(shadow.base) + shadow.size};
}

inline Ranges addressesOf(const ShadowAccess& access) {
  Ranges addresses = access.ranges;
  const size_t base = access.shadow ? addressOf(access.shadow->base) : 0;
  for (Range& range : addresses) range = {base + range.begin, base + range.end};
  return addresses;
}

inline Range addressBoundsOf(const ShadowAccess& access) {
  const Range bounds = boundsOf(access.ranges);
  const size_t base = access.shadow ? addressOf(access.shadow->base) : 0;
  return {base + bounds.begin, base + bounds.end};
}

}  // namespace clarify::checker
