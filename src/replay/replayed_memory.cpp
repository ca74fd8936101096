#include "replay/replayed_memory.hpp"

#include <bit>
#include <cstring>

#include "devices/vendor/images.hpp"
#include "observers/capture/image_boxes.hpp"
#include "runtime/sampler.hpp"

namespace clarify::replay {
namespace {

using capture::Block;

constexpr cl_mem_flags kAccessFlags = CL_MEM_READ_WRITE | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY;

vendor::Owned<cl_mem> createImage(const Target& target, const MemoryFacts& facts, cl_mem parent, size_t rowPitch) {
  const cl_image_desc description = vendor::describeImage(facts, parent, rowPitch);
  return Target::create("clCreateImage", target.cl.clCreateImage, target.cl.clReleaseMemObject, target.context.get(),
                        facts.flags & kAccessFlags, &facts.image.format, &description, nullptr);
}

bool hasUsm(const Target& target, AllocationKind kind) {
  const UsmCapabilities& usm = target.facts.usm;
  const std::array capabilities = {cl_bitfield{0}, usm.host, usm.device, usm.shared};
  return target.extensions.clEnqueueMemcpyINTEL && capabilities.at(static_cast<size_t>(kind)) != 0;
}

}  // namespace

ReplayedMemory::ReplayedMemory(const Target& target, const capture::CaptureReader& file, bool leavesGaps)
    : target_(target), cl_(target.cl), file_(file), leavesGaps_(leavesGaps) {
  for (const Block& block : file.description().blocks) {
    places_.push_back(block.isAllocation() ? allocate(block) : create(block));
    if (places_.back().address) blocksByAddress_[block.address] = places_.size() - 1;
  }
  for (const capture::View& view : file.description().views) views_.push_back(createView(view));
}

ReplayedMemory::Place ReplayedMemory::create(const Block& block) const {
  if (block.facts.isImage()) return {createImage(target_, block.facts, nullptr, 0)};
  return {Target::create("clCreateBuffer", cl_.clCreateBuffer, cl_.clReleaseMemObject, target_.context.get(),
                         block.facts.flags & kAccessFlags, block.facts.size, nullptr)};
}

/// The device may lack the kind of memory that was captured. Then another kind stands in for it, or even a buffer.
ReplayedMemory::Place ReplayedMemory::allocate(const Block& block) const {
  using enum AllocationKind;
  const ExtensionCalls& usm = target_.extensions;
  cl_context context = target_.context.get();
  const size_t size = block.facts.size;
  const cl_device_svm_capabilities svm = target_.facts.svm;
  Place place{.kind = hasUsm(target_, block.kind) ? block.kind : svm != 0 ? Svm : Device};
  cl_int code = CL_MEM_OBJECT_ALLOCATION_FAILURE;
  if (place.kind == Svm) {
    const cl_svm_mem_flags offered = kAccessFlags |
                                     (svm & CL_DEVICE_SVM_FINE_GRAIN_BUFFER ? CL_MEM_SVM_FINE_GRAIN_BUFFER : 0) |
                                     (svm & CL_DEVICE_SVM_ATOMICS ? CL_MEM_SVM_ATOMICS : 0);
    if (void* address = cl_.clSVMAlloc(context, block.kind == Svm ? block.facts.flags & offered : 0, size, 0))
      place.address = {static_cast<char*>(address), [&cl = cl_, context](char* old) { cl.clSVMFree(context, old); }};
  } else if (hasUsm(target_, place.kind)) {
    const auto forDevice = place.kind == Device ? usm.clDeviceMemAllocINTEL : usm.clSharedMemAllocINTEL;
    void* address = place.kind == Host ? usm.clHostMemAllocINTEL(context, nullptr, size, 0, &code)
                                       : forDevice(context, target_.device, nullptr, size, 0, &code);
    if (address)
      place.address = {static_cast<char*>(address), [&usm, context](char* old) { usm.clMemFreeINTEL(context, old); }};
  } else if (block.isPointedTo) {
    throw std::runtime_error(
        format("the launch has pointers stored in memory, and {} has neither SVM nor USM", target_.facts.name));
  } else {
    return create({.facts = {.size = size}});
  }
  if (!place.address) vendor::checkCall(format("allocating {} bytes of {}", size, nameOf(place.kind)), code);
  return place;
}

cl_mem ReplayedMemory::createView(const capture::View& view) {
  const MemoryFacts& facts = view.facts;
  const bool isInBuffer = !blockAt(view.block).facts.isImage();
  cl_mem object = places_[view.block].object.get();
  if (isInBuffer && (!facts.isImage() || facts.rootOffset != 0)) {
    const cl_buffer_region region{facts.rootOffset, facts.size};
    derived_.push_back(Target::create("clCreateSubBuffer", cl_.clCreateSubBuffer, cl_.clReleaseMemObject, object,
                                      facts.flags & kAccessFlags, CL_BUFFER_CREATE_TYPE_REGION, &region));
    object = derived_.back().get();
  }
  if (!facts.isImage()) return object;
  const size_t rowPitch = isInBuffer && hasRows(facts.type) ? facts.image.rowPitch : 0;
  return derived_.emplace_back(createImage(target_, facts, object, rowPitch)).get();
}

cl_int ReplayedMemory::setPointer(cl_kernel kernel, cl_uint index, const capture::Argument& argument) {
  const Place& place = places_[argument.index];
  if (place.address) {
    const auto set = place.kind == AllocationKind::Svm ? cl_.clSetKernelArgSVMPointer
                                                       : target_.extensions.clSetKernelArgMemPointerINTEL;
    return set(kernel, index, place.address.get() + argument.number);
  }
  const MemoryFacts rest{.size = blockAt(argument.index).facts.size - argument.number, .rootOffset = argument.number};
  cl_mem object = argument.number == 0 ? place.object.get() : createView({argument.index, rest});
  return cl_.clSetKernelArg(kernel, index, sizeof(cl_mem), static_cast<const void*>(&object));
}

void ReplayedMemory::setArgument(cl_kernel kernel, cl_uint index, const capture::Argument& argument) {
  using Kind = capture::Argument::Kind;
  const auto set = [&](size_t size, const void* value) { return cl_.clSetKernelArg(kernel, index, size, value); };
  const auto setHandle = [&](const void* handle) { return set(sizeof handle, static_cast<const void*>(&handle)); };
  const auto setAny = [&]() -> cl_int {
    switch (argument.kind) {
      case Kind::Value: {
        const std::string bytes = relocated(argument.bytes);
        return set(bytes.size(), bytes.data());
      }
      // Only OpenCL 3.1 takes a size of 0.
      case Kind::NoValue: return set(std::max<size_t>(argument.number, 1), nullptr);
      case Kind::Sampler: {
        const Sampler::Description sampler = Sampler::describe(argument.number);
        samplers_.push_back(Target::create("clCreateSampler", cl_.clCreateSampler, cl_.clReleaseSampler,
                                           target_.context.get(), sampler.normalized, sampler.addressing,
                                           sampler.filter));
        return setHandle(samplers_.back().get());
      }
      case Kind::Block: return setHandle(places_[argument.index].object.get());
      case Kind::View: return setHandle(views_[argument.index]);
      case Kind::Pointer: return setPointer(kernel, index, argument);
      case Kind::StrayPointer: break;
    }
    // In this process the captured address may be that of anything, so the kernel gets one that is never valid.
    constexpr uintptr_t kNowhere = uintptr_t{1} << 62;
    const auto setUsm = target_.extensions.clSetKernelArgMemPointerINTEL;
    return setUsm ? setUsm(kernel, index, std::bit_cast<void*>(kNowhere)) : setHandle(nullptr);
  };
  vendor::checkCall(format("setting argument {}", index), setAny());
}

void ReplayedMemory::declareAllocations(cl_kernel kernel) const {
  const auto declare = [&](cl_kernel_exec_info name, size_t size, const void* value) {
    if (size != 0) vendor::checkCall("clSetKernelExecInfo", cl_.clSetKernelExecInfo(kernel, name, size, value));
  };
  std::vector<void*> svm;
  std::vector<void*> usm;
  for (size_t i = 0; i < places_.size(); ++i) {
    const Place& place = places_[i];
    if (place.address && (blockAt(i).isDeclared || place.kind != blockAt(i).kind))
      (place.kind == AllocationKind::Svm ? svm : usm).push_back(place.address.get());
  }
  declare(CL_KERNEL_EXEC_INFO_SVM_PTRS, svm.size() * sizeof(void*), static_cast<const void*>(svm.data()));
  declare(CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL, usm.size() * sizeof(void*), static_cast<const void*>(usm.data()));
  constexpr std::array kNames = {0, CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL,
                                 CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL,
                                 CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL};
  constexpr cl_bool kYes = CL_TRUE;
  for (const AllocationKind kind : file_.description().indirectKinds) {
    if (hasUsm(target_, kind)) declare(kNames.at(static_cast<size_t>(kind)), sizeof kYes, &kYes);
  }
}

void ReplayedMemory::setArguments(cl_kernel kernel) {
  const std::vector<capture::Argument>& arguments = file_.description().arguments;
  for (cl_uint i = 0; i < arguments.size(); ++i) setArgument(kernel, i, arguments[i]);
  declareAllocations(kernel);
}

std::string ReplayedMemory::relocated(std::string bytes) const {
  for (size_t at = 0; !blocksByAddress_.empty() && at + sizeof(uint64_t) <= bytes.size(); at += sizeof(uint64_t)) {
    uint64_t word = 0;
    std::memcpy(&word, &bytes[at], sizeof word);
    const auto after = blocksByAddress_.upper_bound(word);
    if (after == blocksByAddress_.begin()) continue;
    const auto [address, block] = *std::prev(after);
    if (word - address > blockAt(block).facts.size) continue;
    word = reinterpret_cast<uintptr_t>(places_[block].address.get()) + (word - address);
    std::memcpy(&bytes[at], &word, sizeof word);
  }
  return bytes;
}

void ReplayedMemory::transfer(Direction direction, size_t block, Range range, char* host) const {
  if (range.size() == 0) return;
  const Place& place = places_[block];
  const MemoryFacts& facts = blockAt(block).facts;
  cl_command_queue queue = target_.queue.get();
  const bool isRead = direction == Direction::ToHost;
  const auto either = [&](auto read, auto write, auto... parameters) {
    vendor::checkCall("a transfer",
                      isRead ? read(queue, place.object.get(), CL_TRUE, parameters..., 0, nullptr, nullptr)
                             : write(queue, place.object.get(), CL_TRUE, parameters..., 0, nullptr, nullptr));
  };
  if (place.address) {
    const auto copy =
        place.kind == AllocationKind::Svm ? cl_.clEnqueueSVMMemcpy : target_.extensions.clEnqueueMemcpyINTEL;
    char* device = place.address.get() + range.begin;
    vendor::checkCall("a transfer", copy(queue, CL_TRUE, isRead ? host : device, isRead ? device : host, range.size(),
                                         0, nullptr, nullptr));
  } else if (facts.isImage()) {
    for (const capture::ImageBox& box : capture::boxesOf(facts.image, range)) {
      either(cl_.clEnqueueReadImage, cl_.clEnqueueWriteImage, box.originInCall(facts.type).data(), box.region.data(), 0,
             0, host + box.offset);
    }
  } else {
    either(cl_.clEnqueueReadBuffer, cl_.clEnqueueWriteBuffer, range.begin, range.size(), host);
  }
}

Ranges ReplayedMemory::gapsIn(size_t block, size_t piece) const {
  // Device USM cannot be mapped, so reading it back would be a finding of the replay's own.
  const bool hasFindings = !file_.ending() || !file_.ending()->findings.empty();
  if (!leavesGaps_ || (places_[block].kind == AllocationKind::Device && !hasFindings)) return {};
  Ranges gaps = file_.unwritten(block, piece);
  const size_t unit = blockAt(block).facts.isImage() ? blockAt(block).facts.image.pixelBytes : 1;
  std::erase_if(gaps, [&](const Range& gap) { return gap.begin % unit != 0 || gap.end % unit != 0; });
  return gaps;
}

void ReplayedMemory::loadInputs() {
  for (size_t block = 0; block < places_.size(); ++block) {
    for (size_t piece = 0; piece < pieceCount(blockAt(block)); ++piece) {
      std::string bytes = file_.input(block, piece);
      if (!blockAt(block).facts.isImage()) bytes = relocated(std::move(bytes));
      const size_t start = pieceRange(blockAt(block), piece).begin;
      Ranges gaps = gapsIn(block, piece);
      places_[block].hasGaps |= !gaps.empty();
      hasLeftGaps_ |= !gaps.empty();
      gaps.push_back({bytes.size(), bytes.size()});
      size_t next = 0;
      for (const Range& gap : gaps) {
        transfer(Direction::ToDevice, block, {start + next, start + gap.begin}, bytes.data() + next);
        next = gap.end;
      }
    }
  }
}

/// What was mapped for writing counts as written, so that reading all of the block back is no mistake.
void ReplayedMemory::closeGaps(size_t block) {
  constexpr cl_map_flags kFlags = CL_MAP_READ | CL_MAP_WRITE;
  const Place& place = places_[block];
  const MemoryFacts& facts = blockAt(block).facts;
  cl_command_queue queue = target_.queue.get();
  if (place.address) {
    if (place.kind != AllocationKind::Svm) return;
    vendor::checkCall(
        "a mapping", cl_.clEnqueueSVMMap(queue, CL_TRUE, kFlags, place.address.get(), facts.size, 0, nullptr, nullptr));
    return vendor::checkCall("a mapping", cl_.clEnqueueSVMUnmap(queue, place.address.get(), 0, nullptr, nullptr));
  }
  cl_int code = CL_SUCCESS;
  Size3 region = facts.image.size;
  if (facts.type == CL_MEM_OBJECT_IMAGE1D_ARRAY) std::swap(region[1], region[2]);
  std::array<size_t, 2> pitches{};
  void* mapped = facts.isImage()
                     ? cl_.clEnqueueMapImage(queue, place.object.get(), CL_TRUE, kFlags, Size3().data(), region.data(),
                                             &pitches.front(), &pitches.back(), 0, nullptr, nullptr, &code)
                     : cl_.clEnqueueMapBuffer(queue, place.object.get(), CL_TRUE, kFlags, 0, facts.size, 0, nullptr,
                                              nullptr, &code);
  vendor::checkCall("a mapping", code);
  vendor::checkCall("a mapping", cl_.clEnqueueUnmapMemObject(queue, place.object.get(), mapped, 0, nullptr, nullptr));
}

ReplayedMemory::Results ReplayedMemory::resultsOf(size_t block, size_t piece) {
  if (std::exchange(places_[block].hasGaps, false)) closeGaps(block);
  const Range range = pieceRange(blockAt(block), piece);
  Results results{file_.output(block, piece), std::string(range.size(), '\0')};
  transfer(Direction::ToHost, block, range, results.replayed.data());
  // A byte of a gap that the captured launch has not changed may hold anything.
  const Ranges gaps = gapsIn(block, piece);
  const std::string input = gaps.empty() ? "" : file_.input(block, piece);
  std::string captured = blockAt(block).facts.isImage() ? results.captured : relocated(results.captured);
  for (const Range& gap : gaps) {
    for (size_t at = gap.begin; at < gap.end; ++at) {
      if (results.captured[at] == input[at]) results.replayed[at] = captured[at];
    }
  }
  results.captured = std::move(captured);
  return results;
}

}  // namespace clarify::replay
