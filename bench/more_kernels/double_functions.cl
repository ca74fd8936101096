//! global 524288
//! in double 524288 0.1 10
//! out double 524288
//! tolerance 1e-10 0
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
kernel void run(global const double* in, global double* out) {
  double x = in[get_global_id(0)];
  out[get_global_id(0)] = sin(x) * exp(-x) + log(x) * atan(x) + pow(x, 1.7);
}
