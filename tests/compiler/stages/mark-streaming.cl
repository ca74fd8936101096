// RUN: clarify-opt %s --lanes 16 --streams-output --stop-after mark-streaming | FileCheck %s
// RUN: clarify-opt %s --target avx2 --lanes 16 --streams-output --emit assembly | FileCheck %s --check-prefix CODE -DR=ymm
// RUN: clarify-opt %s --target avx512 --lanes 16 --streams-output --emit assembly | FileCheck %s --check-prefix CODE -DR=zmm

// CODE: vmovnt{{.*}} %[[R]]
// CODE: sfence
kernel void k(global float* written, global float* updated, global float* repeated, int n) {
  const int i = get_global_id(0);
  // CHECK: store float {{.*}} !clarify.streamed
  written[i] = 1;
  // A buffer that is read is in the cache anyway, and a loop may write a place again.
  // CHECK-COUNT-2: store float {{[^!]*$}}
  updated[i] += 1;
  for (int j = 0; j < n; ++j) repeated[i + j] = j;
}
