// Mathematical functions of float and double.

#include "library.h"

#define REAL float
#define BITS uint
#define MANTISSA_BITS 23
#define BIAS 127
#include "math_generic.h"

#define REAL double
#define BITS ulong
#define MANTISSA_BITS 52
#define BIAS 1023
#include "math_generic.h"

// These float functions compute in double, whose range and precision make special cases unnecessary.
BUILTIN float ldexp(float x, int n) { return x * as_double((ulong)(clamp(n, -400, 400) + 1023) << 52); }
BUILTIN float pown(float x, int n) { return pow((double)x, (double)n); }
BUILTIN float rootn(float x, int n) { return rootn((double)x, n); }

// libclc's is off by up to 48 ULP, and SLEEF's is slow. With q = (a - 2) / (a + 2), the function (1 + 2a) exp(a^2) erfc(a)
// is smooth enough for its Chebyshev interpolant of degree 9 to be within half an ULP.
BUILTIN float erfc(float x) {
#pragma OPENCL FP_CONTRACT ON
  const float a = fabs(x) > 10.2f ? 10.2f : fabs(x);
  const float divisor = 1 / ((a + 2) * (1 + 2 * a));
  const float q = (a - 2) * (1 + 2 * a) * divisor;
  float p = -0.00042251547f;
  p = p * q - 0.0012606344f;
  p = p * q + 0.00132876774f;
  p = p * q + 0.00866199844f;
  p = p * q - 0.00806206837f;
  p = p * q - 0.0542138778f;
  p = p * q + 0.164055198f;
  p = p * q - 0.166030437f;
  p = p * q - 0.0927639604f;
  p = p * q + 1.27697837f;
  // The square's rounding error would grow a hundredfold in the exponential.
  const float square = a * a;
  const float tail = p * (a + 2) * divisor * (1 - fma(a, a, -square)) * exp(-square);
  return x < 0 ? 2 - tail : tail;
}

#define REAL double
SLEEF_UNARY(exp2, u10)
SLEEF_UNARY(log2, u10)

PURE double __clarify_sleef_tgamma_u10(double);
BUILTIN float tgamma(float x) { return __clarify_sleef_tgamma_u10(x); }

// SLEEF's is off by up to 28 ULP, where 16 are allowed.
PURE double __clarify_libm_tgamma(double);
BUILTIN double tgamma(double x) { return __clarify_libm_tgamma(x); }

BUILTIN double pown(double x, int n) { return pow(x, (double)n); }

static double powerOfTwo(int n) { return as_double((ulong)(n + 1023) << 52); }

BUILTIN double ldexp(double x, int n) {
  if (x == 0 || !isfinite(x)) return x;
  int exponent;
  const double fraction = frexp(x, &exponent);
  const int total = clamp(exponent + clamp(n, -3000, 3000), -1100, 1100);
  // The first product is exact, so there is one rounding.
  return fraction * powerOfTwo(total / 2) * powerOfTwo(total - total / 2);
}

#define RELAXED(name, parameters, result)            \
  BUILTIN float half_##name parameters { return result; } \
  BUILTIN float native_##name parameters { return result; }

RELAXED(cos, (float x), cos(x))
RELAXED(sin, (float x), sin(x))
RELAXED(tan, (float x), tan(x))
RELAXED(exp, (float x), exp(x))
RELAXED(exp2, (float x), exp2(x))
RELAXED(exp10, (float x), exp10(x))
RELAXED(log, (float x), log(x))
RELAXED(log2, (float x), log2(x))
RELAXED(log10, (float x), log10(x))
RELAXED(sqrt, (float x), sqrt(x))
RELAXED(rsqrt, (float x), rsqrt(x))
RELAXED(recip, (float x), 1 / x)
RELAXED(divide, (float x, float y), x / y)
RELAXED(powr, (float x, float y), powr(x, y))
