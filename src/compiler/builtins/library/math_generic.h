// Included once for float and once for double, with REAL, BITS, MANTISSA_BITS and BIAS defined.

#define TO_BITS JOIN(as_, BITS)
#define FROM_BITS JOIN(as_, REAL)
#define SMALLEST_NORMAL FROM_BITS((BITS)1 << MANTISSA_BITS)

// A primitive has one symbol for each type. The compiler reads its name up to the dot.
#define SLEEF_SYMBOL(name, accuracy, type) "__clarify_sleef_" #name "_" #accuracy "." #type
#define SLEEF_SYMBOL_OF(name, accuracy, type) SLEEF_SYMBOL(name, accuracy, type)
#define SLEEF_DECLARE(name, accuracy, type, ...) \
  PURE type JOIN(sleef_##name, type)(__VA_ARGS__) __asm__(SLEEF_SYMBOL(name, accuracy, type));
#define SLEEF_UNARY(name, accuracy)         \
  SLEEF_DECLARE(name, accuracy, REAL, REAL) \
  BUILTIN REAL name(REAL x) { return JOIN(sleef_##name, REAL)(x); }
#define SLEEF_BINARY(name, accuracy)              \
  SLEEF_DECLARE(name, accuracy, REAL, REAL, REAL) \
  BUILTIN REAL name(REAL x, REAL y) { return JOIN(sleef_##name, REAL)(x, y); }

// u35 is accurate to 3.5 ULP and u10 to 1. Each function has the faster one that OpenCL's limit allows.
SLEEF_UNARY(tan, u35)
SLEEF_UNARY(asin, u35)
SLEEF_UNARY(acos, u35)
SLEEF_UNARY(atan, u35)
SLEEF_UNARY(tanh, u35)
SLEEF_UNARY(exp10, u10)
SLEEF_UNARY(expm1, u10)
SLEEF_UNARY(log10, u10)
SLEEF_UNARY(cbrt, u10)
SLEEF_BINARY(atan2, u35)
SLEEF_BINARY(hypot, u35)

// libclc's give zeros of the wrong sign. The arguments are reduced exactly.
PURE REAL JOIN(accurate_sin, REAL)(REAL) __asm__(SLEEF_SYMBOL_OF(sin, u10, REAL));
PURE REAL JOIN(accurate_atan, REAL)(REAL) __asm__(SLEEF_SYMBOL_OF(atan, u10, REAL));

BUILTIN REAL sinpi(REAL x) {
  const REAL turn = x - 2 * rint(x / 2);
  const REAL near = fabs(turn) > (REAL)0.5 ? copysign((REAL)1, turn) - turn : turn;
  return near == 0 ? copysign((REAL)0, x) : JOIN(accurate_sin, REAL)((REAL)M_PI * near);
}

BUILTIN REAL cospi(REAL x) { return JOIN(accurate_sin, REAL)((REAL)M_PI * ((REAL)0.5 - fabs(x - 2 * rint(x / 2)))); }
// The quotient of a rounded sine and cosine would be several ULP off in float, so it is taken in double.
BUILTIN double sinpi(double);
BUILTIN double cospi(double);
BUILTIN REAL tanpi(REAL x) { return sinpi((double)x) / cospi((double)x); }
BUILTIN REAL atanpi(REAL x) { return JOIN(accurate_atan, REAL)(x) / (REAL)M_PI; }

// libclc's gives infinity for a double with code 0.
BUILTIN REAL nan(BITS code) { return FROM_BITS(code | TO_BITS((REAL)NAN)); }

BUILTIN REAL sqrt(REAL x) { return __builtin_elementwise_sqrt(x); }
BUILTIN REAL rsqrt(REAL x) { return 1 / sqrt(x); }
BUILTIN REAL fma(REAL a, REAL b, REAL c) { return __builtin_elementwise_fma(a, b, c); }
BUILTIN REAL fmin(REAL x, REAL y) { return __builtin_elementwise_min(x, y); }
BUILTIN REAL fmax(REAL x, REAL y) { return __builtin_elementwise_max(x, y); }
BUILTIN REAL clamp(REAL x, REAL low, REAL high) { return fmin(fmax(x, low), high); }
BUILTIN REAL fdim(REAL x, REAL y) { return x <= y ? 0 : x - y; }

BUILTIN REAL powr(REAL x, REAL y) {
  const bool undefined = x < 0 || isnan(x) || isnan(y) || (y == 0 && (x == 0 || isinf(x))) || (x == 1 && isinf(y));
  return undefined ? NAN : pow(fabs(x), y);
}

BUILTIN REAL sincos(REAL x, REAL* cosine) {
  *cosine = cos(x);
  return sin(x);
}

BUILTIN REAL modf(REAL x, REAL* whole) {
  *whole = trunc(x);
  return copysign(isinf(x) ? 0 : x - trunc(x), x);
}

BUILTIN REAL fract(REAL x, REAL* whole) {
  *whole = floor(x);
  if (isinf(x) || x == 0) return copysign((REAL)0, x);
  return isnan(x) ? x : fmin(x - floor(x), FROM_BITS(TO_BITS((REAL)1) - 1));
}

BUILTIN REAL frexp(REAL x, int* exponent) {
  const bool denormal = fabs(x) < SMALLEST_NORMAL;
  const BITS bits = TO_BITS(denormal ? x * (REAL)0x1p64 : x);
  const BITS field = TO_BITS((REAL)INFINITY);
  const bool special = x == 0 || !isfinite(x);
  *exponent = special ? 0 : (int)((bits & field) >> MANTISSA_BITS) - (BIAS - 1) - (denormal ? 64 : 0);
  return special ? x : FROM_BITS((bits & ~field) | TO_BITS((REAL)0.5));
}

BUILTIN int ilogb(REAL x) {
  int exponent;
  frexp(x, &exponent);
  if (!isfinite(x)) return isnan(x) ? FP_ILOGBNAN : INT_MAX;
  return x == 0 ? FP_ILOGB0 : exponent - 1;
}

BUILTIN REAL logb(REAL x) {
  if (!isfinite(x)) return fabs(x);
  return x == 0 ? -INFINITY : ilogb(x);
}

BUILTIN REAL nextafter(REAL x, REAL y) {
  if (isnan(x) || isnan(y)) return x + y;
  if (x == y) return y;
  if (x == 0) return copysign(FROM_BITS((BITS)1), y);
  return FROM_BITS((x < y) == (x > 0) ? TO_BITS(x) + 1 : TO_BITS(x) - 1);
}

BUILTIN REAL lgamma_r(REAL x, int* sign) {
  const bool pole = x <= 0 && x == floor(x);
  *sign = pole ? 0 : x < 0 && fmod(floor(x), (REAL)2) != 0 ? -1 : 1;
  return lgamma(x);
}

// This is long division. Each step finds almost as many bits of the quotient as the mantissa has, and is exact.
BUILTIN REAL fmod(REAL x, REAL y) {
  if (!isfinite(x) || isnan(y) || y == 0) return NAN;
  REAL rest = fabs(x);
  while (rest >= fabs(y)) {
    const REAL divisor = ldexp(fabs(y), max(ilogb(rest) - ilogb(y) - (MANTISSA_BITS - 2), 0));
    rest = fma(-trunc(rest / divisor), divisor, rest);
    if (rest < 0) rest += divisor;
  }
  return copysign(rest, x);
}

BUILTIN REAL remquo(REAL x, REAL y, int* quotient) {
  const REAL divisor = fabs(y);
  // What is left of x holds the seven low bits of the quotient, which is all that must be returned.
  REAL rest = fmod(fabs(x), 128 * divisor);
  int count = 0;
  for (int bit = 64; bit > 0; bit /= 2) {
    const bool fits = rest >= bit * divisor;
    rest = fits ? rest - bit * divisor : rest;
    count += fits ? bit : 0;
  }
  if (rest > divisor - rest || (rest == divisor - rest && (count & 1))) {
    rest -= divisor;
    ++count;
  }
  *quotient = signbit(x) == signbit(y) ? count & 127 : -(count & 127);
  return signbit(x) ? -rest : rest;
}

BUILTIN REAL remainder(REAL x, REAL y) {
  int unused;
  return remquo(x, y, &unused);
}

#undef REAL
#undef BITS
#undef MANTISSA_BITS
#undef BIAS
