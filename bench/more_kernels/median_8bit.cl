//! global 1920 1080
//! in uchar 2073600 0 256
//! out uchar 2073600
uchar middle(uchar a, uchar b, uchar c) { return max(min(a, b), min(max(a, b), c)); }
kernel void run(global const uchar* in, global uchar* out) {
  int x = get_global_id(0), y = get_global_id(1), width = get_global_size(0), height = get_global_size(1);
  uchar rows[3];
  for (int dy = -1; dy <= 1; ++dy) {
    global const uchar* row = in + clamp(y + dy, 0, height - 1) * width;
    rows[dy + 1] = middle(row[max(x - 1, 0)], row[x], row[min(x + 1, width - 1)]);
  }
  out[y * width + x] = middle(rows[0], rows[1], rows[2]);
}
