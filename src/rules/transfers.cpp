#include "rules/transfers.hpp"

#include <bit>

#include "report/names.hpp"
#include "support/arithmetic.hpp"

namespace clarify::rules {
namespace {

/// Rows of a box come in rising order, so two boxes can be compared in one pass.
bool overlap(const Box& a, const Size3& regionA, const Box& b, const Size3& regionB) {
  if (a.end(regionA) <= b.offset || b.end(regionB) <= a.offset) return false;
  const auto startOf = [](const Box& box, const Size3& region, size_t row) {
    return box.offset + row / region[1] * box.slicePitch + row % region[1] * box.rowPitch;
  };
  for (size_t i = 0, j = 0; i < regionA[1] * regionA[2] && j < regionB[1] * regionB[2];) {
    if (startOf(a, regionA, i) + regionA[0] <= startOf(b, regionB, j)) {
      ++i;
    } else if (startOf(b, regionB, j) + regionB[0] <= startOf(a, regionA, i)) {
      ++j;
    } else {
      return true;
    }
  }
  return false;
}

}  // namespace

void checkRange(std::string_view object, size_t objectSize, size_t offset, size_t size, cl_int code) {
  if (saturatingAdd(offset, size) <= objectSize) return;
  Refusal refusal(Rule::RangeOutOfBounds, code, "{} bytes from offset {} do not fit in {}, which has {} bytes", size,
                  offset, object, objectSize);
  if (offset == 0 && objectSize != 0 && size % objectSize == 0) {
    refusal.note("that is exactly {} times its size: the two sizes may assume different element types",
                 size / objectSize);
  }
  if (offset >= objectSize) refusal.help("offsets count bytes, and must be less than {}", objectSize).raise();
  refusal
      .help("use a size of at most {}, or make the object larger; sizes count bytes, not elements", objectSize - offset)
      .raise();
}

Size3 checkRegion(const size_t* region) {
  requirePointer("region", region != nullptr);
  checkNotZero("region[0]", region[0]);
  checkNotZero("region[1]", region[1]);
  checkNotZero("region[2]", region[2]);
  return {region[0], region[1], region[2]};
}

void checkHostBox(std::string_view parameter, const Box& box, const Size3& region) {
  constexpr size_t kAddressSpace = size_t{1} << 56;
  if (std::ranges::count(region, 0) != 0 || box.end(region) <= kAddressSpace) return;
  Refusal(Rule::RangeOutOfBounds, CL_INVALID_VALUE, "the bytes at {} would reach beyond any address", parameter)
      .note("offset {}, region {}, row pitch {}, slice pitch {}", box.offset, join(region, "x"), box.rowPitch,
            box.slicePitch)
      .help("check for a negative number among the sizes, origins and pitches")
      .raise();
}

size_t checkPitch(std::string_view parameter, size_t pitch, size_t least, size_t unit, cl_int code) {
  if (pitch == 0) return least;
  if (pitch >= least && pitch % unit == 0) return pitch;
  Refusal(Rule::BadPitch, code, "{} is {}, but must be {}", parameter, pitch,
          pitch < least ? format("at least {}", least) : format("a multiple of {}", unit))
      .help("pitches count bytes; pass 0 if the data is tightly packed")
      .raise();
}

Box checkBox(std::string_view side, const size_t* origin, const Size3& region, size_t rowPitch, size_t slicePitch) {
  requirePointer(format("{}_origin", side), origin != nullptr);
  rowPitch = checkPitch(format("{}_row_pitch", side), rowPitch, region[0], 1);
  slicePitch =
      checkPitch(format("{}_slice_pitch", side), slicePitch, saturatingMultiply(region[1], rowPitch), rowPitch);
  const size_t row = saturatingAdd(saturatingMultiply(origin[2], slicePitch), saturatingMultiply(origin[1], rowPitch));
  return {saturatingAdd(row, origin[0]), rowPitch, slicePitch};
}

void checkBoxInside(std::string_view object, size_t objectSize, const Box& box, const Size3& region) {
  if (box.end(region) <= objectSize) return;
  Refusal(Rule::RangeOutOfBounds, CL_INVALID_VALUE, "the region ends at byte {} of {}, which has {} bytes",
          box.end(region), object, objectSize)
      .note("it starts at byte {}, and has {} slices {} bytes apart, each of {} rows {} bytes apart, each of {} bytes",
            box.offset, region[2], box.slicePitch, region[1], box.rowPitch, region[0])
      .help("the first entry of an origin and of region counts bytes, the others count rows and slices")
      .raise();
}

void checkNoOverlap(const Box& source, const Box& destination, const Size3& region) {
  if (region[0] == 0 || !overlap(source, region, destination, region)) return;
  const size_t first = std::min(source.offset, destination.offset);
  Refusal(Rule::CopyOverlap, CL_MEM_COPY_OVERLAP, "the source and the destination of this copy overlap")
      .note("they start {} bytes apart in the same memory, and the source spans {} bytes",
            std::max(source.offset, destination.offset) - first, source.end(region) - source.offset)
      .help("copy through a temporary object")
      .raise();
}

void checkSamePitches(const Box& source, const Box& destination) {
  if (source.rowPitch == destination.rowPitch && source.slicePitch == destination.slicePitch) return;
  Refusal(Rule::BadPitch, CL_INVALID_VALUE, "a copy within one buffer must have the same pitches on both sides")
      .note("the source has {} and {}, the destination {} and {}", source.rowPitch, source.slicePitch,
            destination.rowPitch, destination.slicePitch)
      .help("copy through a temporary buffer")
      .raise();
}

void checkHostAccess(std::string_view parameter, const MemoryFacts& memory, HostAccess access) {
  const bool reads = access == HostAccess::Read;
  const cl_mem_flags forbidding =
      memory.flags & (CL_MEM_HOST_NO_ACCESS | (reads ? CL_MEM_HOST_WRITE_ONLY : CL_MEM_HOST_READ_ONLY));
  if (!forbidding) return;
  Refusal(Rule::HostAccessDenied, CL_INVALID_OPERATION, "the host may not {} {}, which was created with {}",
          reads ? "read" : "write", parameter, memoryFlagNames(forbidding))
      .help("create it without that flag, or copy through another object")
      .raise();
}

void checkFillPattern(const void* pattern, size_t patternSize, size_t offset, size_t size) {
  requirePointer("pattern", pattern != nullptr);
  if (!std::has_single_bit(patternSize) || patternSize > sizeof(cl_long16)) {
    Refusal(Rule::BadFillPattern, CL_INVALID_VALUE, "pattern_size is {}, but must be 1, 2, 4, 8, 16, 32, 64 or 128",
            patternSize)
        .help("pass the size of one element, not of the range")
        .raise();
  }
  if (offset % patternSize == 0 && size % patternSize == 0) return;
  Refusal(Rule::BadFillPattern, CL_INVALID_VALUE,
          "the range to fill must start and end at multiples of pattern_size, which is {}", patternSize)
      .note("it starts {} bytes past a multiple, and its size is {}", offset % patternSize, size)
      .help("offset and size count bytes, not patterns")
      .raise();
}

void checkMapFlags(cl_map_flags flags) {
  checkKnownFlags("map_flags", flags, CL_MAP_READ | CL_MAP_WRITE | CL_MAP_WRITE_INVALIDATE_REGION, mapFlagNames);
  for (const cl_map_flags keeping : {CL_MAP_READ, CL_MAP_WRITE}) {
    checkExclusiveFlags("map_flags", flags, keeping | CL_MAP_WRITE_INVALIDATE_REGION, mapFlagNames);
  }
}

void checkMapAccess(std::string_view parameter, const MemoryFacts& memory, cl_map_flags flags) {
  checkMapFlags(flags);
  if (flags & CL_MAP_READ) checkHostAccess(parameter, memory, HostAccess::Read);
  if (mapWrites(flags)) checkHostAccess(parameter, memory, HostAccess::Write);
}

Refusal overlappingMaps(const MappedBytes& wanted, const MappedBytes& earlier, bool isSameObject) {
  Refusal refusal(Rule::OverlappingMaps, CL_INVALID_OPERATION, "some of bytes {} to {} are already mapped for writing",
                  wanted.begin, wanted.end - 1);
  refusal.note("the earlier mapping has bytes {} to {}, at {}", earlier.begin, earlier.end - 1, earlier.pointer);
  if (!isSameObject)
    refusal.note("it was made through another object that shares the memory; bytes are counted in the whole buffer");
  return refusal.help("go on using that pointer, or enqueue clEnqueueUnmapMemObject for it first");
}

Refusal pointerNotMapped(const void* pointer, std::span<const void* const> mapped) {
  constexpr size_t kMostListed = 8;
  Refusal refusal(Rule::PointerNotMapped, CL_INVALID_VALUE, "mapped_ptr is {}, which is no current mapping of memobj",
                  pointer);
  if (mapped.empty())
    return refusal.note("memobj is not mapped at all").help("unmap once for each time that it was mapped");
  return refusal
      .note("it is mapped at {}{}", join(mapped.first(std::min(mapped.size(), kMostListed)), ", "),
            mapped.size() > kMostListed ? format(" and {} more places", mapped.size() - kMostListed) : "")
      .help("pass the pointer exactly as the map call returned it");
}

void checkMigrationFlags(cl_mem_migration_flags flags) {
  checkKnownFlags("flags", flags, CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED);
}

}  // namespace clarify::rules
