// RUN: clarify-opt %s --kernel sum --separate-buffers --stop-after separate-buffers | FileCheck %s
// CHECK: store float {{.*}} !alias.scope {{.*}} !noalias

// The sum then stays in a register, but only if the buffers are known to be separate.
// RUN: clarify-opt %s --kernel sum --separate-buffers --stop-after optimize | FileCheck %s --check-prefix KEPT
// RUN: clarify-opt %s --kernel sum --stop-after optimize | FileCheck %s --check-prefix STORED
// KEPT: fadd
// KEPT-NOT: store
// KEPT: br i1
// STORED: fadd
// STORED-NEXT: store
kernel void sum(global const float* in, global float* out, int n) {
  for (int i = 0; i < n; ++i) out[get_global_id(0)] += in[i];
}

// RUN: clarify-opt %s --kernel distance --separate-buffers --stop-after separate-buffers | FileCheck %s --check-prefix UNMARKED
// UNMARKED-NOT: !alias.scope
kernel void distance(global float* first, global float* second) { first[second - first] += *second; }
