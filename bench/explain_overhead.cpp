// What `clarify explain` adds to a launch:  clarify explain -- build/bench/explain-overhead
// Batches take turns between the watched calls and those of the real loader, on one queue of the first device.

#include <CL/cl.h>
#include <dlfcn.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <vector>

namespace {

struct Calls {
  decltype(&clEnqueueNDRangeKernel) launch;
  decltype(&clReleaseEvent) release;
};

double nanosecondsPerLaunch(const Calls& calls, cl_command_queue queue, cl_kernel kernel, bool withEvent) {
  constexpr int kBatch = 200;
  constexpr size_t kItems = 64;
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < kBatch; ++i) {
    cl_event event = nullptr;
    if (calls.launch(queue, kernel, 1, nullptr, &kItems, &kItems, 0, nullptr, withEvent ? &event : nullptr) !=
        CL_SUCCESS)
      std::exit(1);
    if (event) calls.release(event);
  }
  const std::chrono::duration<double, std::nano> taken = std::chrono::steady_clock::now() - start;
  clFinish(queue);
  return taken.count() / kBatch;
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

}  // namespace

int main() {
  const char* path = std::getenv("CLARIFY_LOADER");
  void* loader = path ? dlopen(path, RTLD_NOW) : nullptr;
  if (!loader) return std::fputs("Run this under 'clarify explain'.\n", stderr), 2;
  const Calls bare{reinterpret_cast<decltype(Calls::launch)>(dlsym(loader, "clEnqueueNDRangeKernel")),
                   reinterpret_cast<decltype(Calls::release)>(dlsym(loader, "clReleaseEvent"))};
  const Calls watched{clEnqueueNDRangeKernel, clReleaseEvent};

  cl_platform_id platform = nullptr;
  cl_device_id device = nullptr;
  clGetPlatformIDs(1, &platform, nullptr);
  clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr);
  cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, nullptr);
  const char* source =
      "kernel void add(global int* a, global int* b, global int* c, int n) { a[get_global_id(0)] = n; }";
  cl_program program = clCreateProgramWithSource(context, 1, &source, nullptr, nullptr);
  clBuildProgram(program, 0, nullptr, "", nullptr, nullptr);
  cl_kernel kernel = clCreateKernel(program, "add", nullptr);
  cl_mem buffer = clCreateBuffer(context, 0, 4096, nullptr, nullptr);
  const cl_int value = 1;
  for (cl_uint i = 0; i < 3; ++i) clSetKernelArg(kernel, i, sizeof buffer, &buffer);
  clSetKernelArg(kernel, 3, sizeof value, &value);

  for (const bool withEvent : {false, true}) {
    std::vector<double> bareTimes;
    std::vector<double> watchedTimes;
    for (int round = 0; round < 501; ++round) {
      bareTimes.push_back(nanosecondsPerLaunch(bare, queue, kernel, withEvent));
      watchedTimes.push_back(nanosecondsPerLaunch(watched, queue, kernel, withEvent));
    }
    const double before = median(bareTimes);
    const double after = median(watchedTimes);
    std::printf("%-24s bare %6.0f ns, watched %6.0f ns, added %4.0f ns, ratio %.2f\n",
                withEvent ? "launch and release event" : "launch", before, after, after - before, after / before);
  }
}
