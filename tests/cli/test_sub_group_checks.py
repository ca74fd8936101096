"""The checks of sub-group functions, of lockstep and of memory scopes, and valid kernels that come close."""
import re

import pytest
from conftest import rules_in

# `a` holds 0, 1, 2 and so on, `flags` holds zeros, and nothing has written `fresh`. The last sub-group of a group of 40
# has 8 work-items.
LAUNCH = """
for text in {texts!r}:
    source = '''kernel void k(global int* a, global int* flags, global int* fresh, global int* out, local int* l) {{
        int g = get_global_id(0), i = get_local_id(0), x = a[g];\\n''' + text + "}}"
    out = np.zeros(256, np.int32)
    arguments = [cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=values)
                 for values in (np.arange(256, dtype=np.int32), out, out)]
    arguments.insert(2, cl.Buffer(context, 0, 1024))
    kernel = cl.Program(context, source).build("-w {options}").k
    kernel(queue, (2 * {group}[0], *{group}[1:]), {group}, *arguments, cl.LocalMemory(512))
    cl.enqueue_copy(queue, out, arguments[3])
    print("out", *out[:2])
"""
LANE = "int lane = get_sub_group_local_id(), n = get_sub_group_size();"
WORDS = "global uint* words = (global uint*)a + 16 * (g / 16);"
LOCAL = "barrier(CLK_LOCAL_MEM_FENCE);"


def launch(clarify, texts, *words, group=(64,), options="-cl-std=CL3.0"):
    return clarify.python(LAUNCH.format(texts=list(texts), group=group, options=options), *words)


def handover(receiver, release, acquire, flag=0, sender=0, data="fresh[0] = 5;", use="out[0] = fresh[0];"):
    at = f"(global atomic_int*)flags + {flag}"
    store = f"atomic_store_explicit({at}, 1, memory_order_release, memory_scope_{release});"
    wait = f"while (!atomic_load_explicit({at}, memory_order_acquire, memory_scope_{acquire}));"
    return f"if (g == {sender}) {{ {data} {store} }} if (g == {receiver}) {{ {wait} {use} }}"


def counter(scope, place="flags"):
    return f"atomic_fetch_add_explicit((atomic_int*)({place}), 1, memory_order_relaxed, memory_scope_{scope});"


def search(start, step):
    """Each step takes `v` and `w` from a lane that the upper work-items do not have."""
    return f"""{LANE} {start} for (int d = 8; d; d /= 2) {{
        int v = sub_group_shuffle_down(best.x, d), w = sub_group_shuffle_down(best.y, d); {step} }}"""


SEARCHES = [
    search("int2 best = (int2)(x, g);", "if (v < best.x || (v == best.x && w < best.y)) { best.x = v; best.y = w; }"),
    search("struct P { int x, y; } best = {x, g};", "struct P p = {v, w}; best = p.x < best.x ? p : best;"),
    search("struct P { int x, y; } best = {x, g};", "struct P p = {v, w}; best = *(v < best.x ? &p : &best);"),
    search("int2 best = (int2)(x, g); int* p = (int*)&best;", "if (v < p[0]) { p[0] = v; p[1] = w; }"),
    search("int2 best = (int2)(x, 1);", "if (v > best.x) best = (int2)(v, best.y * exp(best.x - v + 0.f) + w);"
                                        "else if (lane < 99 && w) best.y += v / (w | 1);"),
]

