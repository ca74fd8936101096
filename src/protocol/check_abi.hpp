#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "protocol/launch_abi.hpp"
#include "protocol/module.hpp"

// The contract between generated code and the checker. Screening code is vectorised, and only notices that a group may
// have a fault. Exact code runs one work-item at a time, and tells the checker enough to describe the fault. Guarded
// code runs on a GPU, and guard_abi.hpp describes it.

namespace clarify {

/// After each kind come the details that ExactHooks::notify gets for it.
enum class SiteKind : uint8_t {
  Read,
  Write,
  AtomicRead,
  AtomicWrite,
  AtomicUpdate,
  Declaration,  ///< Of a private variable: its address and its number, if it has a shadow.
  Branch,       ///< This and the next two use a value: its Taint.
  Address,
  Result,
  Division,
  Overflow,  ///< This and the next four make a bad number: their operands, as int64_t or as double.
  WideOperand,
  Conversion,
  NotFinite,
  NotFiniteInFastMath,
  Barrier,           ///< It has been passed: the fence flags and the scope.
  SubGroupBarrier,   ///< The same.
  GroupFunction,     ///< It is about to be called: the Taint of its operand.
  SharedResult,      ///< That has returned: the id that a broadcast names. The result is a Taint.
  SubGroupFunction,  ///< Only some of a sub-group call it: a bit for each of them, and how many should.
  UniformOperand,    ///< It differs: the work-item's value, that of the first active lane, and that lane.
  ClusterSize,       ///< It is not valid: the size.
  PartialBlock,      ///< A block access is made by a sub-group that is not whole: its size.
  BlockAlignment,    ///< A block is written that is not aligned: the bytes by which it is off.
  Shuffle,           ///< Only a Taint names it, that of a value from an inactive lane.
  Meeting,           ///< A warp takes its next step: a number that tells it from the others.
  CopyStart,         ///< Of an asynchronous copy: a hash of its arguments, and its event. The result is an event.
  CopyWait,          ///< It has returned: the number of events and their address.
  Fence,             ///< The flags, the scope and the order.
  AtomicOrder,       ///< For the next atomic operation: the order and the scope.
  ImageRead,         ///< This and the next lie outside the image: the ImageArgument, x with y above it, and z.
  ImageWrite,
  ImageFormat,  ///< The function does not suit the format: the ImageArgument and the format.
  Sampler,      ///< The sampler does not suit the call: the ImageArgument, the sampler and a SamplerFault.
  MemberArray,  ///< An access leaves an array in a struct: its offset in the array, the array's size and the element's.
  Loop,         ///< Only a RollCall names it.
};

enum class SamplerFault : uint8_t { None, IntegerCoordinates, IntegerPixels, RepeatsPixels };

/// Which of the limits in ScreenBounds holds for an access.
enum class ScreenLimit : uint8_t { Read, Write, None };

/// A place in the source where something is checked.
struct CheckSite {
  SiteKind kind = SiteKind::Read;
  std::string unit;  ///< The sourceFileName of the unit that was compiled.
  std::string function;
  std::string file;
  uint32_t line = 0;
  uint32_t column = 0;
  uint32_t bytes = 0;     ///< Of an access or of a declared variable.
  uint32_t elements = 1;  ///< Of an access or of a declared variable. For a bad number, the count of operands.
  uint32_t alignment = 1;
  uint32_t vectorBytes = 0;  ///< Of the whole vector, if the access is to some of its components.
  std::string name;          ///< Of the variable, the member, the built-in function or the operator.
  bool isVolatile = false;   ///< Also set for the first guess of a compare-and-swap, which may race with atomics.
  bool hasValue = false;     ///< A write gives the bytes that it stores.
  bool isGroupCopy = false;
  ScreenLimit limit = ScreenLimit::None;

