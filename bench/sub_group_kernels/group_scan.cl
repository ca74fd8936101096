//! global 4194304
//! local 256
//! in int 4194304 0 100
//! out int 4194304
__attribute__((intel_reqd_sub_group_size(16)))
kernel void run(global const int* in, global int* out) {
  local int totals[16];
  int sum = sub_group_scan_inclusive_add(in[get_global_id(0)]);
  if (get_sub_group_local_id() == 15) totals[get_sub_group_id()] = sum;
  barrier(CLK_LOCAL_MEM_FENCE);
  int before = sub_group_scan_exclusive_add(totals[get_sub_group_local_id()]);
  out[get_global_id(0)] = sum + sub_group_broadcast(before, get_sub_group_id());
}
