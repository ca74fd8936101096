// RUN: clarify-opt %s --target avx2 --lanes 8 --stop-after vectorize | FileCheck %s --check-prefix BEFORE
// RUN: clarify-opt %s --target avx2 --lanes 8 --stop-after clean-up | FileCheck %s -DN=8
// RUN: clarify-opt %s --target avx512 --lanes 16 --stop-after clean-up | FileCheck %s -DN=16

// BEFORE: br label
// BEFORE: shufflevector

// The empty blocks and the shuffles that move nothing are gone.
// CHECK: define void @clarify.wide
// CHECK-NOT: br label
// CHECK: [[VALUE:%.*]] = load <[[N]] x float>
// CHECK-NEXT: [[SQUARE:%.*]] = fmul <[[N]] x float> [[VALUE]], [[VALUE]]
// CHECK-NEXT: store <[[N]] x float> [[SQUARE]]
// CHECK-NEXT: ret void
kernel void k(global float* data) { data[get_global_id(0)] *= data[get_global_id(0)]; }
