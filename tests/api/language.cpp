#include <cfenv>
#include <climits>

#include "fixture.hpp"

namespace {

using Language = OpenClTest;

TEST_F(Language, IdsIncludeTheOffsetInThreeDimensions) {
  cl_mem out = newBuffer(16);
  launch(kernelOf(build(R"(kernel void k(global int* out) {
                             out[get_global_linear_id()] =
                                 get_global_id(0) + 10 * get_global_id(1) + 100 * get_global_id(2); })",
                        "-cl-std=CL3.0"),
                  out),
         {2, 1, 2}, {1, 1, 2}, {3, 4, 5});
  EXPECT_THAT(read(out), ElementsAre(543, 544, 643, 644));
}

TEST_F(Language, IdsMayExceed32Bits) {
  constexpr size_t kOffset = (size_t{1} << 32) - 20;
  cl_mem out = newBuffer(64 * sizeof(size_t));
  launch(kernelOf(build("kernel void k(global ulong* out) { out[get_local_id(0)] = get_global_id(0); }"), out), {64},
         {64}, {kOffset});
  EXPECT_EQ(read<size_t>(out), counting(64, kOffset));
}

TEST_F(Language, LastGroupMayBeSmaller) {
  EXPECT_THAT(run("int", "out[i] = 10 * get_enqueued_local_size(0) + work_group_reduce_add(1);", {5}, {3}),
              ElementsAre(33, 33, 33, 32, 32));
}

TEST_F(Language, BarriersOrderTheLargestGroup) {
  const std::vector<int> sums = run("int", R"(
    local int cells[4096];
    cells[i] = i;
    for (int step = 2048; step > 0; step /= 2) {
      barrier(CLK_LOCAL_MEM_FENCE);
      if (i < step) cells[i] += cells[i + step];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = cells[0];)",
                                    {4096}, {4096});
  EXPECT_THAT(sums, Each(4096 * 4095 / 2));
}

TEST_F(Language, MegabyteOfPrivateMemoryLivesAcrossABarrier) {
  EXPECT_EQ(run("int", R"(
    int cells[262144];
    for (int j = 0; j < 262144; ++j) cells[j] = i + j;
    barrier(CLK_GLOBAL_MEM_FENCE);
    out[i] = cells[out[i] + 262143];)",
                {32}, {32}),
            counting(32, 262143));
}

TEST_F(Language, IntegerDivisionNeverTraps) {
  for (const size_t items : {1, 64}) {
    const std::vector<cl_long> results = run<cl_long>("long", R"(
      const long zero = out[i];
      volatile long unspecified = 7 / zero + 7 % zero + (uint)i / (uint)zero + (INT_MIN + (int)zero) / ((int)zero - 1) +
                                  (LONG_MIN + zero) % (zero - 1) + ((int4)(i) / (int4)zero).z;
      out[i] = 9 / (zero - 1);)",
                                                      {items});
    EXPECT_THAT(results, Each(-9));
  }
}

TEST_F(Language, KernelIgnoresAndKeepsTheHostsRoundingMode) {
  cl_mem out = bufferOf(std::vector{1.0F});
  cl_kernel kernel = kernelOf(build("kernel void k(global float* out) { *out += 0x1p-30f; }"), out);
  std::fesetround(FE_UPWARD);
  launch(kernel, {1});
  EXPECT_THAT(read<float>(out), ElementsAre(1.0F));
  const volatile float tiny = 0x1p-30F;
  EXPECT_GT(1 + tiny, 1.0F);
  std::fesetround(FE_TONEAREST);
}

TEST_F(Language, DenormalsAreFlushedOnlyOnRequest) {
  for (const bool flushes : {true, false}) {
    cl_mem out = bufferOf(std::vector{0x1p-126F});
    launch(
        kernelOf(build("kernel void k(global float* out) { *out /= 2; }", flushes ? "-cl-denorms-are-zero" : ""), out),
        {1});
    EXPECT_THAT(read<float>(out), ElementsAre(flushes ? 0 : 0x1p-127F));
  }
}

