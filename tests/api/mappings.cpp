#include "refusals.hpp"

namespace {

class Mappings : public Refusals {
 protected:
  cl_mem part(size_t origin, size_t bytes) {
    const cl_buffer_region region{origin, bytes};
    return clCreateSubBuffer(buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, MustSucceed());
  }
  void* map(cl_mem memory, cl_map_flags flags, size_t offset, size_t bytes) {
    return clEnqueueMapBuffer(queue, memory, CL_TRUE, flags, offset, bytes, NO_EVENTS, &error);
  }
  void* mapPixels(size_t x, size_t width) {
    return clEnqueueMapImage(queue, image, CL_TRUE, CL_MAP_WRITE, list({x, 0, 0}), list({width, 8, 1}), &size, nullptr,
                             NO_EVENTS, &error);
  }
  static cl_uint mapCount(cl_mem memory) { return info<cl_uint>(clGetMemObjectInfo, memory, CL_MEM_MAP_COUNT); }
};

TEST_F(Mappings, ForWritingMustNotOverlapThroughSubBuffers) {
  cl_mem middle = own(part(256, 256));
  cl_mem rest = own(part(384, 640));
  void* pointer = map(middle, CL_MAP_WRITE, 0, 256);
  REFUSED(INVALID_OPERATION, "overlapping-maps", map(buffer, CL_MAP_WRITE, 0, 257));
  REFUSED(INVALID_OPERATION, "overlapping-maps", map(rest, CL_MAP_WRITE_INVALIDATE_REGION, 127, 1));
  REFUSED(INVALID_VALUE, "pointer-not-mapped", clEnqueueUnmapMemObject(queue, buffer, pointer, NO_EVENTS));
  EXPECT_TRUE(map(buffer, CL_MAP_WRITE, 0, 256) && map(rest, CL_MAP_WRITE, 128, 1));
  EXPECT_THAT((std::array{mapCount(buffer), mapCount(middle), mapCount(rest)}), Each(1));
  OK(clEnqueueUnmapMemObject(queue, middle, pointer, NO_EVENTS));
  EXPECT_EQ(map(buffer, CL_MAP_WRITE, 256, 256), pointer);
}

TEST_F(Mappings, EndWithTheirSubBuffer) {
  cl_mem first = part(0, 128);
  EXPECT_TRUE(map(first, CL_MAP_WRITE, 0, 128));
  OK(clReleaseMemObject(first));
  EXPECT_TRUE(map(buffer, CL_MAP_WRITE, 0, 128));
}

TEST_F(Mappings, ColumnsOfAnImageInterleave) {
  EXPECT_TRUE(mapPixels(0, 3) && mapPixels(5, 3));
  REFUSED(INVALID_OPERATION, "overlapping-maps", mapPixels(3, 3));
  EXPECT_TRUE(mapPixels(3, 2));
}

TEST_F(Mappings, VeryManyMayBeLive) {
  constexpr size_t kCount = 200000;
  cl_mem cells = newBuffer(kCount);
  std::vector<void*> pointers;
  pointers.reserve(kCount);
  for (size_t i = 0; i < kCount; ++i) pointers.push_back(map(cells, i % 2 ? CL_MAP_WRITE : CL_MAP_READ, i, 1));
  EXPECT_EQ(mapCount(cells), kCount);
  REFUSED(INVALID_VALUE, "pointer-not-mapped", clEnqueueUnmapMemObject(queue, cells, data, NO_EVENTS));
  for (void* pointer : pointers) OK(clEnqueueUnmapMemObject(queue, cells, pointer, NO_EVENTS));
  EXPECT_EQ(mapCount(cells), 0);
}

}  // namespace
