// RUN: clarify-opt %s --stages optimize | FileCheck %s --implicit-check-not alloca --implicit-check-not 'br '

// Loops over a small private array are unrolled, so that the array can live in registers.
// CHECK-COUNT-12: load float
// CHECK-COUNT-12: store float
// CHECK-NEXT: ret void
kernel void k(global float* data) {
  float copy[12];
  for (int i = 0; i < 12; ++i) copy[i] = data[i];
  for (int i = 0; i < 12; ++i) data[i] = copy[11 - i];
}
