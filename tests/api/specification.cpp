#include <sstream>

#include "fixture.hpp"

// Details of the specification that concern building programs and calling built-ins.

namespace {

using Specification = OpenClTest;
using testing::Not;

TEST_F(Specification, ExchangeWritesExpectedOnlyWhenItFails) {
  for (const std::string type : {"int", "uint", "long", "float", "double"}) {
    for (const char* call : {"strong(object, expected, 5)", "weak(object, expected, 5)",
                             "strong_explicit(object, expected, 5, memory_order_acq_rel, memory_order_relaxed)"}) {
      cl_mem out = newBuffer(4 * sizeof(int));
      const std::string source = std::string(R"(kernel void k(global int* out, global T* cells) {
          global ATOMIC* object = (global ATOMIC*)cells;
          global T* expected = cells;
          cells[0] = 3, cells[1] = 9;
          out[0] = EXCHANGE;
          out[1] = *expected++;
          out[2] = EXCHANGE;
          out[3] = *expected; })");
      std::ostringstream options;
      options << "-cl-std=CL3.0 -DT=" << type << " -DATOMIC=atomic_" << type << " -D\"EXCHANGE=atomic_compare_exchange_"
              << call << '"';
      launch(kernelOf(build(source, options.str()), out, newBuffer(16)), {1});
      EXPECT_THAT(read(out), ElementsAre(1, 5, 0, 5)) << type << ' ' << call;
    }
  }
}

TEST_F(Specification, NulDoesNotEndASourceStringOfStatedLength) {
  using namespace std::string_view_literals;
  constexpr std::string_view kText = "kernel void k(global int* out) {\0 *out = 7; }\0"sv;
  const char* text = kText.data();
  const size_t length = kText.size();
  cl_program program = own(clCreateProgramWithSource(context, 1, &text, &length, MustSucceed()));
  EXPECT_EQ(infoText(clGetProgramInfo, program, CL_PROGRAM_SOURCE), "kernel void k(global int* out) { *out = 7; }");
  OK(clBuildProgram(program, 0, nullptr, "-Werror", nullptr, nullptr));
  cl_mem out = newBuffer(4);
  launch(kernelOf(program, out), {1});
  EXPECT_THAT(read(out), ElementsAre(7));
}

TEST_F(Specification, EachLanguageVersionThatBuildsIsListed) {
  std::vector<cl_name_version> listed(6);
  OK(clGetDeviceInfo(device, CL_DEVICE_OPENCL_C_ALL_VERSIONS, listed.size() * sizeof(cl_name_version), listed.data(),
                     nullptr));
  std::vector<std::string> names;
  for (const cl_name_version& entry : listed) {
    names.push_back(std::to_string(CL_VERSION_MAJOR(entry.version)) + '.' +
                    std::to_string(CL_VERSION_MINOR(entry.version)));
    build("kernel void k() {}", "-cl-std=CL" + names.back());
  }
  EXPECT_THAT(names, ElementsAre("1.0", "1.1", "1.2", "2.0", "3.0", "3.1"));
}

TEST_F(Specification, DepthParameterNeedsADepthImage) {
  for (const auto& [type, kind] : {std::pair("image2d_depth_t", CL_MEM_OBJECT_IMAGE2D),
                                   std::pair("image2d_array_depth_t", CL_MEM_OBJECT_IMAGE2D_ARRAY)}) {
    const cl_image_desc shape{.image_type = static_cast<cl_mem_object_type>(kind),
                              .image_width = 2,
                              .image_height = 2,
                              .image_array_size = 1};
    cl_kernel kernel = kernelOf(build(std::string("typedef ") + type + " Depth; kernel void k(Depth image) {}"));
    cl_mem depth = newImage({CL_DEPTH, CL_FLOAT}, shape);
    cl_mem red = newImage({CL_R, CL_FLOAT}, shape);
    OK(clSetKernelArg(kernel, 0, sizeof depth, static_cast<void*>(&depth)));
    EXPECT_EQ(clSetKernelArg(kernel, 0, sizeof red, static_cast<void*>(&red)), CL_INVALID_MEM_OBJECT);
    EXPECT_THAT(takeReports(), HasSubstr("the image's channel order is CL_R"));
  }
}

TEST_F(Specification, SuggestedOptionIsNeverTheOpposite) {
  const auto answerTo = [&](const char* option) {
    EXPECT_EQ(clBuildProgram(newProgram("kernel void k() {}"), 0, nullptr, option, nullptr, nullptr),
              CL_INVALID_BUILD_OPTIONS);
    return takeReports();
  };
  for (const char* option :
       {"-fno-strict-aliasing", "-cl-no-mad-enable", "-cl-mad-disable", "-cl-mad-enable=0", "-cl-opt-enable",
        "-cl-signed-zeros", "-cl-safe-math-optimizations", "-cl-non-uniform-work-group-size", "-cl-nostrict-aliasing",
        "-cl-denorms-are-not-zero", "-cl-double-precision-constant", "-cl-infinite-math-only", "-cl-subgroup-ifp"})
    EXPECT_THAT(answerTo(option), Not(HasSubstr("did you mean")));
  for (const auto& [option, meant] :
       {std::pair("-fstrict-aliasing", "-cl-strict-aliasing"), std::pair("-fno-signed-zeros", "-cl-no-signed-zeros"),
        std::pair("-cl-fast-relaxed-maht", "-cl-fast-relaxed-math"), std::pair("-cl-madenable", "-cl-mad-enable"),
        std::pair("-cl-opt-disabled", "-cl-opt-disable"), std::pair("-cl-std=cl1.2", "-cl-std=CL1.2")})
    EXPECT_THAT(answerTo(option), HasSubstr(std::string("did you mean ") + meant));
}

}  // namespace
