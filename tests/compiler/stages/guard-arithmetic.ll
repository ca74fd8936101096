; RUN: clarify-opt %s --stages guard-arithmetic | FileCheck %s

define spir_kernel void @k(ptr addrspace(1) %out, i32 %a, i32 %b, float %x) {
; x86 traps on a divisor of 0, and on INT_MIN / -1.
; CHECK: [[B:%.*]] = freeze i32 %b
; CHECK: [[MINUS_ONE:%.*]] = icmp eq i32 [[B]], -1
; CHECK: [[ZERO:%.*]] = icmp eq i32 [[B]], 0
; CHECK: [[TRAPS:%.*]] = or i1 [[ZERO]], [[MINUS_ONE]]
; CHECK: [[SAFE:%.*]] = select i1 [[TRAPS]], i32 1, i32 [[B]]
; CHECK: [[QUOTIENT:%.*]] = sdiv i32 %a, [[SAFE]]
; CHECK: [[NEGATED:%.*]] = sub i32 0, [[QUOTIENT]]
; CHECK: select i1 [[MINUS_ONE]], i32 [[NEGATED]], i32 [[QUOTIENT]]
  %quotient = sdiv i32 %a, %b
  store i32 %quotient, ptr addrspace(1) %out

; CHECK: udiv i32 %a, 3
  %third = udiv i32 %a, 3
  store i32 %third, ptr addrspace(1) %out

; CHECK: [[FROZEN:%.*]] = freeze i32 %whole
; CHECK: store i32 [[FROZEN]]
  %whole = fptosi float %x to i32
  store i32 %whole, ptr addrspace(1) %out
  ret void
}
