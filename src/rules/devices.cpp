#include "rules/devices.hpp"

#include <bit>

namespace clarify::rules {
namespace {

Refusal partitionTooLarge(cl_int code, const std::string& request, const DeviceFacts& device) {
  return Refusal(Rule::PartitionTooLarge, code, "the partition asks for {}, but {} has {} compute units", request,
                 device.name, device.computeUnits)
      .help("give each sub-device from 1 to {} compute units, and all of them together at most {}", device.computeUnits,
            device.computeUnits);
}

}  // namespace

void checkDeviceType(cl_device_type type) {
  constexpr cl_device_type kKnown = CL_DEVICE_TYPE_DEFAULT | CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU |
                                    CL_DEVICE_TYPE_ACCELERATOR | CL_DEVICE_TYPE_CUSTOM;
  if (type & kKnown) return;
  unknownConstant("device_type", static_cast<int64_t>(type), "a CL_DEVICE_TYPE_* constant", CL_INVALID_DEVICE_TYPE)
      .raise();
}

Refusal noMatchingDevice(cl_device_type type) {
  return {Rule::NoMatchingDevice, CL_DEVICE_NOT_FOUND, "the platform has no device of type {:#x}", type};
}

Refusal noGpu() {
  return Refusal(Rule::NoGpu, CL_DEVICE_NOT_FOUND, "the program asked only for a GPU, and Clarify's device is a CPU")
      .help(
          "have it imitate a GPU, as in 'clarify run --as nvidia-h100 -- COMMAND'; 'clarify profile --list' has others")
      .help("or ask for CL_DEVICE_TYPE_ALL when there is no GPU");
}

std::vector<cl_uint> checkPartitionSizes(const cl_device_partition_property* properties, const DeviceFacts& device) {
  const cl_device_partition_property available = device.computeUnits;
  if (properties[0] == CL_DEVICE_PARTITION_EQUALLY) {
    const cl_device_partition_property size = properties[1];
    if (size < 1 || size > available) {
      const cl_int code = size < 1 ? CL_INVALID_VALUE : CL_INVALID_DEVICE_PARTITION_COUNT;
      partitionTooLarge(code, format("parts of {}", size), device).raise();
    }
    std::vector<cl_uint> sizes(available / size, size);
    return sizes;
  }
  if (properties[0] != CL_DEVICE_PARTITION_BY_COUNTS) {
    unknownConstant("properties[0]", properties[0], "a CL_DEVICE_PARTITION_* scheme").raise();
  }
  std::vector<cl_uint> sizes;
  cl_device_partition_property left = available;
  for (const auto* size = properties + 1; *size != CL_DEVICE_PARTITION_BY_COUNTS_LIST_END; ++size) {
    if (*size < 0 || *size > left) {
      partitionTooLarge(CL_INVALID_DEVICE_PARTITION_COUNT, join(std::span(properties + 1, size + 1), " + "), device)
          .raise();
    }
    left -= *size;
    sizes.push_back(*size);
  }
  if (sizes.empty()) partitionTooLarge(CL_INVALID_DEVICE_PARTITION_COUNT, "no sub-device", device).raise();
  return sizes;
}

void checkIsDivisible(const DeviceFacts& device) {
  if (!device.isDivisible())
    unsupportedFeature("sub-devices", "CL_DEVICE_PARTITION_PROPERTIES", CL_INVALID_VALUE).raise();
}

void checkAffinityDomain(cl_device_affinity_domain domain, cl_device_affinity_domain supported) {
  if (!std::has_single_bit(domain) || domain > CL_DEVICE_AFFINITY_DOMAIN_NEXT_PARTITIONABLE) {
    unknownConstant("properties[1]", static_cast<int64_t>(domain), "one CL_DEVICE_AFFINITY_DOMAIN_* constant").raise();
  }
  if (domain & supported) return;
  Refusal(Rule::PartitionFailed, CL_INVALID_VALUE, "the device's cores are not divided by affinity domain {:#x}",
          domain)
      .note("CL_DEVICE_PARTITION_AFFINITY_DOMAIN is {:#x}", supported)
      .help("use one of those domains, or CL_DEVICE_PARTITION_EQUALLY")
      .raise();
}

void checkQueueProperties(cl_command_queue_properties properties, bool hasSize, const DeviceFacts& device) {
  constexpr cl_bitfield kOnDevice = CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT;
  checkKnownFlags("properties", properties,
                  CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE | kOnDevice);
  const cl_bitfield lacking = properties & ~device.queueProperties();
  if (lacking & kOnDevice) {
    const bool isWellFormed =
        (properties & CL_QUEUE_ON_DEVICE) && (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    unsupportedFeature("queues on the device", "CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES",
                       isWellFormed ? CL_INVALID_QUEUE_PROPERTIES : CL_INVALID_VALUE)
        .raise();
  }
  if (hasSize)
    Refusal(Rule::BadProperty, CL_INVALID_VALUE, "CL_QUEUE_SIZE is only for a queue on the device")
        .help("leave it out")
        .raise();
  if (lacking)
    unsupportedFeature("out-of-order queues", "CL_DEVICE_QUEUE_ON_HOST_PROPERTIES", CL_INVALID_QUEUE_PROPERTIES)
        .raise();
}

}  // namespace clarify::rules
