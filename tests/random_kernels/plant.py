#!/usr/bin/python3
"""Runs seeded random kernels under `clarify check`, as they are and with a fault planted.

A valid kernel must get no error, and give the results of an unchecked run. A planted fault must be found.
"""
import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from compare import digest_of, results_of
from generator import generate

BARRIER = "barrier(CLK_LOCAL_MEM_FENCE);"


def starting_with(kernel, statements):
    """The generator's own statements may lie in code that never runs, so faults go before them."""
    return kernel.source.replace("  Record records[2]", f"  {statements}\n  Record records[2]")


def with_index_off_by_one(kernel):
    return starting_with(kernel, "a += bytes[7 * items + id + 1];")


def with_private_index_off_by_one(kernel):
    return starting_with(kernel, "for (int i = 0; i <= 8; ++i) array[i] += n;")


def with_barrier_removed(kernel):
    if "local uint shared" not in kernel.source or all(local == (1, 1) for _, local, _ in kernel.launches):
        return None
    return starting_with(kernel, f"shared[lid] = a; b += shared[(lid + 1) % size]; {BARRIER}")


FAULTS = [(with_index_off_by_one, "out-of-bounds"), (with_private_index_off_by_one, "out-of-bounds"),
          (with_barrier_removed, "data-race")]


def work(seeds, report):
    import pyopencl as cl
    queue = cl.CommandQueue(cl.Context(cl.get_platforms()[0].get_devices()))
    with open(report, encoding="utf-8") as lines:
        for seed in seeds:
            # The generator's arithmetic does overflow, so warnings are right.
            digest, valid = digest_of(queue, seed), [line for line in lines if json.loads(line)["severity"] == "error"]
            source = FAULTS[seed % len(FAULTS)][0](generate(seed))
            if source:
                # A name of its own keeps its report from counting as a repeat.
                digest_of(queue, seed, source.replace("void run(", f"void run{seed}("))
            print(json.dumps([digest, valid, source and [json.loads(line)["rule"] for line in lines.readlines()]]))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clarify", default="build/bin/clarify")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=12)
    parser.add_argument("--work", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    seeds = list(range(args.first, args.first + args.count))
    if args.work:
        return work(seeds, os.environ["CLARIFY_REPORT"])

    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder) / "report.json"
        done = subprocess.run([args.clarify, "check", "--quiet", "--report", report, "--", sys.executable, __file__,
                               "--work", *sys.argv[1:]], env=dict(os.environ, PYOPENCL_NO_CACHE="1"),
                              stdout=subprocess.PIPE, text=True, check=False)
    expected, failed = results_of(args.clarify, "default", seeds), 0
    for seed, (digest, valid, planted) in zip(seeds, map(json.loads, done.stdout.splitlines()), strict=True):
        if digest != expected[seed] or valid or (planted is not None and FAULTS[seed % len(FAULTS)][1] not in planted):
            failed += 1
            print(f"seed {seed}: same result {digest == expected[seed]}, reports {valid}, and with the fault {planted}")
    print(f"{len(seeds) - failed} passed, {failed} failed")
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
