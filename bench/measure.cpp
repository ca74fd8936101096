// Times one kernel file on the first OpenCL device found and prints one JSON line.
//
//   measure FILE.cl [RUNS]    the kernel `run` in FILE.cl, set up by the file's //! lines
//   measure FILE.cl RUNS FILE.spv   the same, with the kernel taken from the SPIR-V module
//   measure --overhead        start-up, launch latency and launch throughput
//
// Set-up lines, arguments in the kernel's order:
//   //! global X [Y [Z]]        //! local X [Y [Z]]   (left out: the driver chooses)
//   //! in TYPE COUNT LOW HIGH  seeded random values in [LOW, HIGH)
//   //! out TYPE COUNT          zeroed before each run, then sampled for comparison
//   //! value TYPE NUMBER       //! image WIDTH HEIGHT   (read-only RGBA, 8 bits a channel)

#include <CL/cl.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <optional>
#include <random>
#include <sstream>
#include <string>
#include <vector>

namespace {

void check(cl_int code, const char* what) {
  if (code == CL_SUCCESS) return;
  std::fprintf(stderr, "%s failed with %d\n", what, code);
  std::exit(1);
}
#define CHECK(call) check(call, #call)

template <class Work>
double milliseconds(Work work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}

template <class Visitor>
void withType(const std::string& name, Visitor visit) {
  if (name == "float") return visit(cl_float{});
  if (name == "double") return visit(cl_double{});
  if (name == "int") return visit(cl_int{});
  if (name == "uint") return visit(cl_uint{});
  if (name == "uchar") return visit(cl_uchar{});
  check(CL_INVALID_VALUE, ("type " + name).c_str());
}

struct Device {
  cl_device_id id = nullptr;
  cl_context context = nullptr;
  cl_command_queue queue = nullptr;
  char platformName[256] = {};

  Device() {
    cl_platform_id platform = nullptr;
    cl_int code = 0;
    CHECK(clGetPlatformIDs(1, &platform, nullptr));
    CHECK(clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof platformName, platformName, nullptr));
    CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &id, nullptr));
    context = clCreateContext(nullptr, 1, &id, nullptr, nullptr, &code);
    check(code, "clCreateContext");
    queue = clCreateCommandQueue(context, id, 0, &code);
    check(code, "clCreateCommandQueue");
  }

  // A constant that differs on every run keeps the drivers' disk caches out of the timing.
  cl_kernel compile(std::string source) const {
    source += "\n__constant uint unique = " + std::to_string(std::random_device{}()) + "u;\n";
    const char* text = source.c_str();
    cl_int code = 0;
    cl_program program = clCreateProgramWithSource(context, 1, &text, nullptr, &code);
    check(code, "clCreateProgramWithSource");
    return build(program);
  }

  // The generator's version, in the header, serves as that constant.
  cl_kernel load(std::string spirv) const {
    const auto unique = static_cast<uint16_t>(std::random_device{}());
    spirv.replace(8, sizeof unique, reinterpret_cast<const char*>(&unique), sizeof unique);
    cl_int code = 0;
    cl_program program = clCreateProgramWithIL(context, spirv.data(), spirv.size(), &code);
    check(code, "clCreateProgramWithIL");
    return build(program);
  }

  cl_kernel build(cl_program program) const {
    cl_int code = 0;
    CHECK(clBuildProgram(program, 1, &id, "", nullptr, nullptr));
    cl_kernel kernel = clCreateKernel(program, "run", &code);
    check(code, "clCreateKernel");
    return kernel;
  }

  cl_mem buffer(size_t bytes, void* contents) const {
    cl_int code = 0;
    cl_mem memory = clCreateBuffer(context, contents ? CL_MEM_COPY_HOST_PTR : 0, bytes, contents, &code);
    check(code, "clCreateBuffer");
    return memory;
  }
};

struct Output {
  cl_mem memory;
  std::string type;
  size_t count, bytes;
};

struct Launch {
  std::vector<size_t> global, local;
  std::vector<Output> outputs;
};

Launch setUp(const Device& device, cl_kernel kernel, const std::string& source) {
  Launch launch;
  std::mt19937 random(1);
  cl_uint index = 0;
  const auto pass = [&](auto value) { CHECK(clSetKernelArg(kernel, index++, sizeof value, &value)); };
  std::istringstream lines(source);
  for (std::string line; std::getline(lines, line);) {
    std::istringstream words(line);
    std::string mark, kind, type;
    if (!(words >> mark >> kind) || mark != "//!" || kind == "tolerance") continue;
    if (kind == "global" || kind == "local") {
      for (size_t size = 0; words >> size;) (kind == "global" ? launch.global : launch.local).push_back(size);
    } else if (kind == "image") {
      cl_image_desc shape{};
      shape.image_type = CL_MEM_OBJECT_IMAGE2D;
      words >> shape.image_width >> shape.image_height;
      std::vector<cl_uint> pixels(shape.image_width * shape.image_height);
      for (auto& pixel : pixels) pixel = random();
      const cl_image_format format{CL_RGBA, CL_UNORM_INT8};
      cl_int code = 0;
      pass(clCreateImage(device.context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, &format, &shape, pixels.data(),
                         &code));
      check(code, "clCreateImage");
    } else {
      double number = 0, low = 0, high = 0;
      words >> type >> number >> low >> high;
      withType(type, [&]<class T>(T) {
        if (kind == "value") return pass(static_cast<T>(number));
        std::vector<T> data(static_cast<size_t>(number));
        if (kind == "in")
          for (auto& x : data) x = static_cast<T>(low + (high - low) * (random() / 4294967296.0));
        cl_mem memory = device.buffer(data.size() * sizeof(T), data.data());
        if (kind == "out") launch.outputs.push_back({memory, type, data.size(), data.size() * sizeof(T)});
        pass(memory);
      });
    }
  }
  return launch;
}

