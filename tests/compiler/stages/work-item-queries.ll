; RUN: clarify-opt %s --stages work-item-queries --group-size 64 | FileCheck %s --check-prefixes CHECK,KNOWN
; RUN: clarify-opt %s --stages work-item-queries --group-size 0 | FileCheck %s --check-prefixes CHECK,ANY
; RUN: clarify-opt %s --stages work-item-queries --group-size 64 --joined-width 4 | FileCheck %s --check-prefix JOINED

define spir_kernel void @k(ptr addrspace(1) %out) {
; The global id is the group's origin plus the local id.
; CHECK: [[ID:%.*]] = add nuw nsw i32 %9, %0
; CHECK: [[WIDE:%.*]] = zext i32 [[ID]] to i64
; CHECK: store i64 [[WIDE]]
  %id = call i64 @__clarify_global_id(i32 0)
  store i64 %id, ptr addrspace(1) %out

; KNOWN-NEXT: store i64 64
; ANY-NEXT: [[SIZE:%.*]] = zext i32 %3 to i64
; ANY-NEXT: store i64 [[SIZE]]
; JOINED: store i64 4,
  %size = call i64 @__clarify_local_size(i32 0)
  store i64 %size, ptr addrspace(1) %out

; There is one group in any dimension beyond the third.
; CHECK-NEXT: store i64 1,
  %beyond = call i64 @__clarify_num_groups(i32 3)
  store i64 %beyond, ptr addrspace(1) %out
  ret void
}

declare i64 @__clarify_global_id(i32)
declare i64 @__clarify_local_size(i32)
declare i64 @__clarify_num_groups(i32)
