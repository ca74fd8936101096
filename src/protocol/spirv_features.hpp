#pragma once

#include <array>
#include <spirv/unified1/spirv.hpp>
#include <string_view>

// The parts of SPIR-V that a device may have. The queries answer from these tables, and the rules enforce them.

namespace clarify {

inline constexpr unsigned kNewestSpirv = 160;

// OpenCL 3.1 added these queries of a device, and older headers lack them.
inline constexpr unsigned kSpirvInstructionSetsQuery = 0x12B9;
inline constexpr unsigned kSpirvExtensionsQuery = 0x12BA;
inline constexpr unsigned kSpirvCapabilitiesQuery = 0x12BB;

struct SpirvCapability {
  spv::Capability value;
  const char* needs =
      nullptr;  ///< The extension or the feature of OpenCL C that brings it. Null if every device has it.
};

/// A capability with several rows needs any one of them.
inline constexpr auto kSpirvCapabilities = std::to_array<SpirvCapability>({
    {spv::CapabilityAddresses},
    {spv::CapabilityLinkage},
    {spv::CapabilityKernel},
    {spv::CapabilityVector16},
    {spv::CapabilityFloat16Buffer},
    {spv::CapabilityInt8},
    {spv::CapabilityInt16},
    {spv::CapabilityInt64},
    {spv::CapabilityUniformDecoration},
    {spv::CapabilityFloat16, "cl_khr_fp16"},
    {spv::CapabilityFloat64, "cl_khr_fp64"},
    {spv::CapabilityInt64Atomics, "cl_khr_int64_base_atomics"},
    {spv::CapabilityImageBasic, "__opencl_c_images"},
    {spv::CapabilityLiteralSampler, "__opencl_c_images"},
    {spv::CapabilitySampled1D, "__opencl_c_images"},
    {spv::CapabilityImage1D, "__opencl_c_images"},
    {spv::CapabilitySampledBuffer, "__opencl_c_images"},
    {spv::CapabilityImageBuffer, "__opencl_c_images"},
    {spv::CapabilityImageReadWrite, "__opencl_c_read_write_images"},
    {spv::CapabilityImageMipmap, "cl_khr_mipmap_image"},
    {spv::CapabilityPipes, "__opencl_c_pipes"},
    {spv::CapabilityDeviceEnqueue, "__opencl_c_device_enqueue"},
    {spv::CapabilityGenericPointer, "__opencl_c_generic_address_space"},
    {spv::CapabilityGroups, "__opencl_c_work_group_collective_functions"},
    {spv::CapabilityGroups, "__opencl_c_subgroups"},
    {spv::CapabilitySubgroupDispatch, "__opencl_c_subgroups"},
    {spv::CapabilityGroupNonUniform, "__opencl_c_subgroups"},
    {spv::CapabilityGroupNonUniformVote, "cl_khr_subgroup_non_uniform_vote"},
    {spv::CapabilityGroupNonUniformArithmetic, "cl_khr_subgroup_non_uniform_arithmetic"},
    {spv::CapabilityGroupNonUniformBallot, "cl_khr_subgroup_ballot"},
    {spv::CapabilityGroupNonUniformShuffle, "cl_khr_subgroup_shuffle"},
    {spv::CapabilityGroupNonUniformShuffleRelative, "cl_khr_subgroup_shuffle_relative"},
    {spv::CapabilityGroupNonUniformClustered, "cl_khr_subgroup_clustered_reduce"},
    {spv::CapabilityGroupNonUniformRotateKHR, "cl_khr_subgroup_rotate"},
    {spv::CapabilityGroupUniformArithmeticKHR, "__opencl_c_work_group_collective_functions"},
    {spv::CapabilitySubgroupShuffleINTEL, "cl_intel_subgroups"},
    {spv::CapabilitySubgroupBufferBlockIOINTEL, "cl_intel_subgroups"},
    {spv::CapabilitySubgroupImageBlockIOINTEL, "cl_intel_subgroups"},
    {spv::CapabilityExpectAssumeKHR, "cl_khr_expect_assume"},
    {spv::CapabilityBitInstructions, "cl_khr_extended_bit_ops"},
    {spv::CapabilityDotProduct, "cl_khr_integer_dot_product"},
    {spv::CapabilityDotProductInput4x8BitPacked, "cl_khr_integer_dot_product"},
    {spv::CapabilityDotProductInput4x8Bit, "__opencl_c_integer_dot_product_input_4x8bit"},
    {spv::CapabilityAtomicFloat16AddEXT, "cl_ext_float_atomics"},
    {spv::CapabilityAtomicFloat32AddEXT, "cl_ext_float_atomics"},
    {spv::CapabilityAtomicFloat64AddEXT, "cl_ext_float_atomics"},
    {spv::CapabilityAtomicFloat16MinMaxEXT, "cl_ext_float_atomics"},
    {spv::CapabilityAtomicFloat32MinMaxEXT, "cl_ext_float_atomics"},
    {spv::CapabilityAtomicFloat64MinMaxEXT, "cl_ext_float_atomics"},
});

/// An extension or an extended instruction set.
struct SpirvName {
  const char* value;
  const char* needs = nullptr;
};

inline constexpr auto kSpirvExtensions = std::to_array<SpirvName>({
    {"SPV_KHR_non_semantic_info"},
    {"SPV_KHR_linkonce_odr", "cl_khr_spirv_linkonce_odr"},
    {"SPV_KHR_no_integer_wrap_decoration", "cl_khr_spirv_no_integer_wrap_decoration"},
    {"SPV_KHR_expect_assume", "cl_khr_expect_assume"},
    {"SPV_KHR_bit_instructions", "cl_khr_extended_bit_ops"},
    {"SPV_KHR_integer_dot_product", "cl_khr_integer_dot_product"},
    {"SPV_KHR_subgroup_rotate", "cl_khr_subgroup_rotate"},
    {"SPV_KHR_uniform_group_instructions", "__opencl_c_work_group_collective_functions"},
    {"SPV_INTEL_subgroups", "cl_intel_subgroups"},
    {"SPV_EXT_shader_atomic_float_add", "cl_ext_float_atomics"},
    {"SPV_EXT_shader_atomic_float16_add", "cl_ext_float_atomics"},
    {"SPV_EXT_shader_atomic_float_min_max", "cl_ext_float_atomics"},
});

inline constexpr auto kSpirvInstructionSets = std::to_array<SpirvName>({
    {"OpenCL.std"},
    {"OpenCL.DebugInfo.100"},
    {"NonSemantic.Shader.DebugInfo.100"},
    {"NonSemantic.Shader.DebugInfo.200"},
});

}  // namespace clarify
