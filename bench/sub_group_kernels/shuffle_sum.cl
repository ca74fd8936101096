//! global 4194304
//! local 256
//! in int 4194304 0 100
//! out int 262144
__attribute__((intel_reqd_sub_group_size(16)))
kernel void run(global const int* in, global int* out) {
  int sum = in[get_global_id(0)];
  for (uint step = 8; step > 0; step /= 2) sum += intel_sub_group_shuffle_down(sum, 0, step);
  if (get_sub_group_local_id() == 0) out[get_global_id(0) / 16] = sum;
}
