// What only guarded code for NVIDIA's GPUs uses.

#include "library.h"

#define INSTRUCTION(type, name, intrinsic, ...) type name(__VA_ARGS__) __asm__("llvm.nvvm." intrinsic);

// Each function __nvidia_NAME takes the place of the built-in NAME for float.
INSTRUCTION(float, approximate_sin, "sin.approx.f", float)
INSTRUCTION(float, approximate_cos, "cos.approx.f", float)
INSTRUCTION(float, approximate_exp2, "ex2.approx.f", float)
INSTRUCTION(float, approximate_log2, "lg2.approx.f", float)
INSTRUCTION(float, approximate_sqrt, "sqrt.approx.f", float)
INSTRUCTION(float, approximate_rsqrt, "rsqrt.approx.f", float)
INSTRUCTION(float, approximate_quotient, "div.approx.f", float, float)

float __nvidia_rsqrt(float x) { return approximate_rsqrt(x); }

#define RELAXED(name, parameters, result)                   \
  float __nvidia_half_##name parameters { return result; } \
  float __nvidia_native_##name parameters { return result; }

RELAXED(exp, (float x), approximate_exp2(x * M_LOG2E_F))
RELAXED(exp2, (float x), approximate_exp2(x))
RELAXED(sqrt, (float x), approximate_sqrt(x))
RELAXED(rsqrt, (float x), approximate_rsqrt(x))

float __nvidia_native_sin(float x) { return approximate_sin(x); }
float __nvidia_native_cos(float x) { return approximate_cos(x); }
float __nvidia_native_log(float x) { return approximate_log2(x) * M_LN2_F; }
float __nvidia_native_log2(float x) { return approximate_log2(x); }
float __nvidia_native_recip(float x) { return approximate_quotient(1, x); }
float __nvidia_native_divide(float x, float y) { return approximate_quotient(x, y); }

#define REGISTERS(name, special)                                \
  INSTRUCTION(uint, name##_x, "read.ptx.sreg." special ".x", void) \
  INSTRUCTION(uint, name##_y, "read.ptx.sreg." special ".y", void) \
  INSTRUCTION(uint, name##_z, "read.ptx.sreg." special ".z", void)

REGISTERS(item, "tid")
REGISTERS(items, "ntid")
REGISTERS(group, "ctaid")
REGISTERS(groups, "nctaid")

// This must agree with FaultRecord in guard_abi.hpp.
typedef struct {
  ulong serial, groupSize, count, lowest, highest, first, pieces[3];
} FaultRecord;

#define PIECE_BITS 22

// Clang takes spir64 to have no atomic instructions.
#pragma clang diagnostic ignored "-Watomic-alignment"

static ulong keepLarger(global ulong* place, ulong value) { return __atomic_fetch_max(place, value, __ATOMIC_RELAXED); }

__attribute__((noinline)) void __library_note_fault(global FaultRecord* record, global ulong* flag, ulong serial,
                                                    ulong offset) {
  ulong owner = 0;
  if (__atomic_compare_exchange_n(&record->serial, &owner, serial, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
    record->groupSize = items_x() | items_y() << 16 | (ulong)items_z() << 32;
    *flag = 1;
  } else if (owner != serial) {
    return;
  }
  __atomic_fetch_add(&record->count, 1, __ATOMIC_RELAXED);
  keepLarger(&record->lowest, ~(offset ^ 1UL << 63));
  keepLarger(&record->highest, offset ^ 1UL << 63);
  const ulong group = ((ulong)group_z() * groups_y() + group_y()) * groups_x() + group_x();
  const uint item = (item_z() * items_y() + item_y()) * items_x() + item_x();
  const ulong rank = (~0UL >> PIECE_BITS) - (group * (items_x() * items_y() * items_z()) + item);
  // Only a work-item's first fault raises the rank.
  if (keepLarger(&record->first, rank) >= rank) return;
  for (int i = 0; i < 3; ++i)
    keepLarger(&record->pieces[i], rank << PIECE_BITS | (offset >> i * PIECE_BITS & ((1 << PIECE_BITS) - 1)));
}
