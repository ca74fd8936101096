#include "api/allocations.hpp"

#include "protocol/launch_abi.hpp"
#include "rules/buffers.hpp"
#include "rules/usm.hpp"

namespace clarify::api {
namespace {

Location locationAt(Context& context, const char* parameter, const void* pointer, size_t size) {
  rules::requirePointer(parameter, pointer != nullptr);
  rules::checkHostBox(parameter, lineAt(0), lineOf(size));
  Location location(pointer, lineAt(0));
  location.allocation = allocationAt(context, parameter, pointer, size);
  return location;
}

bool canProvide(const DeviceFacts& device, const Allocate& request) {
  if (request.kind != AllocationKind::Svm) return rules::hasUsm(device, request.kind);
  const cl_device_svm_capabilities needed = rules::svmCapabilitiesFor(request.flags);
  return (device.svm & needed) == needed;
}

/// Clarify's own devices can reach what another driver allocates for the host, but not the other way round.
std::shared_ptr<Device> providerOf(const Allocate& request) {
  if (request.device) return request.device->facts().isBridged ? request.device : nullptr;
  for (const std::shared_ptr<Device>& device : request.context->devices()) {
    if (device->facts().isBridged && canProvide(device->facts(), request)) return device;
  }
  return nullptr;
}

std::shared_ptr<Allocation> makeAllocation(const Allocate& request) {
  std::shared_ptr<Device> provider = providerOf(request);
  if (!provider) {
    return std::make_shared<Allocation>(
        request.kind, AlignedMemory(request.size, std::max(request.alignment, kBlockAlignment)), currentOrigin());
  }
  std::unique_ptr<DriverMemory> memory =
      provider->allocateInDriver(request.kind, request.size, request.alignment, request.flags);
  auto allocation = std::make_shared<Allocation>(request.kind, memory->address(), request.size, currentOrigin());
  allocation->provider = std::move(provider);
  allocation->inDriver = std::move(memory);
  return allocation;
}

}  // namespace

void* Allocate::operator()() const {
  const bool isOnDevice = kind == AllocationKind::Device;
  if (isOnDevice) rules::checkMemoryIsLeft(size, context->allocatedBytes(), context->deviceFacts());
  const std::shared_ptr<Allocation> allocation = makeAllocation(*this);
  allocation->flags = flags;
  allocation->device = device;
  context->notify(&Observer::allocated, allocation);
  context->svm().add(allocation);
  if (isOnDevice) context->allocatedBytes() += size;
  return allocation->data;
}

bool freeAllocation(Context& context, const std::shared_ptr<Allocation>& allocation, const Origin& call,
                    bool hasWaited) {
  if (!context.svm().remove(allocation, call, /*quarantines=*/context.isObserved())) return false;
  if (allocation->facts.kind == AllocationKind::Device) context.allocatedBytes() -= allocation->size;
  context.notify(&Observer::freed, *allocation, call, hasWaited);
  return true;
}

void Free::operator()() const {
  // Another thread may have freed it since the call was validated.
  if (allocation && !freeAllocation(*context, allocation, currentOrigin()))
    rules::freedAllocation("the pointer", allocation->facts).raise();
}

std::shared_ptr<Allocation> allocationAt(Context& context, std::string_view parameter, const void* pointer,
                                         size_t size) {
  const SvmHeap& heap = context.svm();
  if (heap.isUnused()) return nullptr;
  std::shared_ptr<Allocation> allocation = heap.find(pointer);
  if (!allocation) {
    const std::optional<SvmHeap::Freed> freed = context.isObserved() ? heap.findFreed(pointer) : std::nullopt;
    if (freed && freed->quarantined) rules::freedAllocation(parameter, freed->facts).raise();
    return nullptr;
  }
  // Only Clarify's own allocations are sure to have padding. After another driver's, the host's memory may start.
  if (pointer == allocation->data + allocation->size && !allocation->owned.data()) return nullptr;
  rules::checkInAllocation(parameter, allocation->facts, pointer, size);
  return allocation;
}

Copy copyBetweenPointers(Context& context, void* destination, const void* source, size_t size) {
  Copy copy{locationAt(context, "dst_ptr", destination, size), locationAt(context, "src_ptr", source, size),
            lineOf(size)};
  rules::checkNoOverlap(lineAt(reinterpret_cast<uintptr_t>(source)), lineAt(reinterpret_cast<uintptr_t>(destination)),
                        copy.region);
  return copy;
}

Fill fillAtPointer(const Queue& queue, const char* parameter, void* pointer, const void* pattern, size_t patternSize,
                   size_t size) {
  Location to = locationAt(*queue.context(), parameter, pointer, size);
  rules::checkFillPattern(pattern, patternSize, reinterpret_cast<uintptr_t>(pointer), size);
  if (to.allocation) to.allocation->checkReachableFrom(*queue.device(), [&] { return parameter; });
  return {std::move(to), lineOf(size), {static_cast<const char*>(pattern), patternSize}};
}

}  // namespace clarify::api
