#include "fixture.hpp"

#include <stdexcept>

void require(cl_int code, const char* call) {
  if (code != CL_SUCCESS) throw std::runtime_error(std::string(call) + " gave " + std::to_string(code));
}

OpenClTest::OpenClTest() {
  OK(clGetPlatformIDs(1, &platform, nullptr));
  OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr));
  use({device});
}

OpenClTest::~OpenClTest() {
  EXPECT_EQ(clFinish(queue), CL_SUCCESS);
  for (; !releases_.empty(); releases_.pop_back()) EXPECT_EQ(releases_.back()(), CL_SUCCESS);
  EXPECT_EQ(reports_, "");
}

void OpenClTest::use(const std::vector<cl_device_id>& devices) {
  const auto notify = [](const char* text, const void*, size_t, void* data) {
    auto& test = *static_cast<OpenClTest*>(data);
    const std::lock_guard lock(test.mutex_);
    test.reports_ += text;
  };
  device = devices.front();
  context = own(clCreateContext(nullptr, devices.size(), devices.data(), notify, this, MustSucceed()));
  queue = newQueue();
}

cl_command_queue OpenClTest::newQueue(cl_command_queue_properties properties, cl_device_id target) {
  return keep(clCreateCommandQueue(context, target ? target : device, properties, MustSucceed()),
              clReleaseCommandQueue);
}

std::string OpenClTest::takeReports() {
  const std::lock_guard lock(mutex_);
  return std::exchange(reports_, "");
}

cl_mem OpenClTest::newBuffer(size_t bytes, cl_mem_flags flags) {
  return own(clCreateBuffer(context, flags, bytes, nullptr, MustSucceed()));
}

cl_mem OpenClTest::newImage(cl_image_format format, const cl_image_desc& description, const void* pixels,
                            cl_mem_flags flags) {
  return own(clCreateImage(context, flags | (pixels ? CL_MEM_COPY_HOST_PTR : 0), &format, &description,
                           const_cast<void*>(pixels), MustSucceed()));
}

cl_program OpenClTest::newProgram(const std::string& source) {
  const char* text = source.c_str();
  return own(clCreateProgramWithSource(context, 1, &text, nullptr, MustSucceed()));
}

cl_program OpenClTest::build(const std::string& source, const std::string& options) {
  cl_program program = newProgram(source);
  OK(clBuildProgram(program, 0, nullptr, options.c_str(), nullptr, nullptr));
  return program;
}

std::string OpenClTest::binaryOf(cl_program program) {
  std::string binary(info<size_t>(clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES), '\0');
  char* place = binary.data();
  OK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof place, &place, nullptr));
  return binary;
}

cl_event OpenClTest::launch(cl_kernel kernel, const Sizes& global, const Sizes& local, const Sizes& offset) {
  cl_event event = nullptr;
  OK(clEnqueueNDRangeKernel(queue, kernel, global.size(), offset.empty() ? nullptr : offset.data(), global.data(),
                            local.empty() ? nullptr : local.data(), 0, nullptr, &event));
  return own(event);
}

std::string OpenClTest::wrap(const std::string& type, const std::string& body) {
  return "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\nkernel void k(global " + type +
         "* out) {\nconst int i = get_global_linear_id();\n" + body + "\n}";
}
