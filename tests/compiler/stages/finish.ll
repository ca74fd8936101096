; RUN: clarify-opt %s --lanes 1 --stages finish | FileCheck %s --implicit-check-not 'atomicrmw add ptr addrspace(3)'

; What all work-items share is computed before the loops.
; CHECK: fmul float
; CHECK: phi i64
; An atomic stays only in global memory, and plain accesses lose their alignment.
; CHECK-DAG: store i32 %{{.*}}, ptr addrspace(3) %{{.*}}, align 1
; CHECK-DAG: atomicrmw add ptr addrspace(1) %{{.*}} align 4
; CHECK-DAG: store float %{{.*}}, align 1
define spir_kernel void @k(ptr addrspace(3) %bin, ptr addrspace(1) %total, ptr addrspace(1) %out, float %x) {
  atomicrmw add ptr addrspace(3) %bin, i32 1 monotonic
  atomicrmw add ptr addrspace(1) %total, i32 1 monotonic
  %square = fmul float %x, %x
  store float %square, ptr addrspace(1) %out, align 4
  ret void
}
