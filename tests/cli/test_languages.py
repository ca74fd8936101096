"""C++ for OpenCL and float atomics under the checker and the debugger, and on devices that lack them."""
import re

import pytest
from conftest import POCL, rules_in

# Each program prints its number to stderr first, so that one process can run many. `a` holds 0, 1, 2 and so on.
LAUNCH = """
import os, warnings
warnings.simplefilter("ignore")
for number, source in enumerate({sources!r}):
    os.write(2, b"case %d\\n" % number)
    a = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=np.arange(128, dtype=np.int32))
    program = cl.Program(context, source).build("-cl-std=CLC++2021")
    for _ in range(2):
        program.k(queue, (128,), (64,), a)
    queue.finish()
os.write(2, b"case 0\\n")
"""
FLOATS = "auto f = (global atomic_float*)a;"


def kernel(body, before=""):
    return f"{before}\nkernel void k(global int* a) {{\nint g = get_global_id(0), i = get_local_id(0);\n{body}\n}}"


def said_of_each(clarify, sources):
    done = clarify.python(LAUNCH.format(sources=sources), "check")
    parts = re.split(r"case \d+\n", done.stderr)[1:-1]
    assert len(parts) == len(sources), done.stderr
    return parts


WRONG = [
    (kernel("Span<int> s{a}; s[g + 1] = 1;",
            "template <class T> struct Span { global T* p; global T& operator[](int n) const { return p[n]; } };"),
     "out-of-bounds", "s[g + 1] = 1;"),
    (kernel("auto put = [&](auto n) {\na[n + 128] = 1; };\nput(g);"), "out-of-bounds", "| a[n + 128] = 1;"),
    (kernel("local int tile[64]; tile[i + 1] = g;"), "out-of-bounds", "local variable 'tile'"),
    (kernel("a[g] = n::table[g];", "namespace n { constant int table[2] = {1, 2}; }"), "out-of-bounds", "'n::table'"),
    (kernel("a[g] = next(g);", "int next(int n) { static int steps[2]; return steps[n]; }"),
     "out-of-bounds", "variable 'steps'"),
    (kernel("Box b; a[g] = b.at(i % 5);",
            "class Box { int cells[4] = {}; int count = 0; public: int at(int n) { return cells[n]; } };"),
     "index-leaves-member", "'cells'"),
    (kernel("Full p[2]; p[g % 2].x = 1; if (p[g % 2].y) a[g] = 1;",
            "class Base { public: static constexpr int size = 2; int x, y; }; struct Full : Base {};"),
     "uninitialised-value", ".y"),
    (kernel("a[g] = ++counter().n;", "struct C { int n; C(int v) : n(v) {} };"
            "int one() { return 1; } C& counter() { static C c(one()); return c; }"), "data-race", "variable 'c'"),
    (kernel(FLOATS + "atomic_fetch_add(f, 1.f); if (g == 5) a[1] = a[0];"), "data-race", "atomically"),
    (kernel("local atomic_float sum; atomic_fetch_max(&sum, 1.f);"), "uninitialised-value", "'sum'"),
    (kernel(FLOATS + "atomic_fetch_sub(f + g + 1, 1.f);"), "out-of-bounds", "argument 'a'"),
    ("""class Point { public: float x, y; };
        kernel void k(global Point* a) { Point p = a[get_local_id(0)]; if (p.x * p.y > 1) printf("large"); }""",
     "buffer-element-type", "as Point"),
    (kernel("a[g] = n::S<int>().f(g);",
            "namespace n { template <class T> struct S { T f(T x) { if (x = 0) x++; return x; } }; }"),
     "suspicious-code", "write =="),
    (kernel("a[g] = [](int x) { if (x >= 0) return 1; }(g);"), "missing-return", "a lambda can end"),
    (kernel("a[g] = S().c;", "struct S { char c; S() : c(300) {} };"), "constant-out-of-range", "300"),
    (kernel("if (g < 0) a[g] = pick(g);", "int& pick(int x) { return x; }"), "suspicious-code", "a reference to"),
    (kernel('if (g < 0) [](auto x) { printf("%td", x); }(g);'), "printf-format", "write %d"),
]

