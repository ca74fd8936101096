// RUN: clarify-opt %s --source-lines --lanes 8 --stop-after source-lines | FileCheck %s

// Vector code keeps its lines, and their scope is the function that they have ended up in.
// CHECK: define {{.*}} !dbg ![[ENTRY:[0-9]+]]
// CHECK: fmul <8 x float> {{.*}} !dbg ![[PRODUCT:[0-9]+]]
// CHECK: ![[FILE:[0-9]+]] = !DILexicalBlockFile(scope: ![[ENTRY]]
// CHECK: ![[PRODUCT]] = !DILocation(line: [[#@LINE+3]], {{.*}}scope: ![[FILE]])
kernel void k(global float* cells) {
  float cell = cells[get_global_id(0)];
  cell = cell * 3;
  cells[get_global_id(0)] = cell;
}
