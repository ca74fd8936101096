// RUN: clarify-opt %s --kind screening --stop-after roll-calls | FileCheck %s

// Only the loop that may not end can be asked where it is.
// CHECK: define void @clarify.item
// CHECK-COUNT-1: call void (...) @__clarify_roll_call
// CHECK-NOT: call void (...) @__clarify_roll_call
kernel void k(global int* cells, int n) {
  int sum = 0;
  for (int i = 0; i < 1000; ++i) sum += cells[i];
  while (cells[sum] != n) sum = cells[sum];
  cells[get_global_id(0)] = sum;
}
