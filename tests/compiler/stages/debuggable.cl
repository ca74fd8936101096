// RUN: clarify-opt %s --kind debuggable --stages debuggable | FileCheck %s --implicit-check-not 'call {{.*}}@__clarify_'

// A local variable stays a variable, and the program's functions stay unoptimised functions.
// CHECK: @k.shared = internal addrspace(3) global [8 x i32] zeroinitializer
// CHECK: define internal {{.*}}i32 @twice({{.*}}) #[[OWN:[0-9]+]]
// CHECK: define internal void @k(
// CHECK: #dbg_declare
// CHECK: call i32 @twice(
// CHECK: define void @k.kernel(ptr %0)
// CHECK-NEXT: store ptr %0, ptr @clarify.current
// CHECK: attributes #[[OWN]] = {{.*}} noinline {{.*}} optnone {{.*}} "frame-pointer"="all"
int twice(int x) { return 2 * x; }

kernel void k(global int* out) {
  local int shared[8];
  shared[get_local_id(0)] = twice(get_global_id(0));
  barrier(CLK_LOCAL_MEM_FENCE);
  *out = shared[0];
}
