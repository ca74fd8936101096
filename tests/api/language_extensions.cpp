// The versions of OpenCL C, and the extensions that add functions to it.

#include <CL/cl_ext.h>

#include <climits>
#include <random>

#include "fixture.hpp"

namespace {

class LanguageExtensions : public OpenClTest {
 protected:
  /// The value of an expression in the given language.
  cl_int valueOf(const std::string& expression, const std::string& options) {
    cl_mem out = newBuffer(sizeof(cl_int));
    launch(kernelOf(build("kernel void k(global int* out) { *out =\n" + expression + "\n; }", options), out), {1});
    return read(out).front();
  }

  bool defines(const std::string& macro, const std::string& options) {
    return valueOf("#ifdef " + macro + "\n1\n#else\n0\n#endif", options) == 1;
  }
};

TEST_F(LanguageExtensions, Version31HasItsMacrosAndTheFeaturesOf30) {
  EXPECT_EQ(valueOf("__OPENCL_C_VERSION__", "-cl-std=CL1.1 -cl-std=CL3.1 -Werror"), 310);
  EXPECT_EQ(valueOf("CL_VERSION_3_1 + __opencl_c_generic_address_space + bit_reverse(INT_MIN)", "-cl-std=CL3.1"), 312);
  EXPECT_EQ(valueOf("__OPENCL_C_VERSION__ < CL_VERSION_3_1", "-cl-std=CL3.1 -cl-std=CL3.0"), 1);
}

TEST_F(LanguageExtensions, MacroOfFloatAtomicsNeedsALanguageWithAtomicTypes) {
  EXPECT_FALSE(defines("cl_ext_float_atomics", ""));
  EXPECT_FALSE(defines("__opencl_c_ext_fp32_global_atomic_add", ""));
  EXPECT_TRUE(defines("__opencl_c_ext_fp32_global_atomic_add", "-cl-std=CL2.0"));
}

TEST_F(LanguageExtensions, EachLanguageDeclaresTheFunctionsOfEachExtension) {
  const std::string source = R"(
    #pragma OPENCL EXTENSION cl_khr_fp16 : enable
    #pragma OPENCL EXTENSION cl_khr_integer_dot_product : enable
    #pragma OPENCL EXTENSION cl_khr_subgroup_shuffle : enable
    void f(global uint* p, read_only image2d_t in, write_only image2d_t out) {
      *p = bit_reverse(1) + dot((char4)1, (uchar4)1) + dot_4x8packed_su_int(1, 2) + get_sub_group_id() +
           sub_group_reduce_add((char)1) + sub_group_shuffle(1, 1u) + sub_group_shuffle_up(1, 1u) +
           sub_group_rotate(1, 1) + sub_group_ballot(1).x + sub_group_elect() + sub_group_non_uniform_reduce_mul(1) +
           sub_group_clustered_reduce_add(1, 2u) + intel_sub_group_shuffle_down((float3)1, (float3)2, 1).z +
           intel_sub_group_shuffle_xor(1.h, 1) + intel_sub_group_block_read(p);
      intel_sub_group_block_write4(out, (int2)0, intel_sub_group_block_read4(in, (int2)0));
    #if __OPENCL_C_VERSION__ != 120
      atomic_fetch_min((global atomic_half*)p, 1.h);
      atomic_fetch_add((global atomic_double*)p, 1.);
    #endif
    })";
  for (const char* language : {"CL1.2", "CL2.0", "CL3.0", "CL3.1", "CLC++1.0", "CLC++2021"}) {
    const std::string options = std::string("-Werror -Doffset=1 -Ddata=2 -DT=3 -cl-std=") + language;
    EXPECT_EQ(clCompileProgram(newProgram(source), 0, nullptr, options.c_str(), 0, nullptr, nullptr, nullptr, nullptr),
              CL_SUCCESS)
        << language;
  }
}

TEST_F(LanguageExtensions, ProgramMayDefineAFunctionThatAnExtensionNowHas) {
  cl_mem out = newBuffer(sizeof(cl_int));
  launch(kernelOf(build("uint bit_reverse(uint x) { return x + 1; }\n"
                        "kernel void k(global uint* out) { *out = bit_reverse(4); }"),
                  out),
         {1});
  EXPECT_THAT(read(out), ElementsAre(5));
}

