#include <map>
#include <set>

#include "extensions.hpp"

// What OpenCL 3.1 adds to the host's API.

namespace {

using Version31 = ExtensionTest;

TEST_F(Version31, SuggestedSizeIsTheOneThatALaunchGets) {
  cl_mem out = newBuffer(3 * sizeof(int));
  cl_kernel kernel = kernelOf(build(R"(kernel void k(global int* out) {
      if (get_global_id(0) + get_global_id(1) + get_global_id(2) == 0)
        for (int d = 0; d < 3; ++d) out[d] = get_local_size(d); })"),
                              out);
  for (const Sizes& global : {Sizes{1}, {4096}, {1009}, {1000, 30}, {2, 512}, {7, 5, 3}}) {
    Sizes suggested(3, 1);
    OK(cl.clGetKernelSuggestedLocalWorkSizeKHR(queue, kernel, global.size(), nullptr, global.data(), suggested.data()));
    launch(kernel, global);
    EXPECT_THAT(read<cl_uint>(out), testing::ElementsAreArray(suggested));
  }
}

TEST_F(Version31, SuggestedSizeCanBeAskedFor) {
  for (const std::string attribute : {"", "__attribute__((reqd_work_group_size(3, 1, 1)))"}) {
    cl_kernel kernel = kernelOf(build(attribute + " kernel void k() {}"));
    size_t suggested = 0;
    OK(cl.clGetKernelSuggestedLocalWorkSizeKHR(queue, kernel, 1, nullptr, list({30003}), &suggested));
    EXPECT_EQ(30003 % suggested, 0);
    launch(kernel, {30003}, {suggested});
  }
}

TEST_F(Version31, SuggestionHasTheRulesOfALaunch) {
  cl_kernel kernel = kernelOf(build("kernel void k(int n) {}"));
  const auto suggest = [&](cl_uint dimensions, const size_t* global, size_t* suggested) {
    return cl.clGetKernelSuggestedLocalWorkSizeKHR(queue, kernel, dimensions, nullptr, global, suggested);
  };
  REFUSED(INVALID_KERNEL_ARGS, "argument-not-set", suggest(1, ones.data(), &size));
  OK(clSetKernelArg(kernel, 0, 4, data));
  REFUSED(INVALID_WORK_DIMENSION, "work-dimensions", suggest(0, ones.data(), &size));
  REFUSED(INVALID_GLOBAL_WORK_SIZE, "null-parameter", suggest(1, nullptr, &size));
  REFUSED(INVALID_GLOBAL_WORK_SIZE, "zero-size", suggest(1, zeros.data(), &size));
  REFUSED(INVALID_VALUE, "null-parameter", suggest(1, ones.data(), nullptr));
}

TEST_F(Version31, DispatchTableEndsWithTheNewCall) {
  const auto suggest = clarify::DispatchTable::entryOf31(**reinterpret_cast<const cl_icd_dispatch* const*>(queue));
  OK(suggest(queue, kernelOf(build("kernel void k() {}")), 1, nullptr, ones.data(), &size));
  EXPECT_EQ(size, 1);
}

TEST_F(Version31, LocalArgumentMayBeEmpty) {
  cl_mem out = newBuffer(sizeof(int));
  cl_program program = build(R"(kernel void k(global int* out, local int* none, local int* some, int n) {
      if (n) *none = 1;
      *some = 4;
      barrier(CLK_LOCAL_MEM_FENCE);
      *out = *some; })");
  cl_kernel kernel = kernelOf(program, out, Local{0}, Local{4}, 0);
  launch(kernel, {64}, {1});
  EXPECT_THAT(read(out), ElementsAre(4));
  EXPECT_EQ(info<cl_ulong>(clGetKernelWorkGroupInfo, kernel, device, CL_KERNEL_LOCAL_MEM_SIZE), 4);
}

TEST_F(Version31, UuidsTellDevicesApartAndDoNotChange) {
  using Uuid = std::array<cl_uchar, CL_UUID_SIZE_KHR>;
  std::set<Uuid> uuids = {info<Uuid>(clGetDeviceInfo, device, CL_DEVICE_UUID_KHR),
                          info<Uuid>(clGetDeviceInfo, device, CL_DRIVER_UUID_KHR)};
  std::vector<cl_device_id> parts(info<cl_uint>(clGetDeviceInfo, device, CL_DEVICE_MAX_COMPUTE_UNITS));
  for (int round = 0; round < 2; ++round) {
    OK(clCreateSubDevices(device, list<cl_device_partition_property>({CL_DEVICE_PARTITION_EQUALLY, 1, 0}), parts.size(),
                          parts.data(), nullptr));
    for (cl_device_id part : parts) uuids.insert(info<Uuid>(clGetDeviceInfo, own(part), CL_DEVICE_UUID_KHR));
  }
  EXPECT_EQ(uuids.size(), parts.size() + 2);
  EXPECT_FALSE(info<cl_bool>(clGetDeviceInfo, device, CL_DEVICE_LUID_VALID_KHR));
}

TEST_F(Version31, DeviceAndExtensionsHaveTheirVersions) {
  EXPECT_EQ(info<cl_version>(clGetDeviceInfo, device, CL_DEVICE_NUMERIC_VERSION), CL_MAKE_VERSION(3, 1, 0));
  EXPECT_EQ(info<cl_version>(clGetPlatformInfo, platform, CL_PLATFORM_NUMERIC_VERSION), CL_MAKE_VERSION(3, 1, 0));
  std::map<std::string, cl_version> versions;
  for (const cl_name_version& entry :
       info<std::array<cl_name_version, 100>>(clGetDeviceInfo, device, CL_DEVICE_EXTENSIONS_WITH_VERSION))
    versions[entry.name] = entry.version;
  EXPECT_EQ(versions["cl_khr_command_buffer"], CL_MAKE_VERSION(0, 9, 8));
  EXPECT_EQ(versions["cl_khr_integer_dot_product"], CL_MAKE_VERSION(2, 0, 0));
  EXPECT_EQ(versions["cl_intel_unified_shared_memory"], CL_MAKE_VERSION(1, 1, 0));
  EXPECT_EQ(versions["cl_khr_device_uuid"], CL_MAKE_VERSION(1, 0, 0));
}

}  // namespace
