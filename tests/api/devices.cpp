#include <sched.h>

#include <array>

#include "fixture.hpp"

namespace {

using Devices = OpenClTest;

TEST_F(Devices, UnknownQueryFailsWithoutAReport) {
  constexpr cl_device_info kVendorQuery = 0x4000;
  size_t size = 0;
  testing::internal::CaptureStderr();
  EXPECT_EQ(clGetDeviceInfo(device, kVendorQuery, 0, nullptr, &size), CL_INVALID_VALUE);
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
}

TEST_F(Devices, MacrosAgreeWithTheQueries) {
  EXPECT_FALSE(info<cl_bool>(clGetDeviceInfo, device, CL_DEVICE_PIPE_SUPPORT));
  EXPECT_THAT(infoText(clGetDeviceInfo, device, CL_DEVICE_EXTENSIONS), HasSubstr("cl_khr_fp64"));
  EXPECT_THAT(run("int", R"(
#if defined(cl_khr_fp64) && !defined(__opencl_c_pipes) && !defined(cl_khr_mipmap_image)
  *out = __OPENCL_VERSION__;
#endif)"),
              ElementsAre(310));
}

/// A context of two sub-devices with one compute unit each.
class SubDevices : public OpenClTest {
 protected:
  void SetUp() override {
    if (info<cl_uint>(clGetDeviceInfo, device, CL_DEVICE_MAX_COMPUTE_UNITS) < 2) GTEST_SKIP() << "needs two cores";
    const std::array<cl_device_partition_property, 5> counts = {CL_DEVICE_PARTITION_BY_COUNTS, 1, 1, 0, 0};
    OK(clCreateSubDevices(device, counts.data(), 2, parts.data(), nullptr));
    use({own(parts[0]), own(parts[1])});
  }

  std::array<cl_device_id, 2> parts{};
};

TEST_F(SubDevices, EachKeepsToItsOwnCore) {
  std::array<cpu_set_t, 2> allowed{};
  for (size_t i = 0; i < parts.size(); ++i) {
    cpu_set_t* place = &allowed.at(i);
    const auto look = [](void* data) { sched_getaffinity(0, sizeof(cpu_set_t), *static_cast<cpu_set_t**>(data)); };
    queue = newQueue(0, parts.at(i));
    OK(clEnqueueNativeKernel(queue, look, &place, sizeof place, 0, nullptr, nullptr, 0, nullptr, nullptr));
    OK(clFinish(queue));
    EXPECT_EQ(CPU_COUNT(place), 1);
  }
  EXPECT_FALSE(CPU_EQUAL(allowed.data(), &allowed[1]));
}

TEST_F(SubDevices, BuildForTheParentServesThem) {
  auto* parent = info<cl_device_id>(clGetDeviceInfo, parts[0], CL_DEVICE_PARENT_DEVICE);
  use({parts[0], parent});
  cl_program program = newProgram("kernel void k(global int* cell) { *cell = 3; }");
  OK(clBuildProgram(program, 1, &parent, "", nullptr, nullptr));
  cl_mem cell = newBuffer(4);
  launch(kernelOf(program, cell), {1});
  EXPECT_THAT(read(cell), ElementsAre(3));
}

TEST_F(SubDevices, EachHasItsOwnBuildAndEventsCrossBetweenThem) {
  cl_program program = newProgram("kernel void k(global int* cell) { *cell = *cell * 10 + DIGIT; }");
  OK(clBuildProgram(program, 1, parts.data(), "-DDIGIT=1", nullptr, nullptr));
  OK(clBuildProgram(program, 1, &parts[1], "-DDIGIT=2", nullptr, nullptr));
  cl_mem cell = bufferOf(std::vector{0});
  cl_kernel kernel = kernelOf(program, cell);
  cl_event previous = launch(kernel, {1});
  for (cl_device_id part : {parts[1], parts[0], parts[1]}) {
    queue = newQueue(0, part);
    OK(clEnqueueBarrierWithWaitList(queue, 1, &previous, nullptr));
    previous = launch(kernel, {1});
  }
  EXPECT_THAT(read(cell), ElementsAre(1212));
}

}  // namespace
