#include "api/submission.hpp"
#include "protocol/launch_abi.hpp"
#include "rules/buffers.hpp"

namespace clarify::api {
namespace {

Submission onSvmQueue(cl_command_queue queue, CLARIFY_EVENT_PARAMETERS) {
  Submission submission(queue, CLARIFY_EVENT_ARGUMENTS);
  rules::checkHasSvm(std::array{&submission.device().facts()});
  return submission;
}

/// `size` bytes from the pointer must lie in one allocation.
void checkSvmRange(Context& context, ParameterName parameter, const void* pointer, size_t size) {
  const std::optional<size_t> available = context.svm().bytesFrom(pointer);
  if (!available) rules::notSvmPointer(parameter.text(), pointer, CL_INVALID_VALUE).raise();
  rules::checkRange(format("the allocation from {} on", parameter.text()), *available, 0, size);
}

/// For the commands that also take the host's own memory.
Location locationAt(Context& context, const char* parameter, const void* pointer, size_t size) {
  rules::requirePointer(parameter, pointer != nullptr);
  rules::checkHostBox(parameter, lineAt(0), lineOf(size));
  if (context.svm().bytesFrom(pointer).value_or(0) != 0) checkSvmRange(context, parameter, pointer, size);
  return {pointer, lineAt(0)};
}

Origin originForObservers(const Context& context) {
  return {Call::current().name(), context.isObserved() ? CallSite::capture() : CallSite()};
}

void freeAllocation(Context& context, ParameterName parameter, const void* pointer, const Origin& origin) {
  if (!pointer) return;
  const std::shared_ptr<Storage> allocation = context.svm().find(pointer);
  if (!context.svm().remove(pointer)) rules::notSvmPointer(parameter.text(), pointer, CL_INVALID_VALUE).raise();
  if (allocation) context.notify(&Observer::svmFreed, *allocation, origin);
}

AllocateSvm allocate(cl_context handle, cl_svm_mem_flags flags, size_t size, cl_uint alignment) {
  auto context = resolve<Context>(handle, "context");
  rules::checkSvmAllocation(flags, size, alignment, context->deviceFacts());
  return {std::move(context), flags, size, alignment};
}

FreeSvm freeNow(cl_context handle, void* pointer) {
  auto context = resolve<Context>(handle, "context");
  if (pointer && !context->svm().startsAllocation(pointer))
    rules::notSvmPointer("svm_pointer", pointer, CL_INVALID_VALUE).raise();
  return {std::move(context), pointer};
}

Enqueue enqueueFree(cl_command_queue queue, cl_uint count, void** list,
                    void (*freeFunction)(cl_command_queue, cl_uint, void**, void*), void* userData,
                    CLARIFY_EVENT_PARAMETERS) {
  Submission submission = onSvmQueue(queue, CLARIFY_EVENT_ARGUMENTS);
  rules::checkOptionalList("svm_pointers", static_cast<const void*>(list), "num_svm_pointers", count);
  const std::shared_ptr<Context> context = submission.queue().context();
  auto run = [=, origin = originForObservers(*context), pointers = std::vector<void*>(list, list + count)]() mutable {
    if (freeFunction) return freeFunction(queue, count, pointers.data(), userData);
    for (size_t i = 0; i < count; ++i) freeAllocation(*context, {"svm_pointers", i}, pointers[i], origin);
  };
  return submission.command(CL_COMMAND_SVM_FREE, HostTask{std::move(run)});
}

Enqueue enqueueCopy(cl_command_queue queue, cl_bool blocking, void* destination, const void* source, size_t size,
                    CLARIFY_EVENT_PARAMETERS) {
  Submission submission = onSvmQueue(queue, CLARIFY_EVENT_ARGUMENTS);
  const Location to = locationAt(*submission.queue().context(), "dst_ptr", destination, size);
  const Location from = locationAt(*submission.queue().context(), "src_ptr", source, size);
  rules::checkNoOverlap(lineAt(reinterpret_cast<uintptr_t>(source)), lineAt(reinterpret_cast<uintptr_t>(destination)),
                        lineOf(size));
  return submission.command(CL_COMMAND_SVM_MEMCPY, Copy{to, from, lineOf(size)}, blocking);
}

Enqueue enqueueFill(cl_command_queue queue, void* pointer, const void* pattern, size_t patternSize, size_t size,
                    CLARIFY_EVENT_PARAMETERS) {
  Submission submission = onSvmQueue(queue, CLARIFY_EVENT_ARGUMENTS);
  const Location to = locationAt(*submission.queue().context(), "svm_ptr", pointer, size);
  rules::checkFillPattern(pattern, patternSize, reinterpret_cast<uintptr_t>(pointer), size);
  return submission.command(CL_COMMAND_SVM_MEMFILL,
                            Fill{to, lineOf(size), {static_cast<const char*>(pattern), patternSize}});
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

void* AllocateSvm::operator()() const {
  const auto storage =
      std::make_shared<Storage>(Storage::Kind::Svm, AlignedMemory(size, std::max(alignment, kBlockAlignment)));
  context->notify(&Observer::svmAllocated, storage, flags);
  context->svm().add(storage);
  return storage->data;
}

void FreeSvm::operator()() const { freeAllocation(*context, "svm_pointer", pointer, originForObservers(*context)); }

void addSvmCalls(cl_icd_dispatch& table) {
  CLARIFY_ENTRY(clSVMAlloc, allocate);
  CLARIFY_ENTRY(clSVMFree, freeNow);
  CLARIFY_ENTRY(clEnqueueSVMFree, enqueueFree);
  CLARIFY_ENTRY(clEnqueueSVMMemcpy, enqueueCopy);
  CLARIFY_ENTRY(clEnqueueSVMMemFill, enqueueFill);
  CLARIFY_ENTRY(clEnqueueSVMMap, enqueueMap);
  CLARIFY_ENTRY(clEnqueueSVMUnmap, enqueueUnmap);
  CLARIFY_ENTRY(clEnqueueSVMMigrateMem, enqueueMigrate);
}

}  // namespace clarify::api
