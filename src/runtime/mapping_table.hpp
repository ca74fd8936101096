#pragma once

#include <map>
#include <mutex>

#include "rules/byte_ranges.hpp"
#include "rules/transfers.hpp"

namespace clarify {

/// A part of a memory object that the host has mapped.
struct Mapping {
  const void* object;   ///< The buffer, sub-buffer or image that the call named.
  const void* pointer;  ///< What the call returned.
  Box box;              ///< Within the object that owns the bytes.
  Size3 region;
  bool writes;
};

/// The live mappings of a buffer or image, and of all the sub-buffers and images that share its bytes.
class MappingTable {
 public:
  /// Throws a Refusal if the mapping is for writing and overlaps another such one.
  void checkNew(const Mapping& mapping) const;
  /// Checks as `checkNew` does.
  void add(const Mapping& mapping);

  /// The oldest mapping of the object at that pointer. Throws a Refusal if there is none.
  Mapping find(const void* object, const void* pointer) const;
  /// Checks as `find` does.
  Mapping remove(const void* object, const void* pointer);
  void removeAllOf(const void* object);
  size_t countOf(const void* object) const;

 private:
  using ByPointer = std::multimap<const void*, Mapping>;
  struct WrittenRange {
    size_t end;
    const Mapping* mapping;
  };

  // These need the mutex.
  void checkNoOverlap(const Mapping& mapping) const;
  ByPointer::const_iterator locate(const void* object, const void* pointer) const;
  void forgetWrittenRanges(const Mapping& mapping);

  mutable std::mutex mutex_;
  std::map<const void*, ByPointer> byObject_;
  /// By first byte. They never overlap, so a new range need only be compared with one of them.
  std::map<size_t, WrittenRange> written_;
};

}  // namespace clarify
