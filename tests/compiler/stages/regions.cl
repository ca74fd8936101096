// RUN: clarify-opt %s --kernel swap --group-size 64 --target avx2 --lanes 8 --stop-after regions | FileCheck %s -D#N=8
// RUN: clarify-opt %s --kernel swap --group-size 64 --target avx512 --lanes 16 --stop-after regions | FileCheck %s -D#N=16

// Only the loaded value is kept in the frame, since the addresses can be computed again.
// CHECK: frame-bytes: [[#mul(N, 4)]]{{$}}
// CHECK-NOT: call void @__clarify_group_barrier
// CHECK: [[VALUE:%.*]] = load <[[#N]] x i32>, ptr addrspace(1)
// CHECK: store <[[#N]] x i32> [[VALUE]], ptr %
// CHECK-NOT: call void @__clarify_group_barrier
// Each of the two regions has its own loop over the vectors.
// CHECK: add nuw i32 %{{.*}}, [[#N]]
// CHECK-NEXT: icmp ult i32 %{{.*}}, 64
// CHECK: load <[[#N]] x i32>, ptr %
// CHECK: add nuw i32 %{{.*}}, [[#N]]
// CHECK-NEXT: icmp ult i32 %{{.*}}, 64
// CHECK-NOT: dispatch:
kernel void swap(global int* data) {
  const int value = data[get_global_id(0)];
  barrier(CLK_GLOBAL_MEM_FENCE);
  data[get_global_id(0) + 1] = value;
}

// If vectors may take different paths to a barrier, each frame says which region is next.
// RUN: clarify-opt %s --kernel uneven --lanes 1 --stop-after regions | FileCheck %s --check-prefix UNEVEN
// UNEVEN: frame-bytes: 4
// UNEVEN: dispatch:
// UNEVEN: switch i32
kernel void uneven(global int* data) {
  if (data[get_global_id(0)]) barrier(CLK_GLOBAL_MEM_FENCE);
  data[0] = 1;
}
