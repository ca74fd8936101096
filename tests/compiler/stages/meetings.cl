// The code before the `break` gets a way back into its loop, and each round ends with a meeting.
// RUN: clarify-opt %s --options=-cl-std=CL3.0 --stop-after meetings | FileCheck %s
// CHECK: call {{.*}}sub_group_non_uniform_reduce_add
// CHECK: call i64 @__clarify_sub_group_exchange.i1(i1 false,
// CHECK: call void @__clarify_sub_group_barrier()
// CHECK-NEXT: br i1 {{.*}}, label %.round,
kernel void k(global int* data) {
  const int key = data[get_global_id(0)];
  for (;;) {
    if (key == sub_group_broadcast_first(key)) {
      data[get_global_id(0)] = sub_group_non_uniform_reduce_add(1);
      break;
    }
  }
}
