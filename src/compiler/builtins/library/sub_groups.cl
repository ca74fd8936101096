// The sub-group functions that exchange nothing. builtins/sub_groups.cpp has the others.

#include "library.h"

PURE uint __clarify_sub_group_size(void), __clarify_sub_group_items(void);
PURE uint __clarify_sub_group_id(void), __clarify_sub_group_lane(void);

BUILTIN uint get_max_sub_group_size(void) { return __clarify_sub_group_size(); }
BUILTIN uint get_sub_group_size(void) { return __clarify_sub_group_items(); }
BUILTIN uint get_sub_group_id(void) { return __clarify_sub_group_id(); }
BUILTIN uint get_sub_group_local_id(void) { return __clarify_sub_group_lane(); }

static uint subGroupsFor(uint items) { return (items - 1) / get_max_sub_group_size() + 1; }

BUILTIN uint get_num_sub_groups(void) { return subGroupsFor(get_local_size(0) * get_local_size(1) * get_local_size(2)); }

BUILTIN uint get_enqueued_num_sub_groups(void) {
  return subGroupsFor(get_enqueued_local_size(0) * get_enqueued_local_size(1) * get_enqueued_local_size(2));
}

BUILTIN void sub_group_barrier(cl_mem_fence_flags flags) { __clarify_sub_group_barrier(); }
BUILTIN void sub_group_barrier(cl_mem_fence_flags flags, memory_scope scope) { __clarify_sub_group_barrier(); }

// A sub-group has at most 64 lanes, so only the first half of a ballot counts.
static ulong bitsOf(uint4 ballot) { return (ulong)ballot.y << 32 | ballot.x; }
static uint4 ballotOf(ulong bits) { return (uint4)((uint)bits, (uint)(bits >> 32), 0, 0); }

static ulong allLanes(void) { return ULONG_MAX >> (64 - get_max_sub_group_size()); }
static ulong ownLane(void) { return 1UL << get_sub_group_local_id(); }
static ulong lowerLanes(void) { return ownLane() - 1; }

BUILTIN uint4 get_sub_group_eq_mask(void) { return ballotOf(ownLane()); }
BUILTIN uint4 get_sub_group_lt_mask(void) { return ballotOf(lowerLanes()); }
BUILTIN uint4 get_sub_group_le_mask(void) { return ballotOf(lowerLanes() | ownLane()); }
BUILTIN uint4 get_sub_group_ge_mask(void) { return ballotOf(allLanes() & ~lowerLanes()); }
BUILTIN uint4 get_sub_group_gt_mask(void) { return ballotOf(allLanes() & ~(lowerLanes() | ownLane())); }

BUILTIN int sub_group_ballot_bit_extract(uint4 ballot, uint index) { return bitsOf(ballot) >> index & 1; }
BUILTIN uint sub_group_ballot_bit_count(uint4 ballot) { return popcount(bitsOf(ballot) & allLanes()); }
BUILTIN uint sub_group_ballot_exclusive_scan(uint4 ballot) { return popcount(bitsOf(ballot) & lowerLanes()); }
BUILTIN uint sub_group_ballot_inclusive_scan(uint4 ballot) { return popcount(bitsOf(ballot) & (lowerLanes() | ownLane())); }
BUILTIN uint sub_group_ballot_find_lsb(uint4 ballot) { return ctz(bitsOf(ballot) & allLanes()); }
BUILTIN uint sub_group_ballot_find_msb(uint4 ballot) { return 63 - clz(bitsOf(ballot) & allLanes()); }
