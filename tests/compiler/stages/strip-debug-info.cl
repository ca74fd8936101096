// RUN: clarify-opt %s --stop-after item-function | FileCheck %s --check-prefix BEFORE
// RUN: clarify-opt %s --stop-after strip-debug-info | FileCheck %s --implicit-check-not '!dbg' --implicit-check-not '!DI'

// BEFORE: store i32 7, {{.*}} !dbg
// CHECK: store i32 7,
kernel void k(global int* out) { *out = 7; }
