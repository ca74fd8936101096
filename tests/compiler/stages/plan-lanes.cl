// DEFINE: %{plan} = clarify-opt %s --emit plan --stop-after plan-lanes --options=-cl-std=CL3.0

// Without loops, each value spans two registers. A group that is not known to fill them gets one.
// RUN: clarify-opt %s --kernel scale --target avx2 --stop-after plan-lanes --options=-cl-std=CL3.0 | FileCheck %s -DLANES=16
// RUN: %{plan} --kernel scale --target avx512 | FileCheck %s -DLANES=32
// RUN: %{plan} --kernel scale --target sse | FileCheck %s -DLANES=8
// RUN: %{plan} --kernel scale --target avx2 --group-size 0 | FileCheck %s -DLANES=8
// RUN: %{plan} --kernel scale --target avx512 --group-size 0 | FileCheck %s -DLANES=16
// RUN: %{plan} --kernel scale --target avx512 --lanes 2 | FileCheck %s -DLANES=2
// CHECK: choice: { lanes: [[LANES]], axis: x }
kernel void scale(global float* data) { data[get_global_id(0)] *= 2; }

// Planning changes nothing in the module.
// RUN: clarify-opt %s --kernel whole --stop-after shared-memory --options=-cl-std=CL3.0 | grep -v '^;|' > %t.before
// RUN: clarify-opt %s --kernel whole --stop-after plan-lanes --options=-cl-std=CL3.0 | grep -v '^;|' | diff %t.before -

// A vector does not span two sub-groups.
// RUN: %{plan} --kernel sub_groups --target avx512 --lanes 64 | FileCheck %s -DLANES=16
kernel void sub_groups(global int* data) { data[get_global_id(0)] = sub_group_reduce_add(data[0]); }

// RUN: %{plan} --kernel columns --target avx2 --group-size 64,64 | FileCheck %s --check-prefix COLUMNS
// RUN: %{plan} --kernel columns --target avx512 --group-size 64,64 | FileCheck %s --check-prefix COLUMNS
// COLUMNS: axis: y
kernel void columns(global float* data, int n) { data[get_global_id(0) * n + get_global_id(1)] += 1; }

// RUN: %{plan} --kernel whole --target avx2 | FileCheck %s --check-prefix WHOLE
// RUN: %{plan} --kernel whole --target avx512 | FileCheck %s --check-prefix WHOLE
// WHOLE: packs-vectors: true
// WHOLE-NEXT: joins-elements: true
kernel void whole(global int8* data, int n) {
  for (int i = 0; i < n; ++i) data[get_global_id(0)] = data[get_global_id(0)] * data[get_global_id(0)] + i;
}

// RUN: %{plan} --kernel scale --group-size 1 | FileCheck %s --check-prefix SCALAR -DREASON=one-lane-allowed
// RUN: %{plan} --kernel lock --target avx2 | FileCheck %s --check-prefix SCALAR -DREASON=spin-loop
// RUN: %{plan} --kernel lock --target avx512 | FileCheck %s --check-prefix SCALAR -DREASON=spin-loop
// SCALAR: choice: { lanes: 1,
// SCALAR-NEXT: scalar-because: [[REASON]]
kernel void lock(volatile global int* flag) {
  while (atomic_cmpxchg(flag, 0, 1) != 0) {}
  atomic_xchg(flag, 0);
}

// RUN: %{plan} --kernel chase --target avx2 | FileCheck %s --check-prefixes SCALAR,REJECTED -DREASON=too-costly
// RUN: %{plan} --kernel chase --target avx512 | FileCheck %s --check-prefixes SCALAR,REJECTED -DREASON=too-costly
// REJECTED-NEXT: rejected: { lanes: {{[0-9][0-9]}}, axis: x }
kernel void chase(global int* next) {
  for (int at = get_global_id(0); at != 0; at = next[at]) next[next[at]] = at;
}

// A vector stays within a team, whose number is then uniform and whose members lie side by side.
// RUN: clarify-opt %s --kernel teams --aligned-ids --divisors 16 --target avx512 --emit plan --options=-cl-std=CL3.0 | FileCheck %s --check-prefix TEAMS
// TEAMS: choice: { lanes: 16,
// TEAMS: { kind: load, stride: 0, strategy: uniform }
// TEAMS: { kind: load, stride: 4, strategy: dense }
kernel void teams(global int* data, int team) {
  int id = get_global_id(0);
  data[id] = data[id / team] + data[id % team];
}

// RUN: clarify-opt %s --kernel butterfly --target avx2 --emit plan --options=-cl-std=CL3.0 | FileCheck %s --check-prefix BUTTERFLY
// BUTTERFLY: strategy: permute
kernel void butterfly(global int* data, local int* cells) { data[get_global_id(0)] = cells[get_local_id(0) ^ 1]; }
