// The program that bench/timeline.py runs with and without a timeline. It uses the first GPU, or else the first device,
// and prints microseconds as JSON. With a number as its argument, it only makes that many small launches.

#include <CL/cl.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <vector>

namespace {

constexpr const char* kSource = R"(
  float churn(float x, int rounds) { for (int i = 0; i < rounds; ++i) x = x * x + 0.1f; return x; }
  kernel void tiny(global float* a) { a[get_global_id(0)] = 0.25f; }
  kernel void with_events(global float* a) { a[get_global_id(0)] = churn(a[get_global_id(0)], 20000); }
  kernel void without_events(global float* a) { a[get_global_id(0)] = churn(a[get_global_id(0)], 20000); })";
constexpr size_t kItems = 64;

cl_device_id chooseDevice() {
  std::array<cl_platform_id, 16> platforms{};
  cl_uint count = 0;
  clGetPlatformIDs(platforms.size(), platforms.data(), &count);
  cl_device_id device = nullptr;
  for (const cl_device_type type : {cl_device_type{CL_DEVICE_TYPE_GPU}, cl_device_type{CL_DEVICE_TYPE_ALL}}) {
    for (cl_uint i = 0; i < std::min<cl_uint>(count, platforms.size()); ++i) {
      if (clGetDeviceIDs(platforms.at(i), type, 1, &device, nullptr) == CL_SUCCESS) return device;
    }
  }
  std::exit(1);
}

void launch(cl_command_queue queue, cl_kernel kernel, cl_event* event = nullptr) {
  if (clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &kItems, &kItems, 0, nullptr, event) != CL_SUCCESS)
    std::exit(1);
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

/// The waits count too, so work that is put off or given to another thread is not missed.
double microsecondsPerLaunch(cl_command_queue queue, cl_kernel kernel, int launchesPerWait,
                             bool asksForEvents = false) {
  constexpr int kLaunches = 2000;
  std::vector<double> rounds(7);
  for (double& round : rounds) {
    const auto start = std::chrono::steady_clock::now();
    for (int i = 1; i <= kLaunches; ++i) {
      cl_event event = nullptr;
      launch(queue, kernel, asksForEvents ? &event : nullptr);
      if (event) clReleaseEvent(event);
      if (i % launchesPerWait == 0) clFinish(queue);
    }
    round = std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count() / kLaunches;
  }
  return median(rounds);
}

double microsecondsOf(cl_event event) {
  cl_ulong start = 0;
  cl_ulong end = 0;
  clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start, &start, nullptr);
  clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, nullptr);
  return static_cast<double>(end - start) / 1000;
}

}  // namespace

int main(int argc, char** argv) {
  cl_device_id device = chooseDevice();
  cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
  cl_command_queue plain = clCreateCommandQueue(context, device, 0, nullptr);
  cl_command_queue profiled = clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, nullptr);
  const char* source = kSource;
  cl_program program = clCreateProgramWithSource(context, 1, &source, nullptr, nullptr);
  clBuildProgram(program, 0, nullptr, "", nullptr, nullptr);
  cl_mem buffer = clCreateBuffer(context, 0, kItems * sizeof(float), nullptr, nullptr);
  const auto kernelNamed = [&](const char* name) {
    cl_kernel kernel = clCreateKernel(program, name, nullptr);
    clSetKernelArg(kernel, 0, sizeof buffer, &buffer);
    return kernel;
  };
  cl_kernel tiny = kernelNamed("tiny");
  if (argc > 1) {
    for (long left = std::atol(argv[1]); left-- > 0;) {
      launch(plain, tiny);
      if (left % 1000 == 0) clFinish(plain);
    }
    return 0;
  }
  const double queued = microsecondsPerLaunch(plain, tiny, 2000);
  const double withEvent = microsecondsPerLaunch(plain, tiny, 2000, /*asksForEvents=*/true);
  const double awaited = microsecondsPerLaunch(plain, tiny, 1);

  cl_kernel withEvents = kernelNamed("with_events");
  cl_kernel withoutEvents = kernelNamed("without_events");
  std::vector<double> own(501);
  for (double& time : own) {
    cl_event event = nullptr;
    launch(profiled, withEvents, &event);
    clFinish(profiled);
    time = microsecondsOf(event);
    clReleaseEvent(event);
    launch(plain, withoutEvents);
    clFinish(plain);
  }
  std::printf("{\"queued\": %f, \"event\": %f, \"awaited\": %f, \"kernel\": %f}\n", queued, withEvent, awaited,
              median(own));
}
