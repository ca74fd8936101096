#include <future>

#include "extensions.hpp"

namespace {

#define NO_SYNC_POINTS 0, nullptr, nullptr, nullptr

class CommandBuffers : public ExtensionTest {
 protected:
  ~CommandBuffers() override {
    for (cl_command_buffer_khr made : made_) EXPECT_EQ(cl.clReleaseCommandBufferKHR(made), CL_SUCCESS);
  }

  cl_command_buffer_khr newCommands() {
    return made_.emplace_back(cl.clCreateCommandBufferKHR(1, &queue, nullptr, MustSucceed()));
  }

  /// Records a launch that appends a decimal digit to the cell.
  cl_sync_point_khr append(cl_command_buffer_khr commands, int digit, std::vector<cl_sync_point_khr> after = {}) {
    OK(clSetKernelArg(appender, 1, sizeof digit, &digit));
    cl_sync_point_khr point = 0;
    OK(cl.clCommandNDRangeKernelKHR(commands, nullptr, nullptr, appender, 1, nullptr, ones.data(), nullptr,
                                    after.size(), after.empty() ? nullptr : after.data(), &point, nullptr));
    return point;
  }

  cl_event enqueue(cl_command_buffer_khr commands, cl_event after = nullptr) {
    cl_event event = nullptr;
    OK(cl.clEnqueueCommandBufferKHR(1, &queue, commands, after ? 1 : 0, after ? &after : nullptr, &event));
    return own(event);
  }

  cl_mem cell = bufferOf(std::vector{0});
  cl_kernel appender =
      kernelOf(build("kernel void k(global int* cell, int digit) { *cell = *cell * 10 + digit; }"), cell);

