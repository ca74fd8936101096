; RUN: clarify-opt %s --stages item-function --group-size 64,4 | FileCheck %s --check-prefixes CHECK,SMALL
; RUN: clarify-opt %s --stages item-function --group-size 64,4 --large-range | FileCheck %s --check-prefixes CHECK,LARGE
; RUN: clarify-opt %s --stages item-function --group-size 64 --short-groups | FileCheck %s --check-prefix SHORT

; The local ids have the ranges of the group size. Global ids have 32 bits unless the range is large.
; CHECK: define void @clarify.item(i32 range(i32 0, 64) %0, i32 range(i32 0, 4) %1, i32 range(i32 0, 1) %2,
; SMALL-SAME: i32 range(i32 0, 1073741824) %9,
; LARGE-SAME: i64 %9,
; CHECK-SAME: ptr addrspace(1) noalias %28, float %29)
; CHECK-NEXT: call void @k(ptr addrspace(1) %28, float %29)

; SHORT: define void @clarify.item
; SHORT-NEXT: icmp slt i32 %0, %3
; SHORT: br i1 %{{.*}}, label %exists, label %beyond
define spir_kernel void @k(ptr addrspace(1) noalias %out, float %value) {
  store float %value, ptr addrspace(1) %out
  ret void
}
