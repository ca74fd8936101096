// RUN: clarify-opt %s --stop-after guard-arithmetic | FileCheck %s --check-prefix BEFORE
// RUN: clarify-opt %s --stages tidy | FileCheck %s --implicit-check-not alloca

// BEFORE: alloca i32

// Variables become SSA values, and nothing is inlined yet.
// CHECK: define {{.*}} @square(i32 %0)
// CHECK-NEXT: mul nsw i32 %0, %0
// CHECK: call i32 @square(
int square(int x) { return x * x; }
kernel void k(global int* out) { *out = square(*out); }