  auto operator<=>(const CheckSite&) const = default;
};

enum class MemorySpace : uint8_t { Private, Global, Constant, Local };

struct CheckedVariable {
  std::string name;
  MemorySpace space = MemorySpace::Private;
  uint64_t size = 0;
  /// Where it lies in local memory or among the program's variables. For a private variable, how far behind it lies its
  /// shadow, or 0 if it has none. The shadow has a bit for each bit, and as far behind that a Taint for each word.
  uint64_t offset = 0;
  std::vector<Field> members;  ///< Of a private struct, or of one element of an array of them. The rest is padding.
  uint64_t structBytes = 0;
};

/// The offset of a local variable that does not lie in the group's block of local memory.
inline constexpr uint64_t kNotPlaced = UINT64_MAX;
/// Code counts offsets from here where it does not know them. The checker then goes by the address.
inline constexpr int64_t kUnknownOffset = int64_t{1} << 61;

inline constexpr uint32_t kLargestGranule = 16;

/// The kinds of scalar that a kernel stores or computes with, as bits.
enum ScalarKinds : uint8_t { kIntegers = 1, kHalves = 2, kFloats = 4, kDoubles = 8, kCopiedBytes = 16 };

/// What a kernel may do to an object.
struct ObjectUse {
  bool isRead = false;
  bool isWritten = false;
  uint32_t granule = kLargestGranule;  ///< A power of two that divides the offset and the size of each access.
  // Only screening code tells the rest.
  uint8_t storedKinds = 0;
  uint8_t storedIntegerBytes = 0;  ///< A bit for each size, which is its value.
  bool dependsOnOrder = false;     ///< What is written may follow from the order of atomic operations.
};

/// How far two correct devices may disagree on a kernel's results.
struct Arithmetic {
  uint8_t roundedKinds = 0;    ///< ScalarKinds
  bool isRelaxed = false;      ///< It uses fast math, native functions or filtered images.
  bool hasSteps = false;       ///< It compares floating-point numbers, or rounds them to whole ones.
  bool seesAddresses = false;  ///< It stores pointers, or computes with them as numbers.
};

/// An integer at a fixed place that only atomic operations change, whose order does not matter to its last value.
struct Counter {
  uint32_t object = 0;
  uint32_t offset = 0;
  uint32_t bytes = 0;

  auto operator<=>(const Counter&) const = default;
};

/// One way in which guarded code may go wrong. Each has a FaultRecord.
struct PossibleFault {
  uint32_t site = 0;
  uint32_t object = 0;
  bool isMisalignment = false;

  auto operator<=>(const PossibleFault&) const = default;
};

/// Objects are numbered: first the kernel's parameters, then these variables, then those that `locate` gives.
struct CheckTables {
  std::vector<CheckSite> sites;
  std::vector<CheckedVariable> variables;
  std::vector<ObjectUse> uses;  ///< For each parameter and variable.
  bool followsUnknownPointers = false;
  bool usesSubGroups = false;
  bool isInLockstep = false;    ///< Each sub-group makes its accesses of local and global memory step by step.
  bool avoidsLockstep = false;  ///< It would be in lockstep, were it not for a loop that may wait.
  bool hasGlobalBarriers = false;
  bool hasNarrowAtomics = false;  ///< On global memory, with a scope that may be less than the device.
  bool communicates = false;      ///< It has atomic or volatile accesses of global memory.
  bool tracksPixels = true;       ///< False if some access of an image is not told to the checker.
  Arithmetic arithmetic;          ///< This and the next are only for screening code.
  std::vector<Counter> counters;
  std::vector<PossibleFault> faults;  ///< Only for guarded code.
};

inline constexpr uint32_t kNoObject = ~0U;
/// Stands for memory that the checker is to leave alone.
inline constexpr uint32_t kIgnoredObject = ~1U;
/// Screening code gives this when each lane has an object of its own.
inline constexpr uint32_t kObjectsDiffer = ~2U;

// The values of OpenCL C's cl_mem_fence_flags, memory_order and memory_scope in Clang.
inline constexpr uint32_t kLocalFence = 1;
inline constexpr uint32_t kGlobalFence = 2 | 4;  ///< The fences of buffers and of images are not told apart.
enum class MemoryOrder : uint8_t { Relaxed = 0, Acquire = 2, Release, AcquireRelease, Sequential };
enum class MemoryScope : uint8_t { WorkItem, WorkGroup, Device, AllDevices, SubGroup };
inline constexpr size_t kMemoryScopes = 5;

constexpr bool spansSubGroups(MemoryScope scope) {
  return scope != MemoryScope::WorkItem && scope != MemoryScope::SubGroup;
}
constexpr bool spansGroups(MemoryScope scope) {
  return scope == MemoryScope::Device || scope == MemoryScope::AllDevices;
}

/// Says what is wrong with one element of a value, and where that began. It is 0 if nothing is wrong. Of two, the
/// larger one is the more serious.
using Taint = uint32_t;
inline constexpr Taint kUninitialised = 1U << 31;
inline constexpr Taint kComputed = 1U << 30;  ///< The uninitialised value was used in arithmetic, not only copied.
inline constexpr Taint kNotFinite = 1U << 29;
/// The bits below this hold one more than the site. The nine from here hold an offset into a declared variable.
inline constexpr unsigned kTaintOffsetShift = 20;
inline constexpr uint32_t kLargestTaintOffset = 511;
/// In the taint of a shuffle, the offset is this plus the lane that was asked for.
inline constexpr uint32_t kLaneZeroInTaint = 256;

constexpr Taint taintOfDeclaration(uint32_t site, uint64_t offset) {
  return kUninitialised | std::min<uint64_t>(offset, kLargestTaintOffset) << kTaintOffsetShift | (site + 1);
}

inline constexpr size_t kLargestValue = 128;
inline constexpr size_t kMostElements = 16;
inline constexpr size_t kMostScreenedLanes = 64;

/// What exact code calls. Each function takes the hooks themselves and the linear local id.
struct ExactHooks {
  /// The object and the offset of a copy's target or source. The source of a fill has no address, and its offset is
  /// the byte to fill with.
  struct Side {
    uint64_t object;
    int64_t offset;
    std::byte* address;
    uint64_t stride;  ///< In pieces.
  };

