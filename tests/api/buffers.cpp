#include <array>

#include "fixture.hpp"

namespace {

using Buffers = OpenClTest;
using Svm = OpenClTest;

constexpr const char* kDouble = "kernel void k(global int* cells) { cells[get_global_id(0)] *= 2; }";

TEST_F(Buffers, SubBufferSharesItsParentsBytes) {
  cl_mem whole = bufferOf(counting<int>(64));
  const cl_buffer_region region{128, 16};
  cl_mem part = own(clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, MustSucceed()));
  launch(kernelOf(build(kDouble), part), {4});
  std::vector<int> expected = counting<int>(64);
  for (int i = 32; i < 36; ++i) expected[i] *= 2;
  EXPECT_EQ(read(whole), expected);
  EXPECT_EQ(info<cl_mem>(clGetMemObjectInfo, part, CL_MEM_ASSOCIATED_MEMOBJECT), whole);
}

TEST_F(Buffers, RectangularCopyUsesEachSidesPitch) {
  cl_mem target = bufferOf(std::vector<int>(6, -1));
  const Sizes from = {4, 1, 0};
  const Sizes to = {0, 0, 0};
  const Sizes region = {8, 2, 1};
  OK(clEnqueueCopyBufferRect(queue, bufferOf(counting<int>(16)), target, from.data(), to.data(), region.data(), 16, 0,
                             12, 0, 0, nullptr, nullptr));
  EXPECT_THAT(read(target), ElementsAre(5, 6, -1, 9, 10, -1));
}

TEST_F(Buffers, LargeCopyThatThreadsShareMovesExactlyItsBytes) {
  constexpr size_t kCells = 1500001;
  std::vector<int> expected(kCells + 3, -1);
  cl_mem target = bufferOf(expected);
  OK(clEnqueueCopyBuffer(queue, bufferOf(counting<int>(kCells + 1)), target, 4, 8, kCells * sizeof(int), 0, nullptr,
                         nullptr));
  std::iota(expected.begin() + 2, expected.end() - 1, 1);
  EXPECT_EQ(read(target), expected);
}

TEST_F(Buffers, FillRepeatsThePatternInItsRangeOnly) {
  cl_mem cells = bufferOf(std::vector<int>(8));
  const std::array pattern = {7, 9};
  OK(clEnqueueFillBuffer(queue, cells, pattern.data(), sizeof pattern, 8, 16, 0, nullptr, nullptr));
  EXPECT_THAT(read(cells), ElementsAre(0, 0, 7, 9, 7, 9, 0, 0));
}

TEST_F(Buffers, HostPointerIsUsedInPlaceEvenIfMisaligned) {
  std::vector<int> host = counting<int>(65);
  cl_mem cells = own(clCreateBuffer(context, CL_MEM_USE_HOST_PTR, 256, &host[1], MustSucceed()));
  launch(kernelOf(build(kDouble), cells), {64});
  void* mapped = clEnqueueMapBuffer(queue, cells, CL_TRUE, CL_MAP_READ, 0, 256, 0, nullptr, nullptr, MustSucceed());
  EXPECT_EQ(mapped, &host[1]);
  EXPECT_EQ(host[64], 128);
  OK(clEnqueueUnmapMemObject(queue, cells, mapped, 0, nullptr, nullptr));
}

TEST_F(Buffers, WritesThroughAMappingSurviveMigration) {
  cl_mem cells = bufferOf(counting<int>(3));
  void* mapped = clEnqueueMapBuffer(queue, cells, CL_TRUE, CL_MAP_WRITE, 4, 4, 0, nullptr, nullptr, MustSucceed());
  *static_cast<int*>(mapped) = 50;
  OK(clEnqueueUnmapMemObject(queue, cells, mapped, 0, nullptr, nullptr));
  OK(clEnqueueMigrateMemObjects(queue, 1, &cells, CL_MIGRATE_MEM_OBJECT_HOST, 0, nullptr, nullptr));
  EXPECT_THAT(read(cells), ElementsAre(0, 50, 2));
}

TEST_F(Buffers, PendingCommandKeepsAReleasedBufferAlive) {
  int result = 0;
  int value = 42;
  bool destroyed = false;
  cl_mem cell = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof value, &value, MustSucceed());
  OK(clSetMemObjectDestructorCallback(cell, [](cl_mem, void* flag) { *static_cast<bool*>(flag) = true; }, &destroyed));
  cl_event gate = newUserEvent();
  OK(clEnqueueReadBuffer(queue, cell, CL_FALSE, 0, sizeof result, &result, 1, &gate, nullptr));
  OK(clReleaseMemObject(cell));
  EXPECT_FALSE(destroyed);
  OK(clSetUserEventStatus(gate, CL_COMPLETE));
  OK(clFinish(queue));
  EXPECT_EQ(result, 42);
  EXPECT_TRUE(destroyed);
}

TEST_F(Svm, KernelFollowsTheHostsPointers) {
  struct Node {
    Node* next;
    cl_long value;
  };
  auto* nodes = static_cast<Node*>(clSVMAlloc(context, CL_MEM_SVM_FINE_GRAIN_BUFFER, 3 * sizeof(Node), 0));
  nodes[0] = {&nodes[2], 1};
  nodes[2] = {&nodes[1], 20};
  nodes[1] = {nullptr, 300};
  cl_kernel kernel = kernelOf(build(R"(
    typedef struct Node { global struct Node* next; long value; } Node;
    kernel void k(global Node* head) { for (Node* n = head->next; n; n = n->next) head->value += n->value; })",
                                    "-cl-std=CL3.0"));
  OK(clSetKernelArgSVMPointer(kernel, 0, nodes));
  launch(kernel, {1});
  OK(clFinish(queue));
  EXPECT_EQ(nodes->value, 321);
  clSVMFree(context, nodes);
}

TEST_F(Svm, CoarseAllocationIsFilledCopiedAndMapped) {
  auto* cells = static_cast<int*>(clSVMAlloc(context, 0, 16, 0));
  const int pattern = 5;
  const int source = 9;
  OK(clEnqueueSVMMemFill(queue, cells, &pattern, sizeof pattern, 16, 0, nullptr, nullptr));
  OK(clEnqueueSVMMemcpy(queue, CL_FALSE, cells + 2, &source, sizeof source, 0, nullptr, nullptr));
  OK(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_READ, cells, 16, 0, nullptr, nullptr));
  EXPECT_THAT(std::vector(cells, cells + 4), ElementsAre(5, 5, 9, 5));
  OK(clEnqueueSVMUnmap(queue, cells, 0, nullptr, nullptr));
  void* pointer = cells;
  OK(clEnqueueSVMFree(queue, 1, &pointer, nullptr, nullptr, 0, nullptr, nullptr));
}

}  // namespace
