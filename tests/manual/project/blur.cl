#ifndef RADIUS
#define RADIUS 2
#endif
kernel void blur(global const int* in, global int* out) {
  int i = get_global_id(0);
  out[i] = (in[i] + in[max(i - RADIUS, 0)]) / 2;
}