  /// Gives the address to use, which for a bad access is that of some zeros. `taint` is that of the address.
  std::byte* (*access)(ExactHooks* self, uint32_t item, uint32_t site, uint32_t object, int64_t offset,
                       std::byte* address, Taint taint);
  /// Makes a copy of `count` pieces between the `sides`. `site` writes and the next one reads.
  void (*copy)(ExactHooks* self, uint32_t item, uint32_t site, uint64_t bytes, uint64_t count);
  uint32_t (*notify)(ExactHooks* self, uint32_t item, uint32_t site, uint64_t first, uint64_t second, uint64_t third);
  /// The object of a pointer whose origin the compiler cannot see.
  uint32_t (*locate)(ExactHooks* self, uint32_t item, uintptr_t address, uint32_t mayBeUnknown);

  std::array<Side, 2> sides;
  ImageArgument encoder;  ///< An image of one pixel, which lies in `value`.
  // A write fills these three before it calls `access`. A read finds the last two filled afterwards.
  std::array<std::byte, kLargestValue> value;
  std::array<std::byte, kLargestValue> uninitialisedBits;
  std::array<Taint, kMostElements> taints;
};

/// Why a group is to be run again as exact code. All but the first can only lead to warnings.
enum class Suspicion : uint8_t { Fault, Integer, Infinity, NotANumber };
inline constexpr size_t kSuspicions = 4;

/// Screening code calls the checker for an access unless it lies within so many bytes from the base.
struct ScreenBounds {
  uintptr_t base;
  std::array<uint64_t, 2> limits;
};

/// What screening code calls. `item` numbers the work-item in the first lane, and the other lanes follow it. `mask` has
/// a bit for each active lane. Any of the functions may abandon the group, and then does not return.
struct ScreenHooks {
  void (*strided)(ScreenHooks* self, uint32_t site, uint32_t object, uint32_t item, uint64_t mask, uintptr_t address,
                  int64_t stride);
  void (*scattered)(ScreenHooks* self, uint32_t site, uint32_t object, uint32_t item, uint64_t mask);
  /// For a call that a whole group or sub-group must make, with the same fence flags or event.
  void (*converge)(ScreenHooks* self, uint32_t site, uint32_t shared, uint32_t item, uint64_t mask);
  void (*abandon)(ScreenHooks* self);
  uint32_t (*locate)(ScreenHooks* self, uintptr_t address, uint32_t mayBeUnknown);

  /// This far from each byte of local memory lies its mark, which is zero once the byte has been written.
  ptrdiff_t localMarksDistance;
  const ScreenBounds* bounds;                    ///< For each parameter and variable.
  std::array<uint64_t, kSuspicions> suspicions;  ///< The code sets some bit to raise one.
  // These hold the lanes' operands for a call.
  std::array<uintptr_t, kMostScreenedLanes> addresses;
  std::array<uint32_t, kMostScreenedLanes> objects;
  std::array<std::byte, kMostScreenedLanes * kLargestValue> values;
};

/// The name that debug information gives to a program's own text.
std::string sourceFileName(std::string_view source);

}  // namespace clarify
