"""Mistakes in how source is handed over, and code that compiles but is probably wrong."""
import json
import re

import pytest
from conftest import POCL, rules_in

# Each case prints its number to stderr first, so that one process can run many.
HAND_OVER = """
import ctypes as c, os
api = c.CDLL("libOpenCL.so.1")
api.clCreateProgramWithSource.restype = c.c_void_p
for number, (strings, lengths, options) in enumerate({cases!r}):
    os.write(2, b"case %d\\n" % number)
    count = len(strings)
    texts, sizes = (c.c_char_p * count)(*strings), lengths and (c.c_size_t * count)(*lengths)
    program = c.c_void_p(api.clCreateProgramWithSource(c.c_void_p(context.int_ptr), count, texts, sizes, None))
    if api.clBuildProgram(program, 0, None, options, None, None) == 0:
        api.clCreateKernel(program, b"k", None)
"""
K = b"kernel void k(global int* a) { *a = 1; }"
LINES = b"kernel void k(global int* a) {\n  *a = 1;\n}\n"


def said_of_each(clarify, cases, *words, **variables):
    done = clarify.python(HAND_OVER.format(cases=cases), *words, **variables)
    parts = re.split(r"case \d+\n", done.stderr)[1:]
    assert len(parts) == len(cases), done.stderr
    return parts


def case(*strings, lengths=None, options=b""):
    return list(strings), lengths, options


BADLY_HANDED = [
    (case(LINES + b"\xa0\x1c\xe3\x91\xfe\x7f"), "needs a NUL as its terminator"),
    (case(LINES + b"\xcd" * 30 + b"\xfd" * 4), "leftovers"),
    (case(LINES + b"U"), "terminator"),
    (case(LINES + b"!"), "terminator"),
    (case(LINES + b"id(0)] = 2; }"), "terminator"),
    (case(b"int f(void) { return 1; }\n\x01\x90\xfe", LINES), "strings[0] goes on"),
    (case(LINES + b"\xfe\x7f\x01", lengths=[len(LINES) + 3]), f"only {len(LINES)} bytes"),
    (case(LINES + b"\0old text", lengths=[len(LINES) + 9]), f"the NUL comes after {len(LINES)} bytes"),
    (case(LINES, lengths=[8]), "the size of a pointer"),
    (case(b"// Sets a cell.\n" + LINES, lengths=[8]), "the size of a pointer"),
    (case(K, lengths=[len(K) - 1]), "pass its whole length"),
    (case(LINES[:36]), "first NUL after 36 bytes"),
    (case(b"// Sets a cell.", K), "strings[0] has no line end"),
    (case(b"kernel void k(global int* a) {", b"  *a = 1;  // one", b"}"), "swallows strings[2]"),
    (case(b"#define N 4", b"kernel void k(global int* a) {", b"*a = N;", b"}"), "#define directive swallows"),
    (case(b"#pragma OPENCL EXTENSION cl_khr_fp64 : enable", K), "#pragma directive swallows"),
    (case(b" // Sets a cell." + K), "a line end seems to be missing"),
    (case(b"// Sets a cell." + LINES), "a line end seems to be missing"),
    (case(b"  #define N 4" + K), "a line end seems to be missing"),
    (case(b'#include "missing.h"' + K), "#include directive swallows"),
    (case(b"kernel void k(global int* a) {  // one  *a = 1;}"), "getline"),
    (case(b"kernel void k(global float* a) { float g = GAIN; *a = g; }", options=b"-DGAIN=0,75"), "decimal comma"),
    (case(b"kernel void k(global float* a) { *a = GAIN; }", options=b"-D GAIN=0,75f"), "GAIN=0,75f"),
    (case(b"kernel void k(global float* a) { *a = fmax(*a, LOW); }", options=b"-DLOW=0,5"), "LOW=0,5"),
]

