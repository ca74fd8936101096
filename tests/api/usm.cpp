#include <future>
#include <thread>

#include "extensions.hpp"

namespace {

class Usm : public ExtensionTest {
 protected:
  static constexpr size_t kCount = 100;
  static constexpr size_t kBytes = kCount * sizeof(int);

  int* onHost() { return static_cast<int*>(cl.clHostMemAllocINTEL(context, nullptr, kBytes, 0, MustSucceed())); }
  int* onDevice() {
    return static_cast<int*>(cl.clDeviceMemAllocINTEL(context, device, nullptr, kBytes, 0, MustSucceed()));
  }
  int* shared() {
    return static_cast<int*>(cl.clSharedMemAllocINTEL(context, device, nullptr, kBytes, 0, MustSucceed()));
  }

  std::vector<int> contents(const int* cells) {
    std::vector<int> values(kCount);
    OK(cl.clEnqueueMemcpyINTEL(queue, CL_TRUE, values.data(), cells, kBytes, NO_EVENTS));
    return values;
  }

  template <class Value>
  Value about(const void* pointer, cl_uint query) {
    return info<Value>(cl.clGetMemAllocInfoINTEL, context, pointer, query);
  }

  /// A kernel that sets the first element of `result`, and reaches `cells` only through a struct.
  cl_kernel chasing(int* cells, int* result) {
    cl_kernel kernel = kernelOf(build(R"(typedef struct { ulong cells; } Box;
        kernel void k(Box box, global int* result) { *result = *(global int*)box.cells = 5; })"),
                                cells);
    OK(cl.clSetKernelArgMemPointerINTEL(kernel, 1, result));
    const cl_bool yes = CL_TRUE;
    OK(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL, sizeof yes, &yes));
    return kernel;
  }
};

TEST_F(Usm, KernelsUseEachKindThroughAnyPointerIntoIt) {
  cl_kernel kernel = kernelOf(build(R"(kernel void k(global int* middle, global int* end, global int* none) {
      int i = get_global_id(0);
      middle[i - 50] += i + (none ? 1000 : 0) + (end - middle); })"));
  std::vector<int> expected = counting<int>(kCount, 57);
  for (int* cells : {onHost(), onDevice(), shared()}) {
    const int seven = 7;
    OK(cl.clEnqueueMemFillINTEL(queue, cells, &seven, sizeof seven, kBytes, NO_EVENTS));
    OK(cl.clSetKernelArgMemPointerINTEL(kernel, 0, cells + 50));
    OK(cl.clSetKernelArgMemPointerINTEL(kernel, 1, cells + kCount));
    OK(cl.clSetKernelArgMemPointerINTEL(kernel, 2, nullptr));
    launch(kernel, {kCount});
    EXPECT_EQ(contents(cells), expected);
    OK(cl.clMemFreeINTEL(context, cells));
  }
}

TEST_F(Usm, ArgumentsInOneAllocationMayOverlap) {
  int* cells = shared();
  std::fill_n(cells, kCount, 1);
  cl_kernel kernel = kernelOf(build(R"(kernel void k(global int* to, global const int* from) {
      for (int i = 0; i < 99; ++i) to[i] = from[i] + 1; })"));
  OK(cl.clSetKernelArgMemPointerINTEL(kernel, 0, cells + 1));
  OK(cl.clSetKernelArgMemPointerINTEL(kernel, 1, cells));
  launch(kernel, {1});
  EXPECT_EQ(contents(cells), counting<int>(kCount, 1));
}

