//! global 65536
//! in uint 1048576 0 1048576
//! out uint 65536
kernel void run(global const uint* next, global uint* ends) {
  uint at = get_global_id(0);
  for (uint hop = 0; hop < 64; ++hop) at = (next[at] + hop) & 1048575;
  ends[get_global_id(0)] = at;
}