ORDINARY_ERRORS = [
    case(LINES + b"}\n"),
    case(LINES[:-2]),
    case(K[:-1]),
    case(LINES + b"constant int x = 1\n"),
    case(b"kernel void k(global int* a) {\n  *a =\xa01;\n}\n"),
    case("kernel void k(global int* a) {\n  *a = 2 \u2013 1;\n}\n".encode()),
    case(b"// caf\xe9\nkernel void k(global int* a) {\n  *a = b;\n}\n"),
    case(b"kernel void k(global int* a) {\n  *a = 1; }\n  a[1] = 2;\n  a[2] = 3;\n}\n"),
    case(b"#define N ", b"4", b"\n", b"kernel void k(global int* a) { *a = b; }"),
    case(b"#define MAKE(T) kernel void j(global T* a) { *a = 1; }\nkernel void k(global int* a) { *a = c; }\n"),
    case(b"int f(void);\n// kernel void k(global int* a) { *a = 1; }\n"),
    case(b"// Once this was kernel void j(global int* a)\nkernel void k(global int* a) { *a = d; }\n"),
    case(b"/// kernel void j(global int* a) {\nkernel void k(global int* a) { *a = e; }\n"),
    case(b"// Old: kernel void j(global int* a) { }\n\nkernel void k(global int* a) {\n  *a = f;\n}\n"),
    case(b"kernel void k(global int* a) { *a = g; }\0", lengths=[41]),
    case(b"kernel void k(global int* a) { int d[] = {DIMS}; *a = b; }", options=b"-DDIMS=3,4"),
]


def test_badly_handed_text_is_explained_without_check(clarify):
    said = said_of_each(clarify, [given for given, _ in BADLY_HANDED], "run")
    assert [(given, text) for (given, expected), text in zip(BADLY_HANDED, said) if expected not in text] == []


def test_explain_says_the_same_on_another_driver(clarify):
    cases = [BADLY_HANDED[0], BADLY_HANDED[12]]
    said = said_of_each(clarify, [given for given, _ in cases], "explain", OCL_ICD_VENDORS=POCL)
    assert all(expected in text for (_, expected), text in zip(cases, said)), said


def test_ordinary_errors_get_no_guess(clarify):
    said = said_of_each(clarify, ORDINARY_ERRORS, "run")
    assert all(text.startswith("error[") for text in said), said
    assert [text for text in said if re.search(r"strings\[|lengths\[|swallows|decimal", text)] == []


def body(text, options="", before=""):
    source = f"{before}\nkernel void k(global int* a, global float* f, global float4* v, int n, long w) {{\n{text}\n}}"
    return case(source.encode(), options=options.encode())