TEST_F(Usm, QueriesDescribeTheAllocationAroundAPointer) {
  const cl_bitfield flags = CL_MEM_ALLOC_INITIAL_PLACEMENT_HOST_INTEL;
  auto* cells = static_cast<char*>(cl.clSharedMemAllocINTEL(
      context, device, list<cl_properties>({CL_MEM_ALLOC_FLAGS_INTEL, flags, 0}), 10, 128, MustSucceed()));
  EXPECT_EQ(reinterpret_cast<uintptr_t>(cells) % 128, 0);
  EXPECT_EQ(about<cl_uint>(cells + 9, CL_MEM_ALLOC_TYPE_INTEL), CL_MEM_TYPE_SHARED_INTEL);
  EXPECT_EQ(about<void*>(cells + 9, CL_MEM_ALLOC_BASE_PTR_INTEL), cells);
  EXPECT_EQ(about<size_t>(cells + 9, CL_MEM_ALLOC_SIZE_INTEL), 10);
  EXPECT_EQ(about<cl_device_id>(cells, CL_MEM_ALLOC_DEVICE_INTEL), device);
  EXPECT_EQ(about<cl_bitfield>(cells, CL_MEM_ALLOC_FLAGS_INTEL), flags);
  EXPECT_EQ(about<cl_device_id>(onHost(), CL_MEM_ALLOC_DEVICE_INTEL), nullptr);
  EXPECT_EQ(about<cl_uint>(onDevice(), CL_MEM_ALLOC_TYPE_INTEL), CL_MEM_TYPE_DEVICE_INTEL);
  for (const void* other : std::initializer_list<const void*>{cells + 10, data, nullptr})
    EXPECT_EQ(about<cl_uint>(other, CL_MEM_ALLOC_TYPE_INTEL), CL_MEM_TYPE_UNKNOWN_INTEL);
}

TEST_F(Usm, CommandsHaveTheirOwnTypes) {
  int* cells = shared();
  std::array<cl_event, 4> events{};
  OK(cl.clEnqueueMemsetINTEL(queue, cells, 0x101, kBytes, 0, nullptr, events.data()));
  OK(cl.clEnqueueMigrateMemINTEL(queue, cells, kBytes, 0, 0, nullptr, &events[1]));
  OK(cl.clEnqueueMemAdviseINTEL(queue, cells, kBytes, 0, 0, nullptr, &events[2]));
  int* copy = onDevice();
  OK(cl.clEnqueueMemcpyINTEL(queue, CL_FALSE, copy, cells, kBytes, 0, nullptr, &events[3]));
  EXPECT_THAT(contents(copy), Each(0x01010101));
  std::vector<cl_uint> types;
  types.reserve(std::size(events));
  for (cl_event event : events) types.push_back(info<cl_uint>(clGetEventInfo, own(event), CL_EVENT_COMMAND_TYPE));
  EXPECT_THAT(types, ElementsAre(CL_COMMAND_MEMFILL_INTEL, CL_COMMAND_MIGRATEMEM_INTEL, CL_COMMAND_MEMADVISE_INTEL,
                                 CL_COMMAND_MEMCPY_INTEL));
}

TEST_F(Usm, BuffersAreTransferredToAndFromIt) {
  int* cells = onDevice();
  cl_mem other =
      own(cl.clCreateBufferWithPropertiesINTEL(context, list<cl_properties>({0}), 0, kBytes, nullptr, MustSucceed()));
  OK(clEnqueueReadBuffer(queue, bufferOf(counting<int>(kCount)), CL_FALSE, 0, kBytes, cells, NO_EVENTS));
  OK(clEnqueueWriteBuffer(queue, other, CL_FALSE, 0, kBytes, cells, NO_EVENTS));
  EXPECT_EQ(read(other), counting<int>(kCount));
}

TEST_F(Usm, BlockingFreeWaitsForTheCommandsThatMayUseItAndNoOthers) {
  int* cells = onDevice();
  int* result = shared();
  cl_event gate = newUserEvent();
  OK(clEnqueueBarrierWithWaitList(queue, 1, &gate, nullptr));
  launch(chasing(cells, result), {1});
  OK(cl.clMemBlockingFreeINTEL(context, onHost()));
  const auto opening = std::async(std::launch::async, [&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    clSetUserEventStatus(gate, CL_COMPLETE);
  });
  OK(cl.clMemBlockingFreeINTEL(context, cells));
  EXPECT_EQ(*result, 5);
  opening.wait();
}

TEST_F(Usm, BlockingFreeInACallbackIsPutOff) {
  int* cells = onDevice();
  cl_event gate = newUserEvent();
  OK(clEnqueueBarrierWithWaitList(queue, 1, &gate, nullptr));
  cl_event launched = launch(chasing(cells, shared()), {1});
  std::function<void()> action = [&] { cl.clMemBlockingFreeINTEL(context, cells); };
  cl_event trigger = newUserEvent();
  const auto call = [](cl_event, cl_int, void* function) { (*static_cast<std::function<void()>*>(function))(); };
  OK(clSetEventCallback(trigger, CL_COMPLETE, call, &action));
  OK(clSetUserEventStatus(trigger, CL_COMPLETE));
  EXPECT_EQ(about<size_t>(cells, CL_MEM_ALLOC_SIZE_INTEL), kBytes);
  OK(clSetUserEventStatus(gate, CL_COMPLETE));
  OK(clWaitForEvents(1, &launched));
  while (about<size_t>(cells, CL_MEM_ALLOC_SIZE_INTEL) != 0) std::this_thread::yield();
}

