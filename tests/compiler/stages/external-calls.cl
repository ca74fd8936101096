// RUN: clarify-opt %s --lanes 16 --target sse --stop-after external-calls | FileCheck %s --check-prefixes CHECK,SSE
// RUN: clarify-opt %s --lanes 16 --target avx2 --stop-after external-calls | FileCheck %s --check-prefixes CHECK,AVX2
// RUN: clarify-opt %s --lanes 16 --target avx512 --stop-after external-calls | FileCheck %s --check-prefixes CHECK,AVX512
// RUN: clarify-opt %s --lanes 16 --target neon --stop-after external-calls | FileCheck %s --check-prefixes CHECK,NEON
// RUN: clarify-opt %s --lanes 1 --target avx2 --stop-after external-calls | FileCheck %s --check-prefixes CHECK,SCALAR

// A wide call is cut into registers, and a scalar one uses the narrowest vector function, which gives the same result.
// SSE-COUNT-4: call <4 x float> @Sleef_cinz_tanf4_u35sse2(
// AVX2-COUNT-2: call <8 x float> @Sleef_finz_tanf8_u35avx2(
// AVX512: call <16 x float> @Sleef_finz_tanf16_u35avx512f(
// NEON-COUNT-4: call <4 x float> @Sleef_finz_tanf4_u35advsimd(
// SCALAR: call <4 x float> @Sleef_finz_tanf4_u35avx2128(
// CHECK-NOT: call {{.*}}@{{Sleef|__clarify}}

// RUN: clarify-opt %s --lanes 16 --stop-after external-calls | FileCheck %s --check-prefix LIBM
// LIBM: call double @tgamma(double
kernel void k(global float* floats, global double* doubles) {
  floats[get_global_id(0)] = tan(floats[get_global_id(0)]);
  doubles[get_global_id(0)] = tgamma(doubles[get_global_id(0)]);
}
