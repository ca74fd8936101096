// RUN: clarify-opt %s --lone-items --joined-width 1 --group-size 64 --stop-after lone-items | FileCheck %s
// CHECK: define void @clarify.item
// CHECK-DAG: alloca [8 x float]
// CHECK-DAG: alloca [256 x i8]
// CHECK-NOT: call void @__clarify_group_barrier

// Each lane has its own copies, interleaved, so the same index in all lanes needs no gather.
// RUN: clarify-opt %s --lone-items --joined-width 1 --group-size 64 --target avx2 --emit plan | FileCheck %s --check-prefix PLAN
// PLAN: choice: { lanes: {{[0-9][0-9]}},
// PLAN-NOT: strategy: {{gather|unrolled}}
kernel void k(global float* data, local float* copy, int n) {
  local float own[8];
  for (int i = 0; i < n; ++i) own[i] = copy[i] = data[get_group_id(0)] * i;
  barrier(CLK_LOCAL_MEM_FENCE);
  data[get_global_id(0)] = own[n - 1] + copy[n - 2];
}
