// RUN: clarify-opt %s --lanes 1 --group-size 1 --options=-DTHOUSANDS=3 --stop-after large-functions | FileCheck %s --check-prefix LONG
// RUN: clarify-opt %s --lanes 1 --group-size 1 --options=-DTHOUSANDS=2 --stop-after large-functions | FileCheck %s --check-prefix SHORT

// A block of more than 2500 instructions is cut into pieces of 500.
// LONG: store volatile
// LONG: br label
// LONG-COUNT-499: store volatile
// LONG: br label

// SHORT: store volatile
// SHORT-NOT: br label
// SHORT: ret void
kernel void k(volatile global int* out) {
#pragma unroll
  for (int i = 0; i < THOUSANDS * 1000; ++i) *out = i;
}
