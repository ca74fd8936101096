// The functions of cl_khr_integer_dot_product. All of them work on whole words, which fill the lanes of a vector
// without any shuffle.

#include "library.h"

// The letters say whether the bytes of each word are signed or unsigned.
PURE int __clarify_dot_ss(uint a, uint b), __clarify_dot_us(uint a, uint b), __clarify_dot_uu(uint a, uint b);

#define DOT_PRODUCTS(signs, result, left, right, product)                                                  \
  BUILTIN result dot_4x8packed_##signs##_##result(uint a, uint b) { return product; }                      \
  BUILTIN result dot_acc_sat_4x8packed_##signs##_##result(uint a, uint b, result total) {                  \
    return __builtin_elementwise_add_sat((result)product, total);                                          \
  }                                                                                                        \
  BUILTIN result dot(left a, right b) { return dot_4x8packed_##signs##_##result(as_uint(a), as_uint(b)); } \
  BUILTIN result dot_acc_sat(left a, right b, result total) {                                              \
    return dot_acc_sat_4x8packed_##signs##_##result(as_uint(a), as_uint(b), total);                        \
  }

DOT_PRODUCTS(uu, uint, uchar4, uchar4, __clarify_dot_uu(a, b))
DOT_PRODUCTS(ss, int, char4, char4, __clarify_dot_ss(a, b))
DOT_PRODUCTS(us, int, uchar4, char4, __clarify_dot_us(a, b))
DOT_PRODUCTS(su, int, char4, uchar4, __clarify_dot_us(b, a))
