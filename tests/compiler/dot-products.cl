// Eight dot products take two multiplications, whatever their signs.
// RUN: clarify-opt %s --options=-DDOT=dot_4x8packed_ss_int --target avx2 --lanes 8 --emit assembly | FileCheck %s
// RUN: clarify-opt %s --options=-DDOT=dot_4x8packed_su_int --target avx2 --lanes 8 --emit assembly | FileCheck %s
// RUN: clarify-opt %s --options=-DDOT=dot_4x8packed_uu_uint --target avx2 --lanes 8 --emit assembly | FileCheck %s
// CHECK-COUNT-2: vpmaddwd {{.*}}ymm
// CHECK-NOT: {{vpmaddwd|vpmul}}
kernel void k(global const uint* a, global const uint* b, global int* out) {
  const size_t i = get_global_id(0);
  out[i] = DOT(a[i], b[i]);
}
