kernel void twice(global int* cells) { cells[get_global_id(0)] *= 2; }
kernel void reduce(global const int* in, global int* largest) { atomic_max(largest, in[get_global_id(0)]); }
