// The functions that kernels use most. Inlined, they run about twice as fast as calls of SLEEF, which still gets the
// rare arguments. The coefficients are minimax fits for relative error. The bounds hold with and without FMA.

#include "library.h"

#pragma OPENCL FP_CONTRACT ON

#define SLEEF(name, type, ...) PURE type rare_##name##_##type(__VA_ARGS__)
SLEEF(sin, float, float) __asm__("__clarify_sleef_sin_u35.float");
SLEEF(cos, float, float) __asm__("__clarify_sleef_cos_u35.float");
SLEEF(pow, float, float, float) __asm__("__clarify_sleef_pow_u10.float");
SLEEF(sin, double, double) __asm__("__clarify_sleef_sin_u35.double");
SLEEF(cos, double, double) __asm__("__clarify_sleef_cos_u35.double");
SLEEF(pow, double, double, double) __asm__("__clarify_sleef_pow_u10.double");
PURE double __clarify_libm_pow(double, double);

// Adding one of these rounds to an integer, which is then the low bits of the sum.
#define ROUND_FLOAT 0x1.8p23f
#define ROUND_DOUBLE 0x1.8p52

// The leading parts have so few bits that their product with an exponent is exact.
#define LN2_HIGH_F 0x1.62ep-1f
#define LN2_LOW_F 0x1.0bfbe8p-15f
#define LN2_HIGH 0x1.62e42fefa2p-1
#define LN2_LOW 0x1.9ef35793c7673p-41

// Unlike clamp, these keep NaN.
#define LIMIT(x, bound) ((x) > (bound) ? (bound) : (x) < -(bound) ? -(bound) : (x))

// exp(r) * 2^n, for |r| up to log(2) / 2. Scaling in two steps reaches denormals and infinity with one rounding.
static BUILTIN float scaledExp(float r, int n) {
  const float p = 0.49999994f + r * (0.16666521f + r * (0.04166839f + r * (0.008368737f + r * 0.0013814548f)));
  const uint first = n >> 1;
  return (1 + (r + r * r * p)) * as_float((first + 127) << 23) * as_float((n - first + 127) << 23);
}

static BUILTIN double scaledExp(double r, ulong n) {
  const double square = r * r;
  const double even =
      0.5000000000000011 +
      square * (0.041666666666529836 +
                square * (0.0013888888943724795 + square * (2.4801492991737113e-05 + square * 2.763028945929808e-07)));
  const double odd =
      0.16666666666666413 +
      square * (0.008333333333494761 +
                square * (0.00019841269506179374 + square * (2.7557586512413214e-06 + square * 2.5000085804071604e-08)));
  // Only the low bits count, so the shift need not be arithmetic.
  const ulong first = n >> 1;
  return (1 + (r + square * (even + r * odd))) * as_double((first + 1023) << 52) * as_double((n - first + 1023) << 52);
}

static int integerIn(float rounded) { return as_uint(rounded) - as_uint(ROUND_FLOAT); }

BUILTIN float exp(float x) {
  x = LIMIT(x, 105.0f);
  const float rounded = x * M_LOG2E_F + ROUND_FLOAT, n = rounded - ROUND_FLOAT;
  return scaledExp(x - n * LN2_HIGH_F - n * LN2_LOW_F, integerIn(rounded));
}

BUILTIN float exp2(float x) {
  x = LIMIT(x, 152.0f);
  const float rounded = x + ROUND_FLOAT;
  return scaledExp((x - (rounded - ROUND_FLOAT)) * M_LN2_F, integerIn(rounded));
}

static double expOfSum(double x, double tail) {
  const double rounded = x * M_LOG2E + ROUND_DOUBLE, n = rounded - ROUND_DOUBLE;
  return scaledExp(x - n * LN2_HIGH + (tail - n * LN2_LOW), as_ulong(rounded));
}

BUILTIN double exp(double x) { return expOfSum(LIMIT(x, 747.0), -0.0); }

// Splits a positive number into 2^exponent * (1 + f), where 1 + f lies between sqrt(1/2) and sqrt(2). Gives f.
static BUILTIN float split(float x, float* exponent) {
  const bool isDenormal = x < FLT_MIN;
  const uint bits = as_uint(isDenormal ? x * 0x1p24f : x) - as_uint(M_SQRT1_2_F);
  *exponent = (float)((int)bits >> 23) - (isDenormal ? 24.0f : 0.0f);
  return as_float((bits & 0x7fffff) + as_uint(M_SQRT1_2_F)) - 1;
}

static BUILTIN double split(double x, double* exponent) {
  const bool isDenormal = x < DBL_MIN;
  const ulong bits = as_ulong(isDenormal ? x * 0x1p54 : x) + (as_ulong(1.0) - as_ulong(M_SQRT1_2));
  // x86 converts no vectors of long before AVX-512.
  *exponent = as_double(bits >> 52 | as_ulong(0x1p52)) - (isDenormal ? 0x1p52 + 1023 + 54 : 0x1p52 + 1023);
  return as_double((bits & 0xfffffffffffff) + as_ulong(M_SQRT1_2)) - 1;
}

#define LOGARITHM(x, usual) ((x) > 0 && (x) < INFINITY ? (usual) : (x) == 0 ? -INFINITY : (x) < 0 ? NAN : (x))

// log(1 + f) - f
static float logBeyondLinear(float f) {
  const float square = f * f;
  const float even = -0.4999999f + square * (-0.25001755f + square * (-0.16570543f + square * -0.143073f));
  const float odd = 0.3333395f + square * (0.19962068f + square * (0.1491806f + square * 0.087343134f));
  return square * (even + f * odd);
}

