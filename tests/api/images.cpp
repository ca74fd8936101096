#include <array>

#include "fixture.hpp"

namespace {

using testing::FloatNear;
using testing::Pointwise;

class Images : public OpenClTest {
 protected:
  /// Samples the pixels 10, 20, 30 and 40 at each coordinate.
  std::vector<float> sample(cl_bool normalized, cl_addressing_mode addressing, cl_filter_mode filter,
                            const std::vector<float>& coordinates) {
    const std::array<float, 4> pixels = {10, 20, 30, 40};
    cl_mem values = bufferOf(coordinates);
    launch(kernelOf(build(R"(kernel void k(image1d_t image, sampler_t sampler, global float* values) {
                               values[get_global_id(0)] = read_imagef(image, sampler, values[get_global_id(0)]).x; })"),
                    newImage({CL_R, CL_FLOAT}, {CL_MEM_OBJECT_IMAGE1D, 4}, pixels.data()),
                    own(clCreateSampler(context, normalized, addressing, filter, MustSucceed())), values),
           {coordinates.size()});
    return read<float>(values);
  }

  template <class Channel>
  std::vector<Channel> pixelsOf(cl_mem image, const Sizes& region, size_t channels) {
    std::vector<Channel> values(region[0] * region[1] * region[2] * channels);
    const Sizes origin(3);
    OK(clEnqueueReadImage(queue, image, CL_TRUE, origin.data(), region.data(), 0, 0, values.data(), 0, nullptr,
                          nullptr));
    return values;
  }
};

TEST_F(Images, EachAddressingModeTreatsTheEdgeItsOwnWay) {
  const std::vector<float> at = {-0.375F, 0.125F, 1.125F};
  EXPECT_THAT(sample(CL_TRUE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST, at), ElementsAre(0, 10, 0));
  EXPECT_THAT(sample(CL_TRUE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST, at), ElementsAre(10, 10, 40));
  EXPECT_THAT(sample(CL_TRUE, CL_ADDRESS_REPEAT, CL_FILTER_NEAREST, at), ElementsAre(30, 10, 10));
  EXPECT_THAT(sample(CL_TRUE, CL_ADDRESS_MIRRORED_REPEAT, CL_FILTER_NEAREST, at), ElementsAre(20, 10, 40));
}

TEST_F(Images, LinearFilterWeighsNeighbours) {
  EXPECT_THAT(sample(CL_FALSE, CL_ADDRESS_CLAMP, CL_FILTER_LINEAR, {0.5F, 1.25F, 4}),
              Pointwise(FloatNear(1e-4F), {10.0F, 17.5F, 20.0F}));
}

TEST_F(Images, WriteConvertsSaturatesAndReorders) {
  cl_mem image = newImage({CL_BGRA, CL_UNORM_INT8}, {CL_MEM_OBJECT_IMAGE2D, 1, 1});
  launch(
      kernelOf(build("kernel void k(write_only image2d_t i) { write_imagef(i, 0, (float4)(2, 0.2f, -1, 1)); }"), image),
      {1});
  EXPECT_THAT(pixelsOf<cl_uchar>(image, {1, 1, 1}, 4), ElementsAre(0, 51, 255, 255));
}

TEST_F(Images, EveryTypeIsReadAndWrittenByOneKernel) {
  struct Case {
    std::string type;
    std::string place;
    cl_image_desc description;
    Sizes region;
  };
  const std::vector<int> pixels = counting<int>(8);
  for (const Case& image : std::vector<Case>{
           {"image1d_t", "x", {CL_MEM_OBJECT_IMAGE1D, 8}, {8, 1, 1}},
           {"image1d_array_t", "(int2)(x, y)", {CL_MEM_OBJECT_IMAGE1D_ARRAY, 4, 0, 0, 2}, {4, 2, 1}},
           {"image2d_t", "(int2)(x, y)", {CL_MEM_OBJECT_IMAGE2D, 4, 2}, {4, 2, 1}},
           {"image2d_array_t", "(int4)(x, y, z, 0)", {CL_MEM_OBJECT_IMAGE2D_ARRAY, 2, 2, 0, 2}, {2, 2, 2}},
           {"image3d_t", "(int4)(x, y, z, 0)", {CL_MEM_OBJECT_IMAGE3D, 2, 2, 2}, {2, 2, 2}}}) {
    cl_mem memory = newImage({CL_R, CL_SIGNED_INT32}, image.description, pixels.data());
    launch(kernelOf(build(R"(kernel void k(read_write TYPE image) {
                               const int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
                               write_imagei(image, PLACE, read_imagei(image, PLACE) + 100); })",
                          "-cl-std=CL3.0 -DTYPE=" + image.type + " \"-DPLACE=" + image.place + '"'),
                    memory),
           image.region);
    EXPECT_EQ(pixelsOf<int>(memory, image.region, 1), counting(8, 100)) << image.type;
  }
}

TEST_F(Images, ImageOfABufferSharesItsBytes) {
  cl_mem cells = bufferOf(counting<int>(4));
  cl_image_desc description{CL_MEM_OBJECT_IMAGE1D_BUFFER, 4};
  description.mem_object = cells;
  const cl_int4 colour = {{-7}};
  const Sizes origin = {1, 0, 0};
  const Sizes region = {2, 1, 1};
  OK(clEnqueueFillImage(queue, newImage({CL_R, CL_SIGNED_INT32}, description), &colour, origin.data(), region.data(), 0,
                        nullptr, nullptr));
  EXPECT_THAT(read(cells), ElementsAre(0, -7, -7, 3));
}

}  // namespace
