// Vectors that do not fit in the registers go to a stack that is aligned for them.
// RUN: clarify-opt %s --target avx512 --lanes 64 --emit assembly | FileCheck %s
// CHECK: andq $-64, %rsp
kernel void spill(global float16* data, int n) {
  float16 x = data[get_global_id(0)];
  for (int i = 0; i < n; ++i) x = x * x.s123456789abcdef0 + 1;
  data[get_global_id(0)] = x;
}
