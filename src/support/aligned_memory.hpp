#pragma once

#include <cstddef>
#include <memory>

namespace clarify {

/// Owns uninitialised memory. A large block is mapped with mmap, so it uses no physical memory until it is touched.
class AlignedMemory {
 public:
  AlignedMemory() = default;
  /// Throws std::bad_alloc. The alignment is a power of two, up to a page.
  AlignedMemory(size_t size, size_t alignment);

  std::byte* data() const { return data_; }
  size_t size() const { return size_; }

 private:
  struct Release {
    size_t mappedBytes;
    void operator()(void* block) const;
  };

  std::unique_ptr<void, Release> block_{nullptr, Release{0}};
  std::byte* data_ = nullptr;
  size_t size_ = 0;
};

}  // namespace clarify
