#include "devices/bridge/extensions.hpp"

#include <algorithm>
#include <array>

#include "protocol/extensions.hpp"

namespace clarify::bridge {
namespace {

using namespace std::string_view_literals;

/// The CPU device lacks these, but Clarify has their functions and properties.
constexpr std::array kKnownToHost = {"cl_khr_create_command_queue"sv, "cl_khr_extended_versioning"sv,
                                     "cl_khr_priority_hints"sv, "cl_khr_throttle_hints"sv, "cl_nv_create_buffer"sv};

/// These are only a matter of source, build options or queries, and belong to no family.
constexpr std::array kLeftToDriver = {"cl_amd_popcnt"sv,
                                      "cl_amd_printf"sv,
                                      "cl_amd_vec3"sv,
                                      "cl_arm_core_id"sv,
                                      "cl_arm_thread_limit_hint"sv,
                                      "cl_clang_storage_class_specifiers"sv,
                                      "cl_intel_devicelib_assert"sv,
                                      "cl_intel_printf"sv,
                                      "cl_intel_sigmoid"sv,
                                      "cl_intel_vec_len_hint"sv,
                                      "cl_khr_kernel_clock"sv,
                                      "cl_khr_pci_bus_info"sv,
                                      "cl_khr_select_fprounding_mode"sv,
                                      "cl_khr_srgb_image_writes"sv,
                                      "cl_nv_compiler_options"sv,
                                      "cl_nv_pragma_unroll"sv,
                                      "cl_qcom_bitreverse"sv,
                                      "cles_khr_int64"sv};

/// Parts of the names of such extensions.
constexpr std::array kFamilies = {"_arithmetic"sv, "_async_"sv, "_atomic"sv,    "_attribute_query"sv,
                                  "_barrier"sv,    "_bfloat"sv, "_block_io"sv,  "_conversion"sv,
                                  "_dot_"sv,       "_fp16"sv,   "_fp64"sv,      "_matrix_"sv,
                                  "_media_ops"sv,  "_spirv_"sv, "_sub_group"sv, "_subgroup"sv};

/// Parts of names that tell of objects or calls which the bridge lacks, whatever else the name says.
constexpr std::array kHostSide = {"_avc_"sv,   "_command"sv, "_counters"sv, "_enqueue"sv, "_external"sv, "_host"sv,
                                  "_import"sv, "_mipmap"sv,  "_pipe"sv,     "_queue"sv,   "_sharing"sv,  "_svm"sv};

}  // namespace

bool isPassedOn(std::string_view name) {
  const auto isIn = [&](const auto& names) { return std::ranges::count(names, name) != 0; };
  const auto hasPartIn = [&](const auto& parts) {
    return std::ranges::any_of(parts, [&](std::string_view part) { return name.find(part) != std::string_view::npos; });
  };
  if (isIn(implementedExtensions()) || isIn(kKnownToHost) || isIn(kLeftToDriver)) return true;
  return (name.starts_with("__opencl_c_") || hasPartIn(kFamilies)) && !hasPartIn(kHostSide);
}

}  // namespace clarify::bridge