TEST_F(LanguageExtensions, BitFieldsOfEveryPlaceAndLength) {
  // Each work-item compares with a loop over the bits.
  const std::string body = R"(
    #define TRY(type, bits) { \
      const uint offset = i % 65, count = i / 65; \
      const u##type base = 0x9e3779b97f4a7c15 * (i + 1), other = ~base * 77; \
      ulong inserted = base, field = 0, reversed = 0; \
      for (uint b = 0; b < bits; ++b) reversed |= (ulong)(base >> b & 1) << (bits - 1 - b); \
      for (uint b = 0; b < count && offset + b < bits; ++b) { \
        field |= (ulong)(base >> (offset + b) & 1) << b; \
        inserted = (inserted & ~(1UL << (offset + b))) | (ulong)(other >> b & 1) << (offset + b); \
      } \
      const type extended = count == 0 ? 0 : (long)(field << (64 - count)) >> (64 - count); \
      if (offset + count <= bits) \
        out[i] |= bitfield_insert(base, other, offset, count) != inserted || bit_reverse((u##type##2)base).y != reversed || \
                  bitfield_extract_unsigned((type##3)base, offset, count).z != field || \
                  bitfield_extract_signed(base, offset, count) != extended; }
    TRY(char, 8) TRY(short, 16) TRY(int, 32) TRY(long, 64))";
  EXPECT_THAT(run("int", body, {size_t{65} * 65}), Each(0));
}

TEST_F(LanguageExtensions, DotProductsAgreeWithTheHost) {
  constexpr size_t kItems = 67;
  std::vector<cl_uint> words(2 * kItems);
  std::ranges::generate(words, std::mt19937(1));  // NOLINT(*-msc51-cpp,*-msc32-c): the test must repeat
  words[0] = words[1] = 0x80808080;
  words[2] = words[3] = 0xffffffff;
  std::vector<cl_int> expected;
  for (size_t i = 0; i < kItems; ++i) {
    for (const int signs : {0, 1, 2, 3}) {
      const auto byte = [](cl_uint word, int at, bool isSigned) {
        return isSigned ? int{static_cast<int8_t>(word >> at)} : int{static_cast<uint8_t>(word >> at)};
      };
      int sum = 0;
      for (int at = 0; at < 32; at += 8)
        sum += byte(words[2 * i], at, signs & 2) * byte(words[2 * i + 1], at, signs & 1);
      expected.push_back(sum);
    }
  }
  cl_mem out = newBuffer(expected.size() * sizeof(cl_int));
  cl_kernel kernel = kernelOf(build(R"(kernel void k(global const uint2* in, global int4* out) {
      const uint a = in[get_global_id(0)].x, b = in[get_global_id(0)].y;
      out[get_global_id(0)] = (int4)(dot_4x8packed_uu_uint(a, b), dot(as_uchar4(a), as_char4(b)),
                                     dot_4x8packed_su_int(a, b), dot(as_char4(a), as_char4(b))); })"),
                              bufferOf(words), out);
  launch(kernel, {kItems});
  EXPECT_EQ(read(out), expected);
}

TEST_F(LanguageExtensions, AccumulatingDotProductsSaturate) {
  EXPECT_THAT(run("int", R"(
    const int results[] = {dot_acc_sat((char4)2, (char4)3, 5), dot_acc_sat((char4)2, (uchar4)3, INT_MAX - 5),
                           dot_acc_sat_4x8packed_ss_int(0xff, 9, INT_MIN + 5), dot_acc_sat((uchar4)2, (uchar4)3, -5u)};
    out[i] = results[i];)",
                  {4}),
              ElementsAre(29, INT_MAX, INT_MIN, -1));
}

TEST_F(LanguageExtensions, SaturatedConversionOfNanIsZero) {
  EXPECT_THAT(run("int", R"(
    const float nan = as_float(out[i] | (i % 2 ? 0x7fc00000 : 0xff800001));
    out[i] = 1 + convert_int_sat(nan) + convert_ulong_sat_rtp((double)nan) + convert_char4_sat((half4)nan).w;)",
                  {32}),
              Each(1));
}

