#pragma once

#include "observers/capture/capture_file.hpp"
#include "replay/target.hpp"

namespace clarify::replay {

/// The memory objects, allocations and samplers of a capture, made again on the target.
class ReplayedMemory {
 public:
  /// With `leavesGaps`, the bytes that nothing had written stay so, for `check` to find a use of them.
  ReplayedMemory(const Target& target, const capture::CaptureReader& file, bool leavesGaps);

  void loadInputs();
  void setArguments(cl_kernel kernel);
  /// Whether some inputs were left unwritten.
  bool hasLeftGaps() const { return hasLeftGaps_; }

  struct Results {
    std::string captured;
    std::string replayed;
  };
  /// One piece of a block, as both launches have left it. The captured pointers are changed to the new addresses.
  Results resultsOf(size_t block, size_t piece);

 private:
  /// One of `object` and `address` is set.
  struct Place {
    vendor::Owned<cl_mem> object{nullptr, nullptr};
    std::shared_ptr<char> address;
    AllocationKind kind = AllocationKind::Svm;
    bool hasGaps = false;
  };
  enum class Direction : uint8_t { ToDevice, ToHost };

  const capture::Block& blockAt(size_t index) const { return file_.description().blocks[index]; }
  Place create(const capture::Block& block) const;
  Place allocate(const capture::Block& block) const;
  cl_mem createView(const capture::View& view);
  void setArgument(cl_kernel kernel, cl_uint index, const capture::Argument& argument);
  cl_int setPointer(cl_kernel kernel, cl_uint index, const capture::Argument& argument);
  void declareAllocations(cl_kernel kernel) const;
  std::string relocated(std::string bytes) const;
  Ranges gapsIn(size_t block, size_t piece) const;
  void transfer(Direction direction, size_t block, Range range, char* host) const;
  void closeGaps(size_t block);

  const Target& target_;
  const vendor::OpenCl& cl_;
  const capture::CaptureReader& file_;
  bool leavesGaps_;
  bool hasLeftGaps_ = false;
  std::vector<Place> places_;
  std::map<uint64_t, size_t> blocksByAddress_;
  std::vector<vendor::Owned<cl_mem>> derived_;
  std::vector<cl_mem> views_;
  std::vector<vendor::Owned<cl_sampler>> samplers_;
};

}  // namespace clarify::replay
