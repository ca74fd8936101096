"""Runs the manual's commands that build, install or measure, in the checkout. scripts/test-manual starts it."""
import os
import re
import shutil
import subprocess
import sys
import venv
from pathlib import Path

import pytest
from commands import PAGES, commands_of
from conftest import ROOT
from test_manual import PROJECT, is_long, run

LINES = list(dict.fromkeys(command.line for page in PAGES for command in commands_of(page) if is_long(command)))

NVIDIA = Path("/etc/OpenCL/vendors/nvidia.icd")
LEFT_OUT = {
    r"(scripts/(demo|test|test-\w+|lint|sanitize|in-root)|\.ci/run)$": "it is a test, or a part of one",
    r"sudo ": "scripts/test-packages runs it in a root of its own",
    r".*(?i:nvidia)": not NVIDIA.exists() and "it needs an NVIDIA GPU",
    r"icpx ": not shutil.which("icpx") and "it needs DPC++",
    r"scripts/cts ": "CTS" not in os.environ and "it needs a built OpenCL-CTS, whose folder CTS names",
    r"bench/suites.py ": "SUITES" not in os.environ and "it needs the built suites, whose folder SUITES names",
}
# Placeholders, and less of the same work.
CHANGES = {
    r"~": "$WORK", r"-R NAME": "-R test_headers", r"COMMAND": "python3 examples/single_step.py",
    r"^perf record": "perf record -o $WORK/perf.data",
    r"program\.cpp -o program": f"-x c++ {PROJECT}/program.sycl -o $WORK/a",
    r"cts FOLDER": 'cts "$CTS" computeinfo', r"suites.py FOLDER": 'suites.py "$SUITES"',
    r"ICD_FOLDER": "/etc/OpenCL/vendors", r"=NVIDIA": f"={NVIDIA}", r"MODULE\.spv": "$WORK/module.spv",
    r"^scripts/make-spirv$": "scripts/make-spirv bench/kernels/saxpy.cl $WORK/module.spv",
    r"(?<=--count )\d+|(?<=--seeds )\d+": "12", r"(?<=--rounds )\d+": "1",
    r"^scripts/fuzz$": "scripts/fuzz 5",
}


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    folder = tmp_path_factory.mktemp("work")
    venv.create(folder / "venv", with_pip=True)
    (folder / "bin").mkdir()
    (folder / "bin/python3").symlink_to(sys.executable)
    (folder / "bin/pip").symlink_to(folder / "venv/bin/pip")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WORK", str(folder))
        patch.setenv("PATH", f"{ROOT / 'build/bin'}:{folder / 'bin'}:{os.environ['PATH']}")
        yield folder


@pytest.mark.parametrize("line", LINES)
def test_command(work, line):
    for pattern, reason in LEFT_OUT.items():
        if reason and re.match(pattern, line):
            pytest.skip(reason)
    for pattern, replacement in CHANGES.items():
        line = re.sub(pattern, replacement, line)
    status, output = run(line, ROOT)
    assert status == 0, output
    if line.startswith("pip "):
        subprocess.run([work / "venv/bin/python", ROOT / "examples/dot_product.py"],
                       env={"OCL_ICD_VENDORS": work / "bin"}, check=True)
        subprocess.run(["pip", "uninstall", "--yes", "clarify-opencl"], check=True)
