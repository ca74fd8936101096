// RUN: clarify-opt %s --kind screening --lanes 1 --stop-after screen-calls | FileCheck %s

// A read within the buffer's limit costs one comparison, and only one beyond it calls the checker.
// CHECK: define void @clarify.item
// CHECK-NOT: call void (...) @__clarify_screen_access
// CHECK: icmp ult i64
// CHECK: br i1 %{{.*}}, label %[[ON:.*]], label %[[CALL:.*]], !prof
// CHECK: [[CALL]]:
// CHECK: call void %
// CHECK-NEXT: br label %[[ON]]
kernel void k(global const int* in) { int unused = in[get_global_id(0)]; }
