//! global 32768
//! in uchar 1048576 0 4
//! in uchar 32 0 4
//! out int 32768
kernel void run(global const uchar* words, global const uchar* query, global int* distances) {
  global const uchar* word = words + get_global_id(0) * 32;
  int row[33];
  for (int j = 0; j <= 32; ++j) row[j] = j;
  for (int i = 0; i < 32; ++i) {
    int diagonal = row[0]++;
    for (int j = 1; j <= 32; ++j) {
      int best = min(min(row[j], row[j - 1]) + 1, diagonal + (word[i] != query[j - 1]));
      diagonal = row[j];
      row[j] = best;
    }
  }
  distances[get_global_id(0)] = row[32];
}
