"""`clarify explain --repair`, on imitated devices and on PoCL behind a spy that poses as a GPU."""
import re
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import POCL, rules_in

HERE = Path(__file__).parent
TINY = HERE / "tiny-groups.toml"
SET_UP = """
def build(source, *options): return cl.Program(context, source).build(list(options)).all_kernels()[0]
def run(kernel, *arguments, size=64, group=32):
    values = np.zeros(size, np.int32)
    out = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=values)
    try:
        kernel(queue, (size,), (group,), out, *arguments)
    except cl.Error as error:
        return error.code
    cl.enqueue_copy(queue, values, out)
    return values.tolist()
MIRROR = '''kernel void k(global int* out) {
  local int cells[1024];
  cells[get_local_id(0)] = get_global_id(0);
  barrier(CLK_LOCAL_MEM_FENCE);
  out[get_global_id(0)] = cells[get_local_size(0) - 1 - get_local_id(0)];
}'''
def mirrored(size=64, group=32): return [i ^ (group - 1) for i in range(size)]
"""


def on_tiny_groups(clarify):
    return "run", "--as", TINY, "--", clarify.path, "explain", "--repair"


def repairs_in(done):
    pattern = r"^warning\[launch-repaired\]: '(\w+)' runs on .* (smaller|rebuild|folded)"
    return dict(re.findall(pattern, done.stderr, re.M))


@pytest.fixture
def spy(clarify, spy_library):
    def run(code, *options, mode="strict", **variables):
        done = clarify.python(SET_UP + code, "explain", "--repair", *options, OCL_ICD_VENDORS=POCL,
                              OPENCL_LAYERS=spy_library, SPY_MODE=mode, **variables)
        done.stdout = re.sub("spy: .*\n", "", done.stdout)
        return done
    return run


def test_rewritten_kernels_give_the_same_bytes(clarify):
    code = f"""
        program = cl.Program(context, open("{HERE}/rewritten.cl").read()).build("-w -D FROM_OPTION=5")
        for kernel in program.all_kernels():
            for size, group, offset in [((66,), (22,), (5,)), ((6, 6, 4), (2, 3, 2), (1, 2, 3))]:
                values = np.zeros(np.prod(size), np.uint32)
                out = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=values)
                arguments = [out, np.uint32(6), cl.LocalMemory(256)][:kernel.num_args]
                kernel(queue, size, group, *arguments, global_offset=offset)
                cl.enqueue_copy(queue, values, out)
                print(kernel.function_name, values.tolist())
    """
    expected, repaired = clarify.python(code, "check"), clarify.python(code, *on_tiny_groups(clarify))
    assert expected.returncode == 0, expected.stderr
    assert repaired.stdout == expected.stdout, re.findall("cannot help.*", repaired.stderr)
    ways = {line.split()[0]: "folded" for line in expected.stdout.splitlines()}
    assert repairs_in(repaired) == ways | {"queries_without_barriers": "smaller"}