WRONG = {
    **{text + "out[g] = best.y;": ("undefined-shuffle", "does not exist") for text in SEARCHES},
    "float f = 1; if (sub_group_shuffle_up(x, 1) > 3) f = exp(x + 0.f); out[g] = f > 2;":
        ("undefined-shuffle", "does not exist"),
    f"{LANE} if (sub_group_shuffle_up(x, 1) != x || lane == 1) out[g] = 1;": ("undefined-shuffle", "does not exist"),
    "if (sub_group_shuffle_up(x, 1) > 3) out[g] = 1;": ("undefined-shuffle", "does not exist"),
    "out[g] = sub_group_shuffle_down(x, 1);": ("undefined-shuffle", "asks for sub-group local id 16"),
    "out[g] = x + sub_group_shuffle_up(x, 2);": ("undefined-shuffle", "asks for sub-group local id -2"),
    "if (i & 1) out[g] = sub_group_shuffle_xor(x, 1);": ("undefined-shuffle", "did not make the call"),
    "out[g] = a[sub_group_broadcast(x, 16)];": ("undefined-shuffle", "decides this address"),
    "for (int d = 8; d; d /= 2) x += sub_group_shuffle_down(x, d); if (i == 1) out[g] = x;":
        ("undefined-shuffle", "does not exist"),
    f"l[i] = intel_sub_group_shuffle_down(x, x, 20); {LOCAL} out[g] = l[63 - i];":
        ("undefined-shuffle", "intel_sub_group_shuffle_down"),
    "if (i % 16 < 9) out[g] = sub_group_any(x);": ("divergent-barrier", "9 of 16 work-items"),
    "for (int t = 0; t < 2; t++) if (i % 2 == t) out[g] = sub_group_broadcast(x, t);":
        ("divergent-barrier", "sub_group_broadcast"),
    f"{WORDS} if (i) out[g] = intel_sub_group_block_read(words);": ("divergent-barrier", "intel_sub_group_block_read"),
    "out[g] = sub_group_broadcast(x, i & 1);": ("non-uniform-operand", "gives 0, but work-item 1"),
    "out[g] = sub_group_rotate(x, x);": ("non-uniform-operand", "argument 2"),
    "out[g] = sub_group_inverse_ballot((uint4)x);": ("non-uniform-operand", "sub_group_ballot_bit_extract"),
    "out[g] = intel_sub_group_block_read((global uint*)a + g);": ("non-uniform-operand", "start of the whole block"),
    "out[g] = sub_group_clustered_reduce_add(x, 3);": ("bad-cluster-size", "not a power of two"),
    "out[g] = sub_group_clustered_rotate(x, 1, 32);": ("bad-cluster-size", "up to 16"),
    f"{WORDS} out[g] = intel_sub_group_block_read8(words + 32).s7;": ("out-of-bounds", "argument 'a'"),
    "intel_sub_group_block_write((global uint*)out + 1 + 16 * (g / 16), x);": ("bad-block-access", "4 bytes after"),
    "int v; if (i & 1) v = x; out[g] = sub_group_shuffle(v, 2) + 1;": ("uninitialised-value", "variable 'v'"),
    "out[g] = sub_group_reduce_max(i == 5 ? fresh[0] : x);": ("uninitialised-value", "argument 'fresh'"),
    "if (sub_group_ballot(i == 5 && fresh[0]).x & 32) out[g] = 1;": ("uninitialised-value", "argument 'fresh'"),
    handover(16, "sub_group", "device"): ("data-race", "memory_scope_work_group"),
    handover(16, "work_group", "sub_group"): ("data-race", "memory_scope_work_group"),
    handover(64, "device", "work_group"): ("data-race", "memory_scope_device"),
    f"if (i == 0) *l = 0; {LOCAL} {counter('sub_group', 'l')}": ("data-race", "scopes of both sides"),
}

VALID = [
    f"{LANE} if (sub_group_shuffle_up(x, 1) != x || lane == 0) out[g] = 1;",
    *(text + "if (lane == 0) out[g] = best.y;" for text in SEARCHES),
    f"{LANE} for (int d = 8; d; d /= 2) x += sub_group_shuffle_down(x, d); if (lane == 0) out[g] = x;",
    f"""{LANE} for (int d = 1; d < n; d *= 2) {{ int v = sub_group_shuffle_up(x, d); if (lane >= d) x += v; }}
        out[g] = x;""",
    f"""{LANE} int at = g; for (int d = 8; d; d /= 2) {{
        int v = sub_group_shuffle_down(x, d), w = sub_group_shuffle_down(at, d);
        if (v < x || (v == x && w < at)) {{ x = v; at = w; }} }} out[g] = a[sub_group_broadcast(at, 0)];""",
    f"""{LANE} float f = x; for (int d = 8; d; d /= 2) f = fmax(f, intel_sub_group_shuffle_down(f, f, d));
        out[g] = sub_group_broadcast_first(f);""",
    f"{LANE} int v = sub_group_shuffle_up(x, 1); if (v < x && lane > 0) x = v; out[g] = x;",
    "if (i & 1) out[g] = sub_group_shuffle_xor(x, 2) + sub_group_non_uniform_broadcast(x, 3) + sub_group_elect();",
    "int s = get_sub_group_id(); if (s & 1) out[g] = sub_group_broadcast(x, s) + sub_group_scan_inclusive_min(x);",
    "int v; if (i % 16 == 3) v = x; out[g] = sub_group_broadcast(v, 3) + 1;",
    "int v; if (i % 16 != 15) v = x; out[g] = sub_group_scan_exclusive_add(v);",
    f"{WORDS} intel_sub_group_block_write((global uint*)out + (g & ~15), intel_sub_group_block_read2(words + 1).y);",
    handover(1, "sub_group", "device"),
    handover(16, "device", "work_group"),
    handover(16, "work_group", "device"),
    # The second step need not be as wide as the first.
    handover(64, "device", "device", use="") + handover(80, "work_group", "work_group", flag=1, sender=64, data=""),
    handover(16, "work_group", "device", use="") + handover(17, "sub_group", "sub_group", flag=1, sender=16, data=""),
    counter("sub_group", "flags + g / 16"),
    f"if (i & 1) {counter('device', 'flags + g / 64')} else {counter('work_group', 'flags + g / 64')}",
]