VALID = [
    kernel("a[g] = fit<int>(g) + fit<long>(g) + fit<float>(g);", """
        template <class T> T fit(int x) {
          T half_ = 0.5;
          if constexpr (sizeof(T) == 8) return (T(x) << 40) >> 40;
          else if (sizeof(T) > 8) return 1 << 40;
          else return x + half_;
        }
        template <class T> T unused(T x) { if (x = 1) return T::value << 40; }"""),
    kernel("int x = g; a[g] = *address(x) + same(x) + [&]() -> int& { return x; }() + S{1}.get();",
           "int* address(int& x) { return &x; } int& same(int& x) { return x; }"
           "struct S { int v; const int& get() const { return v; } };"),
    kernel("V u{1, 2}, w; w = u; V two[2] = {u, w}; for (auto& e : two) e += w; a[g] = two[g % 2][1] + (u == w);", """
        struct Empty {};
        struct V : Empty {
          int v[2]; Empty tag;
          V() = default;
          V(int x, int y) : v{x, y} {}
          V& operator+=(const V& o) { v[0] += o.v[0]; v[1] += o.v[1]; return *this; }
          int operator[](int n) const { return v[n]; }
          friend bool operator==(V x, V y) { return x.v[0] == y.v[0]; }
        };"""),
    kernel("a[g] = all<1, 2>(g) + Fact<5>::value + (int)Kind::b + twice([](auto x) { return x; }, g) + size(t);", """
        template <int... N> int all(int x) { int s = 0; ((s += N * x), ...); return s + ((x > N) && ...); }
        template <int N> struct Fact { static constexpr int value = N * Fact<N - 1>::value; };
        template <> struct Fact<0> { static constexpr int value = 1; };
        enum class Kind : char { a, b };
        template <class F> auto twice(F f, int x) { if (auto y = f(x); y) return f(y); return 0; }
        constant int t[3] = {};
        template <class T, int N> int size(T (&x)[N]) { return sizeof(x) / sizeof(T); }"""),
    kernel("a[g] = table().cells[g % 4] + early.cells[1];", """
        struct Table { int cells[4]; Table(int n) { for (int& cell : cells) cell = n++; } };
        Table early(3);
        const Table& table() { static Table late(early.cells[2]); return late; }"""),
    kernel('if (g < 0) printf("%zu %td %d", sizeof g, &a[g] - a, S()());',
           "struct S { uint operator()() { return 1; } };"),
    kernel(FLOATS + """local atomic_float sum;
        if (i == 0) atomic_init(&sum, 0.f);
        barrier(CLK_LOCAL_MEM_FENCE);
        atomic_fetch_add_explicit(&sum, 1.f, memory_order_relaxed, memory_scope_work_group);
        barrier(CLK_LOCAL_MEM_FENCE);
        atomic_fetch_sub(f, atomic_load(&sum)); atomic_fetch_min(f + 1 + g % 3, -1.f * g);"""),
]


def test_mistakes_are_reported_in_the_terms_of_the_source(clarify):
    said = said_of_each(clarify, [source for source, _, _ in WRONG])
    missed = [(source, text) for (source, rule, expected), text in zip(WRONG, said)
              if re.findall(r"^\w+\[([\w-]+)\]", text, re.M) != [rule] or expected not in text or "_Z" in text]
    assert missed == []


def test_valid_code_is_left_alone(clarify):
    assert said_of_each(clarify, VALID) == [""] * len(VALID)


def test_debugger_knows_methods_by_their_names(clarify):
    commands = ["break grid::Row<int>::sum", "continue", "backtrace 2", "print *this", "print extra", "continue"]
    done = clarify.python("""
        source = '''namespace grid {
        template <class T> struct Row {
          T first, second;
          T sum(const T& extra) const {
            return first + second + extra; }
        };
        kernel void k(global int* a) {
          int g = get_global_id(0);
          a[g] = Row<int>{g, 2}.sum(5);
        } }'''
        cl.Program(context, source).build("-cl-std=CLC++").k(queue, (8,), None, cl.Buffer(context, 0, 32))
        queue.finish()
        """, "debug", "--kernel", "k", "--item", 3, *[word for command in commands for word in ("--ex", command)])
    output = done.stdout + done.stderr
    assert re.search(r"#0 +grid::Row<int>::sum \(.*\s+at .*script.py:8\n#1 .* grid::k \(", output), output
    assert "$1 = {first = 3, second = 2}" in output and re.search(r"\$2 = .*: 5\n", output), output


# Another driver is asked whether it takes C++, so there the build itself fails.
@pytest.mark.parametrize("words, codes", [(["--as", "nvidia-h100"], "-43 -43"), (["--driver", POCL], "-11 -43")])
def test_a_device_that_lacks_a_language_says_so(clarify, words, codes):
    done = clarify.python("""
        other = cl.Context([d for d in context.devices if not d.name.startswith("Clarify CPU")])
        for language in "CLC++2021", "CL3.1":
            try:
                cl.Program(other, "kernel void k() {}").build("-cl-std=" + language)
            except cl.Error as error:
                print(error.code)
        """, "run", *words)
    assert (done.stdout.split(), set(rules_in(done))) == (codes.split(), {"bad-build-option"}), done.stderr
    assert "lists cl_ext_cxx_for_opencl" in done.stderr and "build with -cl-std=CL3.0" in done.stderr


def test_lanes_of_one_vector_do_not_wait_for_each_other_at_a_static_local(clarify):
    source = kernel("a[g] = once();", "int calls; int once() { static int value = ++calls; return value; }")
    done = clarify.python(f"""
        values = np.zeros(128, np.int32)
        a = cl.Buffer(context, 0, values.nbytes)
        cl.Program(context, {source!r}).build("-cl-std=CLC++").k(queue, (128,), (64,), a)
        cl.enqueue_copy(queue, values, a)
        print(set(values.tolist()))
        """, "run", "--timeout", 20, CLARIFY_LANES=16)
    assert done.stdout == "{1}\n", done.stderr
