"""Another driver's compiler may see other code in a source than Clarify's does."""
import pytest
from conftest import POCL, rules_in
from test_bridge import SET_UP, spy  # noqa: F401 (fixtures)

# PoCL defines __linux__ and a macro for its processor, and Clarify does not.
HIDDEN_WRITES = [
    "#ifdef __linux__\n*a = 7;\n#endif",
    "#ifndef __linux__\nreturn;\n#endif\n*a = 7;",
    "#if 0\n#elif defined(__linux__) && \\\n  !defined(NEVER) /* a\ncomment */ && ONE\n*a = 7;\n#endif",
    "#if __x86_64__ || __aarch64__\n*a = 7;\n#endif",
    "#define JOIN(x, y) x##y\n#if JOIN(__lin, ux__)\n*a = 7;\n#endif",
    "#if ALIAS\n*a = 7;\n#endif",
    "#if __has_builtin(__builtin_ia32_pause) || __has_builtin(__builtin_arm_yield)\n*a = 7;\n#endif",
    "if (__has_builtin(__builtin_ia32_pause) || __has_builtin(__builtin_arm_yield)) *a = 7;",
    "if (__clang_major__ != 19) *a = 7;",
    "#ifdef __linux__\n#define TARGET a\n#else\n#define TARGET b\n#endif\n*TARGET = 7;",
    '#include "hidden.h"',
    "#define PASTE(x) STORE_##x\n#define CHOOSE(x) PASTE(x)\n#define STORE_1 *a = 7\n#define STORE___linux__\n"
    "CHOOSE(ALIAS);",
    "#define QUOTE(x) #x\n#define TEXT(x) QUOTE(x)\nif (sizeof TEXT(__linux__) == 2) *a = 7;",
    '#define X __linux__\n#pragma push_macro("X")\n#undef X\n#pragma pop_macro("X")\n#if X\n*a = 7;\n#endif',
    "#if __LINE__ == 2 && defined __linux__\n*a = 7;\n#endif",
    "*b = __COUNTER__;\n#if __COUNTER__ == 1 && defined __linux__\n*a = 7;\n#endif",
]


def test_write_that_only_the_driver_sees_reaches_the_host(clarify, tmp_path):
    (tmp_path / "hidden.h").write_text(HIDDEN_WRITES[0])
    done = clarify.python(SET_UP + f"""
for body in {HIDDEN_WRITES!r}:
    a, source = buffer(1), "kernel void k(global int* a, global int* b) {{\\n" + body + "\\n}}"
    build(source, "-w", "-DONE", "-DALIAS=__linux__", "-I{tmp_path}").k(queue, (1,), None, a, buffer(1)).wait()
    if read(a, cpu)[0] != 7:
        print(body)
""", "run", "--driver", POCL)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


def test_arguments_stay_read_only_where_both_compilers_agree(spy):  # noqa: F811
    done = spy("""
kernel = build('''#ifndef GUARD
#define GUARD
#ifdef __linux__
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#if defined(DEBUG) || !defined(cl_khr_fp64) || SIZE > 4
#error
#endif
#define JOIN(x, y) x##y
kernel void k(global int* to, global int* from) { *to = JOIN(fr, om)[1] + (int)M_PI_F * (CL_VERSION_1_2 == 120); }
#endif''', "-w", "-DSIZE=2").k
to, source = buffer(1), buffer(2)
kernel(queue, (1,), None, to, source).wait()
print(read(to, cpu), read(source, cpu))
""")
    assert done.stdout.endswith("[4] [0 1]\n") and done.stdout.count("spy: read") == 1, done.stdout + done.stderr


def test_parameter_has_the_size_that_the_driver_sees(clarify):
    done = clarify.python(SET_UP + """
out = buffer(1)
cl.Program(context, '''#ifdef __linux__
typedef long Number;
#else
typedef int Number;
#endif
kernel void k(global int* out, Number n) { *out = (long)n >> 32; }''').build(devices=context.devices[:1]).k(
    queue, (1,), None, out, np.int64(5 << 32))
print(read(out))
""", "run", "--driver", POCL)
    assert (done.stdout, done.stderr) == ("[5]\n", "")


@pytest.mark.parametrize("macro, is_repaired", [("__linux__", False), ("NOBODY_DEFINES_THIS", True)])
def test_repair_needs_both_compilers_to_agree(spy, macro, is_repaired):  # noqa: F811
    done = spy(f"""
build('''kernel void k(global int* out) {{
  out[get_global_id(0)] = 1;
#ifdef {macro}
  barrier(CLK_GLOBAL_MEM_FENCE);
  if (get_local_id(0) == 0) out[0] = out[1023];
#endif
}}''').k(queue, (1024,), (1024,), buffer(1024)).wait()
""", "--repair", mode="strict")
    assert rules_in(done) == ["launch-repaired" if is_repaired else "group-exceeds-kernel-limit"]
    assert ("in smaller groups" if is_repaired else "does not see the same program") in done.stderr
