#!/usr/bin/python3
"""Damages SPIR-V modules at random, and loads and builds each. The process must survive, and each refusal be explained.

    clarify run -- tests/spirv/mutate.py --count 10000 MODULE.spv...
"""
import argparse
import array
import os
import random
import sys
from collections import Counter
from pathlib import Path

HEADER_WORDS = 5


def mutated(words, chance):
    words = array.array("I", words)
    starts = [HEADER_WORDS]
    while starts[-1] < len(words):
        starts.append(starts[-1] + (words[starts[-1]] >> 16))
    index = chance.randrange(len(starts) - 1)
    start, end = starts[index:index + 2]
    anywhere = chance.randrange(len(words))
    match chance.randrange(8):
        case 0:
            words[anywhere] ^= 1 << chance.randrange(32)
        case 1:
            words[anywhere] = chance.choice([0, 1, 0xffff, 0x7fffffff, 0xffffffff])
        case 2:
            del words[anywhere + 1:]
        case 3:
            del words[start:end]
        case 4:
            place = chance.choice(starts)
            words[place:place] = words[start:end]
        case 5:
            words[start] = words[start] & 0xffff0000 | words[chance.choice(starts[:-1])] & 0xffff
        case _:
            words[chance.randrange(start, end)] = chance.randrange(words[3])  # Another id.
    return words.tobytes()


def outcome_of(cl, context, module):
    try:
        program = cl._cl._create_program_with_il(context, module)
    except cl.Error as error:
        return "refused when loaded" if error.code == cl.status_code.INVALID_VALUE else f"unexpected: {error}"
    try:
        program._build(b"")
    except cl.Error as error:
        log = program.get_build_info(context.devices[0], cl.program_build_info.LOG)
        if error.code != cl.status_code.BUILD_PROGRAM_FAILURE or "error" not in log:
            return f"unexpected: {error}"
        if "error[" in log:
            return "compiler stopped"
        return "refused when built" + ("" if "(instruction " in log else ", with no instruction named")
    return "built"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("modules", nargs="+", type=Path)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=1000)
    parser.add_argument("--keep", type=Path, help="a folder for the modules that were not clearly refused")
    args = parser.parse_args()
    os.environ.update(CLARIFY_QUIET="1", CLARIFY_CACHE="0", CLARIFY_COMPILE_SECONDS="5")
    import pyopencl as cl
    context = cl.Context(cl.get_platforms()[0].get_devices())
    originals = [path.read_bytes() for path in args.modules]
    outcomes = Counter()
    for seed in range(args.first, args.first + args.count):
        module = mutated(originals[seed % len(originals)], random.Random(seed))
        outcome = outcome_of(cl, context, module)
        outcomes[outcome] += 1
        if args.keep and outcome not in ("built", "refused when loaded", "refused when built"):
            (args.keep / f"{seed}.spv").write_bytes(module)
    # The compiler must still work.
    is_sound = all(outcome_of(cl, context, module) == "built" for module in originals)
    print("\n".join(f"{count} {outcome}" for outcome, count in outcomes.most_common()))
    return not is_sound or any(outcome.startswith("unexpected") for outcome in outcomes)


if __name__ == "__main__":
    sys.exit(main())
