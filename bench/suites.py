#!/usr/bin/env python3
"""Time public benchmark suites on several OpenCL drivers, side by side, and check their results.

    suites.py FOLDER NAME=DRIVER NAME=DRIVER... [--only REGEX] [--rounds N]

FOLDER holds the suites, built for any kind of device. Those that are missing are left out.

    poly/NAME/run     a program of PolyBench/GPU beside its .cl file. It must print "checksum" and a sum of its output
    shoc/NAME         a program of SHOC's levels 1 and 2
    bude, bm1/        miniBUDE with USE_PPWI=1,4, and its small deck
    babel             BabelStream
    bude-*, babel-*   other versions of those two, such as babel-sycl

DRIVER is a folder of .icd files, or a command to run under, such as 'build/bin/clarify run --'.
The ratio is the fastest other driver's time over the first driver's: above 1, the first is ahead.
"""
import argparse
import math
import os
import re
import shlex
import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

from compare import environment_for, parse_with_drivers

Times = dict[str, float]


@dataclass
class Program:
    name: str
    words: list[str]
    folder: Path
    times_in: Callable[[str], Times]  # Its own measures, as times or as the inverses of rates.


def polybench_times(output: str) -> Times:
    return {"": 1000 * float(time) for time in re.findall(r"GPU Time in seconds:\s+(\S+)", output)}


def shoc_times(output: str) -> Times:
    """One figure for a program: the geometric mean of its kernels' best rates, without transfers."""
    rows = [line.split("\t") for line in output.splitlines() if re.search(r"\t *(GB/s|GFLOPS|Gflop/s|GHash/s)", line)]
    rates = [float(row[7]) for row in rows if not re.search("PCIe|Bandwidth", row[0]) and "N/A" not in row[7]]
    return {"": 1000 / geometric_mean(rates)} if rates else {}


def bude_times(output: str) -> Times:
    return {"": float(time) for time in re.findall(r"best: \{ min_ms: ([\d.]+)", output)}


def babel_times(output: str) -> Times:
    return {name: 1000 * float(time) for name, time in re.findall(r"^(\w+) +[\d.]+ +([\d.]+) ", output, re.M)}


def programs_in(folder: Path) -> Iterator[Program]:
    for path in sorted(folder.glob("poly/*/run")):
        yield Program(f"PolyBench {path.parent.name}", [str(path)], path.parent, polybench_times)
    for path in sorted(folder.glob("shoc/*")):
        yield Program(f"SHOC {path.name}", [str(path), "-s", "2", "-n", "4"], folder, shoc_times)
    for path in sorted(folder.glob("bude*")):
        for group, poses in (1, 1), (64, 4):
            options = f"--deck bm1 -n 4096 -i 2 -w {group} -p {poses}".split()
            yield Program(f"miniBUDE{path.name[4:]} -w {group} -p {poses}", [str(path), *options], folder, bude_times)
    for path in sorted(folder.glob("babel*")):
        yield Program(f"BabelStream{path.name[5:]}", [str(path), "-n", "5", "-s", str(1 << 24)], folder, babel_times)


def run(driver: str, program: Program) -> str:
    """Returns the output, or nothing if the program failed or found its own results wrong."""
    words = [] if os.path.isdir(driver) else shlex.split(driver)
    prefix = [os.path.abspath(word) if os.path.exists(word) else word for word in words]
    done = subprocess.run(prefix + program.words, cwd=program.folder, env=environment_for(driver), capture_output=True,
                          text=True, errors="replace", check=False)
    is_wrong = done.returncode or re.search(r"Failed|FAILED|failed|valid: +false", done.stdout + done.stderr)
    return "" if is_wrong else done.stdout


def checksums_agree(outputs: list[str]) -> bool:
    sums = [[float(number) for number in re.findall(r"^checksum (\S+)", output, re.M)] for output in outputs]
    return not sums[0] or any(other and math.isclose(sums[0][0], other[0], rel_tol=1e-3) for other in sums[1:])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", default="")
    arguments, names, drivers = parse_with_drivers(parser)

    print(f"{'':28}" + "".join(f"{name:>11}" for name in names) + f"{'ratio':>9}")
    ratios, wrong = [], []
    for program in programs_in(arguments.folder.resolve()):
        if not re.search(arguments.only, program.name):
            continue
        rounds = [[run(driver, program) for driver in drivers] for _ in range(arguments.rounds)]
        if not all(outputs[0] and checksums_agree(outputs) for outputs in rounds):
            wrong.append(program.name)
        turns = [[program.times_in(output) for output in outputs] for outputs in zip(*rounds)]
        for part in turns[0][0]:
            best = [min(times.get(part, math.inf) for times in column) for column in turns]
            ratio = min(best[1:]) / best[0]
            print(f"{program.name + ' ' + part:28}" + "".join(f"{time:11.2f}" for time in best) + f"{ratio:9.2f}",
                  flush=True)
            ratios += [ratio] if math.isfinite(ratio) else []
    if ratios:
        print(f"against the best other driver: geometric mean {geometric_mean(ratios):.2f}, worst {min(ratios):.2f}")
    if wrong:
        print("failed or wrong: " + ", ".join(wrong))
    return int(bool(wrong) or not ratios)


if __name__ == "__main__":
    sys.exit(main())
