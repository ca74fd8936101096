//! global 4194304
//! local 256
//! in uint 4194304 0 1000000
//! out uint 4194304
__attribute__((intel_reqd_sub_group_size(16)))
kernel void run(global const uint* in, global uint* out) {
  uint own = in[get_global_id(0)], state = own;
  for (int round = 0; round < 16; ++round) state = state * 33 + intel_sub_group_shuffle(own, state >> 4 & 15);
  out[get_global_id(0)] = state;
}
