; RUN: clarify-opt %s --kernel branches --target avx2 --lanes 8 --stages vectorize | FileCheck %s --check-prefix BRANCHES -DN=8
; RUN: clarify-opt %s --kernel branches --target avx512 --lanes 16 --stages vectorize | FileCheck %s --check-prefix BRANCHES -DN=16

; A uniform branch stays a branch. A divergent one becomes a mask, and its block is skipped if the mask is empty.
; BRANCHES: define void @clarify.wide
; BRANCHES: load <[[N]] x float>
; BRANCHES: [[UNIFORM:%.*]] = icmp ne i32 %29, 0
; BRANCHES: br i1 [[UNIFORM]]
; BRANCHES-DAG: fcmp olt <[[N]] x float>
; BRANCHES-DAG: bitcast <[[N]] x i1> %{{.*}} to i[[N]]
; BRANCHES-DAG: call void @llvm.masked.store.v[[N]]f32.p1
define spir_kernel void @branches(ptr addrspace(1) %data, i32 %enabled) {
  %id = call i64 @__clarify_global_id(i32 0)
  %address = getelementptr inbounds float, ptr addrspace(1) %data, i64 %id
  %value = load float, ptr addrspace(1) %address
  %isEnabled = icmp ne i32 %enabled, 0
  br i1 %isEnabled, label %test, label %done
test:
  %isNegative = fcmp olt float %value, 0.0
  br i1 %isNegative, label %clear, label %done
clear:
  store float 0.0, ptr addrspace(1) %address
  br label %done
done:
  ret void
}

; RUN: clarify-opt %s --kernel loop --target avx2 --lanes 8 --stages vectorize | FileCheck %s --check-prefix LOOP -DN=8
; RUN: clarify-opt %s --kernel loop --target avx512 --lanes 16 --stages vectorize | FileCheck %s --check-prefix LOOP -DN=16

; A divergent loop runs while any lane is in it, and each lane keeps the value with which it left.
; LOOP-DAG: phi <[[N]] x i1>
; LOOP-DAG: lshr <[[N]] x i32>
; LOOP-DAG: select <[[N]] x i1> %{{.*}}, <[[N]] x i32>
; LOOP-DAG: icmp ne i[[N]] %{{.*}}, 0
; LOOP-DAG: store <[[N]] x i32>
define spir_kernel void @loop(ptr addrspace(1) %data) {
entry:
  %id = call i64 @__clarify_global_id(i32 0)
  %address = getelementptr inbounds i32, ptr addrspace(1) %data, i64 %id
  %first = load i32, ptr addrspace(1) %address
  br label %halve
halve:
  %value = phi i32 [ %first, %entry ], [ %half, %halve ]
  %half = lshr i32 %value, 1
  %isLarge = icmp ugt i32 %half, 9
  br i1 %isLarge, label %halve, label %done
done:
  store i32 %half, ptr addrspace(1) %address
  ret void
}

; RUN: clarify-opt %s --kernel indirect --target avx2 --lanes 8 --stages vectorize | FileCheck %s --check-prefix AVX2
; RUN: clarify-opt %s --kernel indirect --target avx512 --lanes 16 --stages vectorize | FileCheck %s --check-prefix AVX512

; AVX2-COUNT-8: load float,
; AVX2: call <8 x float> @__clarify_sleef_tan_u35.float.8(
; AVX2-COUNT-8: store <1 x float>

; AVX512: getelementptr i32, ptr addrspace(1) %{{.*}}, <16 x i32>
; AVX512: call <16 x float> @llvm.masked.gather.v16f32
; AVX512: call <16 x float> @__clarify_sleef_tan_u35.float.16(
; AVX512: call void @llvm.masked.scatter.v16f32
define spir_kernel void @indirect(ptr addrspace(1) %data, ptr addrspace(1) %indices) {
  %id = call i64 @__clarify_global_id(i32 0)
  %place = getelementptr inbounds i32, ptr addrspace(1) %indices, i64 %id
  %index = load i32, ptr addrspace(1) %place
  %address = getelementptr inbounds float, ptr addrspace(1) %data, i32 %index
  %angle = load float, ptr addrspace(1) %address
  %slope = call float @__clarify_sleef_tan_u35.float(float %angle)
  store float %slope, ptr addrspace(1) %address
  ret void
}

declare i64 @__clarify_global_id(i32)
declare float @__clarify_sleef_tan_u35.float(float) memory(none)