def test_random_kernels_give_the_same_bytes(clarify):
    done = subprocess.run([sys.executable, HERE / "fold_random_kernels.py", "--clarify", clarify.path, "--count", "12"],
                          capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr


def test_opencv_gives_the_same_bytes_on_the_vivante_profile(clarify):
    command = [sys.executable, HERE / "opencv_operations.py", "gemm", "sum", "minmaxloc", "dft"]
    expected = clarify("run", "--as", "vivante-gc7000l", "--repair", *command, OPENCV_OPENCL_CACHE_ENABLE=0)
    repaired = clarify("run", "--as", "vivante-gc7000l", clarify.path, "explain", "--repair", *command)
    assert (repaired.returncode, repaired.stdout) == (0, expected.stdout)
    # OpenCV falls back to its plain code without a word, so equal results alone would prove nothing.
    assert repairs_in(repaired) == dict.fromkeys(
        ["gemm", "reduce", "minmaxloc", "fft_multi_radix_rows", "fft_multi_radix_cols"], "folded")


def test_opencv_is_folded_for_another_compiler(clarify, spy_library):
    done = clarify("explain", "--repair", sys.executable, HERE / "opencv_operations.py", "count", "minmaxloc",
                   OCL_ICD_VENDORS=POCL, OPENCL_LAYERS=spy_library, SPY_MODE="strict", OPENCV_OPENCL_DEVICE=":ALL:")
    assert re.findall(r"^(\w+) (\S+) ", done.stdout, re.M) == [("count", "0"), ("minmaxloc", "0")]
    assert repairs_in(done) == {"reduce": "folded", "minmaxloc": "folded"}


def test_warps_stay_together(clarify):
    done = clarify.python(SET_UP + """
print(run(build('''kernel void k(global int* out) {
  volatile local int cells[512];
  int i = get_local_id(0);
  cells[i] = i;
  cells[i] += cells[i ^ 32];
  out[i] = cells[i ^ 1];
}'''), size=512, group=512) == [(i ^ 1) + (i ^ 33) for i in range(512)])
""", "run", "--as", "amd-tahiti", "--", clarify.path, "explain", "--repair")
    assert (done.stdout, repairs_in(done)) == ("True\n", {"k": "folded"})


BARRIER = "barrier(CLK_GLOBAL_MEM_FENCE);"
DECLINED = {
    "calls 'async_work_group_copy', which needs the real group":
        ("", "local int a[4]; event_t e = async_work_group_copy(a, out, 4, 0); wait_group_events(1, &e);"),
    "calls '__builtin_popcount', whose effect Clarify does not know": ("", "*out = __builtin_popcount(*out);"),
    "uses 'atomic_cmpxchg' in a loop": ("", "while (atomic_cmpxchg(out, 0, 1)) {} atomic_xchg(out, 0);"),
    "uses 'peek' in a loop": ("int peek(global int* p) { return atomic_add(p, 0); }", "do {} while (peek(out));"),
    "uses 'flag' in a loop": ("", "global int volatile *other = out, *flag = out; while (*flag) {}"),
    "uses 'atomic_or' in a loop": ("", "for (; atomic_or(out, 0);) {}"),
    "uses 'atomic_and' in a loop": ("", "again: if (atomic_and(out, 1)) goto again;"),
    "has a goto": ("", f"if (*out) goto end; {BARRIER} end:;"),
    "has a barrier within a switch": ("", f"switch (*out) {{ case 0: {BARRIER} }}"),
    "'f', which has a barrier, to the right of '&&'": (f"int f() {{ {BARRIER} return 1; }}", "out[1] = *out && f();"),
    "to the right of ','": (f"int f() {{ {BARRIER} return 1; }}", "int a[2] = {(++*out, f()), 2};"),
    "is overloaded": ("".join(f"__attribute__((overloadable)) void f({name} x) {{ {BARRIER} }}"
                              for name in ("int", "float")), "f(1);"),
    "the array 'sparse'": ("", f"int sparse[] = {{[3] = *out}}; {BARRIER} *out = sparse[3];"),
    "uses '__typeof__', and": ("", f"__typeof__(*out + 1) x = 1; {BARRIER} *out = x;"),
    "has a statement within an expression": ("", f"out[1] = ({{ {BARRIER} 1; }});"),
    "uses __LINE__": ("", "*out = __LINE__ + get_local_id(0);"),
    "applies # or ## to '__OPENCL_VERSION__'":
        ("#define A(v) f##v\n#define B(v) A(v)\n" + f"void f120() {{ {BARRIER} }}", "B(__OPENCL_VERSION__)();"),
    "uses 'atomic_xor' in a loop": ("", "for (int i = 0; i < 1; ++i) i -= atomic_xor(out, 0);"),
    "uses 'atomic_max' in a loop": ("", "for (int i = 0; i < 9999; ++i) if (!atomic_max(out, 0)) break;"),
    "uses 'atomic_min' in a loop": ("", f"while (atomic_min(out, 1)) {{ if (out[1]) continue; {BARRIER} }}"),
    # These look like the loop that retries a swap, but wait for a value.
    "line 2 of the source uses 'atomic_cmpxchg'":
        ("", "volatile global int* p = out; int e; do { e = *p & ~1; } while (atomic_cmpxchg(p, e, e | 1) != e);"),
    "'atomic_cmpxchg' in a loop, which":
        ("", "int e, o; do { e = *out; e = 0; o = atomic_cmpxchg(out, e, 1); } while (o != e);"),
    "'atomic_cmpxchg' in a loop, which may":
        ("", "int e; do { e = out[1]; } while (atomic_cmpxchg(&out[0], e, 1) != e);"),
    "has a compound literal": ("typedef struct { int a[2]; } S;", f"S s = (S){{{{1, 2}}}}; {BARRIER} *out = s.a[1];"),
    "has a pragma that would apply to other code": ("void f() {}\n#pragma OPENCL FP_CONTRACT OFF\n", BARRIER),
    "needs more local memory than the device has": ("", f"local int a[99999]; a[*out] = 1; {BARRIER} *out = a[2];"),
}
# These come close to the above.
REPAIRED = {
    "counts": ("folded", "local int n; for (int i = 0; i < 3; ++i) if (i) atomic_add((volatile global int*)out, 1);"),
    "draws": ("smaller", "for (int i = 0; i < 3; ++i) { int slot = atomic_inc(out); out[1] = slot < 0; }"),
    "bounded": ("folded", "for (int i = 0; i < 3; ++i) out[1 + (atomic_dec(out) > 0)] = 0;"),
    "yields": ("folded", f"if (get_group_id(0)) return; int n; do {{ atomic_inc(out); {BARRIER} n = atomic_or(out, 0);"
                         f" {BARRIER} }} while (n < 90);"),
    "swaps": ("folded", "int o, e; do { e = *out; o = atomic_cmpxchg(out, e, e + 2); } while (o != e);"),
    "swaps_bits": ("folded", "float e; do { e = as_float(out[0]); } "
                             "while (as_int(e) != atomic_cmpxchg(&out[0], as_int(e), as_int(e) + 3));"),
    "swaps_unions": ("folded", "union { uint u; int i; } next, e, o; o.i = *out; do { e.i = o.i; next.i = e.i + 4; "
                               "o.u = atomic_cmpxchg((volatile global uint*)out, e.u, next.u); } while (o.u != e.u);"),
    "jumps": ("smaller", "if (get_local_id(0)) goto end; atomic_inc(out); end:;"),
    "unreached": ("smaller", f"/* {BARRIER} */\n#if 0\n{BARRIER}\n#endif\natomic_inc(out);"),
}


def test_what_is_not_proved_is_declined_with_its_reason(clarify):
    sources = [f"{before}\nkernel void k{i}(global int* out) {{ {body} }}"
               for i, (before, body) in enumerate(DECLINED.values())]
    sources += [f"void other() {{ {BARRIER} }} kernel void {name}(global int* out) {{ {body} }}"
                for name, (_, body) in REPAIRED.items()]
    done = clarify.python(SET_UP + "".join(f"print(np.ravel(run(build({source!r}, '-w')))[0])\n" for source in sources),
                          *on_tiny_groups(clarify))
    results = ["128", "192", "-192", "96", "128", "192", "256", "2", "64"]
    assert done.stdout.split() == ["-55"] * len(DECLINED) + results, done.stderr
    reasons = re.findall("--repair cannot help, since (.*)", done.stderr)
    assert [wanted for wanted, said in zip(DECLINED, reasons) if wanted in said] == list(DECLINED), reasons
    assert repairs_in(done) == {name: way for name, (way, _) in REPAIRED.items()}


def test_variables_of_the_program_stay_shared(clarify):
    done = clarify.python(SET_UP + """
source = '''global int total;
kernel void add(global int* out) { atomic_inc(&total); }
kernel void ids(global int* out) { out[get_local_id(0)] = total; }
kernel void get(global int* out) { *out = total; }'''
program = cl.Program(context, source).build("-cl-std=CL2.0")
large = {"size": 2048, "group": 2048}
print(run(program.add, **large)[0], run(program.ids, **large), run(program.get, size=1, group=1))
""", "run", "--as", "mali-g610", "--", clarify.path, "explain", "--repair")
    assert (done.stdout, repairs_in(done)) == ("0 -55 [2048]\n", {"add": "smaller"}), done.stderr
    assert "declares the variable 'total', which another build would not share" in done.stderr


def test_application_sees_a_launch_that_was_accepted(spy):
    done = spy("""
timed = cl.CommandQueue(context, properties=cl.command_queue_properties.PROFILING_ENABLE)
kernel = build(MIRROR.replace("out)", "out, int step)").replace("] = cells", "] += step * cells"))
values = np.zeros(64, np.int32)
out = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=values)
kernel.set_args(out, np.int32(1))
gate = cl.UserEvent(context)
event = cl.enqueue_nd_range_kernel(timed, kernel, (64,), (32,), wait_for=[gate])
assert event.command_execution_status > 0 and event.command_queue == timed
gate.set_status(0)
kernel.set_arg(1, np.int32(10))
cl.enqueue_nd_range_kernel(timed, kernel, (64,), (32,))
cl.enqueue_nd_range_kernel(timed, kernel, (64,), (8,))
cl.enqueue_copy(timed, values, out)
assert event.command_type == cl.command_type.NDRANGE_KERNEL and event.profile.end > event.profile.start
print(values.tolist() == [11 * a + 10 * b for a, b in zip(mirrored(), mirrored(group=8))])
""")
    assert (done.stdout, rules_in(done)) == ("True\n", ["launch-repaired"]), done.stderr


def test_folded_kernel_passes_the_checks_and_goes_with_its_program(clarify):
    done = clarify.python(SET_UP + "print(run(cl.Program(context, MIRROR).build().k) == mirrored())",
                          "check", "--leaks", *on_tiny_groups(clarify)[1:])
    assert (done.returncode, done.stdout, rules_in(done)) == (0, "True\n", ["launch-repaired"])


def test_suspicious_code_is_not_reported_again_for_the_folded_copy(clarify):
    source = f"kernel void k(global int* out) {{ {BARRIER} int i = get_global_id(0); if (out[i] = 0) out[i] = 1; }}"
    done = clarify.python(SET_UP + f"run(build({source!r}, '-w'))", "check", *on_tiny_groups(clarify)[1:])
    assert rules_in(done) == ["suspicious-code", "launch-repaired"], done.stderr


def test_each_reason_has_a_report_of_its_own(spy):
    bodies = [f"{BARRIER} goto end; end:;", f"switch (*out) {{ case 0: {BARRIER} }}"] * 2
    done = spy(f"for body in {bodies!r}: run(build('kernel void k(global int* out) {{' + body + '}}'))")
    assert re.findall("cannot help, since .* has a (goto|barrier)", done.stderr) == ["goto", "barrier"]
    assert done.stderr.count("this happened 2 times") == 2


@pytest.mark.parametrize("body, is_doubted", [
    (f"if (get_local_id(0) > 3) return; {BARRIER}", True),
    (f"for (int i = 0; i < 3; ++i) {{ {BARRIER} if (get_local_id(0) > 3) return; }}", True),
    (f"{BARRIER} if (get_local_id(0) > 3) return; *out = 1;", False)])
def test_return_before_a_barrier_points_to_check(clarify, body, is_doubted):
    done = clarify.python(SET_UP + f"run(build('kernel void k(global int* out) {{ {body} }}'))",
                          *on_tiny_groups(clarify))
    assert repairs_in(done) == {"k": "folded"}
    assert bool(re.search("line 1 of the source returns before a barrier.*'clarify check'", done.stderr)) == is_doubted


def test_headers_are_those_of_the_build(spy, tmp_path):
    (tmp_path / "sub").mkdir()
    (tmp_path / "sub/outer.h").write_text('#pragma once\n#include "inner.h"\n#include "../sub/outer.h"\n')
    (tmp_path / "sub/inner.h").write_text("#define SYNC barrier(CLK_LOCAL_MEM_FENCE)\n")
    done = spy(f"""
source = MIRROR.replace("barrier(CLK_LOCAL_MEM_FENCE)", "SYNC")
kernel = build("#define NAME <sub/outer.h>\\n#include NAME\\n" + source, "-I", "{tmp_path}")
open("{tmp_path}/sub/inner.h", "w").write("#define SYNC")
header = cl.Program(context, "#define SYNC barrier(CLK_LOCAL_MEM_FENCE)")
units = [cl.Program(context, '#include "sync.h"\\n' + source).compile(headers=[("sync.h", header)])]
units += [cl.Program(context, text).compile() for text in (
    "void convert_all() {{ barrier(CLK_LOCAL_MEM_FENCE); }}",
    "void convert_all(); kernel void hidden(global int* out) {{ convert_all(); }}")]
linked = cl.link_program(context, units)
print(run(kernel) == mirrored(), run(linked.k) == mirrored(), run(linked.hidden))
""")
    assert done.stdout == "True True -54\n", done.stderr


def test_second_run_is_repaired_though_a_binary_was_cached(clarify, tmp_path):
    code = SET_UP + "print(run(build(MIRROR)) == mirrored())"
    variables = {"PYOPENCL_NO_CACHE": None, "XDG_CACHE_HOME": tmp_path}
    assert clarify.python(code, "run", "--as", TINY, **variables).stdout == "False\n"
    assert list(tmp_path.glob("pyopencl/*/*/binary"))
    assert clarify.python(code, *on_tiny_groups(clarify), **variables).stdout == "True\n"


def test_binary_is_repaired_if_it_was_seen_being_made(spy, tmp_path):
    load = f"""program = cl.Program(context, context.devices, [open("{tmp_path}/bin", "rb").read()])
print(run(program.build().k) == mirrored())"""
    store = f"open('{tmp_path}/bin', 'wb').write(cl.Program(context, MIRROR).build().binaries[0])"
    spy(store, CLARIFY_CACHE_DIR=tmp_path / "a")
    assert spy(load, CLARIFY_CACHE_DIR=tmp_path / "a").stdout == "True\n"
    done = spy(load, CLARIFY_CACHE_DIR=tmp_path / "b")
    assert (done.stdout, rules_in(done)) == ("False\n", ["group-exceeds-kernel-limit"])
    assert "loaded from a binary" in done.stderr and "PYOPENCL_NO_CACHE=1" in done.stderr
    assert "run with --repair" not in done.stderr


@pytest.mark.parametrize("group, way", [(1024, "rebuild"), (2048, "folded")])
def test_nvidia_gets_a_rebuild_where_that_is_enough(spy, group, way):
    sizes = f"size=2048, group={group}"
    done = spy(f"print(run(build(MIRROR.replace('1024', '2048')), {sizes}) == mirrored({sizes}))", mode="registers")
    assert (done.stdout, repairs_in(done)) == ("True\n", {"k": way}), done.stderr


def test_no_repair_follows_a_crash(spy):
    done = spy("""
kernel = build(MIRROR)
out = cl.Buffer(context, 0, 4096)
build("kernel void crash() {}")(queue, (13,), None).wait()
kernel(queue, (1024,), (1024,), out)
""", mode="crashes")
    assert set(rules_in(done)) == {"driver-refused"} and "no longer runs any command" in done.stderr, done.stderr


@pytest.mark.parametrize("attribute, sizes, rule", [
    ("__attribute__((reqd_work_group_size(8, 1, 1)))", "size=64, group=32", "group-differs-from-required"),
    ("", "size=100, group=32", "range-not-multiple-of-group"),
    ("", "size=1 << 20, group=1 << 20", "group-exceeds-device-limit")])
def test_repair_hides_no_mistake(spy, attribute, sizes, rule):
    done = spy(f"print(run(build('kernel {attribute} void k(global int* out) {{}}'), {sizes}))")
    assert (done.stdout, rules_in(done)) == ("-54\n", [rule])


def test_repaired_launch_is_timed_and_captured_as_it_was_asked_for(clarify, spy, tmp_path):
    done = spy("assert run(build(MIRROR)) == run(build(MIRROR)) == mirrored()", "--times", "--capture", tmp_path / "in")
    assert done.returncode == 0 and re.search(r"^ *k +2 ", done.stderr, re.M), done.stderr
    replayed = clarify("replay", min((tmp_path / "in").iterdir()))
    assert replayed.returncode == 0 and "32" in replayed.stdout + replayed.stderr
