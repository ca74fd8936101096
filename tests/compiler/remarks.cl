// DEFINE: %{remarks} = clarify-opt %s --emit remarks
// DEFINE: %{only} = FileCheck %s --implicit-check-not remark: --check-prefix

// RUN: %{remarks} --kernel guard --target avx2 | %{only} GUARD
// RUN: %{remarks} --kernel guard --target avx512 | %{only} GUARD
// GUARD: remark: 'guard' runs {{16|32}} work-items at a time in groups of 256x1x1
kernel void guard(global float* data, int n) {
  const int i = get_global_id(0);
  // GUARD: :[[@LINE+1]]:7: remark: a vector whose work-items all pass this guard runs a copy without masks
  if (i >= n) return;
  // GUARD: :[[@LINE+2]]:7: remark: vector load
  // GUARD: :[[@LINE+1]]:7: remark: work-items may part here, so both sides run under masks
  if (data[i] < 0)
    // GUARD: :[[@LINE+1]]:13: remark: vector store
    data[i] = 0;
}

// RUN: %{remarks} --kernel grid --target avx2 | FileCheck %s --check-prefix GRID --implicit-check-not 'may part' --implicit-check-not guard
kernel void grid(global float* out, int n) {
  // GRID: :[[@LINE+2]]:3: remark: this loop runs without masks until a work-item of the vector leaves it
  // GRID-NOT: this loop
  for (int i = get_global_id(0); i < n; i += get_global_size(0)) out[i] = 1;
}

// A kernel that is not vectorised only gets the lines that say why.
// RUN: %{remarks} --kernel chase --target avx2 | FileCheck %s --check-prefix CHASE --implicit-check-not 'vector store'
// CHASE: remark: 'chase' is not vectorised in groups of 256x1x1, since its gathers, scatters and masks would cost more
kernel void chase(global int* next, global int* out) {
  out[get_global_id(0)] = 0;
  // CHASE: :[[@LINE+1]]:3: remark: would need masks: work-items leave this loop at different times
  for (int at = get_global_id(0); at != 0; at = next[at])
    // CHASE: :[[@LINE+1]]:20: remark: would need a scatter: the addresses
    next[next[at]] = at;
}

// RUN: %{remarks} --kernel guard --lanes 1 | %{only} ONE
// ONE: remark: 'guard' is not vectorised in groups of 256x1x1, since its groups, its private memory or CLARIFY_LANES

// An instruction that was merged from two on one line has no column.
// RUN: %{remarks} --kernel merged --target avx2 | FileCheck %s --check-prefix MERGED --implicit-check-not :0:
kernel void merged(global int* out, global int* in, int n) {
  global int* own = out + get_global_id(0);
  // MERGED: <source>:[[@LINE+1]]: remark: vector store
  if (n) *own = in[0]; else *own = 7;
}
