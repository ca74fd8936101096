#include "fixture.hpp"

// Code for small buffers computes offsets in 32 bits. These kernels need more bits than that on the way.

namespace {

constexpr size_t kItems = 64;

class LargeOffsets : public OpenClTest {
 protected:
  /// `body` sets `out[i]` from `data`, whose elements count from 0. `shuffled` is a permutation of the ids.
  template <class Bias>
  std::vector<int> runBiased(const std::string& type, const std::string& body, const std::vector<Bias>& biases) {
    std::vector<int> shuffled(kItems);
    for (size_t i = 0; i < kItems; ++i) shuffled[i] = static_cast<int>(i * 37 % kItems);
    cl_program program = build("kernel void k(global int* data, global int* shuffled, global int* out, " + type +
                               " first) { " + type + " i = get_global_id(0);" + body + "}");
    const auto resultFor = [&](Bias first) {
      cl_mem out = bufferOf(std::vector<int>(kItems));
      launch(kernelOf(program, bufferOf(counting<int>(4 * kItems)), bufferOf(shuffled), out, first), {kItems});
      return read(out);
    };
    const std::vector<int> unbiased = resultFor(0);
    for (const Bias first : biases) EXPECT_EQ(resultFor(first), unbiased) << body << " with a bias of " << first;
    return unbiased;
  }
};

TEST_F(LargeOffsets, UnsignedIndexMakesUpForABias) {
  const std::vector<cl_uint> biases = {0x7fffffe3, 0x80000000, 0xc0000000, 0xffffffc0};
  EXPECT_EQ(runBiased("uint", "out[i] = (data - first)[first + i];", biases), counting<int>(kItems));
  for (const char* body : {
           "(out - first)[first + i] = data[i];",
           "out[i] = *(data + (first + i) - first);",
           "out[i] = (data - first)[first + (63 - i)];",
           "if (i >= 3) out[i] = (data - first)[first + i - 3];",
           "out[i] = ((global int4*)data - first)[first + i].y;",
           "out[i] = ((global uchar*)data - first)[first + i];",
           "atomic_add(out - first + (first + i), i);",
           "global int* p = data + (first + i); for (int n = shuffled[0]; n < 2; ++n) out[i] += *(p++ - first);",
           "global int* kept[2] = {data - first, data}; out[i] = kept[shuffled[0]][first + shuffled[i]];",
           "out[i] = (data - first)[first + shuffled[i]];",
           "out[i] = ((global short*)data - first)[first + shuffled[i]];",
           "if (i % 5 == 2) out[i] = (data - first)[first + shuffled[i]];",
           "(out - first)[first + shuffled[i]] = i;",
           "int t[64]; for (int n = 0; n < 64; ++n) t[n] = data[n] + i; out[i] = (t - first)[first + i];",
       })
    runBiased("uint", body, biases);
}

TEST_F(LargeOffsets, SignedIndexMakesUpForABias) {
  for (const char* body : {
           "out[i] = (data - first)[first + i];",
           "if (i >= 3) out[i] = (data - first)[first + (i - 3)];",
           "if (i >= 3) out[i] = (data - first)[first + (66 - i)];",
           "out[i] = ((global int2*)data - first)[first + shuffled[i]].y;",
       })
    runBiased<cl_int>("int", body, {CL_INT_MIN, -(3 << 29), CL_INT_MAX - 63});
}

TEST_F(LargeOffsets, LongIndexMakesUpForABias) {
  for (const char* body : {"out[i] = (data - first)[first + i];", "out[i] = (data - first)[first + shuffled[i]];"})
    runBiased<cl_long>("long", body, {-(1L << 40), (1L << 33) - 9});
}

TEST_F(LargeOffsets, LocalPointerMayBeBiased) {
  cl_mem out = newBuffer(kItems * sizeof(int));
  launch(kernelOf(build(R"(kernel void k(global int* out, uint first) {
                             local int shared[64];
                             uint i = get_local_id(0);
                             (shared - first)[first + i] = i;
                             barrier(CLK_LOCAL_MEM_FENCE);
                             out[i * 37 % 64] = (shared - first)[first + i * 37 % 64]; })"),
                  out, cl_uint{3} << 30),
         {kItems}, {kItems});
  EXPECT_EQ(read(out), counting<int>(kItems));
}

TEST_F(LargeOffsets, ProgramVariableMayExceedTwoGibibytes) {
  cl_mem out = bufferOf(std::vector<int>(kItems));
  launch(kernelOf(build(R"(global uchar table[(2ul << 30) + 64];
                           kernel void k(global int* out) {
                             size_t i = get_global_id(0);
                             table[((i & 1) << 31) + i / 2] = i;
                             barrier(CLK_GLOBAL_MEM_FENCE);
                             out[i] = table[((size_t)(uint)(out[i] + (i & 1)) << 31) + i / 2]; })",
                        "-cl-std=CL3.0"),
                  out),
         {kItems}, {kItems});
  EXPECT_EQ(read(out), counting<int>(kItems));
}

TEST_F(LargeOffsets, OffsetMayLeadToAnotherSvmAllocation) {
  // The C library maps the large one, and so puts it far from the small one.
  auto* offsets = static_cast<cl_long*>(clSVMAlloc(context, CL_MEM_SVM_FINE_GRAIN_BUFFER, kItems * sizeof(cl_long), 0));
  auto* values = static_cast<cl_long*>(clSVMAlloc(context, CL_MEM_SVM_FINE_GRAIN_BUFFER, size_t{64} << 20, 0));
  for (size_t i = 0; i < kItems; ++i) {
    values[i] = static_cast<cl_long>(i);
    offsets[i] = (reinterpret_cast<intptr_t>(values + i) - reinterpret_cast<intptr_t>(offsets)) / 8;
  }
  cl_mem out = newBuffer(kItems * sizeof(int));
  cl_kernel kernel = kernelOf(
      build("kernel void k(global int* out, global long* p) { int i = get_global_id(0); out[i] = p[p[i]]; }"), out);
  OK(clSetKernelArgSVMPointer(kernel, 1, offsets));
  OK(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof values, static_cast<void*>(&values)));
  launch(kernel, {kItems});
  EXPECT_EQ(read(out), counting<int>(kItems));
  clSVMFree(context, values);
  clSVMFree(context, offsets);
}

}  // namespace
