"""Atomics of every type, and the objects of C++, when they arrive as SPIR-V."""
import pytest
from modules import compiled, script

ATOMICS = """
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define TRY(type, space) { \\
  space atomic_##type* p = (space atomic_##type*)cells_in_##space; \\
  atomic_store(p, (type)1); \\
  long sum = atomic_exchange(p, (type)2); \\
  sum += atomic_fetch_add(p, (type)3); \\
  sum += atomic_fetch_sub(p, (type)1); \\
  sum += atomic_fetch_min(p, (type)-7); \\
  sum += atomic_fetch_max_explicit(p, (type)9, order, memory_scope_device); \\
  *next++ = sum + atomic_load(p); }
#define TRY_ALL(space) TRY(int, space) TRY(long, space) TRY(half, space) TRY(float, space) TRY(double, space) \\
  TRY(uint, space) TRY(ulong, space)
kernel void k(global uint* out) {
  local long cells_in_local[1];
  global uint *cells_in_global = out + 22, *next = out;
  const memory_order order = *out ? memory_order_relaxed : memory_order_seq_cst;
  void* cells_in_generic = *out ? (void*)cells_in_global : (void*)cells_in_local;
  TRY_ALL(global) TRY_ALL(local) TRY_ALL(generic)
}
"""


@pytest.mark.parametrize("mode", ["run", "check"])
def test_atomics_of_each_type_in_each_space(clarify, tmp_path, mode):
    done = clarify.python(script(compiled(tmp_path, ATOMICS), "print(run(built(program), cells=24)[:21])"), mode)
    # For an unsigned type, -7 is no new minimum.
    assert (done.stdout, done.stderr) == (f"{([14] * 5 + [25] * 2) * 3}\n", "")


def test_objects_are_constructed_once(clarify, tmp_path):
    module = compiled(tmp_path, """
        int made;
        struct Ticket { int number; Ticket() : number(++made) {} };
        Ticket early;
        int late() { static Ticket ticket; return ticket.number; }
        kernel void k(global uint* out) { out[get_global_id(0)] = 10 * early.number + late(); }
        """, "-cl-std=CLC++2021", "-fthreadsafe-statics")
    done = clarify.python(script(module, """
        print(run(built(program), items=3), run(program), program.get_info(cl.program_info.KERNEL_NAMES))"""), "check")
    assert (done.stdout, done.stderr) == ("[12, 12, 12] [12] k\n", "")
