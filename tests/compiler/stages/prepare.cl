// RUN: clarify-opt %s --kernel vectors --target avx2 --lanes 8 --stop-after prepare | FileCheck %s --check-prefix SPLIT
// RUN: clarify-opt %s --kernel vectors --target avx512 --lanes 16 --stop-after prepare | FileCheck %s --check-prefix SPLIT
// SPLIT: load <4 x float>
// SPLIT-COUNT-4: fmul float
// SPLIT: store <4 x float>
kernel void vectors(global float4* data) { data[get_global_id(0)] *= 3; }

// RUN: clarify-opt %s --kernel elements --target avx2 --pack --stop-after prepare | FileCheck %s --check-prefix JOINED
// RUN: clarify-opt %s --kernel elements --target avx512 --pack --stop-after prepare | FileCheck %s --check-prefix JOINED
// JOINED-NOT: fmul float
// JOINED: fmul <4 x float>
// JOINED-NOT: fmul float
kernel void elements(global float4* data) {
  const float4 v = data[get_global_id(0)];
  data[get_global_id(0)] = (float4)(v.x * 2, v.y * 3, v.z * 4, v.w * 5);
}

// The three channels become one load. At width 1 nothing is prepared.
// RUN: clarify-opt %s --kernel channels --target avx2 --lanes 8 --stop-after prepare | FileCheck %s --check-prefix MERGED
// RUN: clarify-opt %s --kernel channels --lanes 1 --stop-after prepare | FileCheck %s --check-prefix SCALAR
// MERGED: load <3 x i8>
// MERGED-NOT: load
// SCALAR-COUNT-3: load i8
kernel void channels(global const uchar* rgb, global int* out) {
  const int i = get_global_id(0);
  out[i] = rgb[3 * i] + rgb[3 * i + 1] + rgb[3 * i + 2];
}

// RUN: clarify-opt %s --kernel slope --target avx2 --stop-after prepare | FileCheck %s --check-prefix SLOPE
// SLOPE: call i16 @llvm.abs.i16
kernel void slope(global const uchar* in, global uchar* out) {
  global const uchar* p = in + get_global_id(0);
  out[get_global_id(0)] = convert_uchar_sat(abs(p[0] + 2 * p[100] - 3 * p[200]));
}
