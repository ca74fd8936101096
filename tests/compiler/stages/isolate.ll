; RUN: clarify-opt %s --kernel wanted --stages isolate | FileCheck %s -DMACHINE=%machine --implicit-check-not @other

; CHECK: target triple = "[[MACHINE]]-unknown-linux-gnu"
; Other work-items write a local variable, so it becomes a declaration.
; CHECK: @wanted.tile = external dso_local addrspace(3) global [4 x i32]
@wanted.tile = internal addrspace(3) global [4 x i32] undef

; `restrict` does not hold across a barrier.
; CHECK: define void @wanted(ptr addrspace(1) %out)
define spir_kernel void @wanted(ptr addrspace(1) noalias %out) {
  call void @helper()
  %value = load i32, ptr addrspace(3) @wanted.tile
  store i32 %value, ptr addrspace(1) %out
  ret void
}

; CHECK: define void @helper()
define void @helper() {
  call void @__clarify_group_barrier()
  ret void
}

define spir_kernel void @other() {
  ret void
}

; CHECK: declare void @__clarify_group_barrier() #[[BARRIER:[0-9]+]]
; CHECK: attributes #[[BARRIER]] = { noduplicate nomerge }
declare void @__clarify_group_barrier()
