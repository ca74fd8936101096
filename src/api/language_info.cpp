#include "api/language_info.hpp"

#include <CL/cl_ext.h>

namespace clarify::api {
namespace {

// The headers that Clarify is built with may be older than cl_ext_float_atomics.
constexpr cl_device_info kSingleAtomicCapabilities = 0x4231;
constexpr cl_device_info kDoubleAtomicCapabilities = 0x4232;
constexpr cl_device_info kHalfAtomicCapabilities = 0x4233;
constexpr cl_bitfield kLoadAndStore = 1 << 0;
constexpr cl_bitfield kAdd = 1 << 1;
constexpr cl_bitfield kMinAndMax = 1 << 2;
constexpr unsigned kShiftForLocalMemory = 16;

/// `space` is `global` or `local`.
cl_bitfield floatAtomicsIn(const DeviceFacts& device, std::string_view space, unsigned bits) {
  const auto has = [&](std::string_view operations) {
    return device.has(format("__opencl_c_ext_fp{}_{}_atomic_{}", bits, space, operations));
  };
  // OpenCL C itself can load and store an atomic float or double.
  const bool loads = bits == 16 ? has("load_store") : bits == 32 || device.has("cl_khr_fp64");
  return (loads ? kLoadAndStore : 0) | (has("add") ? kAdd : 0) | (has("min_max") ? kMinAndMax : 0);
}

std::optional<Info> floatAtomicInfo(const DeviceFacts& device, unsigned bits) {
  if (!device.has("cl_ext_float_atomics")) return std::nullopt;
  return Info::of<cl_bitfield>(floatAtomicsIn(device, "global", bits) | floatAtomicsIn(device, "local", bits)
                                                                            << kShiftForLocalMemory);
}

std::optional<Info> dotProductInfo(const DeviceFacts& device, cl_uint query) {
  if (!device.has("cl_khr_integer_dot_product")) return std::nullopt;
  if (query != CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES_KHR) {
    // The CPU uses instructions that the same arithmetic would not get if it were written out. A profile does not tell.
    const cl_bool is = device.type == CL_DEVICE_TYPE_CPU ? CL_TRUE : CL_FALSE;
    return Info::of<cl_device_integer_dot_product_acceleration_properties_khr>({is, is, is, is, is, is});
  }
  const bool takesVectors = device.has("__opencl_c_integer_dot_product_input_4x8bit");
  return Info::of<cl_bitfield>(CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_PACKED_KHR |
                               (takesVectors ? CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_KHR : 0));
}

}  // namespace

std::optional<Info> languageInfo(const DeviceFacts& device, cl_uint query) {
  switch (query) {
    case CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES_KHR:
    case CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_8BIT_KHR:
    case CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_4x8BIT_PACKED_KHR: return dotProductInfo(device, query);
    case kHalfAtomicCapabilities: return floatAtomicInfo(device, 16);
    case kSingleAtomicCapabilities: return floatAtomicInfo(device, 32);
    case kDoubleAtomicCapabilities: return floatAtomicInfo(device, 64);
    case CL_DEVICE_CXX_FOR_OPENCL_NUMERIC_VERSION_EXT:
      // This is the version that -cl-std=CLC++ gives. A cl_version has too few bits for 2021.
      if (!device.has("cl_ext_cxx_for_opencl")) return std::nullopt;
      return Info::of<cl_version>(CL_MAKE_VERSION(1, 0, 0));
    default: return std::nullopt;
  }
}

}  // namespace clarify::api
