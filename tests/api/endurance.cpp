// What a long-lived or many-threaded application does to a driver.

#include <malloc.h>

#include <filesystem>
#include <future>

#include "fixture.hpp"

namespace {

size_t entriesIn(const char* folder) { return std::distance(std::filesystem::directory_iterator(folder), {}); }

struct Footprint {
  size_t heapBytes = mallinfo2().uordblks + mallinfo2().hblkhd;
  size_t threads = entriesIn("/proc/self/task");
  size_t descriptors = entriesIn("/proc/self/fd");
};

class Endurance : public OpenClTest {
 protected:
  static constexpr const char* kSource = "kernel void k(global int* count) { atomic_inc(count); }";

  /// The first part fills the tables whose size is bounded.
  static void expectFlat(int settling, int turns, const std::function<void(int)>& turn) {
    for (int i = 0; i < settling; ++i) turn(i);
    const Footprint before;
    for (int i = 0; i < turns; ++i) turn(i);
    const Footprint after;
    EXPECT_LT(after.heapBytes, before.heapBytes + 10 * turns);
    EXPECT_EQ(after.threads, before.threads);
    EXPECT_EQ(after.descriptors, before.descriptors);
  }

  static cl_event enqueue(cl_command_queue on, cl_kernel kernel, cl_event after = nullptr) {
    const size_t one = 1;
    cl_event event = nullptr;
    OK(clEnqueueNDRangeKernel(on, kernel, 1, nullptr, &one, &one, after ? 1 : 0, after ? &after : nullptr, &event));
    return event;
  }

  /// Makes a context with one object of each kind, launches once, and releases it all.
  void liveOneLife(const char* options = "") {
    cl_context own = clCreateContext(nullptr, 1, &device, nullptr, nullptr, MustSucceed());
    cl_command_queue on = clCreateCommandQueue(own, device, 0, MustSucceed());
    cl_int count = 0;
    cl_mem cell = clCreateBuffer(own, CL_MEM_COPY_HOST_PTR, sizeof count, &count, MustSucceed());
    const char* source = kSource;
    cl_program program = clCreateProgramWithSource(own, 1, &source, nullptr, MustSucceed());
    OK(clBuildProgram(program, 0, nullptr, options, nullptr, nullptr));
    cl_kernel kernel = clCreateKernel(program, "k", MustSucceed());
    OK(clSetKernelArg(kernel, 0, sizeof cell, &cell));
    cl_event gate = clCreateUserEvent(own, MustSucceed());
    OK(clReleaseEvent(enqueue(on, kernel, gate)));
    OK(clReleaseKernel(kernel));
    OK(clReleaseProgram(program));
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clReleaseEvent(gate));
    OK(clEnqueueReadBuffer(on, cell, CL_TRUE, 0, sizeof count, &count, 0, nullptr, nullptr));
    EXPECT_EQ(count, 1);
    OK(clReleaseContext(own));
    OK(clReleaseCommandQueue(on));
    OK(clReleaseMemObject(cell));
  }
};

TEST_F(Endurance, MillionLaunchesLeaveNothingBehind) {
  cl_mem count = bufferOf(std::vector{0});
  cl_kernel kernel = kernelOf(build(kSource), count);
  liveOneLife();
  expectFlat(100'000, 1'000'000, [&](int turn) {
    OK(clReleaseEvent(enqueue(queue, kernel)));
    if (turn % 1000 == 999) OK(clFinish(queue));
  });
  EXPECT_THAT(read(count), ElementsAre(1'100'000));
}

TEST_F(Endurance, TenThousandContextsLeaveNothingBehind) {
  expectFlat(6000, 10'000, [&](int /*turn*/) { liveOneLife(); });
}

TEST_F(Endurance, LongChainOverflowsNoStack) {
  constexpr int kLength = 100'000;
  cl_mem count = bufferOf(std::vector{0});
  cl_kernel kernel = kernelOf(build(kSource), count);
  cl_command_queue unordered = newQueue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  for (const cl_int outcome : {CL_COMPLETE, -1}) {
    cl_event gate = newUserEvent();
    cl_event last = enqueue(unordered, kernel, gate);
    for (int i = 1; i < kLength; ++i) OK(clReleaseEvent(std::exchange(last, enqueue(unordered, kernel, last))));
    OK(clSetUserEventStatus(gate, outcome));
    OK(clFinish(unordered));
    EXPECT_EQ(info<cl_int>(clGetEventInfo, own(last), CL_EVENT_COMMAND_EXECUTION_STATUS) < 0, outcome < 0);
    EXPECT_THAT(read(count), ElementsAre(kLength));
  }
}

TEST_F(Endurance, EightThreadsCreateBuildLaunchAndRelease) {
  std::vector<std::future<void>> threads(8);
  for (auto& thread : threads) {
    thread = std::async(std::launch::async, [&] {
      for (int turn = 0; turn < 30; ++turn) liveOneLife(("-DVARIANT=" + std::to_string(turn % 3)).c_str());
    });
  }
  for (auto& thread : threads) thread.get();
}

TEST_F(Endurance, MegabyteOfPrivateMemoryCrossesBarriers) {
  const std::vector<cl_int> sums = run("int", R"(
    int values[262144], id = get_global_id(0);
    for (int i = 0; i < 262144; ++i) values[i] = i ^ id;
    barrier(CLK_GLOBAL_MEM_FENCE);
    out[id] = values[out[id] + 262143] + values[out[id]];)",
                                       {256}, {64});
  EXPECT_THAT(sums, Each(262143));
}

}  // namespace
