#pragma once

#include "runtime/mapping_table.hpp"
#include "support/aligned_memory.hpp"

namespace clarify {

namespace checker {
struct Shadow;
}
namespace timeline {
class Uploads;
}

/// The bytes of a buffer, an image or an Allocation in the host's memory. Sub-buffers, and images that are made of
/// a buffer, share the storage of that buffer.
struct Storage {
  enum class Kind : uint8_t { Buffer, Image, Svm };

  Storage(Kind kind, AlignedMemory memory)
      : kind(kind), owned(std::move(memory)), data(owned.data()), size(owned.size()) {}
  /// For bytes that the application owns. The pointer is null if another driver has them.
  Storage(Kind kind, void* borrowed, size_t size) : kind(kind), data(static_cast<std::byte*>(borrowed)), size(size) {}

  const Kind kind;
  const AlignedMemory owned;
  std::byte* const data;
  const size_t size;
  MappingTable mappings;
  /// The host checker sets this when the storage is created. It is null in a context that is not checked.
  std::shared_ptr<checker::Shadow> shadow;
  /// What the timeline knows of the bytes that the host has put here. It guards this with its own mutex.
  std::shared_ptr<timeline::Uploads> uploads;
};

}  // namespace clarify
