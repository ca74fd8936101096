#include <atomic>
#include <future>
#include <thread>

#include "fixture.hpp"

namespace {

class Events : public OpenClTest {
 protected:
  static cl_int statusOf(cl_event event) {
    return info<cl_int>(clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS);
  }

  cl_event fill(cl_mem cell, int value, const std::vector<cl_event>& after = {}) {
    cl_event event = nullptr;
    OK(clEnqueueFillBuffer(queue, cell, &value, sizeof value, 0, sizeof value, after.size(),
                           after.empty() ? nullptr : after.data(), &event));
    return own(event);
  }
};

TEST_F(Events, InOrderQueueHoldsBackWhatFollowsAWaitingCommand) {
  cl_mem cell = newBuffer(4);
  cl_event gate = newUserEvent();
  fill(cell, 1, {gate});
  EXPECT_GT(statusOf(fill(cell, 2)), CL_RUNNING);
  OK(clSetUserEventStatus(gate, CL_COMPLETE));
  EXPECT_THAT(read(cell), ElementsAre(2));
}

TEST_F(Events, OutOfOrderQueueOvertakesUntilABarrier) {
  queue = newQueue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  cl_event gate = newUserEvent();
  cl_event held = fill(newBuffer(4), 1, {gate});
  cl_event overtaking = fill(newBuffer(4), 2);
  OK(clWaitForEvents(1, &overtaking));
  OK(clEnqueueBarrierWithWaitList(queue, 0, nullptr, nullptr));
  cl_event behindBarrier = fill(newBuffer(4), 3);
  EXPECT_GT(statusOf(behindBarrier), CL_RUNNING);
  OK(clSetUserEventStatus(gate, CL_COMPLETE));
  OK(clWaitForEvents(1, &behindBarrier));
  EXPECT_EQ(statusOf(held), CL_COMPLETE);
}

TEST_F(Events, FailedUserEventStopsItsDependents) {
  cl_mem cell = bufferOf(std::vector{5});
  cl_event gate = newUserEvent();
  cl_event dependent = fill(cell, 1, {gate});
  OK(clSetUserEventStatus(gate, -1));
  EXPECT_THAT(read(cell), ElementsAre(5));
  EXPECT_LT(statusOf(dependent), 0);
}

TEST_F(Events, CallbackMayCallBackIntoTheDriver) {
  struct Relay {
    cl_event next;
    std::promise<cl_int> seen;
  } relay{newUserEvent(), {}};
  cl_event gate = newUserEvent();
  const auto pass = [](cl_event event, cl_int, void* data) {
    auto& relay = *static_cast<Relay*>(data);
    clSetUserEventStatus(relay.next, CL_COMPLETE);
    relay.seen.set_value(statusOf(event));
  };
  auto seen = relay.seen.get_future();
  OK(clSetEventCallback(fill(newBuffer(4), 1, {gate}), CL_COMPLETE, pass, &relay));
  cl_mem cell = newBuffer(4);
  fill(cell, 2, {relay.next});
  OK(clSetUserEventStatus(gate, CL_COMPLETE));
  EXPECT_EQ(seen.get(), CL_COMPLETE);
  EXPECT_THAT(read(cell), ElementsAre(2));
}

TEST_F(Events, ProfilingTimesRiseOnTheHostsClock) {
  queue = newQueue(CL_QUEUE_PROFILING_ENABLE);
  std::vector<cl_ulong> times(1);
  OK(clGetHostTimer(device, times.data()));
  cl_event event = fill(newBuffer(4), 1);
  OK(clFinish(queue));
  for (cl_uint moment = CL_PROFILING_COMMAND_QUEUED; moment <= CL_PROFILING_COMMAND_COMPLETE; ++moment) {
    times.push_back(info<cl_ulong>(clGetEventProfilingInfo, event, moment));
  }
  OK(clGetHostTimer(device, &times.emplace_back()));
  EXPECT_TRUE(std::ranges::is_sorted(times));
}

TEST_F(Events, LongChainBehindAUserEventDoesNotRecurse) {
  constexpr int kLength = 100000;
  cl_mem cell = bufferOf(std::vector{0});
  cl_kernel kernel = kernelOf(build("kernel void k(global int* cell) { ++*cell; }"), cell);
  cl_event gate = newUserEvent();
  OK(clEnqueueBarrierWithWaitList(queue, 1, &gate, nullptr));
  for (int i = 0; i < kLength; ++i) OK(clEnqueueTask(queue, kernel, 0, nullptr, nullptr));
  OK(clSetUserEventStatus(gate, CL_COMPLETE));
  EXPECT_THAT(read(cell), ElementsAre(kLength));
}

TEST_F(Events, ThreadsBuildAndLaunchOnOneQueue) {
  constexpr int kThreads = 8;
  constexpr size_t kItems = 100;
  cl_mem total = bufferOf(std::vector{0});
  const auto work = [&](int thread) {
    const char* source = "kernel void k(global int* total) { atomic_add(total, AMOUNT); }";
    cl_program program = clCreateProgramWithSource(context, 1, &source, nullptr, MustSucceed());
    OK(clBuildProgram(program, 0, nullptr, ("-DAMOUNT=" + std::to_string(thread)).c_str(), nullptr, nullptr));
    for (int round = 0; round < 50; ++round) {
      cl_kernel kernel = clCreateKernel(program, "k", MustSucceed());
      OK(clSetKernelArg(kernel, 0, sizeof total, &total));
      OK(clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &kItems, nullptr, 0, nullptr, nullptr));
      OK(clReleaseKernel(kernel));
    }
    OK(clReleaseProgram(program));
  };
  std::vector<std::future<void>> threads;
  for (int thread = 1; thread <= kThreads; ++thread) threads.push_back(std::async(std::launch::async, work, thread));
  for (auto& thread : threads) thread.get();
  EXPECT_THAT(read(total), ElementsAre(50 * kItems * kThreads * (kThreads + 1) / 2));
}

}  // namespace