SUSPECT = [
    (body("*f = *f * (GAIN);", "-DGAIN=0,750000"), "decimal-comma", "0,750000 in macro GAIN"),
    (body("*f = *f * GAIN;", "-DGAIN=0,75"), "decimal-comma", "write 0.75"),
    (body("f[1] = SCALED(*f);", "-w -DG=-1,5", "#define SCALED(x) ((x) * G)"), "decimal-comma", "in macro G "),
    (body("f[2] = TWICE(G);", "-DG=2,5", "#define TWICE(x) (2 * (x))"), "decimal-comma", "in macro G "),
    (body("*f += 2,5;"), "decimal-comma", "| *f += 2,5;"),
    (body("float t[] = {A, B}; *f = t[n];", "-DA=0,25 -DB=1"), "decimal-comma", "two values"),
    (body("*f = t[n];", before="constant float t[] = {1,500000, 2};"), "decimal-comma", "1,500000"),
    (body("int best = -INFINITY; *a = best;"), "constant-out-of-range", "least int is -2147483648"),
    (body("*a = (int)FLT_MAX;", "-w"), "constant-out-of-range", "greatest int"),
    (body("*a = (uint)-1.0f;"), "constant-out-of-range", "range of uint"),
    (body("int step = 0.5f; *a = step;"), "constant-out-of-range", "becomes 0"),
    (body("uchar c = 300; *a = c;"), "constant-out-of-range", "becomes 44"),
    (body("*a = w / (4096 * 1024 * 1024);"), "constant-out-of-range", "should be 4294967296"),
    (body("*a = INT_MAX + 1;"), "constant-out-of-range", "overflows int"),
    (body("*a = w & (1 << 40);"), "constant-out-of-range", "shifts by 8"),
    (body("*a = (n * n) >> 32;"), "constant-out-of-range", "shifts by 0"),
    (body('printf("%v4f", *v);'), "printf-format", "write %v4hlf"),
    (body('printf("%.2f", *v);', "-w"), "printf-format", "write %.2v4hlf"),
    (body('printf("%d", *f);'), "printf-format", "write %f"),
    (body('printf("%f", n);'), "printf-format", "write %d"),
    (body('printf("%d", w);'), "printf-format", "write %ld"),
    (body('printf("%s", n);'), "printf-format", "%s does not suit int"),
    (body('printf("%d %d", n);'), "printf-format", "no argument"),
    (body('printf("%d", n, n);'), "printf-format", "more arguments"),
    (body('printf("100%");'), "printf-format", "%%"),
    (body("*a = s(n);", "-w", "int s(int x) { if (x > 0) return 1; if (x < 0) return -1; }"), "missing-return", "'s'"),
    (body("*a = t(n);", before="int t(int x) { x *= 2; }"), "missing-return", "'t'"),
    (body("if (n = 0) *a = 1;"), "suspicious-code", "write =="),
    (body("if (a[0] = a[1]) *f = 1;"), "suspicious-code", "write =="),
    (body("*a == 1;"), "suspicious-code", "thrown away"),
    (body("if (n < 4);\n  *a = 1;"), "suspicious-code", "semicolon"),
    (body("int i; for (i = 0; i < 4; ++i); { a[i] = 1; }"), "suspicious-code", "'for'"),
    (body("*v = (1.f, 2.f, 3.f, 4.f);"), "suspicious-code", "(float4)(a, b, ...)"),
    (body("*f = a[n, 1];"), "suspicious-code", "a[i][j]"),
    (body("*f = pow(*f, 1 / 3);"), "suspicious-code", "1.0f / 3"),
    (body("if (0 < n < 4) *a = 1;"), "suspicious-code", "&&"),
    (body("if (n & 1 == 0) *a = 1;"), "suspicious-code", "(a & b) == c"),
    (body("int t[4]; *a = s(t);", before="int s(int t[4]) { return sizeof(t); }"), "suspicious-code", "pointer"),
    (body("*a = *p();", before="int* p(void) { int t[2] = {1}; return t; }"), "suspicious-code", "'t'"),
    (case(b"kernel void k(global int* a) { // Clear it.", b"*a = 0;\n", b"}"), "swallowed-code", "strings[1]"),
]

