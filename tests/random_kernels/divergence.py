#!/usr/bin/python3
"""Random branches and loops with ballots in them, compared with an interpreter of the source.

    clarify run -- divergence.py [--seeds N] [--first N] [--size N] [--row N] [--prints] [--warps]

A kernel mixes each ballot that it takes into a hash, so its result shows which work-items were active together.
With --prints each kernel calls printf, which makes `clarify check` run it as exact code. With --warps a ballot
goes through local memory without a barrier, which needs a profile whose lockstep_width is the size, at most 32.
"""
import argparse
import random
import sys
from collections import defaultdict

import numpy as np
import pyopencl as cl

ITEMS = 40
DEEPEST = 4
BALLOT = "h = h * 31 + sub_group_ballot(1).x + sub_group_ballot(1).y"
WARP_BALLOT = "*vote = 0; atomic_or(vote, bit); h = h * 31 + *vote"


class Condition:
    """It is cheap to test again, and often repeats an earlier one or a flag, which invites LLVM to thread jumps."""

    def __init__(self, rng, counters):
        self.name = rng.choice(["x", "x", "h", "flag", *counters])
        self.mask = 1 if self.name == "flag" else rng.choice([1, 1, 2, 3, 6])
        self.wanted = rng.random() < 0.5

    def __str__(self):
        return f"({self.name} & {self.mask}) {'!=' if self.wanted else '=='} 0"

    def select(self, lanes):
        return [lane for lane in lanes if bool(lane[self.name] & self.mask) == self.wanted]


def without(lanes, others):
    return [lane for lane in lanes if not any(lane is other for other in others)]


class Generator:
    """Each statement is its text and a function. That takes the active lanes, and gives those that go on. It puts
    the others in `left`, by the word with which they left."""

    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.loops = 0

    def block(self, depth, counters):
        parts = [self.statement(depth, counters) for _ in range(self.rng.randint(1, 3))]
        if depth > 0 and self.rng.random() < 0.3:
            word = self.rng.choice(["break", "continue", "break", "return"] if counters else ["return"])
            parts.append((f"{word}{' h' * (word == 'return')};", lambda lanes, left: left[word].extend(lanes) or []))

        def run(lanes, left):
            for _, step in parts:
                lanes = lanes and step(lanes, left)
            return lanes
        return "{\n" + "\n".join(text for text, _ in parts) + "\n}", run

    def statement(self, depth, counters):
        kinds = [self.ballot, self.ballot, self.set_flag] + [self.branch, self.branch, self.loop] * (depth < DEEPEST)
        return self.rng.choice(kinds)(depth, counters)

    @staticmethod
    def ballot(*_):
        def run(lanes, _):
            bits = sum(1 << lane["id"] for lane in lanes)
            for lane in lanes:
                lane["h"] = (lane["h"] * 31 + bits % 2**32 + (bits >> 32)) % 2**32
            return lanes
        return "BALLOT;", run

    def set_flag(self, *_):
        value = self.rng.randint(0, 1)
        return f"flag = {value};", lambda lanes, _: [lane.update(flag=value) or lane for lane in lanes]

    def branch(self, depth, counters):
        condition = Condition(self.rng, counters)
        yes, run_yes = self.block(depth + 1, counters)
        no, run_no = self.block(depth + 1, counters) if self.rng.random() < 0.4 else ("{}", lambda lanes, _: lanes)

        def run(lanes, left):
            chosen = condition.select(lanes)
            return run_yes(chosen, left) + run_no(without(lanes, chosen), left)
        return f"if ({condition}) {yes} else {no}", run

    def loop(self, depth, counters):
        self.loops += 1
        counter = f"t{self.loops}"
        spread, form = self.rng.choice([0, 3]), self.rng.choice(["for", "do", "endless"])
        body, run_body = self.block(depth + 1, counters + [counter])
        end = f"2 + (x & {spread})"

        def run(lanes, left):
            done, turn = [], 0
            while lanes:
                inner = defaultdict(list, {"return": left["return"]})
                lanes = run_body([lane.update({counter: turn}) or lane for lane in lanes], inner) + inner["continue"]
                turn += 1
                ended = [lane for lane in lanes if turn >= 2 + (lane["x"] & spread)]
                done += inner["break"] + ended
                lanes = without(lanes, ended)
            return done
        texts = {"for": f"for (uint {counter} = 0; {counter} < {end}; {counter}++) {body}",
                 "do": f"uint {counter} = 0; do {body} while (++{counter} < {end});",
                 "endless": f"for (uint {counter} = 0;; {counter}++) {{ if ({counter} >= {end}) break; {body} }}"}
        return texts[form], run


def agrees(queue, seed, options):
    body, run = Generator(seed).block(0, [])
    size, shape = options.size, (options.row, ITEMS // options.row)
    source = f"""#define BALLOT {WARP_BALLOT if options.warps else BALLOT}
        uint hash(uint x, volatile local uint* vote, uint bit) {{ uint h = 1, flag = 0; {body} return h; }}
        __attribute__((intel_reqd_sub_group_size({size}))) kernel void k(global uint* data) {{
          local uint votes[{ITEMS}];
          uint i = get_local_id(1) * get_local_size(0) + get_local_id(0), bit = 1u << i % {size};
          {'if (i == 0) printf(" ");' if options.prints else ''}
          volatile local uint* vote = votes + i / {size};
          uint h = hash(data[i], vote, bit);
          BALLOT;
          data[i] = h;
        }}"""
    values = np.random.default_rng(seed).integers(0, 8, ITEMS, np.uint32)
    expected = []
    for first in range(0, ITEMS, size):
        lanes = [{"id": id, "x": int(x), "h": 1, "flag": 0} for id, x in enumerate(values[first:first + size])]
        run(lanes, defaultdict(list))
        expected += [lane["h"] for lane in Generator.ballot()[1](lanes, None)]
    data = cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=values)
    cl.Program(queue.context, source).build("-w").k(queue, shape, shape, data)
    cl.enqueue_copy(queue, values, data)
    if values.tolist() != expected:
        print(f"seed {seed} gives {values.tolist()}, but should give {expected}:\n{source}")
    return values.tolist() == expected


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--size", type=int, default=16)
    parser.add_argument("--row", type=int, default=ITEMS, help=f"the size in x of the group of {ITEMS}")
    parser.add_argument("--warps", action="store_true")
    parser.add_argument("--prints", action="store_true")
    options = parser.parse_args()
    queue = cl.CommandQueue(cl.Context(cl.get_platforms()[0].get_devices()))
    seeds = range(options.first, options.first + options.seeds)
    wrong = [seed for seed in seeds if not agrees(queue, seed, options)]
    print(f"{len(seeds) - len(wrong)} of {len(seeds)} kernels agree")
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main())
