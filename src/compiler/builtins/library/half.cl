// cl_khr_fp16: nearly everything is computed in float and rounded once more.

#include "library.h"

#define UNARY(name) \
  BUILTIN half name(half x) { return name((float)x); }
#define BINARY(name) \
  BUILTIN half name(half x, half y) { return name((float)x, (float)y); }
#define TERNARY(name) \
  BUILTIN half name(half x, half y, half z) { return name((float)x, (float)y, (float)z); }
#define WITH_INTEGER(name, type) \
  BUILTIN half name(half x, type n) { return name((float)x, n); }
#define WITH_SECOND_RESULT(name)                \
  BUILTIN half name(half x, half* second) {     \
    float wide;                                 \
    const float first = name((float)x, &wide);  \
    *second = wide;                             \
    return first;                               \
  }
#define TEST(name) \
  BUILTIN int name(half x) { return name((float)x); }
#define COMPARISON(name) \
  BUILTIN int name(half x, half y) { return name((float)x, (float)y); }

// clang-format off
UNARY(acos) UNARY(acosh) UNARY(acospi) UNARY(asin) UNARY(asinh) UNARY(asinpi) UNARY(atan) UNARY(atanh) UNARY(atanpi)
UNARY(cbrt) UNARY(ceil) UNARY(cos) UNARY(cosh) UNARY(cospi) UNARY(degrees) UNARY(erf) UNARY(erfc) UNARY(exp)
UNARY(exp2) UNARY(exp10) UNARY(expm1) UNARY(fabs) UNARY(floor) UNARY(lgamma) UNARY(log) UNARY(log2) UNARY(log10)
UNARY(log1p) UNARY(logb) UNARY(radians) UNARY(rint) UNARY(round) UNARY(rsqrt) UNARY(sign) UNARY(sin) UNARY(sinh)
UNARY(sinpi) UNARY(sqrt) UNARY(tan) UNARY(tanh) UNARY(tanpi) UNARY(tgamma) UNARY(trunc) UNARY(length) UNARY(normalize)
BINARY(atan2) BINARY(atan2pi) BINARY(copysign) BINARY(fdim) BINARY(fmax) BINARY(fmin) BINARY(fmod) BINARY(hypot)
BINARY(max) BINARY(maxmag) BINARY(min) BINARY(minmag) BINARY(pow) BINARY(powr) BINARY(remainder) BINARY(step)
BINARY(dot) BINARY(distance)
TERNARY(clamp) TERNARY(mad) TERNARY(mix) TERNARY(smoothstep)
WITH_INTEGER(ldexp, int) WITH_INTEGER(pown, int) WITH_INTEGER(rootn, int)
WITH_INTEGER(frexp, int*) WITH_INTEGER(lgamma_r, int*)
WITH_SECOND_RESULT(modf) WITH_SECOND_RESULT(sincos)
TEST(ilogb) TEST(isfinite) TEST(isinf) TEST(isnan)
COMPARISON(isequal) COMPARISON(isnotequal) COMPARISON(isgreater) COMPARISON(isgreaterequal) COMPARISON(isless)
COMPARISON(islessequal) COMPARISON(islessgreater) COMPARISON(isordered) COMPARISON(isunordered)

BUILTIN int isnormal(half x) { return isfinite(x) && fabs(x) >= HALF_MIN; }
// clang-format on

BUILTIN int signbit(half x) { return as_short(x) < 0; }
BUILTIN half nan(ushort code) { return as_half((ushort)(code | 0x7e00)); }
BUILTIN half bitselect(half a, half b, half c) { return as_half(bitselect(as_short(a), as_short(b), as_short(c))); }
BUILTIN half remquo(half x, half y, int* quotient) { return remquo((float)x, (float)y, quotient); }

// In float the sum would be rounded twice.
BUILTIN half fma(half a, half b, half c) { return (double)a * (double)b + (double)c; }

BUILTIN half fract(half x, half* whole) {
  float wide;
  const float part = fract((float)x, &wide);
  *whole = wide;
  return part > 0x1.ffcp-1f ? 0x1.ffcp-1f : part;
}

BUILTIN half nextafter(half x, half y) {
  if (isnan(x) || isnan(y)) return x + y;
  if (x == y) return y;
  if (x == 0) return copysign(as_half((short)1), y);
  return as_half((short)((x < y) == (x > 0) ? as_short(x) + 1 : as_short(x) - 1));
}

#define GEOMETRIC(n)                                                                                           \
  BUILTIN half dot(half##n a, half##n b) { return dot(convert_float##n(a), convert_float##n(b)); }             \
  BUILTIN half distance(half##n a, half##n b) { return distance(convert_float##n(a), convert_float##n(b)); }   \
  BUILTIN half length(half##n a) { return length(convert_float##n(a)); }                                       \
  BUILTIN half##n normalize(half##n a) { return convert_half##n(normalize(convert_float##n(a))); }

GEOMETRIC(2)
GEOMETRIC(3)
GEOMETRIC(4)

BUILTIN half3 cross(half3 a, half3 b) { return convert_half3(cross(convert_float3(a), convert_float3(b))); }
BUILTIN half4 cross(half4 a, half4 b) { return convert_half4(cross(convert_float4(a), convert_float4(b))); }