 private:
  std::vector<cl_command_buffer_khr> made_;
};

TEST_F(CommandBuffers, KeepTheArgumentsOfEachLaunchAndRunAgain) {
  cl_command_buffer_khr commands = newCommands();
  for (const int digit : {1, 2, 3}) append(commands, digit);
  OK(cl.clFinalizeCommandBufferKHR(commands));
  EXPECT_THAT(read(cell), ElementsAre(0));
  enqueue(commands);
  EXPECT_EQ(info<cl_uint>(clGetEventInfo, enqueue(commands), CL_EVENT_COMMAND_TYPE), CL_COMMAND_COMMAND_BUFFER_KHR);
  EXPECT_THAT(read(cell), ElementsAre(123123));
}

TEST_F(CommandBuffers, KeepTheirOrderInAnOutOfOrderQueue) {
  cl_command_buffer_khr inOrder = newCommands();
  for (const int digit : {1, 2, 3}) append(inOrder, digit);
  queue = newQueue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  cl_command_buffer_khr withSyncPoints = newCommands();
  append(withSyncPoints, 5, {append(withSyncPoints, 4)});
  OK(cl.clCommandBarrierWithWaitListKHR(withSyncPoints, nullptr, nullptr, NO_SYNC_POINTS));
  append(withSyncPoints, 6);
  for (cl_command_buffer_khr commands : {inOrder, withSyncPoints}) OK(cl.clFinalizeCommandBufferKHR(commands));
  cl_event gate = newUserEvent();
  cl_event last = enqueue(withSyncPoints, enqueue(inOrder, gate));
  // The recorded barrier does not hold this read back.
  EXPECT_THAT(read(cell), ElementsAre(0));
  OK(clSetUserEventStatus(gate, CL_COMPLETE));
  OK(clWaitForEvents(1, &last));
  EXPECT_THAT(read(cell), ElementsAre(123456));
}

TEST_F(CommandBuffers, AreNotInterleavedByThreads) {
  constexpr int kRounds = 200;
  cl_mem total = bufferOf(std::vector{0});
  cl_command_buffer_khr commands = newCommands();
  const int zero = 0;
  OK(cl.clCommandFillBufferKHR(commands, nullptr, nullptr, cell, &zero, 4, 0, 4, NO_SYNC_POINTS));
  append(commands, 1);
  cl_kernel add =
      kernelOf(build("kernel void k(global int* total, global int* cell) { *total += *cell; }"), total, cell);
  OK(cl.clCommandNDRangeKernelKHR(commands, nullptr, nullptr, add, 1, nullptr, ones.data(), nullptr, NO_SYNC_POINTS));
  OK(cl.clFinalizeCommandBufferKHR(commands));
  const auto repeat = [&] {
    for (int i = 0; i < kRounds; ++i) OK(cl.clEnqueueCommandBufferKHR(0, nullptr, commands, NO_EVENTS));
  };
  std::future<void> other = std::async(std::launch::async, repeat);
  repeat();
  other.get();
  EXPECT_THAT(read(total), ElementsAre(2 * kRounds));
}

TEST_F(CommandBuffers, RecordEachKindOfTransferAndKeepItsObjects) {
  cl_command_buffer_khr commands = newCommands();
  cl_mem second = clCreateBuffer(context, 0, 1024, nullptr, MustSucceed());
  cl_mem copy = newImage(rgba, {CL_MEM_OBJECT_IMAGE2D, 8, 8});
  cl_mem result = bufferOf(std::vector<cl_uint>(3));
  const cl_uint pattern = 0x11223344;
  const cl_float4 white = {{1, 1, 1, 1}};
  const size_t* origin = zeros.data();
  const std::array<size_t, 3> two = {2, 1, 1};
#define RECORD(call, ...) OK(cl.call(commands, nullptr, nullptr, __VA_ARGS__, NO_SYNC_POINTS))
  RECORD(clCommandFillBufferKHR, buffer, &pattern, 4, 0, 16);
  RECORD(clCommandCopyBufferToImageKHR, buffer, image, 0, origin, two.data());
  RECORD(clCommandFillImageKHR, image, &white, origin, ones.data());
  RECORD(clCommandCopyImageKHR, image, copy, origin, origin, two.data());
  RECORD(clCommandCopyImageToBufferKHR, copy, second, origin, two.data(), 0);
  RECORD(clCommandCopyBufferKHR, second, result, 0, 4, 8);
  RECORD(clCommandCopyBufferRectKHR, second, result, list({4, 0, 0}), origin, list({4, 1, 1}), 0, 0, 0, 0);
#undef RECORD
  OK(clReleaseMemObject(second));
  OK(cl.clFinalizeCommandBufferKHR(commands));
  enqueue(commands);
  EXPECT_THAT(read<cl_uint>(result), ElementsAre(pattern, 0xFFFFFFFF, pattern));
}

TEST_F(CommandBuffers, EventSpansAllTheCommands) {
  queue = newQueue(CL_QUEUE_PROFILING_ENABLE);
  cl_command_buffer_khr commands = newCommands();
  append(commands, 1);
  OK(cl.clFinalizeCommandBufferKHR(commands));
  cl_event event = enqueue(commands);
  OK(clFinish(queue));
  std::vector<cl_ulong> times;
  for (cl_uint moment = CL_PROFILING_COMMAND_QUEUED; moment <= CL_PROFILING_COMMAND_COMPLETE; ++moment)
    times.push_back(info<cl_ulong>(clGetEventProfilingInfo, event, moment));
  EXPECT_TRUE(std::ranges::is_sorted(times) && times[0] != 0) << testing::PrintToString(times);
}

TEST_F(CommandBuffers, RunNothingAfterAFailedEvent) {
  cl_command_buffer_khr commands = newCommands();
  append(commands, 1);
  append(commands, 2);
  OK(cl.clFinalizeCommandBufferKHR(commands));
  cl_event gate = newUserEvent();
  cl_event event = enqueue(commands, gate);
  OK(clSetUserEventStatus(gate, -1));
  EXPECT_THAT(read(cell), ElementsAre(0));
  EXPECT_LT(info<cl_int>(clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS), 0);
}

TEST_F(CommandBuffers, Refusals) {
  REFUSED(INVALID_VALUE, "command-buffer-queue",
          cl.clCreateCommandBufferKHR(2, list<cl_command_queue>({queue, queue}), nullptr, &error));
  REFUSED(INVALID_PROPERTY, "bad-property",
          cl.clCreateCommandBufferKHR(1, &queue, list<cl_properties>({CL_COMMAND_BUFFER_FLAGS_KHR, 1, 0}), &error));
  REFUSED(INVALID_COMMAND_BUFFER_KHR, "null-handle", cl.clFinalizeCommandBufferKHR(nullptr));

  cl_command_buffer_khr commands = newCommands();
  const cl_sync_point_khr foreign = append(newCommands(), 1);
  append(commands, 1);
  const auto wait = [&](cl_uint count, const cl_sync_point_khr* points, cl_mutable_command_khr* handle = nullptr) {
    return cl.clCommandBarrierWithWaitListKHR(commands, nullptr, nullptr, count, points, nullptr, handle);
  };
  cl_mutable_command_khr handle = nullptr;
  REFUSED(INVALID_SYNC_POINT_WAIT_LIST_KHR, "unknown-sync-point", wait(1, &foreign));
  REFUSED(INVALID_SYNC_POINT_WAIT_LIST_KHR, "list-count-mismatch", wait(1, nullptr));
  REFUSED(INVALID_VALUE, "feature-not-supported", wait(0, nullptr, &handle));
  // These are rules of the direct forms.
  REFUSED(MEM_COPY_OVERLAP, "copy-overlap",
          cl.clCommandCopyBufferKHR(commands, nullptr, nullptr, buffer, buffer, 0, 4, 8, NO_SYNC_POINTS));
  REFUSED(INVALID_WORK_GROUP_SIZE, "range-not-multiple-of-group",
          cl.clCommandNDRangeKernelKHR(commands, nullptr, nullptr, appender, 1, nullptr, list({5}), list({2}),
                                       NO_SYNC_POINTS));

  REFUSED(INVALID_OPERATION, "command-buffer-state", cl.clEnqueueCommandBufferKHR(0, nullptr, commands, NO_EVENTS));
  OK(cl.clFinalizeCommandBufferKHR(commands));
  REFUSED(INVALID_OPERATION, "command-buffer-state", cl.clFinalizeCommandBufferKHR(commands));
  REFUSED(INVALID_OPERATION, "command-buffer-state", wait(0, nullptr));
  use({device});
  REFUSED(INVALID_CONTEXT, "context-mismatch", cl.clEnqueueCommandBufferKHR(1, &queue, commands, NO_EVENTS));
}

}  // namespace
