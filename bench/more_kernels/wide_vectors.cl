//! global 131072
//! in float 2097152 -1 1
//! out float 2097152
//! tolerance 1e-4 0
kernel void run(global const float16* in, global float16* out) {
  float16 x = in[get_global_id(0)], sum = 0;
  for (int term = 1; term <= 64; ++term) sum = sum * x * 0.9f + (float)term;
  out[get_global_id(0)] = sum + sum.s123456789abcdef0;
}
