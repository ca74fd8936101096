// What Clarify adds to a launch on another driver's device:
//     clarify run --gpus -- build/bench/bridge-overhead libnvidia-opencl.so.1 [LAUNCHES [LOOP]]
// Batches of launches take turns between Clarify's first device and the first device of that library. For a
// profiler, LOOP chooses the loops whose names have that text.

#include <CL/cl_icd.h>
#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

namespace {

using Clock = std::chrono::steady_clock;

enum class Events : uint8_t { None, Released, Kept, Timed, Awaited };

struct Loop {
  const char* name;
  cl_uint argumentsSet;
  Events events;
};

constexpr std::array<Loop, 7> kLoops = {{{"launch", 0, Events::None},
                                         {"set a value, launch", 1, Events::None},
                                         {"set a buffer too", 2, Events::None},
                                         {"both, event released", 2, Events::Released},
                                         {"both, events kept", 2, Events::Kept},
                                         {"both, events timed", 2, Events::Timed},
                                         {"both, wait for each", 2, Events::Awaited}}};

/// Nanoseconds for each launch.
struct Times {
  double untilQueued;
  double untilFinished;
};

/// Both platforms are called through their own dispatch tables, as a loader would.
class Launcher {
 public:
  explicit Launcher(cl_platform_id platform) : cl_(**reinterpret_cast<cl_icd_dispatch**>(platform)) {
    cl_device_id device = nullptr;
    cl_.clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr);
    cl_context context = cl_.clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
    queue_ = cl_.clCreateCommandQueue(context, device, 0, nullptr);
    timedQueue_ = cl_.clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, nullptr);
    const char* source =
        "kernel void add(int n, global int* a, global int* b, global int* c) { b[get_global_id(0)] = *a + *c + n; }";
    cl_program program = cl_.clCreateProgramWithSource(context, 1, &source, nullptr, nullptr);
    cl_.clBuildProgram(program, 0, nullptr, "", nullptr, nullptr);
    kernel_ = cl_.clCreateKernel(program, "add", nullptr);
    for (cl_mem& buffer : buffers_) buffer = cl_.clCreateBuffer(context, 0, 4096, nullptr, nullptr);
    const cl_int value = 0;
    cl_.clSetKernelArg(kernel_, 0, sizeof value, &value);
    for (cl_uint i = 1; i < buffers_.size(); ++i) cl_.clSetKernelArg(kernel_, i, sizeof(cl_mem), &buffers_[i]);
  }

  Times run(const Loop& loop, int launches) {
    constexpr size_t kItems = 64;
    cl_command_queue queue = loop.events == Events::Timed ? timedQueue_ : queue_;
    std::vector<cl_event> kept;
    kept.reserve(launches);
    const auto start = Clock::now();
    const auto taken = [&] {
      return std::chrono::duration<double, std::nano>(Clock::now() - start).count() / launches;
    };
    for (cl_int i = 0; i < launches; ++i) {
      if (loop.argumentsSet > 0) cl_.clSetKernelArg(kernel_, 0, sizeof i, &i);
      if (loop.argumentsSet > 1) cl_.clSetKernelArg(kernel_, 1, sizeof(cl_mem), &buffers_[i % 2]);
      cl_event event = nullptr;
      if (cl_.clEnqueueNDRangeKernel(queue, kernel_, 1, nullptr, &kItems, &kItems, 0, nullptr,
                                     loop.events == Events::None ? nullptr : &event) != CL_SUCCESS)
        std::exit(1);
      if (loop.events == Events::Awaited) cl_.clWaitForEvents(1, &event);
      if (loop.events == Events::Released || loop.events == Events::Awaited) cl_.clReleaseEvent(event);
      if (loop.events == Events::Kept || loop.events == Events::Timed) kept.push_back(event);
    }
    const double untilQueued = taken();
    cl_.clFinish(queue);
    for (cl_event event : kept) {
      if (loop.events == Events::Timed) readTimes(event);
      cl_.clReleaseEvent(event);
    }
    return {untilQueued, taken()};
  }

 private:
  void readTimes(cl_event event) const {
    cl_ulong time = 0;
    for (const cl_profiling_info moment : {CL_PROFILING_COMMAND_START, CL_PROFILING_COMMAND_END})
      cl_.clGetEventProfilingInfo(event, moment, sizeof time, &time, nullptr);
  }

  const cl_icd_dispatch& cl_;
  cl_command_queue queue_;
  cl_command_queue timedQueue_;
  cl_kernel kernel_;
  std::array<cl_mem, 4> buffers_{};
};

cl_platform_id platformIn(const char* path) {
  void* library = dlopen(path, RTLD_LAZY);
  const auto find = reinterpret_cast<void* (*)(const char*)>(dlsym(library, "clGetExtensionFunctionAddress"));
  cl_platform_id platform = nullptr;
  if (library && find)
    reinterpret_cast<decltype(&clGetPlatformIDs)>(find("clIcdGetPlatformIDsKHR"))(1, &platform, nullptr);
  return platform;
}

void printMedians(std::vector<Times> bare, std::vector<Times> bridged, double Times::* time) {
  const auto median = [&](std::vector<Times>& all) {
    std::ranges::sort(all, {}, time);
    return all[all.size() / 2].*time;
  };
  std::printf("  %7.0f %7.0f %5.2f", median(bare), median(bridged), median(bridged) / median(bare));
}

}  // namespace

int main(int argc, char** argv) {
  cl_platform_id clarify = nullptr;
  clGetPlatformIDs(1, &clarify, nullptr);
  cl_platform_id driver = argc > 1 ? platformIn(argv[1]) : nullptr;
  const int launches = argc > 2 ? std::atoi(argv[2]) : 1000;
  if (!clarify || !driver || launches <= 0)
    return std::fputs("Usage: clarify run --gpus -- bridge-overhead DRIVER-LIBRARY [LAUNCHES [LOOP]]\n", stderr), 2;
  Launcher bridged(clarify);
  Launcher bare(driver);
  std::printf("%-22s  %21s  %21s\n", "ns for each launch", "until queued", "until finished");
  std::printf("%-22s  %7s %7s %5s  %7s %7s %5s\n", "", "bare", "Clarify", "ratio", "bare", "Clarify", "ratio");
  for (const Loop& loop : kLoops) {
    if (argc > 3 && !std::strstr(loop.name, argv[3])) continue;
    std::vector<Times> bareTimes;
    std::vector<Times> bridgedTimes;
    for (const auto end = Clock::now() + std::chrono::milliseconds(400); Clock::now() < end || bareTimes.size() < 3;) {
      bareTimes.push_back(bare.run(loop, launches));
      bridgedTimes.push_back(bridged.run(loop, launches));
    }
    std::printf("%-22s", loop.name);
    printMedians(bareTimes, bridgedTimes, &Times::untilQueued);
    printMedians(bareTimes, bridgedTimes, &Times::untilFinished);
    std::puts("");
  }
}
