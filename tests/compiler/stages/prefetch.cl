// RUN: clarify-opt %s -o %t --options=-DSTEP=1024 --stop-after optimize
// RUN: clarify-opt %t --target avx2 --stages prefetch | FileCheck %s --check-prefix LONG
// RUN: clarify-opt %t --target avx512 --stages prefetch | FileCheck %s --check-prefix LONG
// RUN: clarify-opt %s --target avx2 --options=-DSTEP=16 --stop-after prefetch | FileCheck %s --check-prefix SHORT

// The distance is 6 iterations of 4096 bytes.
// LONG: [[AHEAD:%.*]] = getelementptr i8, ptr addrspace(1) [[ADDRESS:%.*]], i64 24576
// LONG-NEXT: call void @llvm.prefetch.p1(ptr addrspace(1) [[AHEAD]], i32 0, i32 3, i32 1)
// LONG-NEXT: load float, ptr addrspace(1) [[ADDRESS]]

// SHORT: choice: { lanes: 32
// SHORT-NOT: llvm.prefetch
kernel void k(global float* data, int n) {
  float sum = 0;
  for (int i = 0; i < n; ++i) sum += data[i * STEP + get_global_id(0)];
  data[get_global_id(0)] = sum;
}
