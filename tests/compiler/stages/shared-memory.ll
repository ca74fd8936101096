; RUN: clarify-opt %s --stages shared-memory --group-size 16 | FileCheck %s

; 4 bytes, a gap up to the next cache line, 128 bytes, and 8 bytes for each work-item.
; CHECK: local-bytes: 320
@k.flag = internal addrspace(3) global i32 undef, align 4
@k.tile = internal addrspace(3) global [32 x i32] undef, align 4

; CHECK: define void @clarify.item
; CHECK: [[FLAG:%.*]] = getelementptr inbounds i8, ptr addrspace(3) %25, i64 0
; CHECK: [[TILE:%.*]] = getelementptr inbounds i8, ptr addrspace(3) %25, i64 64
; CHECK: store i32 1, ptr addrspace(3) [[FLAG]]
; CHECK: store i32 2, ptr addrspace(3) [[TILE]]
; CHECK: [[AREA:%.*]] = getelementptr inbounds i8, ptr addrspace(3) %25, i64 192
; CHECK: [[MEMBER:%.*]] = getelementptr inbounds i8, ptr %24, i64 96
; CHECK: [[DIMENSIONS:%.*]] = load i64, ptr [[MEMBER]], {{.*}} !invariant.load
; CHECK: store i64 [[DIMENSIONS]], ptr addrspace(3) [[AREA]]
define spir_kernel void @k() {
  store i32 1, ptr addrspace(3) @k.flag
  store i32 2, ptr addrspace(3) @k.tile
  %area = call ptr addrspace(3) @__clarify_exchange_area()
  %dimensions = call i64 @__clarify_work_dim()
  store i64 %dimensions, ptr addrspace(3) %area
  ret void
}

declare ptr addrspace(3) @__clarify_exchange_area()
declare i64 @__clarify_work_dim()
