#pragma once

#include "observers/capture/description.hpp"
#include "runtime/memory.hpp"

namespace clarify::capture {

/// Gets at the bytes of a launch, wherever its driver has them. The functions throw std::exception.
class MemoryReader {
 public:
  MemoryReader() = default;
  MemoryReader(const MemoryReader&) = delete;
  MemoryReader& operator=(const MemoryReader&) = delete;
  virtual ~MemoryReader() = default;

  /// The range of an image is counted without padding.
  virtual void readObject(Memory& root, Range range, char* to) = 0;
  virtual void readAllocation(Allocation& allocation, Range range, char* to) = 0;
  /// The bytes that nothing has written, as far as that is known.
  virtual Ranges unwrittenIn(const Storage& /*storage*/, Range /*range*/) { return {}; }
};

/// Divides the memory that a launch can reach into the blocks of its capture. The launch must outlive this.
class LaunchMemory {
 public:
  /// Adds the arguments, the blocks and the views to the description. In a context with SVM or USM it reads the
  /// memory, and adds the allocations that are pointed to from there.
  LaunchMemory(const Launch& launch, MemoryReader& reader, Description& description);

  std::string read(size_t block, Range range, MemoryReader& reader) const;
  /// The result is counted from the start of the range.
  Ranges unwrittenIn(size_t block, Range range, MemoryReader& reader) const;
  bool mayBeWritten(size_t block) const { return places_[block].mayBeWritten; }

 private:
  struct Place {
    Memory* root = nullptr;
    std::shared_ptr<Allocation> allocation;
    size_t offset = 0;  ///< In the root.
    bool mayBeWritten = false;
  };

  void addObjects(const Launch& launch, Description& description);
  Argument describe(const clarify::Argument& argument, const Parameter& parameter, Description& description);
  uint32_t blockOf(const std::shared_ptr<Allocation>& allocation, Description& description);
  void followPointers(std::string_view bytes, const SvmHeap& heap, Description& description);

  std::vector<Place> places_;  ///< For each block.
  std::map<const Memory*, std::pair<Argument::Kind, uint32_t>> objects_;
  std::map<const Allocation*, uint32_t> allocations_;
};

}  // namespace clarify::capture