TEST_F(Language, GenericPointersKnowTheirSpace) {
  EXPECT_THAT(run("int", R"(
    local int shared;
    int own;
    int* pointer = i == 0 ? (int*)out : i == 1 ? (int*)&shared : &own;
    out[i] = (to_global(pointer) ? 1 : 0) + (to_local(pointer) ? 10 : 0) + (to_private(pointer) ? 100 : 0);)",
                  {3}, {3}),
              ElementsAre(1, 10, 100));
}

TEST_F(Language, ProgramVariablesLastBetweenLaunches) {
  cl_mem out = newBuffer(4);
  cl_program program = build("int total = 5; global int* at = &total; kernel void k(global int* out) { *out = ++*at; }",
                             "-cl-std=CL3.0");
  launch(kernelOf(program, out), {1});
  launch(kernelOf(program, out), {1});
  EXPECT_THAT(read(out), ElementsAre(7));
}

TEST_F(Language, AtomicsOf64BitsCountEveryItem) {
  EXPECT_EQ(run<cl_long>("atomic_long", "atomic_fetch_add(out, 1L << 32);", {10000}).front(), 10000L << 32);
}

TEST_F(Language, CompareAndSwapLoopEnds) {
  const std::string body = "int seen = 0; while (!atomic_compare_exchange_weak(out, &seen, seen + 2)) {}";
  EXPECT_EQ(run("atomic_int", body, {4096}, {64}).front(), 8192);
}

TEST_F(Language, GroupAndSubGroupFunctionsHaveTheirOwnReach) {
  EXPECT_THAT(run("int", "out[i] = 100 * work_group_scan_inclusive_add(i) + sub_group_reduce_max(i);", {2, 3}, {2, 3}),
              ElementsAre(1, 101, 303, 603, 1005, 1505));
}

TEST_F(Language, SubGroupsMayTakeDifferentPaths) {
  std::vector<int> expected(40, 0);
  std::fill_n(expected.begin(), 16, 16);
  std::fill_n(expected.begin() + 32, 8, 8);
  EXPECT_EQ(run("int", "if (get_sub_group_id() != 1) out[i] = sub_group_reduce_add(1);", {40}, {40}), expected);
}

TEST_F(Language, AsynchronousCopyTakesAStride) {
  cl_mem cells = bufferOf(counting<int>(6));
  launch(kernelOf(build(R"(kernel void k(global int* cells, local int* tile) {
                             event_t copy = async_work_group_strided_copy(tile, cells, 3, 2, 0);
                             wait_group_events(1, &copy);
                             cells[get_local_id(0)] = tile[2 - get_local_id(0)]; })"),
                  cells, Local{12}),
         {3}, {3});
  EXPECT_THAT(read(cells), ElementsAre(4, 2, 0, 3, 4, 5));
}

TEST_F(Language, StructsAndVectorsArePassedByValue) {
  struct Mixed {
    cl_char tag;
    cl_double weight;
  };
  cl_mem out = newBuffer(8);
  launch(kernelOf(build(R"(typedef struct { char tag; double weight; } Mixed;
                           kernel void k(char c, Mixed m, float3 v, global double* out) {
                             *out = c + m.tag + m.weight + v.z; })"),
                  cl_char{1}, Mixed{20, 0.5}, cl_float3{{0, 0, 300}}, out),
         {1});
  EXPECT_THAT(read<double>(out), ElementsAre(321.5));
}

TEST_F(Language, PrintfFormatsVectors) {
  testing::internal::CaptureStdout();
  run("int", R"(printf("%s|%5.2v2hlf|%#v2hhx|%ld\n", "text", (float2)(1, 2.5f), (uchar2)(10, 255), -1L << 40);)");
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "text| 1.00, 2.50|0xa,0xff|-1099511627776\n");
}

}  // namespace
