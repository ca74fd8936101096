// DEFINE: %{opt} = clarify-opt %s --options=-cl-std=CL3.0

// With one lane, a work-item leaves its value in local memory, waits, and collects its result.
// RUN: %{opt} --kernel butterfly --lanes 1 --stop-after sub-groups | FileCheck %s --check-prefix SCALAR
// SCALAR: call void @__clarify_sub_group_barrier()
// SCALAR-NEXT: call i64 @clarify.collect(

// In a vector, the loop is unrolled into one shuffle for each step, and the group is not cut into regions.
// RUN: %{opt} --kernel butterfly --target avx512 --stop-after finish | FileCheck %s --check-prefix VECTOR
// VECTOR: choice: { lanes: 16,
// VECTOR-NOT: frame-bytes
// VECTOR-COUNT-4: shufflevector <16 x float>
// VECTOR-NOT: @__clarify
kernel void butterfly(global float* data) {
  float sum = data[get_global_id(0)];
  for (uint step = get_max_sub_group_size() / 2; step > 0; step /= 2) sum += sub_group_shuffle_xor(sum, step);
  data[get_global_id(0)] = sum;
}

// RUN: %{opt} --kernel permute --target avx2 --emit assembly | FileCheck %s --check-prefix PERMUTE
// PERMUTE: vperm{{d|ps}}
// PERMUTE-NOT: vpextr
__attribute__((intel_reqd_sub_group_size(8))) kernel void permute(global uint* data) {
  data[get_global_id(0)] = sub_group_shuffle(data[get_global_id(0)], data[get_global_id(0) + 1024]);
}

// A sub-group that spans rows is still one vector.
// RUN: %{opt} --kernel permute --group-size 6,4 --target avx2 --stop-after finish | FileCheck %s --check-prefix FLAT
// FLAT: flat: true
// FLAT: choice: { lanes: 8,
