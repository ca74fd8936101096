import os
import re
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
POCL = "/etc/OpenCL/vendors/pocl.icd"
THREE_DEVICES = ["run", "--driver", POCL, "--driver", "/usr/lib/oclgrind/liboclgrind-rt-icd.so"]

PYOPENCL_PROLOGUE = """import numpy as np, pyopencl as cl
context = cl.Context(cl.get_platforms()[0].get_devices())
queue = cl.CommandQueue(context)
"""


def rules_in(done):
    return re.findall(r"^(?:error|warning)\[([\w-]+)\]", done.stderr, re.M)


class Clarify:
    path = os.environ.get("CLARIFY", str(ROOT / "build/bin/clarify"))

    def __init__(self, folder):
        self.folder = folder

    def __call__(self, *words, **variables):
        """Keyword arguments are added to the environment, or removed from it if None."""
        environment = {**os.environ, "PYOPENCL_NO_CACHE": 1, **variables}
        environment = {name: str(value) for name, value in environment.items() if value is not None}
        return subprocess.run([self.path, *map(str, words)], env=environment, stdin=subprocess.DEVNULL,
                              capture_output=True, text=True, timeout=300, check=False)

    def python(self, code, *words, **variables):
        """Runs code that has `np`, `cl`, `context` and `queue`. Its first line is line 4 of script.py."""
        script = self.folder / "script.py"
        script.write_text(PYOPENCL_PROLOGUE + textwrap.dedent(code).lstrip("\n"))
        return self(*(words or ["run"]), "--", sys.executable, script, **variables)


@pytest.fixture
def clarify(tmp_path):
    return Clarify(tmp_path)
