"""What `clarify check` finds beyond the examples of the rule pages, and what it must leave alone."""
import json
import os
import re
import signal
import subprocess

import pytest
from conftest import rules_in

LAUNCH = """
a = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=np.arange(128, dtype=np.int32))
fresh = cl.Buffer(context, 0, 512)
for text in {texts!r}:
    source = "kernel void k(global int* a, global int* fresh, local int* l) {{"
    source += "int g = get_global_id(0), i = get_local_id(0);\\n" + text + "}}"
    cl.Program(context, source).build("-w -cl-std=CL3.0").k(queue, (128,), (64,), a, fresh, cl.LocalMemory(256))
    queue.finish()
"""
LOCAL = "barrier(CLK_LOCAL_MEM_FENCE);"

WRONG = {
    "int t[4] = {0}; t[g] = 1; a[g] = t[g & 3];": "outside private variable 't'",
    "l[i + 1] = 1;": "writes outside local argument 'l'",
    "local int t[8]; if (i < 9) t[i] = 1;": "writes outside local variable 't'",
    "fresh[g] = a[g - 1];": "an index is negative",
    "fresh[g] = vload4(0, a + g).x;": "reads 16 bytes",
    "atomic_inc(a + g + 1);": "one too high",
    "event_t e = async_work_group_copy(l, a, 65, 0); wait_group_events(1, &e);": "outside local argument 'l'",
    "l[i] = g; fresh[g] = l[i ^ 1];": "put a barrier between",
    f"a[g] = 1; {LOCAL} fresh[g] = a[g ^ 1];": "CLK_GLOBAL_MEM_FENCE",
    "a[i] = g;": "between groups",
    "((global char*)a)[g / 2] = g;": "data race on global argument 'a'",
    "if (g == 70) a[0] = 1; else atomic_inc(a);": "data race",
    f"if (i & 1) {{ {LOCAL} a[g] = 1; }} else {{ a[g] = 2; {LOCAL} }}": "32 of 64",
    "a[g] = l[i] + 1;": "uninitialised value from local argument 'l'",
    "int t[2]; t[0] = 1; if (t[g & 1]) a[g] = 0;": "uninitialised value from private variable 't'",
    f"l[i] = fresh[g]; {LOCAL} if (l[63 - i]) a[g] = 0;": "uninitialised value",
    "*(global int*)(ulong)(a[g] + 0x10000000) = 1;": "a pointer to no buffer",
}

RIGHT = [
    "((global char*)a)[g] = g; fresh[g] = ((global char*)a)[g];",
    "a[0] = 7;",
    "a[g] = fresh[g];",
    f"l[i] = g; {LOCAL} fresh[g] = l[63 - i];",
    "fresh[g] = g; barrier(CLK_GLOBAL_MEM_FENCE); l[i] = fresh[g ^ 1];",
    "event_t e = async_work_group_copy(l, fresh, 64, 0); wait_group_events(1, &e); a[g] = l[63 - i] + 1;",
    "a[g] = work_group_reduce_add(g) + sub_group_scan_inclusive_add(i);",
    "typedef struct { char c; int n; } P; P p; p.c = 1; p.n = g; if (g < 64) ((global P*)a)[g] = p;",
    "int4 v; v.x = g; a[g] = v.x + 1;",
    "int x; if (g & 1) x = 2; a[g] = g & 1 ? x + 1 : 0;",
    "float whole; a[g] = fract(g * 0.5f, &whole) + whole;",
]


@pytest.mark.parametrize("text", WRONG)
def test_fault_in_a_kernel_gives_one_report(clarify, text):
    done = clarify.python(LAUNCH.format(texts=[text]), "check")
    assert (done.returncode, done.stderr.count("error[")) == (1, 1), done.stderr
    assert WRONG[text] in done.stderr and "<source>:2:" in done.stderr and text in done.stderr


def test_valid_kernels_are_silent(clarify):
    done = clarify.python(LAUNCH.format(texts=RIGHT), "check")
    assert (done.returncode, done.stderr) == (0, "")


def test_bad_accesses_are_harmless_and_counted(clarify, tmp_path):
    done = clarify.python("""
        whole = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=np.full(64, 5, np.int32))
        source = "kernel void k(global int* a) { int g = get_global_id(0); a[g] = a[g + 64] + 1; }"
        cl.Program(context, source).build().k(queue, (64,), None, whole[:128])
        result = np.empty(64, np.int32)
        cl.enqueue_copy(queue, result, whole)
        print(result.tolist())""", "check", "--report", tmp_path / "r.json")
    assert json.loads(done.stdout) == [1] * 32 + [5] * 32
    assert [json.loads(line)["count"] for line in (tmp_path / "r.json").read_text().splitlines()] == [96]