TEST_F(Usm, RefusalsOfAllocations) {
  const auto allocate = [&](std::vector<cl_properties> properties, size_t bytes, cl_uint alignment) {
    return cl.clDeviceMemAllocINTEL(context, device, properties.data(), bytes, alignment, &error);
  };
  REFUSED(INVALID_BUFFER_SIZE, "zero-size", allocate({0}, 0, 0));
  REFUSED(INVALID_BUFFER_SIZE, "allocation-too-large", allocate({0}, SIZE_MAX, 0));
  REFUSED(INVALID_VALUE, "bad-usm-alignment", allocate({0}, 4, 256));
  REFUSED(INVALID_PROPERTY, "bad-property", allocate({7, 1, 0}, 4, 0));
  REFUSED(INVALID_PROPERTY, "unknown-flags",
          allocate({CL_MEM_ALLOC_FLAGS_INTEL, CL_MEM_ALLOC_INITIAL_PLACEMENT_HOST_INTEL, 0}, 4, 0));
  REFUSED(
      INVALID_PROPERTY, "conflicting-flags",
      cl.clSharedMemAllocINTEL(context, nullptr, list<cl_properties>({CL_MEM_ALLOC_FLAGS_INTEL, 6, 0}), 4, 0, &error));
  REFUSED(INVALID_DEVICE, "null-handle", cl.clDeviceMemAllocINTEL(context, nullptr, nullptr, 4, 0, &error));
  REFUSED(INVALID_VALUE, "bad-property",
          cl.clCreateBufferWithPropertiesINTEL(context, list<cl_properties>({7, 1, 0}), 0, 4, nullptr, &error));

  int* cells = onDevice();
  REFUSED(INVALID_VALUE, "not-usm-pointer", cl.clMemFreeINTEL(context, data));
  REFUSED(INVALID_VALUE, "not-usm-pointer", cl.clMemBlockingFreeINTEL(context, cells + 1));
  OK(cl.clMemFreeINTEL(context, nullptr));
  OK(cl.clMemFreeINTEL(context, cells));
  REFUSED(INVALID_VALUE, "freed-allocation", cl.clMemBlockingFreeINTEL(context, cells));
}

TEST_F(Usm, RefusalsOfCommands) {
  int* cells = onDevice();
  const auto copy = [&](void* to, const void* from, size_t bytes) {
    return cl.clEnqueueMemcpyINTEL(queue, CL_TRUE, to, from, bytes, NO_EVENTS);
  };
  REFUSED(INVALID_VALUE, "null-parameter", copy(nullptr, cells, 4));
  REFUSED(INVALID_VALUE, "range-out-of-bounds", copy(cells + 1, data, kBytes));
  REFUSED(INVALID_VALUE, "range-out-of-bounds", copy(data, cells + kCount - 1, 5));
  REFUSED(MEM_COPY_OVERLAP, "copy-overlap", copy(cells + 1, cells, 8));
  REFUSED(INVALID_VALUE, "range-out-of-bounds", clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 1024, cells, NO_EVENTS));
  REFUSED(INVALID_VALUE, "bad-fill-pattern", cl.clEnqueueMemFillINTEL(queue, cells + 1, data, 8, 8, NO_EVENTS));
  REFUSED(INVALID_VALUE, "unknown-flags", cl.clEnqueueMigrateMemINTEL(queue, cells, 4, 64, NO_EVENTS));
  REFUSED(INVALID_VALUE, "unknown-constant", cl.clEnqueueMemAdviseINTEL(queue, cells, 4, 1, NO_EVENTS));
  cl_kernel kernel = kernelOf(build("kernel void k(ulong number) {}"));
  REFUSED(INVALID_ARG_VALUE, "argument-kind", cl.clSetKernelArgMemPointerINTEL(kernel, 0, cells));
  REFUSED(INVALID_ARG_INDEX, "argument-index", cl.clSetKernelArgMemPointerINTEL(kernel, 1, cells));
  REFUSED(INVALID_VALUE, "query-size", clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL, 3, data));
}

}  // namespace
