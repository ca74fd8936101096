; RUN: clarify-opt %s --kernel indexed --lanes 8 --stages private-memory | FileCheck %s --check-prefix INTERLEAVED
; RUN: clarify-opt %s --kernel indexed --lanes 1 --stages private-memory | FileCheck %s --check-prefix SCALAR
; RUN: clarify-opt %s --kernel escapes --lanes 8 --stages private-memory | FileCheck %s --check-prefix APART

; Element i of each lane is at 8 * offset + 4 * lane.
; INTERLEAVED: frame-bytes: 320
; INTERLEAVED-NOT: alloca
; INTERLEAVED: [[LANE:%.*]] = call i64 @__clarify_lane()
; INTERLEAVED-DAG: mul i64 %{{.*}}, 8
; INTERLEAVED-DAG: mul i64 [[LANE]], 4
; INTERLEAVED: store i32 1

; SCALAR: frame-bytes: 40
; SCALAR-NOT: {{alloca|__clarify_lane}}
define spir_kernel void @indexed(i64 %i) {
  %array = alloca [10 x i32], align 4
  %element = getelementptr i32, ptr %array, i64 %i
  store i32 1, ptr %element
  ret void
}

; An array whose address is stored keeps its layout, and each lane gets a whole copy.
; APART: frame-bytes: 320
; APART: [[LANE:%.*]] = call i64 @__clarify_lane()
; APART: mul i64 [[LANE]], 40
define spir_kernel void @escapes(ptr addrspace(1) %out) {
  %array = alloca [10 x i32], align 4
  store ptr %array, ptr addrspace(1) %out
  ret void
}
