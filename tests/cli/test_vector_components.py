"""An access to some components of a vector in memory leaves the others to the work-items that own them."""
import pytest
from conftest import rules_in

# Each body leaves i + 1 in word i of `a`, and four neighbours share each vector.
OWN_COMPONENTS = [
    "a[v][c] = i + 1;",
    "EACH(a[v], = i + 1)",
    "EACH(a[v], += i) EACH(a[v], ++)",
    "a[v][c] = i; a[v][c] = a[v][c] + 1;",
    "if (c == 0) a[v].lo = (int2)(i + 1, i + 2); if (c == 2) a[v].hi += (int2)(i + 1, i + 2);",
    "if (c == 0) a[v].even = (int2)(i + 1, i + 3); if (c == 1) a[v].wy = (int2)(i + 3, i + 1);",
    "if (c == 0) a[v].xyz = i + (int3)(1, 2, 3); if (c == 3) a[v].s23.y = i + 1;",
    "if (c == 0) a[v].x = i + 1; if (c == 1) a[v].yzw = ((int4)(a[v].yzw, 0) + i + (int4)(1, 2, 3, 4)).xyz;",
    "if (c < 3) ((global int3*)a)[v][c] = ((global int3*)a)[v][c] + i + 1; else ((global int*)a)[i] = i + 1;",
    "if (c < 2) ((global int3*)a)[v][c] = i + 1; else if (c == 2) ((global int3*)a)[v].hi = (int2)(i + 1, -1);"
    "else ((global int*)a)[i] = i + 1;",
    "if (c % 2) a[v].odd[c / 2] = i + 1; else (a + v)->even[c / 2] += i + 1;",
    "if (c < 2) (a[v].wzyx.hi)[1 - c] = i + 1; else a[v].hi[c - 2] = a[v].wz[3 - c] + i + 1;",
    "int4 own = 0; own.wzyx[3 - c] = i + 1; a[v][c] = own[c];",
    "((global int16*)a)[i / 16][i % 16] = i + 1;",
    "((global uchar16*)a)[v][4 * c] = i + 1;",
    "EACH(((global Pair*)a)[v / 2].both[v % 2], = i + 1)",
    "put(a + v, c, i + 1);",
    "int4* p = a + v; EACH(*p, += i + 1)",
    "volatile global int4* p = a + v; EACH(*p, += i + 1)",
    "local int4 l[16]; l[v][c] = i; EACH(l[v], ++) ((global int*)a)[i] = l[v][c];",
    "local int4 l[16]; put(l + v, c, i + 1); barrier(CLK_LOCAL_MEM_FENCE); if (c == 0) a[v] = l[v];",
    "local int4 one; if (i < 4) EACH(one, = i + 1) barrier(CLK_LOCAL_MEM_FENCE); a[v][c] = 4 * v + one[c];",
    "EACH(table[v], = i + 1) barrier(CLK_GLOBAL_MEM_FENCE); if (c == 0) a[v] = table[v];",
    "int4 own = 0; put(&own, c, i + 1); a[v][c] = own.x + own.y + own.z + own.w;",
]

LAUNCH = '''
for body in {bodies!r}:
    a = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=np.zeros(64, np.int32))
    cl.Program(context, """#define EACH(to, how) switch (c) {{ \\\\
          case 0: (to).x how; break; case 1: (to).y how; break; case 2: (to).z how; break; default: (to).w how; }}
        typedef struct {{ int4 both[2]; }} Pair;
        global int4 table[16];
        void put(int4* to, int c, int value) {{ (*to)[c] = value; }}
        kernel void k(global int4* a) {{ int i = get_global_id(0), v = i / 4, c = i % 4;
        """ + body + "}}").build("-w -cl-std=CL3.0").k(queue, (64,), (64,), a)
    words = np.empty(64, np.int32)
    cl.enqueue_copy(queue, words, a)
    if not np.array_equal(words, np.arange(64) + 1):
        print("wrong:", body)
'''


@pytest.mark.parametrize("verb, lanes", [("run", None), ("run", 8), ("check", None)])
def test_neighbours_keep_their_components(clarify, verb, lanes):
    done = clarify.python(LAUNCH.format(bodies=OWN_COMPONENTS), verb, CLARIFY_LANES=lanes)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


@pytest.mark.parametrize("body, rule, words", [
    ("a[v].y = i;", "data-race", "writes 4 bytes at offset 4, which is index 0"),
    ("if (c == 0) a[v].xy = i; if (c == 1) a[v].yz = i;", "data-race", "writes 8 bytes"),
    ("if (c == 0) a[v].w = i; if (c == 1) a[v].x = a[v][c + 2];", "data-race", "argument 'a'"),
    ("local int4 l[16]; if (c == 0) { l[v].x = 1; a[v].x = l[v].y + 1; }", "uninitialised-value", "variable 'l'"),
    ("if (c == 0) a[v + 1].z = 1;", "out-of-bounds", "one too high"),
    ("if (i == 0) ((global int4*)((global int*)a + 1))->x = 1;", "misaligned-access", "a multiple of 16"),
])
def test_faults_on_one_component_are_found(clarify, body, rule, words):
    done = clarify.python(LAUNCH.format(bodies=[body]), "check")
    assert rules_in(done) == [rule] and words in done.stderr, done.stderr
