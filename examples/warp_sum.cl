kernel __attribute__((reqd_work_group_size(1024, 1, 1)))
void warp_sum(global int* values) {
  volatile local int sums[1024];
  size_t i = get_local_id(0);
  sums[i] = values[i];
  for (size_t step = 512; step > 0; step /= 2) {
    if (step >= 32) barrier(CLK_LOCAL_MEM_FENCE);
    if (i < step) sums[i] += sums[i + step];
  }
  if (i == 0) values[0] = sums[0];
}
