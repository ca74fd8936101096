kernel void shift(global float* data, int n) {
  int i = get_local_id(0);
  float next = data[i + 1];
  barrier(CLK_GLOBAL_MEM_FENCE);
  if (i < n) data[i] = next;
}
