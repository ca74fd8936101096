// RUN: clarify-opt %s --kind checked --stages checks | FileCheck %s
// RUN: clarify-opt %s --kind debuggable --stages checks | FileCheck %s --check-prefix IN-PLACE
// RUN: clarify-opt %s --stop-after optimize | FileCheck %s --check-prefix FAST

// The read is checked although its value is not used. A failed test calls one of the checker's hooks.
// CHECK: define void @clarify.item
// CHECK-NOT: call void @k(
// CHECK: call ptr @__clarify_check_hooks()
// CHECK: call i32 %{{.*}} #[[HOOK:[0-9]+]]
// CHECK: attributes #[[HOOK]] = {{.*}}"clarify.check"

// For a debugger the kernel stays a function of its own.
// IN-PLACE: define {{.*}} void @k(
// IN-PLACE: call ptr @__clarify_check_hooks()
// IN-PLACE: define void @clarify.item
// IN-PLACE-NEXT: call void @k(

// FAST-NOT: __clarify_check_hooks
kernel void k(global const int* in) { int unused = in[get_global_id(0)]; }
