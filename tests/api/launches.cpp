#include <sched.h>

#include "refusals.hpp"

namespace {

class Launches : public Refusals {
 protected:
  size_t subGroupInfo(cl_kernel kernel, cl_kernel_sub_group_info query, size_t input = 0) {
    return info<size_t>(clGetKernelSubGroupInfo, kernel, device, query, sizeof input, &input);
  }

  /// The command fails while it runs, since the pointer is not SVM.
  cl_event enqueueFailure() {
    cl_event event = nullptr;
    testing::internal::CaptureStderr();
    OK(clEnqueueSVMFree(queue, 1, &data, nullptr, nullptr, 0, nullptr, &event));
    while (info<cl_int>(clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS) > CL_COMPLETE) sched_yield();
    testing::internal::GetCapturedStderr();
    return own(event);
  }
};

TEST_F(Launches, EveryRefusalNamesTheKernel) {
  cl_kernel kernel = clCreateKernel(build("kernel void spread() {}"), "spread", MustSucceed());
  cl_context other = own(clCreateContext(nullptr, 1, &device, nullptr, nullptr, MustSucceed()));
  cl_event foreign = own(clCreateUserEvent(other, MustSucceed()));
  const auto firstLine = [&](cl_uint waitCount, const cl_event* waitList) {
    EXPECT_NE(clEnqueueTask(queue, kernel, waitCount, waitList, nullptr), CL_SUCCESS);
    const std::string report = takeReports();
    return report.substr(0, report.find('\n'));
  };
  EXPECT_EQ(firstLine(1, &foreign),
            "error[context-mismatch]: event_wait_list[0] belongs to another context than command_queue, in a launch "
            "of 'spread'");
  EXPECT_THAT(firstLine(1, nullptr), HasSubstr("'spread'"));
  OK(clReleaseKernel(kernel));
  EXPECT_THAT(firstLine(0, nullptr), HasSubstr("already released, in a launch of 'spread'"));
}

TEST_F(Launches, FailedCommandFailsTheNextWaitOnce) {
  enqueueFailure();
  REFUSED(OUT_OF_RESOURCES, "awaited-event-failed", clFinish(queue));
  OK(clFinish(queue));

  enqueueFailure();
  REFUSED(OUT_OF_RESOURCES, "awaited-event-failed", clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 4, data, NO_EVENTS));

  enqueueFailure();
  cl_event later = nullptr;
  OK(clEnqueueMarker(queue, &later));
  own(later);
  REFUSED(OUT_OF_RESOURCES, "awaited-event-failed", clWaitForEvents(1, &later));

  cl_event failed = enqueueFailure();
  REFUSED(EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, "awaited-event-failed", clWaitForEvents(1, &failed));
  OK(clFinish(queue));
}

TEST_F(Launches, NullBufferIsNullWhateverAnEarlierLaunchHad) {
  cl_program program = build("kernel void k(global int* out, global int* maybe) { *out = maybe ? 1 : 2; }");
  cl_mem out = bufferOf(std::vector{0});
  for (cl_mem maybe : {out, cl_mem(), out, cl_mem()}) {
    OK(clEnqueueTask(queue, kernelOf(program, out, maybe), 0, nullptr, nullptr));
    EXPECT_EQ(read(out), std::vector{maybe ? 1 : 2});
  }
}

TEST_F(Launches, NativeKernelGetsNullForANullBuffer) {
  struct Arguments {
    void* missing;
    void* cells;
  } arguments{data, data};
  const std::array<cl_mem, 2> buffers = {nullptr, bufferOf(std::vector{0})};
  std::array<const void*, 2> places = {&arguments.missing, &arguments.cells};
  const auto function = [](void* block) {
    const auto& [missing, cells] = *static_cast<Arguments*>(block);
    *static_cast<int*>(cells) = missing ? 1 : 2;
  };
  OK(clEnqueueNativeKernel(queue, function, &arguments, sizeof arguments, 2, buffers.data(), places.data(), NO_EVENTS));
  EXPECT_THAT(read(buffers[1]), ElementsAre(2));
}

TEST_F(Launches, NarrowestGroupHasTheMostSubGroupsThatTheDeviceReports) {
  const auto largest = info<size_t>(clGetDeviceInfo, device, CL_DEVICE_MAX_WORK_GROUP_SIZE);
  EXPECT_THAT(run("int", "out[i] = get_num_sub_groups();", {1, largest}, {1, largest}),
              Each(info<cl_uint>(clGetDeviceInfo, device, CL_DEVICE_MAX_NUM_SUB_GROUPS)));
}

TEST_F(Launches, RequiredGroupSizeFixesTheSubGroups) {
  cl_kernel kernel = kernelOf(build("__attribute__((reqd_work_group_size(40, 1, 1))) kernel void k() {}"));
  EXPECT_EQ(subGroupInfo(kernel, CL_KERNEL_MAX_NUM_SUB_GROUPS), 3);
  EXPECT_EQ(subGroupInfo(kernel, CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT, 3), 40);
  EXPECT_EQ(subGroupInfo(kernel, CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT, 2), 0);
}

TEST_F(Launches, RunOnOneSubDeviceWithAllUnits) {
  const auto units = info<cl_uint>(clGetDeviceInfo, device, CL_DEVICE_MAX_COMPUTE_UNITS);
  cl_device_id whole = nullptr;
  cl_uint count = 0;
  OK(clCreateSubDevices(device, list<cl_device_partition_property>({CL_DEVICE_PARTITION_EQUALLY, units, 0}), 1, &whole,
                        &count));
  use({own(whole)});
  EXPECT_EQ(count, 1);
  EXPECT_EQ(info<cl_uint>(clGetDeviceInfo, whole, CL_DEVICE_MAX_COMPUTE_UNITS), units);
  EXPECT_EQ(run("int", "out[i] = i;", {100}), counting<int>(100));
}

}  // namespace
