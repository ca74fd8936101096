#!/usr/bin/python3
"""Shows what --trace adds to a launch, and how its kernel times agree with those of the program's own events.

The last two columns are from the trace: for the very launches whose events the program read, and for the same kernel
in a queue without profiling or events. All figures are medians in microseconds. On NVIDIA, run it with CLARIFY_SAMPLE=0
too, which times every launch.
"""
import argparse
import json
import os
import statistics
import subprocess
import tempfile
from pathlib import Path

BUILD = Path(__file__).parent.parent / "build"
COSTS = ("queued", "event", "awaited")


def figures(command: list[str], environment: dict[str, str], rounds: int) -> dict[str, float]:
    runs: list[dict[str, float]] = [json.loads(subprocess.check_output(command, env=environment))
                                    for _ in range(rounds)]
    return runs[-1] | {name: statistics.median(run[name] for run in runs) for name in COSTS}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clarify", default=str(BUILD / "bin/clarify"))
    parser.add_argument("--program", default=str(BUILD / "bench/timed-launches"))
    parser.add_argument("--driver", help="an .icd file to use in place of the GPUs")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    modes = [["explain"], ["run", "--driver", options.driver] if options.driver else ["run", "--gpus"], ["run"]]
    environment = dict(os.environ) | ({"OCL_ICD_VENDORS": options.driver} if options.driver else {})
    bare = figures([options.program], environment, options.rounds)
    print(f"{'':14}{'queued launch':>22}{'with an event':>22}{'launch and wait':>22}{'a longer kernel':>30}")
    print(f"{'':14}" + f"{'plain':>8}{'traced':>7}{'added':>7}" * 3 + f"{'own events':>14}{'same':>8}{'other':>8}")
    print(f"{'bare driver':14}{bare['queued']:8.2f}{bare['event']:22.2f}{bare['awaited']:22.2f}"
          f"{bare['kernel']:28.1f}")
    with tempfile.TemporaryDirectory() as folder:
        trace = Path(folder) / "trace.json"
        for mode in modes:
            plain = figures([options.clarify, *mode, options.program], environment, options.rounds)
            traced = figures([options.clarify, *mode, "--trace", str(trace), options.program], environment,
                             options.rounds)
            events = json.loads(trace.read_text())["traceEvents"]
            line = f"{' '.join(mode[:2]):14}"
            for name in COSTS:
                line += f"{plain[name]:8.2f}{traced[name]:7.2f}{traced[name] - plain[name]:7.2f}"
            line += f"{traced['kernel']:14.1f}"
            for name in ("with_events", "without_events"):
                median = statistics.median(event["dur"] for event in events if event["name"] == name)
                line += f"{median / traced['kernel'] - 1:+8.1%}"
            print(line, flush=True)
            calls = sum(event["name"] == "clEnqueueNDRangeKernel" for event in events)
            if lost := calls - sum(event.get("cat") == "kernel" for event in events):
                print(f"{lost} of those {calls} launches have no times")


if __name__ == "__main__":
    main()
