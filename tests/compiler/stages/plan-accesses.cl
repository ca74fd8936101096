// RUN: clarify-opt %s --kernel k --lanes 8 --target avx2 --stop-after plan-accesses | FileCheck %s --check-prefixes CHECK,AVX2,SLOW
// RUN: clarify-opt %s --kernel k --lanes 8 --target skylake --emit plan | FileCheck %s --check-prefixes CHECK,AVX2,FAST
// RUN: clarify-opt %s --kernel k --lanes 16 --target avx512 --emit plan | FileCheck %s --check-prefixes CHECK,AVX512,FAST

kernel void k(global int* a, global int* b, global uchar* bytes, volatile global int* counter, local int* bins, int n) {
  const int i = get_global_id(0);
  // CHECK: accesses:
  // CHECK-NEXT: { kind: load, stride: 0, strategy: uniform }
  // CHECK-NEXT: { kind: store, stride: 4, strategy: dense }
  a[i] = b[n];
  // CHECK-NEXT: { kind: load, stride: 8, strategy: dense }
  // CHECK-NEXT: { kind: store, stride: 0, strategy: broadcast }
  const int index = b[2 * i];
  a[0] = index;
  // AMD's gather instructions are slower than a load for each lane.
  // SLOW-NEXT: { kind: load, strategy: unrolled }
  // FAST-NEXT: { kind: load, strategy: gather }
  // AVX2-NEXT: { kind: store, strategy: unrolled }
  // AVX512-NEXT: { kind: store, strategy: scatter }
  a[index] = b[index];
  // The stride of a clamped index is a guess. A store with gaps needs mask registers.
  // CHECK-NEXT: { kind: load, stride: 4, strategy: dense, fallback: gather }
  // AVX2-NEXT: { kind: store, stride: 8, strategy: unrolled }
  // AVX512-NEXT: { kind: store, stride: 8, strategy: dense }
  a[2 * i] = b[min(i, n)];
  // CHECK-NEXT: { kind: atomic, strategy: reduction }
  // CHECK-NEXT: { kind: atomic, strategy: unrolled }
  // CHECK-NEXT: { kind: atomic, strategy: lane-loop }
  atomic_add(counter, index);
  atomic_inc(bins + index);
  atomic_inc(counter + index);
  // AVX2 cannot mask bytes, so it tests whether all lanes are active.
  // AVX2-NEXT: { kind: store, stride: 1, strategy: dense, fallback: lane-loop }
  // AVX512-NEXT: { kind: store, stride: 1, strategy: dense }
  if (index > 5) bytes[i] = 1;
}

// Any update of one address is shared, unless its old value is used.
// RUN: clarify-opt %s --kernel shared --options=-cl-std=CL3.0 --target avx2 --emit plan | FileCheck %s --check-prefix SHARED
// SHARED: choice: { lanes: {{8|16|32}},
// SHARED-COUNT-3: { kind: atomic, strategy: reduction }
// RUN: clarify-opt %s --kernel used --options=-cl-std=CL3.0 --lanes 8 --emit plan | FileCheck %s --check-prefix USED
// USED: { kind: atomic, strategy: lane-loop }
#ifdef cl_ext_float_atomics
kernel void shared(global const float* terms, global atomic_float* results, global int* flags) {
  const float term = terms[get_global_id(0)];
  atomic_fetch_add(results, term);
  atomic_fetch_max(results + 1, term);
  atomic_or(flags, term < 0);
}
kernel void used(global float* out, global atomic_float* sum) { out[get_global_id(0)] = atomic_fetch_add(sum, 1.f); }
#endif

// The budget of 768 lanes is spent after 12 accesses of 64.
// RUN: clarify-opt %s --kernel many --lanes 64 --target avx2 --emit plan | FileCheck %s --check-prefix BUDGET
// BUDGET-COUNT-12: { kind: load, strategy: unrolled }
// BUDGET-NEXT: { kind: load, strategy: gather }
#define FOUR(x) next[next[next[next[x]]]]
kernel void many(global const int* next, global int* out) {
  out[get_global_id(0)] = FOUR(FOUR(FOUR(FOUR(get_global_id(0)))));
}
