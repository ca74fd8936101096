#!/usr/bin/python3
"""Runs seeded random kernels at width 1 and in other ways, and compares the results.

A WAY is a list of CLARIFY_* settings such as LANES=16,CPU=x86-64-v2, or `default`, or `spirv` for kernels
that are first compiled to SPIR-V, or another driver's folder of .icd files. The kernels take turns among Clarify's
ways, and all run on each other driver.
"""
import argparse
import hashlib
import os
import signal
import subprocess
import sys
import tempfile
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from generator import INPUT_WORDS, SLOTS, VECTOR_WORDS, generate

LOST_COMPONENTS = "components-that-differ-from-their-mirror"
# For one kernel, so that wrong code that never ends is a result too.
PATIENCE_SECONDS = 20 * (20 if "UNDER_QEMU" in os.environ else 1)


def as_spirv(source):
    with tempfile.TemporaryDirectory() as folder:
        text, module = Path(folder, "kernel.cl"), Path(folder, "kernel.spv")
        text.write_text(source)
        subprocess.run([Path(__file__).parents[2] / "scripts/make-spirv", text, module, "-w"], check=True)
        return module.read_bytes()


def digest_of(queue, seed, source=None):
    import numpy as np
    import pyopencl as cl

    def buffer(array):
        return cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=array)

    kernel = generate(seed)
    is_spirv = "AS_SPIRV" in os.environ
    code = as_spirv(kernel.source) if is_spirv else source or kernel.source
    run = cl.Program(queue.context, code).build("-w").all_kernels()[0]
    inputs = buffer(np.random.default_rng(seed).integers(0, 1 << 32, INPUT_WORDS, dtype=np.uint32))
    ones = buffer(np.ones(128, np.uint32))
    digest = hashlib.sha256()
    for size, local, offset in kernel.launches:
        items = size[0] * size[1]
        results = [np.zeros(items * SLOTS, np.uint32), np.zeros(items * SLOTS, np.uint8), np.zeros(5, np.uint32),
                   np.zeros(VECTOR_WORDS, np.uint32), np.zeros(VECTOR_WORDS, np.uint32)]
        outputs = [buffer(result) for result in results]
        run(queue, size, local, inputs, ones, *outputs, np.uint32(20 + seed % 100), global_offset=offset)
        for result, output in zip(results, outputs):
            cl.enqueue_copy(queue, result, output)
        *compared, vectors, mirror = results
        # Other compilers store whole vectors, as Clang does, and so lose their neighbours' components.
        is_ours = source is None and not is_spirv and queue.device.platform.name == "Clarify"
        if is_ours and not np.array_equal(vectors, mirror):
            return LOST_COMPONENTS
        for result in (*compared, mirror):
            digest.update(result.tobytes())
    return digest.hexdigest()


def work(seeds):
    import pyopencl as cl
    warnings.simplefilter("ignore", cl.CompilerWarning)
    context = cl.Context(cl.get_platforms()[0].get_devices())  # Intel's runtime needs it to be held.
    queue = cl.CommandQueue(context)
    for seed in seeds:
        signal.alarm(PATIENCE_SECONDS)
        print(digest_of(queue, seed), flush=True)


def results_of(clarify, way, seeds):
    """A kernel that ends the process gets the reason as its result, and the rest go on."""
    environment = dict(os.environ, PYOPENCL_NO_CACHE="1", CLARIFY_CACHE="0")
    command = [sys.executable, __file__, "--work"]
    if os.path.isdir(way):
        environment["OCL_ICD_VENDORS"] = way
    else:
        command = [clarify, "run", "--", *command]
        environment.update(("CLARIFY_" + setting).split("=") for setting in way.split(",") if "=" in setting)
        if way == "spirv":
            environment["AS_SPIRV"] = "1"
    results = []
    while len(results) < len(seeds):
        done = subprocess.run([*command, *map(str, seeds[len(results):])], env=environment, capture_output=True,
                              text=True, check=False)
        results += done.stdout.split()
        if len(results) < len(seeds):
            results.append(f"exit status {done.returncode}: {done.stderr[:400]}")
    return dict(zip(seeds, results))


def usual_ways():
    ways = ["default", "LANES=16", "LANES=8", "LANES=32", "LANES=2,PACK=1", "PACK=1", "RIVAL=1", "RIVAL=2", "RIVAL=3",
            "RIVAL=4", "spirv"]
    if os.uname().machine == "aarch64":
        return ways + ["LANES=4,CPU=cortex-a53"]
    ways.append("LANES=4,CPU=x86-64-v2")
    # Code for the one uses gather instructions, and code for the other avoids them.
    return ways + ["CPU=skylake", "CPU=x86-64-v3"] * ("avx2" in Path("/proc/cpuinfo").read_text().split())


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("ways", nargs="*", metavar="WAY")
    parser.add_argument("--clarify", default="build/bin/clarify")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=40)
    parser.add_argument("--show", type=int, metavar="SEED", help="print that kernel and its launches")
    parser.add_argument("--work", type=int, nargs="+", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.work:
        return work(args.work)
    if args.show is not None:
        kernel = generate(args.show)
        return print(f"// {kernel.launches}\n{kernel.source}")

    seeds = list(range(args.first, args.first + args.count))
    ways = args.ways or usual_ways()
    own = [way for way in ways if not os.path.isdir(way)]
    jobs = [("LANES=1", seeds)] + [(way, seeds[own.index(way)::len(own)] if way in own else seeds) for way in ways]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        reference, *others = pool.map(lambda job: results_of(args.clarify, *job), jobs)
    differing = set()
    for way, results in zip(ways, others):
        for seed, result in results.items():
            if result != reference[seed] or " " in result or result == LOST_COMPONENTS:
                differing.add(seed)
                print(f"seed {seed}: {way} gives {result}, and width 1 gives {reference[seed]}")
    print(f"{len(seeds) - len(differing)} passed, {len(differing)} failed")
    return bool(differing)


if __name__ == "__main__":
    sys.exit(main())