TEST_F(LanguageExtensions, PrintfTakesSizesAndDifferences) {
  testing::internal::CaptureStdout();
  valueOf(R"(printf("%zu %td %tx", (size_t)1 << 40, out - (out + 3), (ptrdiff_t)1 << 36))", "-cl-std=CL3.0 -Werror");
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "1099511627776 -3 1000000000");
}

TEST_F(LanguageExtensions, QueriesDescribeDotProductsAndFloatAtomics) {
  EXPECT_EQ(info<cl_bitfield>(clGetDeviceInfo, device, CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES_KHR), 3);
  for (const cl_device_info query : {0x4231, 0x4232, 0x4233})
    EXPECT_EQ(info<cl_bitfield>(clGetDeviceInfo, device, query), 0x70007);
}

TEST_F(LanguageExtensions, FloatAtomicsOfEachTypeInEachSpace) {
  const std::string source = R"(
    #pragma OPENCL EXTENSION cl_khr_fp16 : enable
    #define UPDATE(cells) \
      if (i % 3) atomic_fetch_add(cells, (T)2); \
      atomic_fetch_sub_explicit(cells + 1, (T)1, memory_order_relaxed); \
      if (i > 4) atomic_fetch_min(cells + 2, (T)(i == 9 ? NAN : i - 50)); \
      if (i < 70) atomic_fetch_max_explicit(cells + 3, (T)i, memory_order_acq_rel, memory_scope_device); \
      atomic_fetch_add(cells + 4 + i % 2, (T)1); \
      atomic_fetch_add(cells + 6, atomic_fetch_add(cells + 7, (T)1) < 10 ? (T)1 : (T)0);
    void update(A* cells, int i) { UPDATE(cells) }
    kernel void k(global A* shared, global float* out, int isLocal) {
      local A own[8];
      const int i = get_local_id(0);
      A* cells = isLocal ? (A*)own : (A*)shared;
      if (i < 8) atomic_store(cells + i, (T)0);
      barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
      if (isLocal) { UPDATE(own) } else { UPDATE(shared) }
      update(cells, i);
      barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
      if (i < 8) out[i] = i % 2 ? atomic_load(cells + i) : atomic_exchange(cells + i, (T)0);
    })";
  for (const std::string type : {"half", "float", "double"}) {
    cl_program program = build(source, ("-cl-std=CL3.0 -DT=" + type).append(" -DA=atomic_").append(type));
    for (const cl_int isLocal : {0, 1}) {
      cl_mem out = newBuffer(8 * sizeof(float));
      launch(kernelOf(program, newBuffer(64), out, isLocal), {90}, {90});
      EXPECT_THAT(read<float>(out), ElementsAre(240, -180, -45, 69, 90, 90, 10, 180)) << type << isLocal;
    }
  }
}

TEST_F(LanguageExtensions, FloatAtomicsRoundEachTermAndLoseNone) {
  // In any order, 2^24 + 1 rounds back to 2^24. A sum of several terms would not.
  cl_mem sums = bufferOf<float>({0x1p24F, 0});
  launch(kernelOf(build("kernel void k(global atomic_float* sums) {"
                        "  atomic_fetch_add(sums, 1.f); atomic_fetch_add(sums + 1, 1.f); }",
                        "-cl-std=CL3.0"),
                  sums),
         {1 << 20});
  EXPECT_THAT(read<float>(sums), ElementsAre(0x1p24F, 0x1p20F));
}

TEST_F(LanguageExtensions, IdleLanesLeaveASharedIntegerAlone) {
  cl_mem cells = bufferOf<cl_int>({-1, 0, 0, INT_MAX, INT_MIN, -1, 0});
  launch(kernelOf(build(R"(kernel void k(global int* cells) {
      const int i = get_global_id(0);
      if (i % 16 != 5 && i != 6) return;
      atomic_and(cells, i); atomic_or(cells + 1, i); atomic_xor(cells + 2, i);
      atomic_min(cells + 3, i); atomic_max(cells + 4, -i);
      atomic_min((global uint*)cells + 5, i); atomic_max((global uint*)cells + 6, -i); })"),
                  cells),
         {32});
  EXPECT_THAT(read(cells), ElementsAre(4, 23, 22, 5, -5, 5, -5));
}

}  // namespace
