// cl_intel_unified_shared_memory. Its kernel arguments are set in kernel.cpp.

#include "rules/usm.hpp"

#include "api/allocations.hpp"
#include "api/info.hpp"
#include "runtime/timekeeper.hpp"

namespace clarify::api {
namespace {

Allocate allocate(AllocationKind kind, cl_context contextHandle, cl_device_id deviceHandle, const cl_properties* list,
                  size_t size, size_t alignment) {
  auto context = resolve<Context>(contextHandle, "context");
  std::shared_ptr<Device> device;
  if (deviceHandle || kind == AllocationKind::Device) {
    resolveDeviceIn(context->devices(), "context", deviceHandle, "device");
    device = resolve<Device>(deviceHandle, "device");
  }
  const std::array<const DeviceFacts*, 1> named = {device ? &device->facts() : nullptr};
  const cl_bitfield flags =
      rules::checkUsmAllocation(kind, list, size, alignment, device ? Devices(named) : context->deviceFacts());
  return {std::move(context), kind, flags, size, alignment, std::move(device)};
}

Allocate allocateOnHost(cl_context context, const cl_properties* list, size_t size, cl_uint alignment) {
  return allocate(AllocationKind::Host, context, nullptr, list, size, alignment);
}

template <AllocationKind kKind>
Allocate allocateFor(cl_context context, cl_device_id device, const cl_properties* list, size_t size,
                     cl_uint alignment) {
  return allocate(kKind, context, device, list, size, alignment);
}

Free freeNow(cl_context handle, void* pointer) {
  auto context = resolve<Context>(handle, "context");
  if (!pointer) return {std::move(context)};
  std::shared_ptr<Allocation> allocation = context->svm().find(pointer);
  if (allocation && allocation->data == pointer && allocation->facts.isUsm())
    return {std::move(context), std::move(allocation)};
  const std::optional<SvmHeap::Freed> freed = context->svm().findFreed(pointer);
  if (freed && freed->facts.start == pointer) rules::freedAllocation("ptr", freed->facts).raise();
  rules::notUsmPointer(pointer, allocation ? &allocation->facts : nullptr).raise();
}

struct BlockingFree : Free {
  void operator()() const {
    if (!allocation) return;
    const EventList users = context->svm().usersOf(*allocation);
    const Origin call = currentOrigin();
    for (const std::shared_ptr<Event>& user : users) user->queue()->flush();
    if (isInCallback(CallbackKind::Event) && !std::ranges::all_of(users, &Event::isFinished))
      return freeAfter(users, call);
    const TimedSpan span(users.empty() ? nullptr : timekeeperOf(*context), &Timekeeper::waitBegan, call.call, nullptr,
                         users);
    for (const std::shared_ptr<Event>& user : users) {
      if (!user->isFinished()) user->wait(call.call);
    }
    if (!freeAllocation(*context, allocation, call, /*hasWaited=*/true))
      rules::freedAllocation("ptr", allocation->facts).raise();
  }