BUILTIN float log(float x) {
  float exponent;
  const float f = split(x, &exponent);
  const float usual = exponent * LN2_HIGH_F + (f + (exponent * LN2_LOW_F + logBeyondLinear(f)));
  return LOGARITHM(x, usual);
}

BUILTIN float log2(float x) {
  float exponent;
  const float f = split(x, &exponent);
  const float usual = exponent + (f + (f * 0.44269504f + logBeyondLinear(f) * M_LOG2E_F));
  return LOGARITHM(x, usual);
}

// log(1 + f) = 2s + s * atanhTail(s^2), where s = f / (2 + f).
static double atanhTail(double z) {
  const double square = z * z;
  const double even = 0.6666666666666734 +
                      square * (0.2857142874247798 + square * (0.1818356486783009 + square * 0.14796103085104195));
  const double odd = 0.399999999994143 + square * (0.22222198563333112 + square * 0.15314035948459095);
  return z * (even + z * odd);
}

static double logOfPositive(double x) {
  double exponent;
  const double f = split(x, &exponent), s = f / (2 + f);
  // 2s = f - s f, and f is exact.
  return exponent * LN2_HIGH + (f + (exponent * LN2_LOW + s * (atanhTail(s * s) - f)));
}

BUILTIN double log(double x) {
  const double usual = logOfPositive(x);
  return LOGARITHM(x, usual);
}

// In double, so that a result which a float can hold is exact.
BUILTIN float pow(float x, float y) {
  const double product = y * logOfPositive(x);
  if (!(x > 0 && x < INFINITY && product > -105 && product < 105)) return rare_pow_float(x, y);
  return expOfSum(product, -0.0);
}

// The logarithm is kept as a sum of two doubles, which is precise enough while y * log(x) is small. Larger products go
// to SLEEF. So do whole powers such as pow(10, 2), which programs expect to be exact.
BUILTIN double pow(double x, double y) {
  double exponent;
  const double f = split(x, &exponent), reciprocal = 1 / (2 + f), s = f * reciprocal;
  const double sError = __builtin_elementwise_fma(-s, f, f - 2 * s) * reciprocal;
  const double leading = exponent * LN2_HIGH, high = leading + 2 * s;
  const double low = (leading - high + 2 * s) + (s * atanhTail(s * s) + (2 * sError + exponent * LN2_LOW));
  const double sum = high + low, product = y * sum;
  const double tail = __builtin_elementwise_fma(y, sum, -product) + y * (high - sum + low);
  if (x > 0 && x < INFINITY && product > -40 && product < 40 && y + ROUND_DOUBLE - ROUND_DOUBLE != y)
    return expOfSum(product, tail);
  const double result = rare_pow_double(x, y);
  // SLEEF's overflows just before the largest double.
  return result == INFINITY || result == -INFINITY ? __clarify_libm_pow(x, y) : result;
}

// sin(x - turns * pi), with its sign changed by the top bit of `flip`.
static BUILTIN float sineAfter(float x, float turns, uint flip) {
  const float reduced = x - turns * 0x1.921cp+1f - turns * 0x1.daap-14f - turns * 0x1.10b4p-29f - turns * 0x1.84698ap-47f;
  const float r = as_float(as_uint(reduced) ^ flip), z = r * r;
  const float p = -0.1666666f + z * (0.008333061f + z * (-0.00019809176f + z * 2.6047865e-06f));
  return r + r * z * p;
}

static BUILTIN double sineAfter(double x, double turns, ulong flip) {
  const double reduced = x - turns * 0x1.921fb5444p+1 - turns * 0x1.68c234c4cp-38 - turns * 0x1.98a2e037p-76 -
                         turns * 0x1.cd129024e088ap-114;
  const double r = as_double(as_ulong(reduced) ^ flip), z = r * r, square = z * z;
  const double even = 0.008333333333333194 + square * (2.755731921113638e-06 +
                                                       square * (1.6058939702303103e-10 + square * 2.7211740561295542e-15));
  const double odd = -0.00019841269841209213 + square * (-2.5052106872726486e-08 + square * -7.642991399985005e-13);
  return r + r * z * (-0.16666666666666666 + z * (even + z * odd));
}

// Below `small`, the turns have so few bits that their products with the leading parts of pi are exact.
#define SINE_AND_COSINE(real, bits, round, small)                                                      \
  BUILTIN real sin(real x) {                                                                           \
    if (!(__builtin_elementwise_abs(x) < small)) return rare_sin_##real(x);                            \
    const real rounded = x * (real)M_1_PI + round;                                                     \
    const real sine = sineAfter(x, rounded - round, as_##bits(rounded) << (8 * sizeof(real) - 1));     \
    return x == 0 ? x : sine;                                                                          \
  }                                                                                                    \
  BUILTIN real cos(real x) {                                                                           \
    if (!(__builtin_elementwise_abs(x) < small)) return rare_cos_##real(x);                            \
    const real rounded = x * (real)M_1_PI + (real)0.5 + round;                                         \
    return sineAfter(x, rounded - round - (real)0.5, as_##bits(rounded) << (8 * sizeof(real) - 1));    \
  }

SINE_AND_COSINE(float, uint, ROUND_FLOAT, 800)
SINE_AND_COSINE(double, ulong, ROUND_DOUBLE, 32768)
