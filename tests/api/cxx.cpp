// C++ for OpenCL.

#include <CL/cl_ext.h>

#include "fixture.hpp"

namespace {

class Cxx : public OpenClTest {
 protected:
  cl_program buildCxx(const std::string& source) { return build(source, "-cl-std=CLC++2021 -Werror"); }

  /// Runs the program's kernel `k`, whose one parameter has a zero for each work-item.
  std::vector<cl_int> resultsOf(cl_program program, size_t items = 1, const Sizes& local = {}) {
    cl_mem out = bufferOf(std::vector<cl_int>(items));
    launch(kernelOf(program, out), {items}, local);
    return read(out);
  }

  cl_program compile(const std::string& source) {
    cl_program program = newProgram(source);
    OK(clCompileProgram(program, 0, nullptr, "-cl-std=CLC++", 0, nullptr, nullptr, nullptr, nullptr));
    return program;
  }

  static cl_bool hasConstructors(cl_program program) {
    return info<cl_bool>(clGetProgramInfo, program, CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT);
  }
};

TEST_F(Cxx, EachOptionGivesItsVersion) {
  const std::string source = "kernel void k(global int* out) { *out = __OPENCL_CPP_VERSION__; }";
  EXPECT_THAT(resultsOf(build(source, "-cl-std=CLC++")), ElementsAre(100));
  EXPECT_THAT(resultsOf(build(source, "-cl-std=CLC++1.0")), ElementsAre(100));
  EXPECT_THAT(resultsOf(build(source, "-cl-std=CLC++2021")), ElementsAre(202100));
  EXPECT_EQ(info<cl_version>(clGetDeviceInfo, device, CL_DEVICE_CXX_FOR_OPENCL_NUMERIC_VERSION_EXT),
            CL_MAKE_VERSION(1, 0, 0));
}

TEST_F(Cxx, TemplatesLambdasAndOverloadsOfBuiltinsInUnevenGroups) {
  cl_program program = buildCxx(R"(
    struct Pair { int a, b; };
    Pair max(Pair x, Pair y) { return {max(x.a, y.a), max(x.b, y.b)}; }
    template <class F, class... T> int sum(F f, T&&... terms) { return (f(terms) + ...); }
    namespace outer::inner { extern "C" {
    kernel void k(global int* out) {
      local int tile[8];
      const int i = get_global_id(0);
      int& own = tile[get_local_id(0)];
      const auto [a, b] = max(Pair{i, 0}, Pair{0, 2});
      const int two = b;
      own = sum([&](auto x) { return int(x * two); }, a, 0.5f);
      barrier(CLK_LOCAL_MEM_FENCE);
      out[i] = own;
    } } })");
  EXPECT_THAT(resultsOf(program, 5, {3}), ElementsAre(1, 3, 5, 7, 9));
  EXPECT_FALSE(hasConstructors(program));
}

TEST_F(Cxx, KernelInANamespaceKeepsItsAttributesAndFields) {
  cl_program program = buildCxx(R"(
    struct Base { int low; long high; };
    struct Range : Base {};
    namespace n { kernel __attribute__((reqd_work_group_size(1, 1, 1))) void k(global int& out, Range range) {
      out = range.high - range.low; } })");
  cl_mem out = newBuffer(sizeof(cl_int));
  cl_kernel kernel = kernelOf(program, out, std::array<cl_long, 2>{3, 10});
  launch(kernel, {1}, {1});
  EXPECT_THAT(read(out), ElementsAre(7));
  EXPECT_EQ(infoText(clGetKernelInfo, kernel, CL_KERNEL_ATTRIBUTES), "reqd_work_group_size(1,1,1)");
  EXPECT_EQ(clSetKernelArg(kernel, 1, 12, &out), CL_INVALID_ARG_SIZE);
  EXPECT_THAT(takeReports(), HasSubstr("high"));
}

TEST_F(Cxx, SubscriptOfASwizzleWritesTheRightComponentEverywhere) {
  EXPECT_THAT(resultsOf(buildCxx(R"(
    namespace n { void plain(int8& v, int i) { v.odd[i] = 1; } }
    template <class V> void templated(V& v, int i) { v.odd[i] += 2; }
    struct S { int x; S(int8& v, int i) : x(v.odd[i] += 4) {} void method(int8& v, int i) { v.odd[i] += 8; } };
    kernel void k(global int* out) {
      struct Inner { static void set(int8& v, int i) { v.odd[i] += 16; } };
      int8 v = 0;
      const int i = *out + 2;
      n::plain(v, i); templated(v, i); S(v, i).method(v, i); Inner::set(v, i);
      [&] { v.odd[i] += 32; }();
      [i](auto& w) { w.odd[i] += 64; }(v);
      *out = v.s5;
    })")),
              ElementsAre(127));
}

TEST_F(Cxx, ProgramScopeObjectsAreConstructedOnceAndInOrder) {
  cl_program program = buildCxx(R"(
    int made = 10;
    struct Table {
      int squares[300];
      Table(int at) {
        int scratch[300];
        for (int i = 0; i < 300; ++i) scratch[(i + made) % 300] = i * i;
        for (int i = 0; i < 300; ++i) squares[i] = scratch[(i + made) % 300];
        printf("table %d\n", squares[at] + made++);
      }
    };
    Table first(2), second(3);
    kernel void k(global int* out) { *out = second.squares[299] + made++; })");
  EXPECT_EQ(infoText(clGetProgramInfo, program, CL_PROGRAM_KERNEL_NAMES), "k");
  EXPECT_TRUE(hasConstructors(program));
  testing::internal::CaptureStdout();
  EXPECT_THAT(resultsOf(program), ElementsAre(299 * 299 + 12));
  EXPECT_THAT(resultsOf(program), ElementsAre(299 * 299 + 13));
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "table 14\ntable 20\n");
}

TEST_F(Cxx, LinkedUnitsShareOneInstanceOfATemplateAlsoInABinary) {
  const std::string shared = R"(
    inline int calls = 0;
    template <class T> struct Once { static inline T value = ++calls + 40; };
    int other();)";
  const std::array units = {
      compile(shared + "int other() { return Once<int>::value; }"),
      compile(shared + "kernel void k(global int* out) { *out = Once<int>::value + other() + calls; }")};
  const std::string binary =
      binaryOf(own(clLinkProgram(context, 0, nullptr, "", 2, units.data(), nullptr, nullptr, MustSucceed())));
  const size_t size = binary.size();
  const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
  cl_program program = own(clCreateProgramWithBinary(context, 1, &device, &size, &bytes, nullptr, MustSucceed()));
  OK(clBuildProgram(program, 0, nullptr, "", nullptr, nullptr));
  EXPECT_THAT(resultsOf(program), ElementsAre(83));
  EXPECT_TRUE(hasConstructors(program));
}

