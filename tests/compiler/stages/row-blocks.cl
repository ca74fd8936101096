// DEFINE: %{opt} = clarify-opt %s --separate-buffers
// RUN: %{opt} --kernel dot_ --target avx2 --stop-after row-blocks | FileCheck %s -DBLOCK=8
// RUN: %{opt} --kernel dot_ --target avx512 --stop-after row-blocks | FileCheck %s -DBLOCK=16
// CHECK: choice: { lanes: [[BLOCK]],
// CHECK: load <[[BLOCK]] x float>
kernel void dot_(global const float* matrix, global const float* vector, global float* out, int n) {
  int row = get_global_id(0);
  for (int k = 0; k < n; ++k) out[row] += matrix[row * n + k] * vector[k];
}

// RUN: %{opt} --kernel scan --target avx512 --stop-after row-blocks | FileCheck %s --check-prefix SCAN
// SCAN: load <8 x float>
// SCAN: store <8 x float>
kernel void scan(global float* rows, int n) {
  float sum = 0;
  for (int k = 0; k < n; ++k) rows[(int)get_global_id(0) * n + k] = sum += rows[(int)get_global_id(0) * n + k];
}

// Where the iterations are independent, no transposition is needed.
// RUN: %{opt} --kernel scale --target avx2 --emit plan | FileCheck %s --check-prefix ALONG
// ALONG: scalar-because: along-rows
kernel void scale(global float* rows, int n) {
  global float* row = rows + get_global_id(0) * n;
  for (int k = 0; k < n - 1; ++k) row[k] *= row[k + 1];
}