def test_images_and_stored_pointers(clarify):
    done = clarify.python("""
        image = cl.Image(context, 0, cl.ImageFormat(cl.channel_order.R, cl.channel_type.FLOAT), (8, 4))
        cells, table = cl.fsvm_empty(context, 4, np.int32), cl.fsvm_empty(context, 1, np.uint64)
        table[0] = cells.ctypes.data + 8
        program = cl.Program(context, '''
            kernel void paint(write_only image2d_t canvas) { write_imagef(canvas, (int2)(1, 4), 0); }
            kernel void chase(global ulong* table, int at) { ((global int*)table[0])[at] = 9; }
            kernel void back(global int* middle) { middle[-1] = 7; }''').build()
        program.paint(queue, (1,), None, image)
        for at in (-2, 2):
            program.chase(queue, (1,), None, cl.SVM(table), np.int32(at))
        program.back(queue, (1,), None, cl.SVM(cells[2:])).wait()
        print(cells[:2])""", "check")
    assert re.findall(r"error\[out-of-bounds\]: (.*)", done.stderr) == [
        "kernel 'paint' writes outside image 'canvas'", "kernel 'chase' writes outside global memory"]
    assert done.stdout == "[9 7]\n"


def test_binary_from_an_unchecked_run_is_checked(clarify, tmp_path):
    path = str(tmp_path / "binary")
    clarify.python(f"""
        source = "kernel void k(int n) {{ volatile int window[2]; window[n] = 1; }}"
        open({path!r}, "wb").write(cl.Program(context, source).build().binaries[0])""")
    done = clarify.python(f"""
        program = cl.Program(context, context.devices, [open({path!r}, "rb").read()]).build()
        program.k(queue, (1,), None, np.int32(2)).wait()""", "check")
    assert "'window'" in done.stderr and "window[n] = 1" in done.stderr


@pytest.mark.parametrize("second, order, count", [(0, "", 1), (64, "", 0), (0, "cl.enqueue_barrier(queue)", 0),
                                                  (0, "first.wait()", 0)])
def test_out_of_order_launches_conflict_only_on_shared_bytes(clarify, second, order, count):
    done = clarify.python(f"""
        queue = cl.CommandQueue(context, properties=cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE)
        cells = cl.Buffer(context, 0, 512)
        k = cl.Program(context, "kernel void k(global int* a) {{ a[get_global_id(0)] = 1; }}").build().k
        first = k(queue, (64,), None, cells)
        {order}
        k(queue, (64,), None, cells, global_offset=({second},))
        queue.finish()""", "check")
    assert (done.returncode, done.stderr.count("[unordered-commands]")) == (count, count), done.stderr


def test_wait_on_a_user_event_shows_the_chain(clarify, tmp_path):
    done = clarify.python(f"""
        import os, threading, time
        gate = cl.UserEvent(context)
        def open_gate():
            while not os.path.getsize({str(tmp_path / "r.json")!r}):
                time.sleep(0.05)
            gate.set_status(0)
        threading.Thread(target=open_gate).start()
        cl.enqueue_marker(queue, wait_for=[gate])
        cl.enqueue_barrier(queue).wait()""", "check", "--report", tmp_path / "r.json")
    assert re.search(r"(?s)\[stuck-on-user-event\].*Barrier.*Marker.*clCreateUserEvent at \S*script.py:5", done.stderr)
    assert done.returncode == 0


def test_status_and_signals_are_the_commands(clarify):
    assert clarify("check", "--", "sh", "-c", "exit 7").returncode == 7
    assert clarify("check", "--", "no-such-program").returncode == 127
    words = [clarify.path, "check", "--", "sh", "-c", "echo; exec sleep 60"]
    with subprocess.Popen(words, stdout=subprocess.PIPE) as run:
        run.stdout.readline()
        os.kill(run.pid, signal.SIGTERM)
        assert run.wait() == -signal.SIGTERM


@pytest.mark.parametrize("index", ["a[i]", "a[i] / 16 * 16 + a[i] % 16"])
@pytest.mark.parametrize("guard, rules", [("1", []), ("i != 77", ["uninitialised-value"])])
def test_marks_of_local_memory_may_lie_far_from_it(clarify, index, guard, rules):
    """These settings make malloc take the small marks from the heap, and map the group's large memory elsewhere."""
    done = clarify.python(f"""
        program = cl.Program(context, '''kernel void k(global int* a) {{
            local int tile[256];
            int i = get_local_id(0), own[256];
            for (int n = 0; n < 256; ++n) own[n] = a[i] + n;
            if ({guard}) tile[i] = i;
            barrier(CLK_LOCAL_MEM_FENCE);
            a[i] = tile[{index}] + own[a[i]]; }}''').build()
        values = np.arange(256, dtype=np.int32)[::-1].copy()
        a = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=values)
        program.k(queue, (256,), (256,), a)
        results = np.empty_like(values)
        cl.enqueue_copy(queue, results, a)
        print((results == 3 * values)[values != 77].all())
        """, "check", MALLOC_ARENA_MAX=1, MALLOC_MMAP_THRESHOLD_=30000, MALLOC_TOP_PAD_=0)
    assert (rules_in(done), done.stdout) == (rules, "True\n"), done.stderr
