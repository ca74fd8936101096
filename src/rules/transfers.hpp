#pragma once

#include "rules/memory_facts.hpp"
#include "rules/parameters.hpp"

// Rules for reading, writing, copying, filling and mapping.

namespace clarify::rules {

void checkRange(std::string_view object, size_t objectSize, size_t offset, size_t size, cl_int code = CL_INVALID_VALUE);

/// Reads the `region` parameter of a rectangular transfer.
Size3 checkRegion(const size_t* region);
/// One side of a rectangular transfer, whose parameters are named SIDE_origin, SIDE_row_pitch and SIDE_slice_pitch.
/// A pitch of zero gets its default.
Box checkBox(std::string_view side, const size_t* origin, const Size3& region, size_t rowPitch, size_t slicePitch);
void checkBoxInside(std::string_view object, size_t objectSize, const Box& box, const Size3& region);
/// The size of the host's memory is not known, but a box cannot be larger than any machine's.
void checkHostBox(std::string_view parameter, const Box& box, const Size3& region);

/// A pitch that is zero, or at least `least` and a multiple of `unit`. Gives the pitch to use.
size_t checkPitch(std::string_view parameter, size_t pitch, size_t least, size_t unit, cl_int code = CL_INVALID_VALUE);

/// The two boxes lie in the same memory.
void checkNoOverlap(const Box& source, const Box& destination, const Size3& region);
/// For a copy within one buffer.
void checkSamePitches(const Box& source, const Box& destination);

enum class HostAccess : uint8_t { Read, Write };
void checkHostAccess(std::string_view parameter, const MemoryFacts& memory, HostAccess access);

void checkFillPattern(const void* pattern, size_t patternSize, size_t offset, size_t size);

constexpr bool mapWrites(cl_map_flags flags) { return (flags & (CL_MAP_WRITE | CL_MAP_WRITE_INVALIDATE_REGION)) != 0; }
void checkMapFlags(cl_map_flags flags);
void checkMapAccess(std::string_view parameter, const MemoryFacts& memory, cl_map_flags flags);

/// The first byte of a mapping and the one after its last, in the object that owns them.
struct MappedBytes {
  const void* pointer;
  size_t begin;
  size_t end;
};
Refusal overlappingMaps(const MappedBytes& wanted, const MappedBytes& earlier, bool isSameObject);
/// `mapped` has the pointers of the object's live mappings.
Refusal pointerNotMapped(const void* pointer, std::span<const void* const> mapped);

void checkMigrationFlags(cl_mem_migration_flags flags);

}  // namespace clarify::rules
