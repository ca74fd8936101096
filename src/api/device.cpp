#include "api/device_info.hpp"
#include "api/platform.hpp"
#include "rules/devices.hpp"
#include "runtime/event.hpp"

namespace clarify::api {
namespace {

auto getDeviceIds(cl_platform_id platform, cl_device_type type, cl_uint capacity, cl_device_id* devices,
                  cl_uint* count) {
  Platform::check(platform);
  rules::checkEnumeration("devices", devices, capacity, count);
  rules::checkDeviceType(type);
  return [=] {
    if (count) *count = 0;
    const DeviceList found = Platform::devicesOfType(type, devices != nullptr);
    for (size_t i = 0; devices && i < std::min<size_t>(capacity, found.size()); ++i)
      devices[i] = static_cast<cl_device_id>(found[i]->handle());
    if (count) *count = found.size();
  };
}

Partition checkPartition(const Device& device, const cl_device_partition_property* properties) {
  rules::checkIsDivisible(device.facts());
  Partition partition;
  if (properties[0] == CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN) {
    rules::checkAffinityDomain(properties[1], device.affinityDomains());
    partition.domain = properties[1];
  } else {
    partition.sizes = rules::checkPartitionSizes(properties, device.facts());
  }
  const size_t length = properties[0] == CL_DEVICE_PARTITION_BY_COUNTS ? partition.sizes.size() + 2 : 2;
  partition.properties.assign(properties, properties + length);
  partition.properties.push_back(0);
  return partition;
}

auto createSubDevices(cl_device_id parent, const cl_device_partition_property* properties, cl_uint capacity,
                      cl_device_id* devices, cl_uint* count) {
  const auto device = resolve<Device>(parent, "in_device");
  rules::requirePointer("properties", properties != nullptr);
  return [=, partition = checkPartition(*device, properties)] {
    const DeviceList parts = device->split(partition);
    if (devices) rules::checkCapacity("num_devices", capacity, parts.size());
    for (size_t i = 0; devices && i < parts.size(); ++i) {
      parts[i]->setOrdinal(i);
      devices[i] = static_cast<cl_device_id>(handOut(parts[i]));
    }
    if (count) *count = parts.size();
  };
}

auto getHostTimer(cl_device_id device, cl_ulong* hostTime) {
  resolve<Device>(device, "device");
  rules::requirePointer("host_timestamp", hostTime != nullptr);
  return [=] { *hostTime = currentTime(); };
}

auto getDeviceAndHostTimer(cl_device_id device, cl_ulong* deviceTime, cl_ulong* hostTime) {
  getHostTimer(device, hostTime);
  rules::requirePointer("device_timestamp", deviceTime != nullptr);
  return [=] { *deviceTime = *hostTime = currentTime(); };
}

}  // namespace

void addDeviceCalls(cl_icd_dispatch& table) {
  CLARIFY_ENTRY(clGetDeviceIDs, getDeviceIds);
  CLARIFY_ENTRY(clGetDeviceInfo, getInfo<Device, "device", deviceInfo>);
  CLARIFY_ENTRY(clCreateSubDevices, createSubDevices);
  CLARIFY_ENTRY(clRetainDevice, retain<Device, "device">);
  CLARIFY_ENTRY(clReleaseDevice, release<Device, "device">);
  CLARIFY_ENTRY(clGetHostTimer, getHostTimer);
  CLARIFY_ENTRY(clGetDeviceAndHostTimer, getDeviceAndHostTimer);
}

}  // namespace clarify::api
