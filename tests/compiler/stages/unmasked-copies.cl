// RUN: clarify-opt %s --kernel guard --target avx2 --stop-after unmasked-copies | FileCheck %s --check-prefix GUARD
// RUN: clarify-opt %s --kernel guard --target avx512 --stop-after unmasked-copies | FileCheck %s --check-prefix GUARD
// GUARD: [[INSIDE:%.*]] = icmp slt
// GUARD: [[ALL:%.*]] = call i1 @__clarify_all_lanes(i1 [[INSIDE]])
// GUARD: br i1 [[ALL]], label %{{.*}}, label %edge
// GUARD: edge:
// GUARD-NEXT: br i1 [[INSIDE]]
// GUARD-COUNT-2: store float 1.0
kernel void guard(global float* out, int n) {
  const int i = get_global_id(0);
  if (i < n) out[i] = 1;
}

// RUN: clarify-opt %s --kernel grid --target avx2 --stop-after unmasked-copies | FileCheck %s --check-prefix LOOP
// RUN: clarify-opt %s --kernel grid --target avx512 --stop-after unmasked-copies | FileCheck %s --check-prefix LOOP
// LOOP: call i1 @__clarify_all_lanes
// LOOP: call i1 @__clarify_all_lanes
// LOOP-NEXT: br i1 {{.*}} !prof
kernel void grid(global float* out, int n) {
  for (int i = get_global_id(0); i < n; i += get_global_size(0)) out[i] = 1;
}

// LLVM turns the first comparison into `i != 0`.
// RUN: clarify-opt %s --kernel interior --target avx512 --stop-after unmasked-copies | FileCheck %s --check-prefix INNER
// INNER: call i1 @__clarify_all_lanes
// INNER-COUNT-2: store float 1.0
kernel void interior(global float* out, uint n) {
  const uint i = get_global_id(0);
  if (i > 0 && i < n - 1) out[i] = 1;
}

// There is no copy if no vector can pass whole, or if vectors may be short.
// RUN: clarify-opt %s --kernel few --lanes 8 --stop-after unmasked-copies | FileCheck %s --check-prefix NONE
// RUN: clarify-opt %s --kernel guard --lanes 8 --group-size 0 --stop-after unmasked-copies | FileCheck %s --check-prefix NONE
// NONE-NOT: __clarify_all_lanes
// NONE: store float 1.0
// NONE-NOT: {{__clarify_all_lanes|store float}}
kernel void few(global float* out) {
  if (get_local_id(0) < 2) out[get_local_id(0)] = 1;
}