  /// SYCL's runtime frees in callbacks, and the thread that runs one may be the only one to run those commands.
  void freeAfter(const EventList& users, const Origin& call) const {
    const auto left = std::make_shared<std::atomic<size_t>>(users.size());
    for (const std::shared_ptr<Event>& user : users) {
      user->addCallback(CL_COMPLETE, [*this, call, left](cl_int /*status*/) {
        if (--*left == 0) freeAllocation(*context, allocation, call, /*hasWaited=*/true);
      });
    }
  }
};

BlockingFree freeAfterWaiting(cl_context context, void* pointer) { return {freeNow(context, pointer)}; }

cl_unified_shared_memory_type_intel typeOf(AllocationKind kind) {
  if (kind == AllocationKind::Host) return CL_MEM_TYPE_HOST_INTEL;
  return kind == AllocationKind::Device ? CL_MEM_TYPE_DEVICE_INTEL : CL_MEM_TYPE_SHARED_INTEL;
}

/// A null allocation stands for any other memory.
Info allocationInfo(const Allocation* usm, cl_uint query) {
  switch (query) {
    case CL_MEM_ALLOC_TYPE_INTEL:
      return Info::of<cl_unified_shared_memory_type_intel>(usm ? typeOf(usm->facts.kind) : CL_MEM_TYPE_UNKNOWN_INTEL);
    case CL_MEM_ALLOC_BASE_PTR_INTEL: return Info::of<void*>(usm ? usm->data : nullptr);
    case CL_MEM_ALLOC_SIZE_INTEL: return Info::of<size_t>(usm ? usm->size : 0);
    case CL_MEM_ALLOC_DEVICE_INTEL: return Info::handle(usm ? usm->device.get() : nullptr);
    case CL_MEM_ALLOC_FLAGS_INTEL: return Info::of<cl_mem_alloc_flags_intel>(usm ? usm->flags : 0);
    default: rules::unknownQuery(query).raise();
  }
}

Answer getAllocationInfo(cl_context context, const void* pointer, cl_uint query, size_t capacity, void* value,
                         size_t* size) {
  const std::shared_ptr<Allocation> found = resolve<Context>(context, "context")->svm().find(pointer);
  const bool isInUsm = found && found->facts.isUsm() && pointer != found->data + found->size;
  return {allocationInfo(isInUsm ? found.get() : nullptr, query), query, capacity, value, size};
}

Submission onUsmQueue(cl_command_queue queue, CLARIFY_EVENT_PARAMETERS) {
  Submission submission(queue, CLARIFY_EVENT_ARGUMENTS);
  rules::checkHasUsm(std::array{&submission.device().facts()});
  return submission;
}

Enqueue enqueueCopy(cl_command_queue queue, cl_bool blocking, void* destination, const void* source, size_t size,
                    CLARIFY_EVENT_PARAMETERS) {
  Submission submission = onUsmQueue(queue, CLARIFY_EVENT_ARGUMENTS);
  return submission.command(CL_COMMAND_MEMCPY_INTEL,
                            copyBetweenPointers(*submission.queue().context(), destination, source, size), blocking);
}

Enqueue enqueueFill(cl_command_queue queue, void* pointer, const void* pattern, size_t patternSize, size_t size,
                    CLARIFY_EVENT_PARAMETERS) {
  Submission submission = onUsmQueue(queue, CLARIFY_EVENT_ARGUMENTS);
  return submission.command(CL_COMMAND_MEMFILL_INTEL,
                            fillAtPointer(submission.queue(), "dst_ptr", pointer, pattern, patternSize, size));
}

Enqueue enqueueMemset(cl_command_queue queue, void* pointer, cl_int value, size_t size, CLARIFY_EVENT_PARAMETERS) {
  const auto byte = static_cast<cl_uchar>(value);
  return enqueueFill(queue, pointer, &byte, sizeof byte, size, CLARIFY_EVENT_ARGUMENTS);
}

/// Migrations and advice are hints, so they only order other commands.
Enqueue enqueueHint(cl_command_type type, Submission submission, const void* pointer, size_t size) {
  allocationAt(*submission.queue().context(), "ptr", pointer, size);
  return submission.command(type, NoAction());
}

Enqueue enqueueMigrate(cl_command_queue queue, const void* pointer, size_t size, cl_mem_migration_flags flags,
                       CLARIFY_EVENT_PARAMETERS) {
  Submission submission = onUsmQueue(queue, CLARIFY_EVENT_ARGUMENTS);
  rules::checkMigrationFlags(flags);
  return enqueueHint(CL_COMMAND_MIGRATEMEM_INTEL, std::move(submission), pointer, size);
}

Enqueue enqueueAdvice(cl_command_queue queue, const void* pointer, size_t size, cl_mem_advice_intel advice,
                      CLARIFY_EVENT_PARAMETERS) {
  Submission submission = onUsmQueue(queue, CLARIFY_EVENT_ARGUMENTS);
  if (advice != 0) rules::unknownConstant("advice", advice, "0, since the extension defines no advice").raise();
  return enqueueHint(CL_COMMAND_MEMADVISE_INTEL, std::move(submission), pointer, size);
}

}  // namespace

void addUsmCalls(cl_icd_dispatch& /*table*/) {
  CLARIFY_EXTENSION_ENTRY(clHostMemAllocINTEL, allocateOnHost);
  CLARIFY_EXTENSION_ENTRY(clDeviceMemAllocINTEL, allocateFor<AllocationKind::Device>);
  CLARIFY_EXTENSION_ENTRY(clSharedMemAllocINTEL, allocateFor<AllocationKind::Shared>);
  CLARIFY_EXTENSION_ENTRY(clMemFreeINTEL, freeNow);
  CLARIFY_EXTENSION_ENTRY(clMemBlockingFreeINTEL, freeAfterWaiting);
  CLARIFY_EXTENSION_ENTRY(clGetMemAllocInfoINTEL, getAllocationInfo);
  CLARIFY_EXTENSION_ENTRY(clEnqueueMemcpyINTEL, enqueueCopy);
  CLARIFY_EXTENSION_ENTRY(clEnqueueMemFillINTEL, enqueueFill);
  CLARIFY_EXTENSION_ENTRY(clEnqueueMemsetINTEL, enqueueMemset);
  CLARIFY_EXTENSION_ENTRY(clEnqueueMigrateMemINTEL, enqueueMigrate);
  CLARIFY_EXTENSION_ENTRY(clEnqueueMemAdviseINTEL, enqueueAdvice);
}

}  // namespace clarify::api