@pytest.mark.parametrize("text", WRONG)
def test_mistake_is_reported(clarify, text):
    done = launch(clarify, [text], "check")
    rule, words = WRONG[text]
    assert set(rules_in(done)) == {rule} and words in done.stderr and "at: " in done.stderr, done.stderr


@pytest.mark.parametrize("start", ["", 'if (g == 0) printf(" ");'], ids=["screened", "exact"])
def test_valid_kernels_are_not_reported(clarify, start):
    done = launch(clarify, [start + text for text in VALID], "check")
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize("text, rule, words", [
    ("out[g] = sub_group_shuffle_xor(x, 8);", "undefined-shuffle", "has 8 work-items, where a whole one has 16"),
    ("out[g] = intel_sub_group_block_read((global uint*)a);", "bad-block-access", "has 8 of 16 work-items"),
])
def test_partial_sub_group(clarify, text, rule, words):
    done = launch(clarify, [text], "check", group=(40,))
    assert rules_in(done) == [rule] and words in done.stderr, done.stderr


def reduction(width, qualifier="volatile"):
    """Sums a group of 128, with no barrier in the steps of `width` work-items or fewer."""
    return f"""{qualifier} local int* s = l; s[i] = x; {LOCAL}
        for (int d = 64; d > {width}; d /= 2) {{ if (i < d) s[i] += s[i + d]; {LOCAL} }}
        if (i < {width}) {{ {"".join(f"s[i] += s[i + {width >> step}];" for step in range(width.bit_length()))} }}
        if (i == 0) out[get_group_id(0)] = s[0];"""


SUMS = f"out {sum(range(128))} {sum(range(128, 256))}"
# A vote, a serial sum, a tagged update, a swap of structs and a sum that is published, each within a warp of 32.
WARP_IDIOMS = {
    """volatile local int* any = l + i / 32; *any = 0; int hits = 0;
        for (int t = 0; t < 40; t++) { if (x == t) *any = 1; hits += *any; *any = 0; } out[g] = hits;""": "out 32 32",
    "l[i] = 0; for (int t = 0; t < 32; t++) if (i % 32 == t) l[i - t] += x; out[g] = l[i & ~31];": "out 496 496",
    """volatile local int* bin = l + i / 32 * 2 + i % 2; *bin = 0; int count;
        do *bin = count = i << 8 | (*bin & 255) + 1; while (*bin != count); out[g] = *bin & 255;""": "out 16 16",
    """local struct { int a[20]; } s[128]; for (int t = 0; t < 20; t++) s[i].a[t] = i;
        s[i] = s[i ^ 1]; out[g] = s[i].a[13];""": "out 1 0",
    """volatile local int* s = l; s[i] = 1; for (int d = 16; d; d /= 2) s[i] += s[i ^ d]; out[g] = s[i];
        float v = 1; global float* sum = (global float*)flags;
        if (i == 0) while ((v = atomic_xchg(sum, atomic_xchg(sum, 0.f) + v)) != 0);""": "out 32 32",
}


