#include <CL/cl.h>

#include <iostream>

#include "cli/commands.hpp"
#include "cli/environment.hpp"
#include "report/names.hpp"
#include "support/text.hpp"

namespace clarify::cli {
namespace {

void check(cl_int code) {
  if (code != CL_SUCCESS)
    throw std::runtime_error(format("the OpenCL loader cannot reach the driver ({}, {})", code, errorName(code)));
}

template <class Value>
Value number(cl_device_id device, cl_device_info query) {
  Value value{};
  check(clGetDeviceInfo(device, query, sizeof value, &value, nullptr));
  return value;
}

std::string text(cl_device_id device, cl_device_info query) {
  size_t size = 0;
  check(clGetDeviceInfo(device, query, 0, nullptr, &size));
  std::string value(size, '\0');
  check(clGetDeviceInfo(device, query, size, value.data(), nullptr));
  value.pop_back();
  return value;
}

void describe(size_t index, cl_device_id device) {
  const auto row = [](std::string_view label, const auto& value) {
    std::cout << format("   {:<18}{}\n", label, value);
  };
  const auto bytes = [&](cl_device_info query) { return format("{} bytes", number<cl_ulong>(device, query)); };
  std::cout << format("{}: {}\n", index, text(device, CL_DEVICE_NAME));
  row("version", text(device, CL_DEVICE_VERSION));
  row("compute units", number<cl_uint>(device, CL_DEVICE_MAX_COMPUTE_UNITS));
  row("largest group", number<size_t>(device, CL_DEVICE_MAX_WORK_GROUP_SIZE));
  row("local memory", bytes(CL_DEVICE_LOCAL_MEM_SIZE));
  row("global memory", bytes(CL_DEVICE_GLOBAL_MEM_SIZE));
  row("largest buffer", bytes(CL_DEVICE_MAX_MEM_ALLOC_SIZE));
  row("extensions", text(device, CL_DEVICE_EXTENSIONS));
}

}  // namespace

int listDevices() {
  // Through the system's loader, so that this shows what a program under `clarify run` gets.
  selectClarify();
  cl_platform_id platform = nullptr;
  cl_uint count = 0;
  check(clGetPlatformIDs(1, &platform, nullptr));
  check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count));
  std::vector<cl_device_id> devices(count);
  check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, devices.data(), nullptr));
  for (size_t i = 0; i < devices.size(); ++i) describe(i, devices[i]);
  return 0;
}

}  // namespace clarify::cli
