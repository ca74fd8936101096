"""Seeded random OpenCL C kernels whose result the specification fixes exactly.

They have no undefined behaviour and no race, and floating point only sees small integers. So every lowering, and
every correct driver, must give the same bytes.

Neighbouring work-items also own different components of the same vectors. Each store to a component in `vectors` is
repeated as a scalar store in `mirror`, so the two buffers must end up equal, whatever another lowering gives.
"""
import random
from dataclasses import dataclass, field, replace

INPUT_WORDS = 4096
SLOTS = 8  # Words of `out`, and bytes of `bytes`, that each work-item owns.
VECTOR_WORDS = 6144  # Of `vectors` and `mirror`, in which each of the regions below has room for 1024 work-items.
QUADS, HALVES, TRIPLES, BYTE_QUADS, DIFFERENCES = 0, 1024, 3072, 4608, 5120
GROUPS = [(1, 1), (7, 1), (100, 1), (16, 1), (64, 1), (33, 1), (128, 1), (8, 8), (1, 24), (5, 3), (16, 2), (2, 9)]
# How two neighbours split a vector of four: the swizzle of each, and the places of its two components.
PAIR_FORMS = [(("lo", "hi"), ("id % 2 * 2", "id % 2 * 2 + 1")), (("even", "odd"), ("id % 2", "id % 2 + 2")),
              (("zx", "wy"), ("id % 2 + 2", "id % 2"))]
SCALARS = ["a", "b", "c", "d"]

PROLOGUE = """#pragma OPENCL FP_CONTRACT OFF
typedef struct { uint key; uchar tag; ushort pair[2]; } Record;
constant uint table[8] = {3, 1, 4, 1, 5, 9, 2, 6};
uint fold(uint* values, uint count) {
  uint sum = 0;
  for (uint i = 0; i < count; ++i) {
    if (values[i] %% 7 == 3) return sum;
    sum = sum * 3 + values[i];
  }
  return ~sum;
}
kernel void run(global const uint* in, global const uint* ones, global uint* out, global uchar* bytes,
                global uint* counters, global uint* vectors, global uint* mirror, uint n) {
%s
  const uint items = get_global_size(0) * get_global_size(1);
  uint a = in[id], b = lid, c = n, d = x, u = n + group;
  uint4 v = (uint4)(a, b, 7, y);
  uchar8 w = (uchar8)(a);
  float3 f = (float3)(1, lid %% 8, 3);
  ulong wide = a;
  uint array[8] = {1, 2, 3};
  uchar small[6] = {0};
  Record records[2] = {{a, 1, {2, 3}}, {4, 5, {6, b}}};
%s
  out[id * 8] ^= a + b * 3 + c * 5 + d * 7 + u + v.x + v.y * 9 + v.z * 11 + v.w * 13 + as_uint2(w).x + as_uint2(w).y;
  out[id * 8 + 1] ^= (uint)(f.x + f.y * 2 + f.z * 4) + (uint)wide + (uint)(wide >> 32) + array[a %% 8] + small[b %% 6] +
                     records[c %% 2].key + records[d %% 2].pair[a %% 2] + records[1].tag;
}
"""
ROWS = """  const int x = get_global_id(0), y = get_global_id(1);
  const int id = y * get_global_size(0) + x - get_global_offset(0);
"""
COLUMNS = """  const int x = get_global_id(1), y = get_global_id(0);
  const int id = (y - (int)get_global_offset(0)) * (int)get_global_size(1) + x;
"""
GROUP_IDS = """  const uint lid = get_local_id(1) * get_local_size(0) + get_local_id(0);
  const uint size = get_local_size(0) * get_local_size(1);
  const uint group = get_group_id(1) * get_num_groups(0) + get_group_id(0);"""
# The driver may group such a kernel as it likes.
NO_GROUP_IDS = "  const uint lid = id % 128, group = 3;"


@dataclass(frozen=True)
class Scope:
    depth: int = 0
    converged: bool = True  # All work-items of the group are here, so a barrier is legal.
    may_leave: bool = False  # Inside a loop that has no barrier, so any work-item may break or continue.
    may_return: bool = False  # No barrier lies ahead.
    counters: tuple = ()
    uniform_counters: tuple = ()


@dataclass
class Kernel:
    source: str
    launches: list = field(default_factory=list)  # Of global size, local size and offset.


class Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.names = 0
        self.pair_form = self.pick(*PAIR_FORMS)
        self.channels = self.pick(3, 4)  # Of the pixel that a work-item owns in the upper half of `bytes`.

    def pick(self, *options):
        chosen = self.random.choice(options)
        return chosen() if callable(chosen) else chosen

    def number(self, low, high):
        return self.random.randint(low, high)

    def fresh(self, prefix):
        self.names += 1
        return f"{prefix}{self.names}"

    def uniform(self, scope):
        """The same in a whole group, though `ones` hides that from the compiler."""
        atom = self.pick("u", "n", "group", "ones[lid]", "in[group]", f"{self.number(0, 9)}u", *scope.uniform_counters)
        return self.pick(atom, f"({atom} + u)", f"({atom} * {self.number(2, 9)}u + n)", f"(({atom} + u) >> 1)")

    def index(self, scope):
        """Into `in`, with room for a vector after it."""
        shift = self.number(1, 20)
        return self.pick(
            "id", f"id + {shift}", f"id * {self.number(2, 5)}", "2000 - id", "3000 - 2 * id", "lid", "group",
            f"clamp(x - {shift}, 0, {self.number(5, 150)})", f"min(lid + {shift}u, n)", f"(id + {shift}) % n",
            f"id / {self.pick(4, 16, 64, 'n')}", f"(lid ^ {self.pick(1, 8, 32, '(n & 48)')})", "(id & 63)",
            f"(x < {shift} ? {shift} - x : x - {shift})", f"abs(x - {shift})",
            f"max(min(250 - x, max(x - {shift}, {shift} - x)), 0)", "(uchar)(id + 200)",
            f"(char)(id + {shift}) + 128", "((size_t)min(y, 47) * (n / 2) + x)", f"(id >> {self.number(1, 6)})",
            lambda: f"{self.value(scope, 1)} % 4000", lambda: f"id + {self.uniform(scope)} % 64")

    def load(self, scope):
        at = self.index(scope)
        return self.pick(
            f"in[{at}]", f"in[{at}]", f"(uint)((global const uchar*)in)[{at}]",
            f"(uint)((global const short*)in)[{at}]", f"vload3(0, in + ({at})).{self.pick('x', 'y', 'z')}",
            f"(uint)(((global const ulong*)in)[({at}) / 2] >> 20)", "(lid > 0 ? in[lid - 1] : 0)",
            lambda: self.neighbours(self.pick("uchar", "uchar", "ushort", "uint"), at))

    def neighbours(self, element, at):
        places = self.random.sample(range(5), self.number(2, 4))
        return "(" + " ^ ".join(f"(uint)((global const {element}*)in)[({at}) + {i}] << {i}" for i in places) + ")"

    def value(self, scope, depth=3):
        if depth == 0:
            return self.pick(*SCALARS, *SCALARS, "lid", "(uint)id", "u", f"{self.number(0, 99)}u", "v.y", "(uint)w.s3",
                             *scope.counters)
        p, q = self.value(scope, depth - 1), self.value(scope, self.number(0, depth - 1))
        return self.pick(
            p, f"({p} + {q})", f"({p} - {q})", f"({p} * {q})", f"({p} ^ {q})", f"({p} & {q})", f"({p} | {q})",
            f"({p} << {q})", f"({p} >> {q})", f"(uint)((int){p} >> 3)", f"({p} {self.pick('/', '%')} ({q} | 1))",
            f"(uint)((int){p} {self.pick('/', '%')} (int)({q} % 9 + 1))", f"min({p}, {q})", f"rotate({p}, {q})",
            f"popcount({p})", f"mul_hi({p}, {q})", f"add_sat({p}, {q})", f"array[{p} % 8]", f"(uint)small[{p} % 6]",
            f"table[{p} & 7]", f"records[{p} % 2].key", f"(uint)convert_uchar_sat((int){p})",
            lambda: f"({self.condition(scope, depth - 1)} ? {p} : {q})", lambda: self.load(scope),
            lambda: self.load(scope))

    def condition(self, scope, depth=2):
        p = self.value(scope, depth)
        simple = self.pick(f"{p} % {self.number(2, 5)} == 0", f"{p} & {1 << self.number(0, 4)}", f"{p} % 61 == 7",
                           f"lid < {self.number(1, 70)}", f"(int){p} < {self.number(0, 50)}",
                           f"{self.uniform(scope)} % 2 == 0", f"x + {self.number(0, 9)} {self.pick('<', '>=')} (int)n",
                           f"x - {self.number(0, 40)}u < n", "90 - 2 * x > y", "(char)(id + 100) > 0",
                           f"x - {self.number(0, 40)} {self.pick('!=', '==')} {self.pick('0', 'n', '70 - x')}")
        if depth > 0 and self.number(0, 4) == 0:
            return f"({simple}) {self.pick('&&', '||')} ({self.condition(scope, depth - 1)})"
        return f"({simple})"

    def simple(self, scope):
        target, p, q = self.pick(*SCALARS), self.value(scope), self.value(scope, 1)
        return self.pick(
            f"{target} = {p};", f"{target} += {p};", f"{target} ^= {p};", f"{target} += {self.number(1, 5)};",
            f"array[{q} % 8] += {p};", f"array[{self.uniform(scope)} % 8] = {p};", f"small[{q} % 6] = {p};",
            f"v = v.wxyz + (uint4)({p}, 1, {q}, 2);", f"v.{self.pick('xz', 'wy', 'lo')} ^= (uint2)({p}, {q});",
            f"v = select(v, (uint4)({p}), v > (uint4)({q}));", f"v += shuffle(v, (uint4)({q}, 1, 0, {p}));",
            f"v ^= vload4(0, in + ({self.index(scope)}));",
            f"v += ((global const uint4*)in)[({self.index(scope)}) / 4];",
            f"w = w.s12345670 + as_uchar8((uint2)({p}, {q}));",
            f"w.lo += vload4({self.index(scope)}, (global const uchar*)in);",
            f"f = fmin(f.yzx * 2 + convert_float3(v.xyz % 16), (float3)({p} % 500));",
            f"wide = wide * 6364136223846793005ul + {p};", f"wide += wide / ({q} | 1ul);",
            f"records[{q} % 2].pair[{target} % 2] += {p};", f"records[{q} % 2] = records[1 - {q} % 2];",
            f"{target} += fold(array, {q} % 9);", f"out[id * 8 + {self.number(2, 5)}] += {p};",
            f"out[id * 8 + 2 + {q} % 4] ^= {p};", f"vstore2(v.xw + {q}, id * 4 + 3, out);",
            f"bytes[{self.number(0, 3)} * items + id] += {p};",
            f"vstore{self.channels}(w.s{'4567'[:self.channels]}, id, bytes + 4 * items);",
            f"out[id * 8 + 3] = {p}; out[id * 8 + 2] = {q}; out[id * 8 + {self.number(2, 4)}] = {target};",
            f"{{ global uchar* to = bytes + 4 * items + id * {self.channels}; to[1] = {p}; to[0] = a; to[2] = b; }}",
            f"v = rotate(v, (uint4)({p})) + min(v, {q}) / (v.yzwx | 1); w = add_sat(w, (uchar8)({q}));",
            f"{target} += any(v > (uint4)({p})) + all(w.lo != (uchar4)({q}));",
            f"atomic_add(counters + {self.pick('0', f'{q} % 4')}, {p});", f"atomic_max(counters + 4, {p});")

    def component_store(self, scope):
        """Changes the work-item's own components of a vector that it shares with its neighbours."""
        t, operator = self.fresh("t"), self.pick("=", "+=", "^=")
        change = self.pick(f"{operator} {t}", f"{operator} {t}", "++")
        quad = f"((global uint4*)(vectors + {QUADS}))[id / 4]"
        half = f"((global uint4*)(vectors + {HALVES}))[id / 2]"
        names = self.pick(("x", "y", "z", "w"), ("lo.x", "s01.y", "even.hi", "wx.s0"))
        cases = " ".join(f"case {i}: {quad}.{name} {change}; break;" for i, name in enumerate(names))
        swizzles, places = self.pair_form
        first, second = (f"{half}.{swizzle} {operator} (uint2)({t}, ~{t});" for swizzle in swizzles)
        low, high = (f"mirror[{HALVES} + id / 2 * 4 + {place}]" for place in places)
        stores = self.pick(
            f"{quad}[id % 4] {change}; mirror[{QUADS} + id] {change};",
            f"switch (id % 4) {{ {cases} }} mirror[{QUADS} + id] {change};",
            f"if (id % 2 == 0) {first} else {second} {low} {operator} {t}; {high} {operator} ~{t};",
            f"((global uint3*)(vectors + {TRIPLES}))[id / 3][id % 3] {change}; "
            f"mirror[{TRIPLES} + id / 3 * 4 + id % 3] {change};",
            f"((global uchar4*)(vectors + {BYTE_QUADS}))[id / 4][id % 4] {change}; "
            f"((global uchar*)(mirror + {BYTE_QUADS}))[id] {change};")
        return f"{{ const uint {t} = {self.value(scope, 2)}; {stores} }}"

    def component_exchange(self, scope):
        """The same in local memory, with `shared` as the mirror."""
        barrier, other = "barrier(CLK_LOCAL_MEM_FENCE);", self.fresh("other")
        return (f"shared[lid] = {self.value(scope)}; cells[lid / 4][lid % 4] = shared[lid];\n{barrier}\n"
                f"{{ const uint {other} = {self.value(scope, 1)} % size;\n"
                f"vectors[{DIFFERENCES} + id] |= cells[{other} / 4][{other} % 4] ^ shared[{other}]; }}\n{barrier}")

    def block(self, scope, count=None):
        inner = replace(scope, depth=scope.depth + 1)
        return " ".join(self.statement(inner) for _ in range(count or self.number(1, 3)))

    def loop(self, scope):
        i = self.fresh("i")
        start = self.pick("0", "0", "lid % 3")
        bound = self.pick(f"{self.number(1, 5)}", f"{self.value(scope, 1)} % 6", f"{self.uniform(scope)} % 5")
        body = self.block(replace(scope, converged=False, may_leave=True, counters=scope.counters + (i,)))
        return self.pick(lambda: self.grid_stride_loop(i, body), lambda: self.grid_stride_loop(i, body),
                         f"for (uint {i} = {start}; {i} < {bound}; ++{i}) {{\n{body}\n}}",
                         f"{{ uint {i} = {start}; while (++{i} < {bound}) {{\n{body}\n}} }}",
                         f"{{ uint {i} = 0; do {{\n{body}\n}} while (++{i} < {bound}); }}")

    def grid_stride_loop(self, counter, body):
        at, step = self.fresh("at"), self.pick("n + 50", self.number(70, 150))
        return (f"for ({self.pick('int', 'uint', 'long', 'size_t')} {at} = {self.pick('x', 'id', 'x + (int)(n % 4)')}; "
                f"{at} < n * 3; {at} += {step}) {{\nconst uint {counter} = {at}; a += in[{at}];\n{body}\n}}")

    def row_walk(self, scope):
        """A small loop along a row that is the work-item's own, of `in` for reading or of `out` for updating."""
        i, target, count = self.fresh("i"), self.pick(*SCALARS), self.pick("n % 41", "19", "u % 37")
        row = f"in + {self.pick('id * 3', 'id % 64 * 50', 'lid / 16 * 40 + lid % 16 * 64')}"
        return self.pick(
            f"for (int {i} = 0; {i} < {count}; ++{i}) {target} = {target} * 3 + ({row})[{i}];",
            f"for (int {i} = {count}; {i} > 0; --{i}) {target} += ({row})[{i}] ^ ({row})[{i} - 1] << 1;",
            f"for (int {i} = 0; {i} < {count}; ++{i}) out[id * 8 + 2] += ({row})[{i}] * in[{i}];",
            f"for (int {i} = 1; {i} < n % 8; ++{i}) out[id * 8 + {i}] += out[id * 8 + {i} {self.pick('-', '+')} 1];")

    def branch(self, scope):
        inner = replace(scope, converged=False)
        tail = self.pick("", lambda: f" else {{\n{self.block(inner)}\n}}")
        return f"if ({self.condition(scope)}) {{\n{self.block(inner)}\n}}{tail}"

    def switch(self, scope):
        inner = replace(scope, converged=False)
        labels = ["case 0", "case 1", "case 3", "case 4", "default"]
        cases = [f"{label}: {{ {self.block(inner, 1)} }} {self.pick('break;', 'break;', '')}\n"
                 for label in self.random.sample(labels, self.number(2, 4))]
        return f"switch ({self.pick(self.value(scope, 1), self.uniform(scope))} % 6) {{\n{''.join(cases)}}}"

    def tangle(self, scope):
        """A loop with two entries."""
        i, top, middle = self.fresh("i"), self.fresh("top"), self.fresh("middle")
        return (f"{{ uint {i} = 0; if ({self.condition(scope)}) goto {middle};\n{top}: {self.simple(scope)}\n"
                f"{middle}: {self.simple(scope)}\nif (++{i} < {self.value(scope, 1)} % 4) goto {top}; }}")

    def exchange(self, scope):
        barrier = "barrier(CLK_LOCAL_MEM_FENCE);"
        other = self.pick("size - 1 - lid", "(lid + 1) % size", "0", lambda: f"{self.value(scope, 1)} % size",
                          f"(size % 64 ? lid : lid ^ ({self.uniform(scope)} & 63))")
        update = self.pick("", "", f"atomic_add(shared + {self.value(scope, 1)} % size, a);\n{barrier}\n",
                           f"b += atomic_xchg(shared + size - 1 - lid, c);\n{barrier}\n")
        return (f"shared[lid] = {self.value(scope)};\n{barrier}\n{update}"
                f"{self.pick(*SCALARS)} += shared[{other}];\n{barrier}")

    def converged(self, scope):
        """Control flow that a whole group follows together, with barriers in it."""
        i, test = self.fresh("i"), f"{self.uniform(scope)} % {self.number(2, 3)} == 0"
        looping = replace(scope, counters=scope.counters + (i,), uniform_counters=scope.uniform_counters + (i,))
        return self.pick(
            lambda: self.exchange(scope), lambda: self.exchange(scope), lambda: self.component_exchange(scope),
            f"u = u * 5 + {self.uniform(scope)};",
            lambda: f"if ({test}) {{\n{self.block(scope)}\n{self.exchange(scope)}\n}} else {{\n{self.block(scope)}\n}}",
            lambda: f"for (uint {i} = 0; {i} < {self.uniform(scope)} % 4; ++{i}) {{\n{self.block(looping)}\n"
                    f"if ({self.uniform(looping)} % 4 == 0) {self.pick('break', 'continue')};\n"
                    f"{self.exchange(looping)}\n}}",
            f"if ({self.uniform(scope)} % 11 == 0) return;")

    def statement(self, scope):
        options = [self.simple] * 4 + [self.component_store, self.pick_one(self.simple, self.row_walk)]
        if scope.depth < 4:
            options += [self.loop, self.branch, self.branch, self.pick_one(self.switch, self.switch, self.tangle)]
        if scope.converged and not scope.may_return and scope.depth < 3:
            options += [self.converged] * 4
        leaves = ["break", "continue"] * scope.may_leave + ["return"] * scope.may_return
        if leaves:
            options += [lambda _: f"if ({self.condition(scope)}) {{ {self.simple(scope)} {self.pick(*leaves)}; }}"] * 2
        return self.pick_one(*options)(scope) + "\n"

    def pick_one(self, *options):
        return self.random.choice(options)

    def launch(self):
        local = self.pick(*GROUPS)
        size = (local[0] * self.number(1, 3), local[1] * self.number(1, 2))
        return size, local, (self.pick(0, 0, self.number(1, 40)), 0)

    def launch_without_barriers(self):
        """Also in groups that the driver joins, or chooses."""
        offset = (self.pick(0, self.number(1, 40)), 0)
        return self.pick(self.launch, ((self.pick(256, 768), 1), (self.pick(1, 2, 8), 1), offset),
                         ((self.pick(16, 24), self.pick(16, 32)), (self.pick(1, 4), self.pick(1, 16)), offset))

    def launch_without_groups(self):
        size = self.pick((self.number(1, 760), 1), (self.number(1, 23), self.number(16, 33)), (16, 48))
        return size, None, (self.pick(0, self.number(1, 40)), 0)

    def kernel(self):
        ids = self.pick(ROWS, ROWS, COLUMNS)
        with_barriers = ""
        if self.number(0, 1):
            ids, launch = ids + GROUP_IDS + "\n  local uint shared[128]; local uint4 cells[32];", self.launch
            with_barriers = self.block(Scope(), self.number(2, 5)) if self.number(0, 5) else ""
        elif self.number(0, 1):
            ids, launch = ids + GROUP_IDS, self.launch_without_barriers
        else:
            ids, launch = ids + NO_GROUP_IDS, self.launch_without_groups
        body = with_barriers + self.block(Scope(may_return=True), self.number(2, 5))
        # Clarify makes special code for the first group size, and general code for the second.
        return Kernel(PROLOGUE % (ids, body), [launch(), launch()])


def generate(seed):
    return Generator(seed).kernel()