@pytest.mark.parametrize("words", [["run"], ["check"], ["debug", "--ex", "continue"]], ids=lambda words: words[0])
def test_imitated_warp_moves_in_lockstep(clarify, words):
    expected = {reduction(32): SUMS, reduction(32, ""): SUMS, **WARP_IDIOMS}
    if words[0] == "debug":
        words = words + ["--ex", "continue"] * len(expected)
    done = launch(clarify, expected, *words, "--as", "nvidia-gtx660ti", group=(128,), options="")
    assert re.findall(r"^out .*", done.stdout, re.M) == list(expected.values()), done.stderr
    assert "data-race" not in done.stderr and ("relies-on-lockstep" in done.stderr) == (words[0] != "run")


@pytest.mark.parametrize("group", [(8, 16), (16, 4, 2), (2, 64), (1, 128)])
@pytest.mark.parametrize("mode", ["run", "check"])
def test_warp_spans_rows(clarify, mode, group):
    """The ids are those of one long row, so the results must be too."""
    ids = "i += get_local_size(0) * (get_local_id(1) + get_local_size(1) * get_local_id(2));" \
          "x = g = 128 * get_group_id(0) + i;"
    expected = {reduction(32): SUMS, reduction(32, ""): SUMS, **WARP_IDIOMS}
    done = launch(clarify, [ids + text for text in expected], mode, "--as", "nvidia-h100", group=group, options="")
    assert re.findall(r"^out .*", done.stdout, re.M) == list(expected.values()) and done.returncode == 0, done.stderr


@pytest.mark.parametrize("profile, text, rule", [
    ("amd-tahiti", reduction(64), "relies-on-lockstep"),
    ("nvidia-gtx460", reduction(64), "data-race"),
    ("mali-g610", reduction(32), "data-race"),
    ("amd-tahiti", f"l[i] = 0; {LOCAL} l[i / 64] += x;", "data-race"),
    ("amd-tahiti", "l[i] = x; out[g] = l[i ^ 1] + l[i ^ 64];", "data-race"),
    ("amd-tahiti", "volatile global int* v = fresh; v[g] = x; out[g] = v[g ^ 1];", "relies-on-lockstep"),
    ("amd-tahiti", "int old = a[g ^ 1]; a[g] = old + 1;", "relies-on-lockstep"),
    ("amd-tahiti", "int old = a[g ^ 64]; a[g] = old + 1;", "data-race"),
    ("amd-tahiti", "flags[g / 64] += x;", "data-race"),
    ("amd-tahiti", "volatile global int* v = flags; v[g / 64] += get_local_id(0);", "data-race"),
    ("amd-tahiti", f"l[i] = x; {LOCAL} out[g] = l[i ^ 1];", None),
])
def test_only_one_warp_is_ordered_by_lockstep(clarify, profile, text, rule):
    done = launch(clarify, [text], "check", "--as", profile, group=(128,), options="")
    assert rules_in(done) == ([rule] if rule else []), done.stderr
    assert (done.returncode != 0) == (rule == "data-race")


def test_race_says_why_the_warp_is_not_imitated(clarify):
    text = reduction(32) + "if (i == 0) { while (atomic_xchg(flags, 1)); atomic_xchg(flags, 0); }"
    done = launch(clarify, [text], "check", "--as", "nvidia-h100", group=(128,), options="")
    assert "data-race" in rules_in(done) and "a loop that may wait for another work-item" in done.stderr, done.stderr


@pytest.mark.parametrize("keys, size", [("lockstep_width = 32", 32), ("sub_group_sizes = [8, 4]", 8), ("", 16)])
def test_profile_gives_the_size_of_sub_groups(clarify, tmp_path, keys, size):
    profile = tmp_path / "gpu.toml"
    profile.write_text(f'name = "G"\nopencl = "3.0"\nfeatures = ["__opencl_c_subgroups"]\n[groups]\n{keys}\n')
    done = launch(clarify, ["out[g] = sub_group_reduce_add(1);"], "run", "--as", profile)
    assert done.stdout == f"out {size} {size}\n", done.stderr


def test_profile_with_an_impossible_width_is_refused(clarify, tmp_path):
    (tmp_path / "gpu.toml").write_text('name = "G"\n[groups]\nlockstep_width = 48\n')
    assert "gpu.toml:3: 'lockstep_width' has 48" in clarify("run", "--as", tmp_path / "gpu.toml", "--", "true").stderr
