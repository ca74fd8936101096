#!/usr/bin/python3
"""Time the cold compile of very large kernels on several OpenCL drivers, side by side.

    large_kernels.py NAME=DRIVER NAME=DRIVER... [--rounds N]

DRIVER and the ratio are as in compare.py.
"""
import argparse
import tempfile
from collections.abc import Iterator

from compare import MEASURE, measure, parse_with_drivers, row

BARRIER = "barrier(CLK_LOCAL_MEM_FENCE);"


def kernel_of(body: str, helpers: str = "") -> str:
    return f"""//! global 64
//! local 32
//! in int 2048 0 1000
//! out int 64
{helpers}
kernel void run(global const uint* table, global uint* out) {{
  local uint ring[32];
  uint me = get_local_id(0), x = table[me];
  {body}
  out[get_global_id(0)] = x;
}}"""


def exchange(value: str, distance: int) -> str:
    return f"ring[me] = {value}; {BARRIER} x += ring[(me + {distance}) % 32]; {BARRIER}\n"


def large_kernels() -> Iterator[tuple[str, str]]:
    yield "400 barriers", kernel_of("".join(exchange(f"x * {n + 2}", n + 1) for n in range(200)))
    actions = [f"x = x * {n + 2} + table[me + {n}];" for n in range(1000)]
    cases = "".join(f"case {n}: {action} break;\n" for n, action in enumerate(actions))
    yield "1000 cases", kernel_of(f"switch (x) {{ {cases} }}")
    yield "1000 else-ifs", kernel_of("else ".join(f"if (x < {n + 1}) {action}\n" for n, action in enumerate(actions)))
    rounds = "".join(f"x = x & {1 << n % 7} ? x * {2 * n + 3} + table[x % 13] : (x >> 1) ^ table[(x + {n}) % 13];\n"
                     for n in range(60))
    calls = "".join(f"if (table[0] > {n}) {{ {exchange('stir(x, table)', n + 1)} }}" for n in range(40))
    yield "40 large calls", kernel_of(calls, f"uint stir(uint x, global const uint* table) {{ {rounds} return x; }}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    args, names, drivers = parse_with_drivers(parser)
    print(f"{'cold compile, s':22}" + "".join(f"{n:>11}" for n in names) + f"{'ratio':>9}")
    for label, source in large_kernels():
        with tempfile.NamedTemporaryFile("w", suffix=".cl") as file:
            file.write(source)
            file.flush()
            command = [str(MEASURE), file.name, "2"]
            rounds = [[measure(d, command)["compile"] / 1000 for d in drivers] for _ in range(args.rounds)]
        row(label, [min(turns) for turns in zip(*rounds)])


if __name__ == "__main__":
    main()
