; RUN: clarify-opt %s --stages inline | FileCheck %s --implicit-check-not define --implicit-check-not 'store i32 2'

; The constant argument removes one side of the branch while the helper is copied.
; CHECK: define void @clarify.item
; CHECK: store i32 1, ptr addrspace(1) %28
define spir_kernel void @k(ptr addrspace(1) %out) {
  call void @helper(ptr addrspace(1) %out, i1 true)
  ret void
}

define void @helper(ptr addrspace(1) %out, i1 %first) {
  br i1 %first, label %one, label %two
one:
  store i32 1, ptr addrspace(1) %out
  ret void
two:
  store i32 2, ptr addrspace(1) %out
  ret void
}
