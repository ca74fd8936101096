#include <cmath>
#include <limits>
#include <random>

#include "fixture.hpp"

namespace {

using Builtins = OpenClTest;

TEST_F(Builtins, ExactFunctionsGiveWhatTheSpecificationSays) {
  const std::vector<std::string> truths = {
      "convert_uchar_sat(300 + z) == 255",
      "convert_int_sat(NAN + z) == 0",
      "convert_int_rte(2.5f + z) == 2",
      "convert_int_rtn(-0.5f + z) == -1",
      "convert_float_rtp(16777217 + z) == 16777218.0f",
      "convert_float_rtz(1e300 + z) == FLT_MAX",
      "as_ushort((half)(1.0f + z) + (half)0x1p-10f) == 0x3c01",
      "mul_hi(-1L + z, 5L) == -1",
      "mad_sat(LONG_MAX, 2L + z, -1L) == LONG_MAX",
      "ctz(8 + z) == 3 && clz((short)(1 + z)) == 15",
      "rotate((uchar)(0x81 + z), (uchar)1) == 3",
      "hadd(INT_MAX + z, INT_MAX) == INT_MAX",
      "all(isless((float2)(z, 5), 1.0f) == (int2)(-1, 0))",
      "all(select((int2)1, (int2)2, (int2)(1 + z, -1)) == (int2)(1, 2))",
      "all(shuffle2((int2)(5, 6), (int2)(7, 8), (uint2)(3 + z, 4)) == (int2)(8, 5))",
      "all(cross((float3)(1 + z, 0, 0), (float3)(0, 1, 0)) == (float3)(0, 0, 1))",
      "length((float2)(3 + z, 4)) == 5",
      "fmod(0x1p100f + z, 3.0f) == 1",
      "remainder(7.0 + z, 2.0) == -1",
      "ldexp(1.0f + z, -149) == as_float(1)",
      "ilogb(as_double(1L + z)) == -1074",
      "isnan(nan((ulong)z))",
      "pow(DBL_MAX, 1.0 + z) == DBL_MAX",
      "!signbit(sinpi(1.0f + z)) && !signbit(cospi(0.5 + z)) && signbit(tanpi(1.0 + z))",
      "signbit(atanpi(-0.0 * (1 + z)))",
      "tanpi(2.234567f + z) == as_float(0x3f684e62)",
      "isnan(powr(-1.0f + z, 2.0f))",
      "smoothstep(0.0f, 2.0f, 1.0f + z) == 0.5f"};
  // `z` is zero, which the compiler cannot know.
  std::string body = "const int z = out[i];";
  for (size_t i = 0; i < truths.size(); ++i)
    body += "if (i == " + std::to_string(i) + ") out[i] = " + truths[i] + ";\n";
  const std::vector<int> results = run("int", body, {truths.size()});
  for (size_t i = 0; i < truths.size(); ++i) EXPECT_EQ(results[i], 1) << truths[i];
}

struct Function {
  const char* name;
  long double (*exact)(long double);
  double low;
  double high;
  double ulps;
};

class Accuracy : public OpenClTest, public testing::WithParamInterface<Function> {
 protected:
  template <class Real>
  void check(const std::string& type, size_t width) {
    const Function& function = GetParam();
    std::mt19937 random(1);
    std::uniform_real_distribution<Real> range(function.low, function.high);
    std::vector<Real> inputs(4096);
    for (Real& input : inputs) input = range(random);
    cl_mem values = bufferOf(inputs);
    launch(kernelOf(build("kernel void k(global T* x) { x[get_global_id(0)] = F(x[get_global_id(0)]); }",
                          "-DT=" + type + " -DF=" + function.name),
                    values),
           {inputs.size() / width});
    const std::vector<Real> results = read<Real>(values);
    for (size_t i = 0; i < inputs.size(); ++i) {
      const long double exact = function.exact(inputs[i]);
      const long double ulp =
          std::max<long double>(std::scalbn(std::numeric_limits<Real>::epsilon(), std::ilogb(exact)),
                                std::numeric_limits<Real>::denorm_min());
      ASSERT_LE(std::abs(results[i] - exact) / ulp, function.ulps) << type << ' ' << inputs[i];
    }
  }
};

TEST_P(Accuracy, IsWithinTheSpecificationsBound) {
  check<float>("float", 1);
  check<float>("float4", 4);
  check<double>("double", 1);
}

using Math = OpenClTest;

TEST_F(Math, WholePowersAreExact) {
  const char* body = " T; out[i] = pow((T)(i + 2), (T)5);";
  for (const std::string type : {"float", "double"}) {
    const std::vector<cl_int> powers = run("int", ("typedef " + type).append(body), {24});
    for (int base = 2; base < 26; ++base) EXPECT_EQ(powers[base - 2], base * base * base * base * base) << type;
  }
}

TEST_F(Math, ConversionOutOfRangeCanBeTested) {
  EXPECT_THAT(run("int", "int n = fabs(out[i] + 1e30f); out[i] = (uint)n > 36 ? 7 : n;", {16}), Each(7));
}

TEST_F(Math, HugeArgumentStaysInsideTheTables) {
  EXPECT_THAT(run("int", "out[i] = isinf(cosh(out[i] + 1e300)) + isinf(sinh(out[i] - 1e300));"), ElementsAre(2));
}

TEST_F(Math, DifferenceOfExtremesDoesNotOverflow) {
  EXPECT_THAT(run<cl_uint>("uint", "out[i] = abs_diff(INT_MAX - (int)out[i], INT_MIN ^ (int)out[i]);"),
              ElementsAre(UINT32_MAX));
}

TEST_F(Math, VectorTypesStayRightWhenTheyAreNotSeparated) {
  cl_mem cells = bufferOf(counting<cl_int>(4 * 64));
  launch(kernelOf(build(R"(kernel void k(global int4* cells) {
    int i = get_global_id(0);
    int4 sum = 0;
    if (i % 7 == 3) return;
    for (int turn = 0; turn < i % 3 + 1; ++turn) sum = max(sum + cells[i] * (int4)(1, 2, 3, 4), i);
    cells[i] = sum; })"),
                  cells),
         {64}, {32});
  const std::vector<cl_int> result = read(cells);
  for (int cell = 0; cell < 4 * 64; ++cell)
    ASSERT_EQ(result[cell], cell / 4 % 7 == 3 ? cell : cell * (cell % 4 + 1) * (cell / 4 % 3 + 1)) << cell;
}

INSTANTIATE_TEST_SUITE_P(Math, Accuracy,
                         testing::Values(Function{"sin", sinl, -5e4, 5e4, 4}, Function{"cos", cosl, -900, 900, 4},
                                         Function{"tan", tanl, -10, 10, 5}, Function{"exp", expl, -103, 88, 3},
                                         Function{"exp2", exp2l, -149, 127, 3}, Function{"log", logl, 0, 4, 3},
                                         Function{"log2", log2l, 0, 1e-37, 3}, Function{"log1p", log1pl, -1, 3e38, 2},
                                         Function{"sinh", sinhl, -89, 89, 4}, Function{"cbrt", cbrtl, -1e6, 1e6, 2},
                                         Function{"erfc", erfcl, -4, 9, 16}, Function{"tgamma", tgammal, -36, 34, 16},
                                         Function{"sqrt", sqrtl, 0, 1e9, 0.5}),
                         [](const auto& test) { return test.param.name; });

}  // namespace
