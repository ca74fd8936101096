#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

// The contract between checked code and the checker. The code tests bounds itself, and calls the checker when a test
// fails or an object is tracked.

namespace clarify {

enum class SiteKind : uint8_t {
  Read,
  Write,
  AtomicRead,
  AtomicUpdate,
  Declaration,  ///< Of a variable, as the origin of an uninitialised value.
  Branch,       ///< This and the next two are uses of an uninitialised value.
  Address,
  Result,
  Division,
  Barrier,
  ImageRead,
  ImageWrite,
};

/// A place in the source where something is checked.
struct CheckSite {
  SiteKind kind = SiteKind::Read;
  std::string unit;  ///< The sourceFileName of the unit that was compiled.
  std::string function;
  std::string file;
  uint32_t line = 0;
  uint32_t column = 0;
  uint32_t bytes = 0;  ///< Of an access.
  uint32_t elements = 1;
  uint32_t alignment = 1;
  uint32_t vectorBytes = 0;  ///< Of the whole vector, if the access is to some of its components.
  std::string variable;      ///< The private variable that is declared or read, if it is one.

  auto operator<=>(const CheckSite&) const = default;
};

enum class MemorySpace : uint8_t { Private, Global, Constant, Local };

struct CheckedVariable {
  std::string name;
  MemorySpace space = MemorySpace::Private;
  uint64_t size = 0;
};

/// Objects are numbered: first the kernel's parameters, then these variables, then those that `locate` gives.
struct CheckTables {
  std::vector<CheckSite> sites;
  std::vector<CheckedVariable> variables;
  /// For each parameter, whether the kernel may read or write through it.
  std::vector<bool> isRead;
  std::vector<bool> isWritten;
  bool followsUnknownPointers = false;
  bool usesSubGroups = false;
  bool synchronizesWithAtomics = false;  ///< It has fences or C11 atomics, with which atomics order other accesses.
};

inline constexpr uint64_t kTracksReads = 1;
inline constexpr uint64_t kTracksWrites = 2;
inline constexpr uint64_t kIsReadOnly = 4;

struct CheckedObject {
  std::byte* base;
  uint64_t size;
  uint64_t flags;
};

/// A value's taint is 0 if it is initialised, and else one more than the site that it came from.
inline constexpr uint32_t kComputedTaint = 1U << 30;
inline constexpr uint32_t kNoObject = ~0U;

/// The offset of the source of a fill.
inline constexpr int64_t kNoSource = INT64_MIN;

/// `item` is the linear local id.
struct CheckHooks {
  void* checker;
  const CheckedObject* objects;
  /// A write gives its bits if it has at most 8 bytes. `unwritten` and the result of a read have a bit for each
  /// element.
  uint32_t (*access)(void* checker, uint32_t item, uint32_t site, uint32_t object, int64_t offset, std::byte* address,
                     uint64_t bits, uint32_t unwritten);
  /// Checks a copy of `count` pieces, whose strides are in pieces. `site` writes and the next one reads. A private
  /// object has no address here, but may have a shadow with a byte for each of its own, which is 0 once that is
  /// written. It gives 0 if the copy must not be made.
  uint32_t (*copy)(void* checker, uint32_t item, uint32_t site, uint32_t to, int64_t toOffset, std::byte* toAddress,
                   uint8_t* toShadow, uint32_t from, int64_t fromOffset, std::byte* fromAddress, uint8_t* fromShadow,
                   uint64_t bytes, uint64_t count, uint64_t toStride, uint64_t fromStride);
  /// The object of a pointer whose origin the compiler cannot see.
  uint32_t (*locate)(void* checker, uint32_t item, uintptr_t address, uint32_t mayBeUnknown);
  /// `detail` is the taint for a use of an uninitialised value, the fence flags for a barrier, and the ImageArgument
  /// for an image access. That also gives the pixel in x, y and z.
  void (*notify)(void* checker, uint32_t item, uint32_t site, uint64_t detail, int32_t x, int32_t y, int32_t z);
};

/// The name that debug information gives to a program's own text.
std::string sourceFileName(std::string_view source);

}  // namespace clarify
