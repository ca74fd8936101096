#!/usr/bin/python3
"""Runs seeded random kernels as they are, and under `explain --repair` on a device that refuses groups over 4.

The kernels are those of tests/random_kernels, but without goto, which cannot be folded. They have barriers that are
never reached instead, so that also the branches and loops in which work-items take different ways are folded.
"""
import argparse
import os
import re
import subprocess
import sys
import warnings
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "random_kernels"))
import compare  # noqa: E402
from generator import Generator  # noqa: E402

PROFILE = Path(__file__).with_name("tiny-groups.toml")


class Foldable(Generator):
    switches = 0

    def tangle(self, scope):
        return self.switch(scope)

    def switch(self, scope):
        self.switches += 1
        text = super().switch(scope)
        self.switches -= 1
        return text

    def statement(self, scope):
        is_dormant = self.switches == 0 and self.number(0, 5) == 0
        return "if (ones[0] == 0) barrier(CLK_LOCAL_MEM_FENCE);\n" * is_dormant + super().statement(scope)


def work(seeds):
    import pyopencl as cl
    warnings.simplefilter("ignore", cl.CompilerWarning)
    compare.generate = lambda seed: Foldable(seed).kernel()
    queue = cl.CommandQueue(cl.Context(cl.get_platforms()[0].get_devices()))
    for seed in seeds:
        try:
            print(compare.digest_of(queue, seed), flush=True)
        except cl.LogicError:
            print("refused", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--clarify", default="build/bin/clarify")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=20)
    parser.add_argument("--work", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    seeds = range(args.first, args.first + args.count)
    if args.work:
        return work(seeds)

    def run(*words):
        return subprocess.run([args.clarify, *words, sys.executable, __file__, "--work", *sys.argv[1:]], text=True,
                              env=dict(os.environ, PYOPENCL_NO_CACHE="1", CLARIFY_CACHE="0", CLARIFY_LANES="1"),
                              capture_output=True, check=False)
    expected = run("run").stdout.split()
    repaired = run("run", "--as", PROFILE, args.clarify, "explain", "--repair")
    got = repaired.stdout.split()
    declined = re.findall("--repair cannot help.*", repaired.stderr)
    wrong = [seed for seed, one, other in zip(seeds, got, expected) if one not in (other, "refused")]
    print(*declined, sep="\n")
    print(f"{got.count('refused')} of {len(got)} kernels were declined; these seeds differ: {wrong}")
    is_complete = len(got) == len(expected) == len(seeds) and "folded into one" in repaired.stderr
    return bool(wrong) or not is_complete or any("may be waiting" not in reason for reason in declined)


if __name__ == "__main__":
    sys.exit(main())