double runOnce(const Device& device, cl_kernel kernel, const Launch& launch) {
  const cl_uchar zero = 0;
  for (const auto& out : launch.outputs)
    CHECK(clEnqueueFillBuffer(device.queue, out.memory, &zero, 1, 0, out.bytes, 0, nullptr, nullptr));
  CHECK(clFinish(device.queue));
  return milliseconds([&] {
    CHECK(clEnqueueNDRangeKernel(device.queue, kernel, launch.global.size(), nullptr, launch.global.data(),
                                 launch.local.empty() ? nullptr : launch.local.data(), 0, nullptr, nullptr));
    CHECK(clFinish(device.queue));
  });
}

void printSample(const Device& device, const Launch& launch) {
  std::mt19937 random(2);
  const char* comma = "";
  for (const auto& out : launch.outputs)
    withType(out.type, [&]<class T>(T) {
      std::vector<T> data(out.count);
      CHECK(clEnqueueReadBuffer(device.queue, out.memory, CL_TRUE, 0, out.bytes, data.data(), 0, nullptr, nullptr));
      for (int i = 0; i < 2000; ++i, comma = ",") std::printf("%s\"%.12g\"", comma, double(data[random() % out.count]));
    });
}

std::string contentsOf(const char* path) {
  std::ifstream file(path, std::ios::binary);
  check(file ? CL_SUCCESS : CL_INVALID_VALUE, path);
  return {std::istreambuf_iterator<char>(file), {}};
}

void measureKernel(const char* path, int runs, const char* spirvPath) {
  const std::string source = contentsOf(path);
  const Device device;
  cl_kernel kernel = nullptr;
  const double build =
      milliseconds([&] { kernel = spirvPath ? device.load(contentsOf(spirvPath)) : device.compile(source); });
  const Launch launch = setUp(device, kernel, source);
  const double first = runOnce(device, kernel, launch);
  double best = first;
  for (int i = 1; i < runs; ++i) best = std::min(best, runOnce(device, kernel, launch));
  // Some drivers finish compiling at the first launch, so that launch's excess counts as compiling.
  std::printf("{\"run\":%g,\"compile\":%g,\"sample\":[", best, build + first - best);
  printSample(device, launch);
  std::puts("]}");
}

void measureOverhead() {
  std::optional<Device> device;
  const double start = milliseconds([&] { device.emplace(); });
  cl_kernel kernel = device->compile("kernel void run(global int* n) { n[0] += 1; }");
  cl_int launches = 0;
  cl_mem counter = device->buffer(sizeof launches, &launches);
  CHECK(clSetKernelArg(kernel, 0, sizeof counter, &counter));
  const auto perLaunch = [&](int count, bool waitForEach) {
    const size_t one = 1;
    launches += count;
    return 1000 / double(count) * milliseconds([&] {
             for (int i = 1; i <= count; ++i) {
               CHECK(clEnqueueNDRangeKernel(device->queue, kernel, 1, nullptr, &one, &one, 0, nullptr, nullptr));
               if (waitForEach || i == count) CHECK(clFinish(device->queue));
             }
           });
  };
  perLaunch(10, true);
  const double latency = perLaunch(5000, true), queued = perLaunch(20000, false);
  cl_int counted = 0;
  CHECK(clEnqueueReadBuffer(device->queue, counter, CL_TRUE, 0, sizeof counted, &counted, 0, nullptr, nullptr));
  check(counted == launches ? CL_SUCCESS : CL_INVALID_VALUE, "the launch count");
  std::printf("{\"platform\":\"%s\",\"start-up ms\":%g,\"launch and wait us\":%g,\"queued launch us\":%g}\n",
              device->platformName, start, latency, queued);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 2) {
    std::fputs("usage: measure FILE.cl [RUNS [FILE.spv]] | measure --overhead\n", stderr);
    return 2;
  }
  if (std::string(argv[1]) == "--overhead")
    measureOverhead();
  else
    measureKernel(argv[1], argc > 2 ? std::atoi(argv[2]) : 7, argc > 3 ? argv[3] : nullptr);
}
