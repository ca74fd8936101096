// Work-group and sub-group functions. Each work-item writes its value to its own slot in local memory. After a
// barrier, one work-item replaces the values by the results. After a second barrier, each reads its own slot. No
// work-item then reads another's slot, so the next function can start without a third barrier.

#include "library.h"

PURE local ulong* __clarify_exchange_area(void);

#define SLOT(type, index) (*(local type*)(__clarify_exchange_area() + (index)))

static size_t work_group_first(void) { return 0; }
static size_t work_group_end(void) { return get_local_size(0) * get_local_size(1) * get_local_size(2); }
static void work_group_wait(void) { __clarify_group_barrier(); }

static size_t sub_group_first(void) { return get_sub_group_id() * get_max_sub_group_size(); }
static size_t sub_group_end(void) { return sub_group_first() + get_sub_group_size(); }
static void sub_group_wait(void) { __clarify_sub_group_barrier(); }

#define EACH_SLOT(scope) for (size_t i = scope##_first(); i < scope##_end(); ++i)

#define EXCHANGE(scope, type, leaderWork)                \
  SLOT(type, get_local_linear_id()) = x;                 \
  scope##_wait();                                        \
  if (get_local_linear_id() == scope##_first()) {        \
    leaderWork                                           \
  }                                                      \
  scope##_wait();                                        \
  return SLOT(type, get_local_linear_id());

#define SUM(a, b) ((a) + (b))

#define OPERATION(scope, type, name, combine, identity)                                                       \
  BUILTIN type scope##_reduce_##name(type x) {                                                                \
    EXCHANGE(scope, type, type total = identity; EACH_SLOT(scope) total = combine(total, SLOT(type, i));      \
             EACH_SLOT(scope) SLOT(type, i) = total;)                                                         \
  }                                                                                                           \
  BUILTIN type scope##_scan_inclusive_##name(type x) {                                                        \
    EXCHANGE(scope, type, type total = identity;                                                              \
             EACH_SLOT(scope) SLOT(type, i) = total = combine(total, SLOT(type, i));)                         \
  }                                                                                                           \
  BUILTIN type scope##_scan_exclusive_##name(type x) {                                                        \
    EXCHANGE(scope, type, type total = identity; EACH_SLOT(scope) {                                           \
      const type own = SLOT(type, i);                                                                         \
      SLOT(type, i) = total;                                                                                  \
      total = combine(total, own);                                                                            \
    })                                                                                                        \
  }

#define SCOPE(scope, index, type, lowest, highest)                                                            \
  OPERATION(scope, type, add, SUM, 0)                                                                         \
  OPERATION(scope, type, min, min, highest)                                                                   \
  OPERATION(scope, type, max, max, lowest)                                                                    \
  BUILTIN type scope##_broadcast(type x, index from) {                                                        \
    EXCHANGE(scope, type, const type chosen = SLOT(type, min(scope##_first() + from, scope##_end() - 1));     \
             EACH_SLOT(scope) SLOT(type, i) = chosen;)                                                        \
  }

#define COLLECTIVES(type, lowest, highest)                                           \
  SCOPE(work_group, size_t, type, lowest, highest)                                   \
  SCOPE(sub_group, uint, type, lowest, highest)                                      \
  BUILTIN type work_group_broadcast(type value, size_t x, size_t y) {                \
    return work_group_broadcast(value, y * get_local_size(0) + x);                   \
  }                                                                                  \
  BUILTIN type work_group_broadcast(type value, size_t x, size_t y, size_t z) {      \
    return work_group_broadcast(value, x, z * get_local_size(1) + y);                \
  }

COLLECTIVES(int, INT_MIN, INT_MAX)
COLLECTIVES(uint, 0, UINT_MAX)
COLLECTIVES(long, LONG_MIN, LONG_MAX)
COLLECTIVES(ulong, 0, ULONG_MAX)
COLLECTIVES(half, -INFINITY, INFINITY)
COLLECTIVES(float, -INFINITY, INFINITY)
COLLECTIVES(double, -INFINITY, INFINITY)

BUILTIN int work_group_all(int predicate) { return work_group_reduce_min(predicate != 0); }
BUILTIN int work_group_any(int predicate) { return work_group_reduce_max(predicate != 0); }
BUILTIN int sub_group_all(int predicate) { return sub_group_reduce_min(predicate != 0); }
BUILTIN int sub_group_any(int predicate) { return sub_group_reduce_max(predicate != 0); }
