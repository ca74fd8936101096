//! global 4194304
//! local 256
//! in int 4194304 0 1000000
//! out int 4194304
__attribute__((intel_reqd_sub_group_size(16)))
kernel void run(global const int* in, global int* out) {
  int key = in[get_global_id(0)];
  uint lane = get_sub_group_local_id();
  for (uint run = 2; run <= 16; run *= 2) {
    for (uint step = run / 2; step > 0; step /= 2) {
      int other = intel_sub_group_shuffle_xor(key, step);
      key = ((lane & step) == 0) == ((lane & run) == 0) ? min(key, other) : max(key, other);
    }
  }
  out[get_global_id(0)] = key;
}
