#include <sys/mman.h>
#include <unistd.h>

#include <memory>

#include "fixture.hpp"

// The driver regroups work-items and reshapes their accesses. No kernel may notice.

namespace {

using Lowering = OpenClTest;

template <class Value = int, class Rule>
std::vector<Value> tabulate(size_t count, Rule rule) {
  std::vector<Value> values;
  values.reserve(count);
  for (size_t i = 0; i < count; ++i) values.push_back(static_cast<Value>(rule(i)));
  return values;
}

TEST_F(Lowering, NarrowGroupsKeepTheirOwnIds) {
  constexpr size_t kItems = 8192;
  cl_program program = build(R"(kernel void k(global int* out) {
                                  out[get_global_id(0) - 5] = get_local_id(0) + 10 * get_local_size(0) +
                                      100 * (get_num_groups(0) - get_group_id(0)); })");
  for (const size_t width : {1, 2, 8, 1}) {
    cl_mem out = newBuffer(kItems * sizeof(int));
    launch(kernelOf(program, out), {kItems}, {width}, {5});
    EXPECT_EQ(read(out),
              tabulate(kItems, [&](size_t i) { return i % width + 10 * width + 100 * (kItems / width - i / width); }));
  }
}

TEST_F(Lowering, GroupOfOneMayWaitForTheOneBefore) {
  EXPECT_EQ(run("int", R"(volatile global int* done = out;
                          while (get_group_id(0) > 0 && done[i - 1] == 0) {}
                          done[i] = i + 1;)",
                {4096}, {1}),
            counting(4096, 1));
}

TEST_F(Lowering, GroupsOfOneMayShareALock) {
  const std::string work =
      "float x = get_group_id(0); for (int t = 0; t < get_work_dim() * 9; ++t) x = sin(x);"
      "volatile global int* lock = out;";
  const std::string critical = "lock[1] += 1 + (x > 2); atomic_xchg(lock, 0);";
  for (const std::string& locking :
       {"for (;;) if (atomic_cmpxchg(lock, 0, 1) == 0) { if (out[2] == 0) break; atomic_xchg(lock, 0); }" + critical,
        "for (int left = out[2] + 1; left > 0;) if (atomic_cmpxchg(lock, 0, 1) == 0 && --left == 0) break;" +
            critical}) {
    EXPECT_EQ(run("int", work + locking, {1024}, {1})[1], 1024) << locking;
  }
}

TEST_F(Lowering, RangeOfAnySizeRunsEachItemOnce) {
  for (const char* index : {"y * 1100 + x", "x * 1100 + y"}) {
    cl_mem out = bufferOf(std::vector<int>(size_t{1100} * 1100));
    const std::string head = "kernel void k(global int* out) { int x = get_global_id(0), y = get_global_id(1);";
    launch(kernelOf(build(head + "out[" + index + "] += 1; }"), out), {1031, 1031});
    EXPECT_EQ(read(out), tabulate(size_t{1100} * 1100, [](size_t i) { return i / 1100 < 1031 && i % 1100 < 1031; }));
  }
}

TEST_F(Lowering, OutputLargerThanTheCacheArrivesWhole) {
  const size_t items = info<cl_ulong>(clGetDeviceInfo, device, CL_DEVICE_GLOBAL_MEM_CACHE_SIZE) / sizeof(int) + 77;
  for (const int shift : {0, 1}) {
    cl_mem out = bufferOf(std::vector<int>(items + 1));
    launch(
        kernelOf(build("kernel void k(global int* out, int shift) { out[get_global_id(0) + shift] = 7; }"), out, shift),
        {items});
    const std::vector<int> result = read(out);
    EXPECT_EQ(std::ranges::count(result, 7), items);
    EXPECT_EQ(shift == 0 ? result.back() : result.front(), 0);
  }
}

TEST_F(Lowering, NeighbouringAccessesKeepTheirOrderWhenBuffersAreTheSame) {
  cl_mem cells = bufferOf(counting<int>(768));
  launch(kernelOf(build(R"(kernel void k(global int* to, global const int* from) {
                             int at = 3 * get_global_id(0);
                             to[at + 1] = from[at];
                             to[at + 2] = from[at + 1]; })"),
                  cells, cells),
         {256});
  EXPECT_EQ(read(cells), tabulate(768, [](size_t i) { return i / 3 * 3; }));
}

TEST_F(Lowering, BytesAreReadRightUpToTheEndsOfTheirPage) {
  const size_t page = getpagesize();
  const std::shared_ptr<void> pages(mmap(nullptr, 3 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
                                    [=](void* start) { munmap(start, 3 * page); });
  auto* bytes = static_cast<unsigned char*>(pages.get()) + page;
  ASSERT_EQ(mprotect(bytes, page, PROT_READ | PROT_WRITE), 0);
  std::iota(bytes, bytes + page, 0);
  const size_t items = page - 2;
  const std::vector<std::pair<std::string, std::function<size_t(size_t)>>> walks = {
      {"i", [](size_t i) { return i; }},
      {"i * i % n", [&](size_t i) { return i * i % items; }},
      {"n - 1 - i * i % n", [&](size_t i) { return items - 1 - i * i % items; }},
      {"i % 19 + i / 19 * 37 % (n - 18)", [&](size_t i) { return i % 19 + i / 19 * 37 % (items - 18); }},
      {"n - 19 + i % 19 - i / 19 % 2 * (n - 19)",
       [&](size_t i) { return items - 19 + i % 19 - i / 19 % 2 * (items - 19); }}};
  cl_mem in = own(clCreateBuffer(context, CL_MEM_USE_HOST_PTR, page, bytes, MustSucceed()));
  for (const auto& walk : walks) {
    for (const bool isTriple : {false, true}) {
      cl_mem out = newBuffer(items * sizeof(int));
      const std::string source =
          "kernel void k(global const uchar* in, global int* out, int n) { int i = get_global_id(0), at = " +
          walk.first + "; out[i] = in[at]" + (isTriple ? " + in[at + 1] + in[at + 2]; }" : "; }");
      launch(kernelOf(build(source), in, out, static_cast<int>(items)), {items});
      EXPECT_EQ(read(out), tabulate(items,
                                    [&](size_t i) {
                                      const unsigned char* at = bytes + walk.second(i);
                                      return at[0] + (isTriple ? at[1] + at[2] : 0);
                                    }))
          << source;
    }
  }
}

}  // namespace