TEST_F(Cxx, OneWorkItemConstructsAStaticLocal) {
  cl_program program = buildCxx(R"(
    int calls;
    int slowly() { for (volatile int i = 0; i < 100000; ++i) {} return ++calls; }
    int once() { static int value = slowly() + 6; return value; }
    kernel void k(global int* out) { out[get_global_id(0)] = once(); })");
  EXPECT_THAT(resultsOf(program, 1 << 16), Each(7));
  EXPECT_THAT(resultsOf(program, 64), Each(7));
}

TEST_F(Cxx, DestructorsRunOnlyForPrivateObjectsAndTheLogSaysSo) {
  cl_program program = buildCxx(R"(
    struct Bump { global int* cell; ~Bump() { if (cell) ++*cell; } };
    Bump lasting, several[2];
    kernel void k(global int* out) { lasting.cell = out; Bump passing{out}; })");
  EXPECT_THAT(infoText(clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_LOG), HasSubstr("never run"));
  EXPECT_FALSE(info<cl_bool>(clGetProgramInfo, program, CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT));
  EXPECT_THAT(resultsOf(program), ElementsAre(1));
}

TEST_F(Cxx, LinkErrorsNameMethodsAsTheSourceDoes) {
  cl_program program = newProgram(R"(
    struct Grid { Grid(); int at(int) const; };
    Grid grid;
    kernel void k(global int* out) { *out = grid.at(1); })");
  EXPECT_EQ(clBuildProgram(program, 0, nullptr, "-cl-std=CLC++", nullptr, nullptr), CL_BUILD_PROGRAM_FAILURE);
  EXPECT_THAT(takeReports(), testing::AllOf(HasSubstr("'Grid::at(int) const' is declared but never defined"),
                                            HasSubstr("'Grid::Grid()' is declared but never defined")));
}

}  // namespace
