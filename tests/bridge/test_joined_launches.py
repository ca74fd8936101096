"""Launches without events share one command on another driver, which a program must not be able to tell."""
import pytest
from conftest import POCL

SET_UP = """
import ctypes, threading
library = ctypes.CDLL("libOpenCL.so.1")
def handle(item): return ctypes.c_void_p(item.int_ptr)
program = cl.Program(context, '''kernel void fold(global uint* p, uint n) { *p = *p * 3 + n; }
    kernel void stay(volatile global int* flag) { while (!*flag); }''').build()
def launch(kernel, *arguments, on=queue):
    kernel.set_args(*arguments)
    one = ctypes.byref(ctypes.c_size_t(1))
    return library.clEnqueueNDRangeKernel(handle(on), handle(kernel), 1, None, one, one, 0, None, None)
def zero(): return cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=np.uint32([0]))
def read(buffer, on=queue):
    value = np.empty(1, np.uint32)
    cl.enqueue_copy(on, value, buffer)
    return value[0]
def folded(numbers):
    value = 0
    for n in numbers: value = (value * 3 + n) % 2**32
    return value
"""


def run(clarify, code):
    done = clarify.python(SET_UP + code, "run", "--driver", POCL)
    assert done.stderr == ""
    return done.stdout


def test_launches_keep_their_order_among_other_commands_and_threads(clarify):
    assert run(clarify, """
def work(results):
    fold, cell = program.fold, zero()
    for n in range(3000):
        if n % 700 == 699:
            mapped, _ = cl.enqueue_map_buffer(queue, cell, cl.map_flags.WRITE, 0, (1,), np.uint32)
            mapped[0] = (int(mapped[0]) * 3 + n) % 2**32
            mapped.base.release(queue)
        elif n % 700 > 400:
            fold(queue, (1,), (1,), cell, np.uint32(n))
        else:
            launch(fold, cell, np.uint32(n))
    results.append(read(cell) == folded(range(3000)))
results = []
threads = [threading.Thread(target=work, args=[results]) for _ in range(3)]
for thread in threads: thread.start()
for thread in threads: thread.join()
print(results.count(True))
""") == "3\n"


def test_launch_does_not_overtake_a_command_that_waits_for_the_host(clarify):
    assert run(clarify, """
fold, cell, gate = program.fold, zero(), cl.UserEvent(context)
launch(fold, cell, np.uint32(1))
fold(queue, (1,), (1,), cell, np.uint32(2), wait_for=[gate])
launch(fold, cell, np.uint32(3))
gate.set_status(0)
print(read(cell) == folded([1, 2, 3]))
""") == "True\n"


@pytest.mark.parametrize("use", ["kept.wait()", "while kept.command_execution_status > 0: pass",
                                 "cl.enqueue_marker(cl.CommandQueue(context), wait_for=[kept]).wait()"],
                         ids=["wait", "poll", "other queue"])
@pytest.mark.parametrize("later", ["", "launch(stay, cl.SVM(flag))"], ids=["last", "before an endless one"])
def test_event_that_is_kept_after_many_were_released_ends_with_its_launch(clarify, use, later):
    assert run(clarify, f"""
fold, stay = program.fold, program.stay
gate, flag, cell = (cl.fsvm_empty(context, 1, np.uint32) for _ in range(3))
gate[0] = flag[0] = cell[0] = 0
launch(stay, cl.SVM(gate))
for n in range(10):
    fold(queue, (1,), (1,), cl.SVM(cell), np.uint32(n))
kept = fold(queue, (1,), (1,), cl.SVM(cell), np.uint32(10))
{later}
gate[0] = 1
{use}
print(cell[0] == folded(range(11)))
flag[0] = 1
queue.finish()
""") == "True\n"


def test_buffer_lives_until_its_launch_has_finished(clarify):
    assert run(clarify, """
flag, cell, destroyed = cl.fsvm_empty(context, 1, np.int32), zero(), []
flag[0] = 0
callback = ctypes.CFUNCTYPE(None)(lambda: destroyed.append(True))
library.clSetMemObjectDestructorCallback(handle(cell), callback, None)
stay, fold = program.stay, program.fold
launch(fold, cell, np.uint32(1))
queue.finish()
launch(stay, cl.SVM(flag))
launch(fold, cell, np.uint32(1))
cell.release()
print(destroyed)
flag[0] = 1
queue.finish()
print(destroyed)
""") == "[]\n[True]\n"
