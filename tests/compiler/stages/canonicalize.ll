; RUN: clarify-opt %s --lanes 8 --stages canonicalize | FileCheck %s --implicit-check-not 'switch i32'

; The switch becomes comparisons, the loop gets a preheader, and its result leaves it through a phi.
; CHECK: icmp {{.*}} i32 %29
; CHECK: loop{{.*}}.preheader:
; CHECK: [[LAST:%.*lcssa]] = phi i32 [ %next
; CHECK-NEXT: store i32 [[LAST]]
define spir_kernel void @k(ptr addrspace(1) %out, i32 %n) {
entry:
  switch i32 %n, label %done [ i32 5, label %loop
                               i32 9, label %other ]
other:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ 1, %other ], [ %next, %loop ]
  %next = add i32 %i, 3
  %again = icmp slt i32 %next, %n
  br i1 %again, label %loop, label %exit
exit:
  store i32 %next, ptr addrspace(1) %out
  br label %done
done:
  ret void
}
