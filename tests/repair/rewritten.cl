// Kernels that are hard to fold or to preprocess. Each must give the same bytes when it is repaired.

#define SYNC barrier(CLK_LOCAL_MEM_FENCE)
#define JOIN(a, b) a##b
#define EXPANDED_JOIN(a, b) JOIN(a, b)
#define LID (get_local_id(0) + get_local_size(0) * (get_local_id(1) + get_local_size(1) * get_local_id(2)))
#define SIZE (get_local_size(0) * get_local_size(1) * get_local_size(2))
#define PLACE(d) (get_global_id(d) - get_global_offset(d))
#define ID (PLACE(0) + get_global_size(0) * (PLACE(1) + get_global_size(1) * PLACE(2)))
#define KERNEL(name) __kernel void name(__global uint* out, uint n, __local uint* cells)

typedef struct { uint key; uchar tags[3]; } Record;
typedef uint Triple[3];
typedef __local uint* Cells;
__constant uint offset = 7;

uint mirrored(Cells cells, uint value);
uint own_id(void) { return LID; }
uint own_id_plus(uint more) { return own_id() + more; }

uint mirrored(Cells cells, uint value) {
  cells[own_id()] = value;
  SYNC;
  value = cells[SIZE - 1 - LID] + offset;
  SYNC;
  return value;
}

KERNEL(queries) {
  uint hash = get_work_dim();
  for (uint d = 0; d < 3; ++d) {
    hash = hash * 31 + get_local_id(d) * 3 + get_local_size(d) * 5 + get_group_id(d) * 7 + get_num_groups(d) * 11;
    hash = hash * 31 + get_global_id(d) * 3 + get_global_size(d) * 5 + get_global_offset(d) * 7 + own_id_plus(d);
  }
  out[ID] = mirrored(cells, hash);
}

__kernel void queries_without_barriers(__global uint* out) {
  out[ID] = own_id_plus(get_group_id(0) * 1000 + get_group_id(1) * 5000 + get_num_groups(0) + get_local_size(1));
}

__kernel void pasted_barrier(__global uint* out) {
  out[ID] = ID * 3;
  EXPANDED_JOIN(bar, JOIN(ri, er))(CLK_GLOBAL_MEM_FENCE);
  const uint other = out[ID ^ 1];
  bar\
rier(CLK_GLOBAL_MEM_FENCE);
  out[ID] = other;
}

KERNEL(conditions_of_the_driver) {
  uint value = LID;
#if defined(__ENDIAN_LITTLE__) && __OPENCL_VERSION__ >= 110
#ifndef NO_SUCH_MACRO
#if CLK_LOCAL_MEM_FENCE != CLK_GLOBAL_MEM_FENCE || FROM_OPTION < 0
#define WAY 0x2u
#endif
#endif
#elif 1
#error A wrong guess gets here.
#endif
#ifdef NO_SUCH_MACRO
#if NO_SUCH_MACRO(1)
#endif
#elif WAY == 2 && FROM_OPTION * 2 > 9 && !(3 - 4 > 0)
  value = mirrored(cells, value * FROM_OPTION);
#endif
  out[ID] = value;
}

#define twice(x) (2 * (x))
#define again twice
#define apply(f, x) f(x)
#define empty
#define three(a, b, c) a##b##c
#define text(x) #x
KERNEL(macros) {
  uint self = 3, twice = 5, ab = 9;
#define self (self + 1)
  uint sum = self + twice + again(self) + apply(twice, apply(again, LID)) + three(a, , b) + three(, 1, 2) + three(, , 4);
#undef self
  sum += self - empty - 1 + sizeof(text(a  +   "b\n")) + twice(
#if FROM_OPTION
      10
#else
      20
#endif
  );
  out[ID] = mirrored(cells, sum);
}

KERNEL(calls_in_expressions) {
  uint offset = LID, value = mirrored(cells, offset) * 3 + mirrored(cells, mirrored(cells, offset * 5)), last = value;
  if (min(mirrored(cells, n), 99u) > 3) value += mirrored(cells, value);
  for (uint i = mirrored(cells, 0); i < mirrored(cells, 3); i += mirrored(cells, 1) - 7) last += i * value;
  do last ^= value++; while (mirrored(cells, ++n) < 16);
  out[ID] = value + last * 7 + offset;
}

