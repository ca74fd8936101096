// Work-item functions, barriers, fences, asynchronous copies and address space queries.

#include "library.h"

#define QUERY(name)                        \
  PURE size_t __clarify_##name(uint axis); \
  BUILTIN size_t get_##name(uint axis) { return __clarify_##name(axis); }

QUERY(global_id)
QUERY(global_size)
QUERY(global_offset)
QUERY(local_id)
QUERY(local_size)
QUERY(enqueued_local_size)
QUERY(group_id)
QUERY(num_groups)

PURE size_t __clarify_work_dim(void);
BUILTIN uint get_work_dim(void) { return __clarify_work_dim(); }

static size_t position(uint axis) { return get_global_id(axis) - get_global_offset(axis); }

BUILTIN size_t get_global_linear_id(void) {
  return (position(2) * get_global_size(1) + position(1)) * get_global_size(0) + position(0);
}

BUILTIN size_t get_local_linear_id(void) {
  return (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0);
}

BUILTIN void barrier(cl_mem_fence_flags flags) { __clarify_group_barrier(); }
BUILTIN void work_group_barrier(cl_mem_fence_flags flags) { __clarify_group_barrier(); }
BUILTIN void work_group_barrier(cl_mem_fence_flags flags, memory_scope scope) { __clarify_group_barrier(); }

// One thread runs a whole group, so only sequential consistency between groups needs an instruction.
BUILTIN void mem_fence(cl_mem_fence_flags flags) { __atomic_thread_fence(__ATOMIC_ACQ_REL); }
BUILTIN void read_mem_fence(cl_mem_fence_flags flags) { __atomic_thread_fence(__ATOMIC_ACQUIRE); }
BUILTIN void write_mem_fence(cl_mem_fence_flags flags) { __atomic_thread_fence(__ATOMIC_RELEASE); }

BUILTIN void atomic_work_item_fence(cl_mem_fence_flags flags, memory_order order, memory_scope scope) {
  if (order == memory_order_seq_cst) {
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
  } else {
    __atomic_thread_fence(__ATOMIC_ACQ_REL);
  }
}

// The first work-item copies everything, and waiting is a barrier. Strides count elements.
void __library_group_copy(char* to, const char* from, size_t count, size_t bytes, size_t toStride, size_t fromStride) {
  if (get_local_linear_id() != 0) return;
  if (toStride == 1 && fromStride == 1) {
    __builtin_memcpy(to, from, count * bytes);
    return;
  }
  for (size_t i = 0; i < count; ++i) __builtin_memcpy(to + i * toStride * bytes, from + i * fromStride * bytes, bytes);
}

BUILTIN void wait_group_events(int count, event_t* events) { __clarify_group_barrier(); }

PURE size_t __clarify_local_begin(void), __clarify_local_bytes(void);
PURE size_t __clarify_private_begin(void), __clarify_private_bytes(void);

static bool isLocal(const void* pointer) { return (size_t)pointer - __clarify_local_begin() < __clarify_local_bytes(); }

static bool isPrivate(const void* pointer) {
  return (size_t)pointer - __clarify_private_begin() < __clarify_private_bytes();
}

global void* __to_global(void* pointer) { return isLocal(pointer) || isPrivate(pointer) ? NULL : (global void*)pointer; }
local void* __to_local(void* pointer) { return isLocal(pointer) ? (local void*)pointer : NULL; }
private void* __to_private(void* pointer) { return isPrivate(pointer) ? (private void*)pointer : NULL; }

BUILTIN cl_mem_fence_flags get_fence(const void* pointer) {
  return isLocal(pointer) ? CLK_LOCAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE;
}
