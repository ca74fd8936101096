// The functions of cl_khr_integer_dot_product. All of them work on whole words, which fill the lanes of a vector
// without any shuffle.

#include "library.h"

static int signedByte(uint word, int index) { return (char)(word >> 8 * index); }
static int unsignedByte(uint word, int index) { return (uchar)(word >> 8 * index); }

#define DOT_PRODUCTS(signs, result, left, right, leftByte, rightByte)                                     \
  BUILTIN result dot_4x8packed_##signs##_##result(uint a, uint b) {                                       \
    int sum = 0;                                                                                          \
    _Pragma("unroll") for (int i = 0; i < 4; ++i) sum += leftByte(a, i) * rightByte(b, i);                \
    return sum;                                                                                           \
  }                                                                                                       \
  BUILTIN result dot_acc_sat_4x8packed_##signs##_##result(uint a, uint b, result total) {                 \
    return __builtin_elementwise_add_sat(dot_4x8packed_##signs##_##result(a, b), total);                  \
  }                                                                                                       \
  BUILTIN result dot(left a, right b) { return dot_4x8packed_##signs##_##result(as_uint(a), as_uint(b)); } \
  BUILTIN result dot_acc_sat(left a, right b, result total) {                                             \
    return dot_acc_sat_4x8packed_##signs##_##result(as_uint(a), as_uint(b), total);                       \
  }

DOT_PRODUCTS(uu, uint, uchar4, uchar4, unsignedByte, unsignedByte)
DOT_PRODUCTS(ss, int, char4, char4, signedByte, signedByte)
DOT_PRODUCTS(us, int, uchar4, char4, unsignedByte, signedByte)
DOT_PRODUCTS(su, int, char4, uchar4, signedByte, unsignedByte)