Record swapped(Cells cells, Record record, uint extra[2], uint* count) {
  for (int round = 0;; ++round) {
    record.key = mirrored(cells, record.key + extra[round & 1]);
    ++*count;
    for (int i = 0; i < 3; ++i) {
      if (round == 2 && record.tags[i] + i >= 0) return record;
      record.tags[i] += record.key;
    }
  }
}

KERNEL(private_memory) {
  const int length = 2 + 1;
  __local uint table[length * 64], total;
  uint extra[] = {LID, n}, count = 0, *pointer = &count, grid[2][length];
  Record record = {LID * 9, {1, 2, 3}}, copy = record;
  Triple triple = {1, n, LID};
  uchar* tags = copy.tags;
  union { uint word; uchar bytes[4]; } parts;
  uint4 vector = (uint4)(LID, 1, 2, 3), splat = n;
  typedef ushort Small;
  Small small = 70000 + LID;
  parts.word = ID * 77777;
  table[LID] = grid[1][2] = LID * n;
  if (LID == 0) total = 5;
  SYNC;
  const uint seen = total;
  SYNC;
  atomic_add(&total, LID);
  record = swapped(cells, record, extra, pointer);
  (vector).y += table[SIZE - 1 - LID];
  tags[1] += 4;
  out[ID] = record.key + record.tags[2] + copy.tags[1] * 3 + count + triple[2] + parts.bytes[1] + vector.y + splat.w +
            small + grid[1][2] + seen + total + sizeof extra;
}

KERNEL(changed_parameters) {
  out += ID;
  n += LID;
  cells += LID;
  *cells = n;
  SYNC;
  *out = cells[LID ? -1 : 1] * n;
}

KERNEL(hidden_names) {
  uint value = LID, Record = 2;
  const uint first = value;
  {
    uint value = first * 2;
    value = mirrored(cells, value);
    for (uint first = 0; first < 3; ++first) {
      const uint value = first;
      Record += value;
    }
    Record *= value;
  }
  value += Record;
  out[ID] = mirrored(cells, value) + first;
}

// Work-items take different ways, on which none meets a barrier.
KERNEL(different_ways) {
  uint value = LID;
  for (uint i = 0; i < LID % 5; ++i) {
    switch ((i + value) % 4) {
      case 0: value += 3; continue;
      case 1: value *= 3; break;
      default: while (++value % 3) if (value % 11 == 0) break;
    }
    if (value % 7 == 0) break;
    if (n < 100) continue;
    SYNC;
  }
  if (LID % 3 == 0) {
    if (n > 100) SYNC;
    value += 1000;
  } else if (LID % 3 == 1) {
    value += 2000;
  } else {
    while (n > 100) SYNC;
  }
  out[ID] = mirrored(cells, value);
  if (get_group_id(0) == 1) return;
#pragma unroll
  for (int i = 0; i < 2; ++i) out[ID] += mirrored(cells, value + i);
  for (int i = 0; i < 9; ++i) {
    for (int j = 0; j < 9; ++j) {
      if (i * j > LID) return;
      ++out[ID];
    }
  }
}

KERNEL(kernel_that_calls_another) {
  queries_without_barriers(out);
  const uint first = out[ID];
  queries(out, n, cells);
  out[ID] += first;
}

typedef const uint Fixed;
typedef struct { const uint key; Fixed more; __local const uint* const cell; } Sealed;

Sealed seal(Cells cells, uint value) {
  const Sealed sealed = {mirrored(cells, value), mirrored(cells, value + 1), cells};
  SYNC;
  return sealed;
}

KERNEL(initialised_only) {
  const Sealed first = seal(cells, ID);
  Fixed second = seal(cells, LID).more;
  struct { const uint value; } third = {second * 3};
  char word[] = "ab" "c";
  word[LID % 3] += 1;
  SYNC;
  out[ID] = first.key + first.more * 5 + *first.cell + second + third.value + sizeof word * word[LID % 4];
}
