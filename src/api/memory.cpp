// Creating buffers, and the calls that all memory objects share.

#include "api/info.hpp"
#include "api/submission.hpp"
#include "api/vendor_calls.hpp"
#include "rules/buffers.hpp"
#include "runtime/timekeeper.hpp"

namespace clarify::api {
namespace {

CreateMemory createBufferWithProperties(cl_context handle, const cl_mem_properties* list, cl_mem_flags flags,
                                        size_t size, void* hostPointer) {
  const auto context = resolve<Context>(handle, "context");
  const rules::Properties properties = rules::readProperties(list, {}, CL_INVALID_PROPERTY);
  rules::checkMemoryFlags(flags);
  rules::checkAllocationSize(size, context->deviceFacts(), CL_INVALID_BUFFER_SIZE);
  rules::checkHostPointer(flags, hostPointer);
  if (const std::shared_ptr<Allocation> allocation = hostPointer ? context->svm().find(hostPointer) : nullptr) {
    rules::checkRange(format("the {} at host_ptr", nameOf(allocation->facts.kind)), allocation->size,
                      static_cast<std::byte*>(hostPointer) - allocation->data, size, CL_INVALID_BUFFER_SIZE);
  }
  return {context,
          {.facts = {.flags = flags, .size = size},
           .hostPointer = hostPointer,
           .properties = copyOfProperties(list, properties)}};
}

CreateMemory createBuffer(cl_context context, cl_mem_flags flags, size_t size, void* hostPointer) {
  return createBufferWithProperties(context, nullptr, flags, size, hostPointer);
}

/// It differs from its successor in OpenCL 3.0 only in the code for a bad property.
CreateMemory createBufferForIntel(cl_context context, const cl_properties* list, cl_mem_flags flags, size_t size,
                                  void* hostPointer) {
  resolve<Context>(context, "context");
  rules::readProperties(list, {}, CL_INVALID_VALUE);
  return createBufferWithProperties(context, list, flags, size, hostPointer);
}

/// NVIDIA's flags only say where its driver is to place the buffer.
CreateMemory createBufferForNvidia(cl_context context, cl_mem_flags flags, cl_bitfield nvidiaFlags, size_t size,
                                   void* hostPointer) {
  constexpr cl_bitfield kOnHostOrPinned = 3;
  CreateMemory creation = createBuffer(context, flags, size, hostPointer);
  rules::checkKnownFlags("flags_NV", nvidiaFlags, kOnHostOrPinned);
  creation.description.facts.nvidiaFlags = nvidiaFlags;
  return creation;
}

CreateMemory createSubBuffer(cl_mem handle, cl_mem_flags flags, cl_buffer_create_type type, const void* description) {
  const auto parent = resolve<Memory>(handle, "buffer");
  rules::checkIsBuffer("buffer", parent->facts());
  if (type != CL_BUFFER_CREATE_TYPE_REGION)
    rules::unknownConstant("buffer_create_type", type, "CL_BUFFER_CREATE_TYPE_REGION").raise();
  rules::requirePointer("buffer_create_info", description != nullptr);
  const auto& region = *static_cast<const cl_buffer_region*>(description);
  const MemoryFacts facts{
      .flags = rules::inheritFlags(flags, parent->facts()), .size = region.size, .isSubBuffer = true};
  rules::checkSubBuffer(parent->facts(), region, parent->context()->deviceFacts());
  return {parent->context(), {.facts = facts, .parent = parent, .offset = region.origin}};
}

std::optional<Info> memoryInfo(const Memory& memory, cl_uint query) {
  const MemoryFacts& facts = memory.facts();
  void* hostPointer = facts.flags & CL_MEM_USE_HOST_PTR ? memory.data() : nullptr;
  switch (query) {
    case CL_MEM_TYPE: return Info::of<cl_mem_object_type>(facts.type);
    case CL_MEM_FLAGS: return Info::of<cl_mem_flags>(facts.flags);
    case CL_MEM_SIZE: return Info::of<size_t>(facts.size);
    case CL_MEM_HOST_PTR: return Info::of<void*>(hostPointer);
    case CL_MEM_MAP_COUNT: return Info::of<cl_uint>(memory.storage().mappings.countOf(&memory));
    case CL_MEM_REFERENCE_COUNT: return Info::of<cl_uint>(referenceCount(memory));
    case CL_MEM_CONTEXT: return Info::handle(memory.context().get());
    case CL_MEM_ASSOCIATED_MEMOBJECT: return Info::handle(memory.parent().get());
    case CL_MEM_OFFSET: return Info::of<size_t>(facts.isSubBuffer ? facts.rootOffset : 0);
    case CL_MEM_USES_SVM_POINTER: return Info::flag(memory.context()->svm().find(hostPointer) != nullptr);
    case CL_MEM_PROPERTIES: return Info::list(memory.properties());
    default: return std::nullopt;
  }
}

auto setDestructorCallback(cl_mem handle, void (*notify)(cl_mem, void*), void* userData) {
  const auto memory = resolve<Memory>(handle, "memobj");
  rules::requirePointer("pfn_notify", notify != nullptr);
  return [=] {
    hasDestructorCallbacks = true;
    // The callback may be deferred, and those of the parent and of the context must still come after it.
    memory->destructorCallbacks().add(
        [=, context = memory->context(), parent = memory->parent()] { notify(handle, userData); });
  };
}

struct EnqueueUnmap : Enqueue {
  void operator()() {
    const auto& [memory, mapping] = *operation->as<Unmap>();
    memory->storage().mappings.remove(mapping.object, mapping.pointer);
    Enqueue::operator()();
  }
};

EnqueueUnmap enqueueUnmap(cl_command_queue queue, cl_mem handle, void* pointer, CLARIFY_EVENT_PARAMETERS) {
  Submission submission(queue, CLARIFY_EVENT_ARGUMENTS);
  const auto memory = submission.memory(handle, "memobj");
  const Mapping mapping = memory->storage().mappings.find(memory.get(), pointer);
  return {submission.command(CL_COMMAND_UNMAP_MEM_OBJECT, Unmap{memory, mapping})};
}

Enqueue enqueueMigrate(cl_command_queue queue, cl_uint count, const cl_mem* handles, cl_mem_migration_flags flags,
                       CLARIFY_EVENT_PARAMETERS) {
  Submission submission(queue, CLARIFY_EVENT_ARGUMENTS);
  rules::checkRequiredList("mem_objects", static_cast<const void*>(handles), "num_mem_objects", count);
  rules::checkMigrationFlags(flags);
  std::vector<std::shared_ptr<Memory>> objects(count);
  for (size_t i = 0; i < count; ++i) objects[i] = submission.memory(handles[i], {"mem_objects", i});
  return submission.command(CL_COMMAND_MIGRATE_MEM_OBJECTS, Migrate{std::move(objects), flags});
}

}  // namespace

void* CreateMemory::operator()() {
  const void* copied = (description.facts.flags & CL_MEM_COPY_HOST_PTR) ? description.hostPointer : nullptr;
  const TimedSpan span(copied ? timekeeperOf(*context) : nullptr, &Timekeeper::workBegan, HostWork::Transfer,
                       Call::current().name(), "", description.facts.size);
  const auto memory = std::make_shared<Memory>(context, std::move(description));
  if (span) span->memoryFilled(span.ticket(), *memory, copied);
  return handOut(memory);
}

void* bufferCreatorOfNvidia() {
  using Function = cl_mem (*)(cl_context, cl_mem_flags, cl_bitfield, size_t, void*, cl_int*);
  return reinterpret_cast<void*>(Boundary<Function, createBufferForNvidia, "clCreateBufferNV", 100>::validateAndCommit);
}

void addMemoryCalls(cl_icd_dispatch& table) {
  CLARIFY_ENTRY(clCreateBuffer, createBuffer);
  CLARIFY_ENTRY(clCreateBufferWithProperties, createBufferWithProperties);
  CLARIFY_EXTENSION_ENTRY(clCreateBufferWithPropertiesINTEL, createBufferForIntel);
  CLARIFY_ENTRY(clCreateSubBuffer, createSubBuffer);
  CLARIFY_ENTRY(clRetainMemObject, retain<Memory, "memobj">);
  CLARIFY_ENTRY(clReleaseMemObject, release<Memory, "memobj">);
  CLARIFY_ENTRY(clGetMemObjectInfo, getInfo<Memory, "memobj", memoryInfo>);
  CLARIFY_ENTRY(clSetMemObjectDestructorCallback, setDestructorCallback);
  CLARIFY_ENTRY(clEnqueueUnmapMemObject, enqueueUnmap);
  CLARIFY_ENTRY(clEnqueueMigrateMemObjects, enqueueMigrate);
}

}  // namespace clarify::api
