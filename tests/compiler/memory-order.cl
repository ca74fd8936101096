// Arm reorders whatever nothing orders, so each way of publishing data must keep its instruction at every width.
// DEFINE: %{arm} = clarify-opt %s --options=-cl-std=CL3.0 --target neon --emit assembly
// RUN: %{arm} --kernel publish --lanes 1 | FileCheck %s --check-prefix PUBLISH
// RUN: %{arm} --kernel publish --lanes 8 | FileCheck %s --check-prefix PUBLISH
// RUN: %{arm} --kernel publish --lanes 8 --kind screening | FileCheck %s --check-prefix PUBLISH
// RUN: %{arm} --kernel count --lanes 8 --streams-output | FileCheck %s --check-prefix COUNT
// RUN: clarify-opt %s --options=-cl-std=CL3.0 --target cortex-a76 --emit assembly --kernel count --lanes 8 \
// RUN:   | FileCheck %s --check-prefix LSE
// RUN: %{arm} --kernel fenced --lanes 8 | FileCheck %s --check-prefix FENCED
// RUN: %{arm} --kernel in_group --lanes 8 | FileCheck %s --check-prefix GROUP

// PUBLISH-DAG: ldar w
// PUBLISH-DAG: stlr w
kernel void publish(global int* data, global atomic_int* flags) {
  const size_t i = get_global_id(0);
  if (atomic_load_explicit(flags + i, memory_order_acquire, memory_scope_work_group)) data[i + 1] = data[i];
  atomic_store_explicit(flags + i + 1, 1, memory_order_release, memory_scope_work_group);
}

// The lanes share one update, which must still acquire and release.
// COUNT: ldaxr w
// COUNT: stlxr w
// LSE: ldaddal w
kernel void count(global int* data, global int* finished) {
  data[get_global_id(0)] = 1;
  barrier(CLK_GLOBAL_MEM_FENCE);
  atomic_inc(finished);
}

// FENCED: {{st[rp] q}}
// FENCED: dmb ish{{$}}
// FENCED: str w
kernel void fenced(global int* data, volatile global int* flags) {
  data[get_global_id(0)] = 1;
  mem_fence(CLK_GLOBAL_MEM_FENCE);
  flags[get_global_id(0)] = 1;
}

// One thread runs the whole group, so nothing needs ordering.
// GROUP-NOT: {{dmb|ldax|stlx}}
kernel void in_group(global int* data) {
  local int sum;
  sum = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_add(&sum, data[get_global_id(0)]);
  barrier(CLK_LOCAL_MEM_FENCE);
  data[get_global_id(0)] = sum;
}
