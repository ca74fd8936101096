; RUN: clarify-opt %s --lanes 1 --stages entry-point | FileCheck %s --implicit-check-not define --implicit-check-not sfence

; The entry has the type KernelEntry, and is the only function left.
; CHECK: define void @k.kernel(ptr dereferenceable({{[0-9]+}}) %0, ptr addrspace(3) noalias %1, ptr noalias %2, i64 %3, i64 %4, i64 %5, i64 %6)

; A local pointer is an offset in the argument block, and a value is itself there.
; CHECK: [[OFFSET:%.*]] = load i64
; CHECK: [[TILE:%.*]] = getelementptr inbounds i8, ptr addrspace(3) %1, i64 [[OFFSET]]
; CHECK: [[PLACE:%.*]] = getelementptr inbounds i8, ptr %{{.*}}, i64 8
; CHECK-NEXT: [[VALUE:%.*]] = load float, ptr [[PLACE]]

; The loop over groups runs from firstX to endX.
; CHECK: phi i64 [ %3,
; CHECK-DAG: store float [[VALUE]], ptr addrspace(3) [[TILE]]
; CHECK-DAG: icmp ult i64 %{{.*}}, %4
define spir_kernel void @k(ptr addrspace(3) %tile, float %value) {
  store float %value, ptr addrspace(3) %tile
  ret void
}
