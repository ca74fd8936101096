// Work-group functions. Each work-item writes its value to its own slot in local memory. After a
// barrier, one work-item replaces the values by the results. After a second barrier, each reads its own slot. No
// work-item then reads another's slot, so the next function can start without a third barrier.

#include "library.h"

PURE local ulong* __clarify_exchange_area(void);

#define SLOT(type, index) (*(local type*)(__clarify_exchange_area() + (index)))

static size_t groupItems(void) { return get_local_size(0) * get_local_size(1) * get_local_size(2); }

#define EACH_SLOT for (size_t i = 0; i < groupItems(); ++i)

#define EXCHANGE(type, leaderWork)       \
  SLOT(type, get_local_linear_id()) = x; \
  __clarify_group_barrier();             \
  if (get_local_linear_id() == 0) {      \
    leaderWork                           \
  }                                      \
  __clarify_group_barrier();             \
  return SLOT(type, get_local_linear_id());

#define SUM(a, b) ((a) + (b))
#define PRODUCT(a, b) ((a) * (b))
#define AND(a, b) ((a) & (b))
#define OR(a, b) ((a) | (b))
#define XOR(a, b) ((a) ^ (b))
#define LOGICAL_AND(a, b) ((a) && (b))
#define LOGICAL_OR(a, b) ((a) || (b))
#define LOGICAL_XOR(a, b) (!(a) != !(b))

#define OPERATION(type, name, combine, identity)                                                          \
  BUILTIN type work_group_reduce_##name(type x) {                                                         \
    EXCHANGE(type, type total = identity; EACH_SLOT total = combine(total, SLOT(type, i));                \
             EACH_SLOT SLOT(type, i) = total;)                                                            \
  }                                                                                                       \
  BUILTIN type work_group_scan_inclusive_##name(type x) {                                                 \
    EXCHANGE(type, type total = identity; EACH_SLOT SLOT(type, i) = total = combine(total, SLOT(type, i));) \
  }                                                                                                       \
  BUILTIN type work_group_scan_exclusive_##name(type x) {                                                 \
    EXCHANGE(type, type total = identity; EACH_SLOT {                                                     \
      const type own = SLOT(type, i);                                                                     \
      SLOT(type, i) = total;                                                                              \
      total = combine(total, own);                                                                        \
    })                                                                                                    \
  }

#define BROADCASTS(type, index)                                                                                    \
  BUILTIN type work_group_broadcast(type x, index from) {                                                          \
    EXCHANGE(type, const type chosen = SLOT(type, min((size_t)from, groupItems() - 1));                            \
             EACH_SLOT SLOT(type, i) = chosen;)                                                                    \
  }                                                                                                                \
  BUILTIN type work_group_broadcast(type value, index x, index y) {                                                \
    return work_group_broadcast(value, (index)(y * get_local_size(0) + x));                                        \
  }                                                                                                                \
  BUILTIN type work_group_broadcast(type value, index x, index y, index z) {                                       \
    return work_group_broadcast(value, x, (index)(z * get_local_size(1) + y));                                     \
  }

// SPIR-V may name a work-item with 32 bits.
#define NUMBERS(type, lowest, highest) \
  OPERATION(type, add, SUM, 0)         \
  OPERATION(type, mul, PRODUCT, 1)     \
  OPERATION(type, min, min, highest)   \
  OPERATION(type, max, max, lowest)    \
  BROADCASTS(type, size_t)             \
  BROADCASTS(type, uint)

#define INTEGERS(type, lowest, highest) \
  NUMBERS(type, lowest, highest)        \
  OPERATION(type, and, AND, (type)-1)   \
  OPERATION(type, or, OR, 0)            \
  OPERATION(type, xor, XOR, 0)

INTEGERS(char, CHAR_MIN, CHAR_MAX)
INTEGERS(uchar, 0, UCHAR_MAX)
INTEGERS(short, SHRT_MIN, SHRT_MAX)
INTEGERS(ushort, 0, USHRT_MAX)
INTEGERS(int, INT_MIN, INT_MAX)
INTEGERS(uint, 0, UINT_MAX)
INTEGERS(long, LONG_MIN, LONG_MAX)
INTEGERS(ulong, 0, ULONG_MAX)
NUMBERS(half, -INFINITY, INFINITY)
NUMBERS(float, -INFINITY, INFINITY)
NUMBERS(double, -INFINITY, INFINITY)

BROADCASTS(bool, size_t)
BROADCASTS(bool, uint)
OPERATION(int, logical_and, LOGICAL_AND, 1)
OPERATION(int, logical_or, LOGICAL_OR, 0)
OPERATION(int, logical_xor, LOGICAL_XOR, 0)

BUILTIN int work_group_all(int predicate) { return work_group_reduce_min(predicate != 0); }
BUILTIN int work_group_any(int predicate) { return work_group_reduce_max(predicate != 0); }
