"""Each example does what its first lines say."""
import json
import os
import re
import subprocess
import sys

import pytest
from conftest import POCL, ROOT, rules_in


@pytest.mark.parametrize("name, words, printed, rules, said", [
    ("dot_product", "run", "they agree", ["group-differs-from-required"],
     "'dot_product' must run in groups of 256, but the launch asks for 1048576"),
    ("wait_list", "run --as nvidia-gtx660ti,nvidia-gtx660ti,nvidia-gtx460", "every value is 3", ["context-mismatch"],
     "event_wait_list[1]"),
    ("split_job", f"run --driver {POCL}", "837799 takes the most steps: 524", [], ""),
    ("pipeline", "run --times", "brightness of 0.73", [], "advice[unchanged-upload]"),
    ("single_step", "check", "add up to 13638", [], ""),
    ("single_step", "debug --ex next --ex print(number%512)", "$1 = 0", [], ""),
    ("opencv_on_a_board", "run --as vivante-gc7000l", "within 0", ["group-exceeds-kernel-limit"], "'pyrDown'"),
    ("opencv_on_a_board", "run --as vivante-gc7000l --repair", "on Vivante", ["launch-repaired"], "'pyrDown'"),
])
def test_example(clarify, name, words, printed, rules, said):
    done = clarify(*words.split(), "--", sys.executable, ROOT / f"examples/{name}.py", OPENCV_OPENCL_CACHE_ENABLE=0)
    assert (done.returncode, rules_in(done)) == (0, rules), done.stderr
    assert printed in done.stdout and said in done.stderr


@pytest.mark.parametrize("binding", ["core:overload-allowed", "none"])
def test_mpi_ranks_keep_to_their_cores_and_share_the_cache(clarify, tmp_path, binding):
    subprocess.run(["mpicc", "-Wall", "-Werror", ROOT / "examples/mpi_pi.c", "-lOpenCL", "-o", tmp_path / "pi"],
                   check=True)
    done = clarify("run", "--report", tmp_path / "reports", "--", "mpirun", "--allow-run-as-root", "--oversubscribe",
                   "--mca", "btl", "self,vader", "--bind-to", binding, "-n", 2, tmp_path / "pi", "mistake",
                   CLARIFY_CACHE_DIR=tmp_path / "cache")
    units = [int(count) for count in re.findall(r"has (\d+) compute units, and pi is 3.141593", done.stdout)]
    assert len(units) == 2 and sum(units) <= max(len(os.sched_getaffinity(0)), 2)
    whole = r"^error\[argument-size\].*\n  rank: (\d)\n  call: .*\n(?:  note: .*\n)*  help: "
    assert sorted(re.findall(whole, done.stderr, re.M)) == ["0", "1"]
    assert sorted(json.loads(line)["rank"] for line in (tmp_path / "reports").open()) == [0, 1]
    assert len(list((tmp_path / "cache").glob("*.entry*"))) == 3
