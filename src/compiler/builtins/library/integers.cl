// Integer functions that libclc lacks or that vectorise better in this form, and select.

#include "library.h"

#define INTEGER(type)                                                                                   \
  BUILTIN type ctz(type x) { return x == 0 ? 8 * sizeof x : __builtin_ctzl(x); }                        \
  BUILTIN type mad_hi(type a, type b, type c) { return (ulong)mul_hi(a, b) + c; }                       \
  BUILTIN type clamp(type x, type low, type high) { return min(max(x, low), high); }

#define SELECT(type, condition)                                                                         \
  BUILTIN type select(type a, type b, condition c) { return c ? b : a; }                                \
  BUILTIN type select(type a, type b, u##condition c) { return c ? b : a; }                             \
  BUILTIN type select_element(type a, type b, condition c) { return c < 0 ? b : a; }                    \
  BUILTIN type select_element(type a, type b, u##condition c) { return (condition)c < 0 ? b : a; }

#define BOTH_SIGNS(type) INTEGER(type) INTEGER(u##type) SELECT(type, type) SELECT(u##type, type)

BOTH_SIGNS(char)
BOTH_SIGNS(short)
BOTH_SIGNS(int)
BOTH_SIGNS(long)
SELECT(half, short)
SELECT(float, int)
SELECT(double, long)

// Operands beyond 24 bits give an implementation-defined result: here, the full product.
BUILTIN uint mul24(uint a, uint b) { return a * b; }
BUILTIN uint mad24(uint a, uint b, uint c) { return a * b + c; }
BUILTIN int mul24(int a, int b) { return (uint)a * b; }
BUILTIN int mad24(int a, int b, int c) { return (uint)a * b + c; }

BUILTIN long mad_sat(long a, long b, long c) {
  const ulong product = (ulong)a * b;
  const ulong low = product + c;
  const long high = mul_hi(a, b) + (c >> 63) + (low < product);
  if (high == (long)low >> 63) return low;
  return high < 0 ? LONG_MIN : LONG_MAX;
}
