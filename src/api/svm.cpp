#include "api/allocations.hpp"
#include "api/recording.hpp"
#include "rules/buffers.hpp"
#include "rules/usm.hpp"

namespace clarify::api {
namespace {

Submission onSvmQueue(cl_command_queue queue, CLARIFY_EVENT_PARAMETERS) {
  Submission submission(queue, CLARIFY_EVENT_ARGUMENTS);
  rules::checkHasSvm(std::array{&submission.device().facts()});
  return submission;
}

/// `size` bytes from the pointer must lie in one allocation.
void checkSvmRange(Context& context, ParameterName parameter, const void* pointer, size_t size) {
  const std::shared_ptr<Allocation> allocation = context.svm().find(pointer);
  if (!allocation && pointer && rules::hasSystemSvm(context.deviceFacts())) return;
  if (!allocation) rules::notSvmPointer(parameter.text(), pointer, CL_INVALID_VALUE).raise();
  rules::checkInAllocation(parameter.text(), allocation->facts, pointer, size);
}

/// Null for a null pointer.
std::shared_ptr<Allocation> allocationToFree(Context& context, ParameterName parameter, const void* pointer) {
  if (!pointer) return nullptr;
  std::shared_ptr<Allocation> allocation = context.svm().find(pointer);
  if (allocation && allocation->data == pointer && !allocation->facts.isUsm()) return allocation;
  Refusal refusal = rules::notSvmPointer(parameter.text(), pointer, CL_INVALID_VALUE);
  if (allocation) refusal.note("it points into the {}", allocation->facts.text());
  if (const std::optional<SvmHeap::Freed> freed = context.svm().findFreed(pointer))
    refusal.note("it points into the {}, which was freed by {}", freed->facts.text(), *freed->facts.freedBy);
  refusal.raise();
}

Allocate allocate(cl_context handle, cl_svm_mem_flags flags, size_t size, cl_uint alignment) {
  auto context = resolve<Context>(handle, "context");
  rules::checkSvmAllocation(flags, size, alignment, context->deviceFacts());
  return {std::move(context), AllocationKind::Svm, flags, size, alignment};
}

Free freeNow(cl_context handle, void* pointer) {
  const auto context = resolve<Context>(handle, "context");
  return {context, allocationToFree(*context, "svm_pointer", pointer)};
}

Enqueue enqueueFree(cl_command_queue queue, cl_uint count, void** list,
                    void (*freeFunction)(cl_command_queue, cl_uint, void**, void*), void* userData,
                    CLARIFY_EVENT_PARAMETERS) {
  Submission submission = onSvmQueue(queue, CLARIFY_EVENT_ARGUMENTS);
  rules::checkOptionalList("svm_pointers", static_cast<const void*>(list), "num_svm_pointers", count);
  const std::shared_ptr<Context> context = submission.queue().context();
  auto run = [=, origin = currentOrigin(), pointers = std::vector<void*>(list, list + count)]() mutable {
    if (freeFunction) return freeFunction(queue, count, pointers.data(), userData);
    for (size_t i = 0; i < count; ++i) {
      if (const auto allocation = allocationToFree(*context, {"svm_pointers", i}, pointers[i]))
        freeAllocation(*context, allocation, origin);
    }
  };
  return submission.command(CL_COMMAND_SVM_FREE, HostTask{std::move(run)});
}

Enqueue enqueueCopy(cl_command_queue queue, cl_bool blocking, void* destination, const void* source, size_t size,
                    CLARIFY_EVENT_PARAMETERS) {
  Submission submission = onSvmQueue(queue, CLARIFY_EVENT_ARGUMENTS);
  return submission.command(CL_COMMAND_SVM_MEMCPY,
                            copyBetweenPointers(*submission.queue().context(), destination, source, size), blocking);
}

Enqueue enqueueCopyWithoutBlocking(cl_command_queue queue, void* destination, const void* source, size_t size,
                                   CLARIFY_EVENT_PARAMETERS) {
  return enqueueCopy(queue, CL_FALSE, destination, source, size, CLARIFY_EVENT_ARGUMENTS);
}

Enqueue enqueueFill(cl_command_queue queue, void* pointer, const void* pattern, size_t patternSize, size_t size,
                    CLARIFY_EVENT_PARAMETERS) {
  Submission submission = onSvmQueue(queue, CLARIFY_EVENT_ARGUMENTS);
  return submission.command(CL_COMMAND_SVM_MEMFILL,
                            fillAtPointer(submission.queue(), "svm_ptr", pointer, pattern, patternSize, size));
}

Enqueue enqueueMap(cl_command_queue queue, cl_bool blocking, cl_map_flags flags, void* pointer, size_t size,
                   CLARIFY_EVENT_PARAMETERS) {
  Submission submission = onSvmQueue(queue, CLARIFY_EVENT_ARGUMENTS);
  rules::checkMapFlags(flags);
  rules::checkNotZero("size", size);
  checkSvmRange(*submission.queue().context(), "svm_ptr", pointer, size);
  return submission.command(CL_COMMAND_SVM_MAP, SvmMap{pointer, size, flags}, blocking);
}

Enqueue enqueueUnmap(cl_command_queue queue, void* pointer, CLARIFY_EVENT_PARAMETERS) {
  Submission submission = onSvmQueue(queue, CLARIFY_EVENT_ARGUMENTS);
  checkSvmRange(*submission.queue().context(), "svm_ptr", pointer, 0);
  return submission.command(CL_COMMAND_SVM_UNMAP, SvmUnmap{pointer});
}

Enqueue enqueueMigrate(cl_command_queue queue, cl_uint count, const void** pointers, const size_t* sizes,
                       cl_mem_migration_flags flags, CLARIFY_EVENT_PARAMETERS) {
  Submission submission = onSvmQueue(queue, CLARIFY_EVENT_ARGUMENTS);
  rules::checkRequiredList("svm_pointers", static_cast<const void*>(pointers), "num_svm_pointers", count);
  rules::checkMigrationFlags(flags);
  for (size_t i = 0; i < count; ++i)
    checkSvmRange(*submission.queue().context(), {"svm_pointers", i}, pointers[i], sizes ? sizes[i] : 0);
  return submission.command(CL_COMMAND_SVM_MIGRATE_MEM, NoAction());
}

}  // namespace

void addSvmCalls(cl_icd_dispatch& table) {
  CLARIFY_ENTRY(clSVMAlloc, allocate);
  CLARIFY_ENTRY(clSVMFree, freeNow);
  CLARIFY_ENTRY(clEnqueueSVMFree, enqueueFree);
  CLARIFY_ENTRY(clEnqueueSVMMemcpy, enqueueCopy);
  CLARIFY_ENTRY(clEnqueueSVMMemFill, enqueueFill);
  CLARIFY_ENTRY(clEnqueueSVMMap, enqueueMap);
  CLARIFY_ENTRY(clEnqueueSVMUnmap, enqueueUnmap);
  CLARIFY_ENTRY(clEnqueueSVMMigrateMem, enqueueMigrate);
  CLARIFY_EXTENSION_ENTRY(clCommandSVMMemcpyKHR, kRecorded<enqueueCopyWithoutBlocking>);
  CLARIFY_EXTENSION_ENTRY(clCommandSVMMemFillKHR, kRecorded<enqueueFill>);
}

}  // namespace clarify::api
