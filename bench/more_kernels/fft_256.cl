//! global 524288
//! local 128
//! in float 2097152 -1 1
//! out float 2097152
//! tolerance 1e-3 0
kernel void run(global const float2* in, global float2* out) {
  local float2 data[256];
  int lane = get_local_id(0), base = get_group_id(0) * 256;
  float2 a = in[base + lane], b = in[base + lane + 128];
  for (int span = 1; span < 256; span *= 2) {
    int k = lane & (span - 1), to = 2 * lane - k;
    float angle = -M_PI_F * k / span, c = cos(angle), s = sin(angle);
    b = (float2)(b.x * c - b.y * s, b.x * s + b.y * c);
    data[to] = a + b;
    data[to + span] = a - b;
    barrier(CLK_LOCAL_MEM_FENCE);
    a = data[lane];
    b = data[lane + 128];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  out[base + lane] = a;
  out[base + lane + 128] = b;
}