FINE = [
    body("int d[] = {DIMS}; *v = (float4)(RANGE, RANGE); *a = d[n] + clamp(n, RANGE);", "-DDIMS=3,4 -DRANGE=0,255"),
    body("float t[] = {0,1,2,100000,3}, u[][2] = {{0,1}, {1,0}}; *f = t[n] + u[n][n];"),
    body("for (int i = 0,j = 1; i < j; ++i,--j) a[i] = (++n,2); *v = (n++, 1.f); *a = a[(void)0, 1];"),
    body("uint all = -1; uchar m = ~0x80, c = 255; char d = 0xff; *a = all + m + c + d + (uchar)300 + 0x80000000;"),
    body("*a = (1 << 31) - 1; a[1] = 65536u * 65536u; a[2] = (1L << 40) >> 32;"),
    body("a[3] = (int)2.5f; int z = 1e6; a[4] = z;"),
    body("*a = ROTATE(n, 0) + ROTATE(n, 32);", before="#define ROTATE(x, c) ((x) << (c) | (x) >> (32 - (c)))"),
    body("if (sizeof n > 4) *a = n >> 40; a[1] = sizeof n == 8 ? 1 << 40 : 0; if (1) return; *a = INFINITY;"),
    body("switch (MODE) { case 0: *a = FLT_MAX; break; default: *f = FLT_MAX; }", "-DMODE=1"),
    body("*a = 1;", before="int unused(int x) { if (x = 1) return 1 << 40; }"),
    body('printf("%d %u %x %c %5.2f %lf %ld %lu %s %p %% %hhd", n, n, n, n, *f, *f, w, w, "t", a, n);'),
    body('printf("%v4hlf %#v2hhx %v2ld %d %zu", *v, (uchar2)1, (long2)1, get_global_id(0) + 1, sizeof n);'),
    body("g(a); *a = s(n) + l(n) + e(n);", before="""int g(global int* a) { *a = 1; }
         int s(int x) { switch (x & 1) { case 0: return 1; case 1: return 2; } }
         int l(int x) { for (;;) if (++x > 9) return x; }
         int e(int x) { if (x) return 1; else return 2; }"""),
    body("if ((n = 1)) *a = 1; while (n = a[n]) ++*f; if (n = atomic_inc(a)) *f = 1; *a = ({ n == 1; });"),
    body("if (n) LOG(n); while (a[n++]); for (; a[n]; ++n);\n*a = n; if (n); else *a = 1;", before="#define LOG(x)"),
    body("*f = N / 16 + 4 / 2; f[1] = n / 2; *a = 1 / 2; if (n > 0 & n < 4 | n == 9) *a = (n < 1) < 1;", "-DN=8"),
    case(b"// Made by ", b"a tool", b"\n#define BODY ", b"*a = 1;", b"\nkernel void k(global int* a) { BODY }"),
    case(b"kernel void k(global int* a) {\n", b"//", b"*a = 1;\n", b"}"),
]


def test_suspect_code_gets_one_warning(clarify):
    said = said_of_each(clarify, [given for given, _, _ in SUSPECT], "check")
    wrong = [(given, text) for (given, rule, expected), text in zip(SUSPECT, said)
             if re.findall(r"^\w+\[([\w-]+)\]", text, re.M) != [rule] or expected not in text]
    assert wrong == []


def test_code_that_comes_close_is_left_alone(clarify):
    assert "".join(said_of_each(clarify, FINE, "check")) == ""


@pytest.mark.parametrize("words, expected", [
    ("run", []),
    ("check --checks host", ["suspicious-code"]),
    ("check --checks numbers", ["constant-out-of-range"]),
    ("check --checks bounds,races", []),
])
def test_chosen_checks_decide_what_is_said(clarify, words, expected):
    done = clarify.python(HAND_OVER.format(cases=[body("if (n = 0) *a = INFINITY;")]), *words.split())
    assert (rules_in(done), done.returncode) == (expected, 0)


def test_a_place_is_told_once_also_from_the_cache_and_the_log_stays(clarify, tmp_path):
    code = """
        import warnings
        warnings.simplefilter("ignore")
        source = "kernel void k(global int* a) { if (*a = N) a[1] = 1; }"
        for options in "-DN=1", "-DN=2 -w", "-DN=1":
            program = cl.Program(context, source).build(options)
            print(program.get_build_info(context.devices[0], cl.program_build_info.LOG))
        """
    report = tmp_path / "report.jsonl"
    plain = clarify.python(code, CLARIFY_CACHE_DIR=tmp_path / "cache")
    for _ in range(2):
        done = clarify.python(code, "check", "--report", report, CLARIFY_CACHE_DIR=tmp_path / "cache")
        assert (rules_in(done), done.stdout) == (["suspicious-code"], plain.stdout)
        assert json.loads(report.read_text())["kernel"] == "k"


def test_a_program_from_a_binary_is_warned_of_too(clarify, tmp_path):
    binary = tmp_path / "program.bin"
    clarify.python(f"""
        program = cl.Program(context, "kernel void k(global int* a) {{ *a = INFINITY; }}").build("-w")
        open({str(binary)!r}, "wb").write(program.binaries[0])
        """)
    load = f"cl.Program(context, context.devices, [open({str(binary)!r}, 'rb').read()]).build()"
    done = clarify.python(load, "check")
    assert rules_in(done) == ["constant-out-of-range"]
