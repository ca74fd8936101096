import importlib.util
import os
import platform
import re
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
POCL = "/etc/OpenCL/vendors/pocl.icd"
OCLGRIND = "/usr/lib/oclgrind/liboclgrind-rt-icd.so"
THREE_DEVICES = ["run", "--driver", POCL, "--driver", OCLGRIND]
needs_oclgrind = pytest.mark.skipif(not Path(OCLGRIND).exists(), reason="this distribution has no Oclgrind")
OLDEST_CPU = "cortex-a53" if platform.machine() == "aarch64" else "x86-64-v2"
# scripts/in-root sets it. qemu has no ptrace, and ignores limits on memory.
UNDER_QEMU = "UNDER_QEMU" in os.environ
# It multiplies time limits that a compilation must fit in.
SLOWDOWN = 10 if UNDER_QEMU else 1
needs_memory_limits = pytest.mark.skipif(UNDER_QEMU, reason="qemu ignores limits on memory")
# scripts/test-packages names a tree that one of the packages has installed.
PACKAGE_TREE = os.environ.get("PACKAGE_TREE")
HAS_WHEEL = importlib.util.find_spec("clarify_opencl") is not None

# Many tests expect an empty stderr. Newer versions of PyOpenCL warn there of older ways, and of a module that Debian
# lacks.
os.environ["PYTHONWARNINGS"] = "ignore::DeprecationWarning,ignore:Unable to import recommended hash"

PYOPENCL_PROLOGUE = """import numpy as np, pyopencl as cl
context = cl.Context(cl.get_platforms()[0].get_devices())
queue = cl.CommandQueue(context)
"""


def rules_in(done):
    return re.findall(r"^(?:error|warning)\[([\w-]+)\]", done.stderr, re.M)


def skip_if_pocl_has(feature):
    """For a test of a device without the feature, which newer versions of PoCL have."""
    if feature in subprocess.check_output(["clinfo", "--raw"], env={**os.environ, "OCL_ICD_VENDORS": POCL}, text=True):
        pytest.skip(f"this PoCL has {feature}")


class Clarify:
    path = os.environ.get("CLARIFY", str(ROOT / "build/bin/clarify"))

    def __init__(self, folder):
        self.folder = folder

    def __call__(self, *words, **variables):
        """Keyword arguments are added to the environment, or removed from it if None."""
        if UNDER_QEMU and words[:1] == ("debug",):
            pytest.skip("qemu cannot run gdb")
        environment = {**os.environ, "PYOPENCL_NO_CACHE": 1, **variables}
        environment = {name: str(value) for name, value in environment.items() if value is not None}
        done = subprocess.run([self.path, *map(str, words)], env=environment, stdin=subprocess.DEVNULL,
                              capture_output=True, text=True, timeout=300 * SLOWDOWN, check=False)
        done.stderr = re.sub(r"qemu: uncaught target signal .*\n", "", done.stderr)
        return done

    def python(self, code, *words, **variables):
        """Runs code that has `np`, `cl`, `context` and `queue`. Its first line is line 4 of script.py."""
        script = self.folder / "script.py"
        script.write_text(PYOPENCL_PROLOGUE + textwrap.dedent(code).lstrip("\n"))
        return self(*(words or ["run"]), "--", sys.executable, script, **variables)


@pytest.fixture
def clarify(tmp_path):
    return Clarify(tmp_path)


@pytest.fixture(scope="module")
def moved(tmp_path_factory):
    """An installed tree, after it has been moved."""
    if PACKAGE_TREE:
        yield Path(PACKAGE_TREE)
        return
    folder = tmp_path_factory.mktemp("installed")
    subprocess.run(["cmake", "--install", Path(Clarify.path).parent.parent, "--prefix", folder / "first"], check=True)
    yield (folder / "first").rename(folder / "moved here")
    shutil.rmtree(folder)


@pytest.fixture
def python_package(tmp_path_factory, monkeypatch):
    """Lets the test's programs import the wheel's package. Without a wheel, it is laid out around the build."""
    if HAS_WHEEL:
        return
    site = tmp_path_factory.mktemp("site")
    package = shutil.copytree(ROOT / "python/clarify_opencl", site / "clarify_opencl")
    for name in ("bin", "lib"):
        (package / name).symlink_to(Path(Clarify.path).parent.parent / name)
    record = site / "clarify_opencl-0.dist-info"
    record.mkdir()
    (record / "METADATA").write_text("Name: clarify-opencl\nVersion: 0\n")
    (record / "entry_points.txt").write_text("[pytest11]\nclarify = clarify_opencl.pytest_plugin\n")
    monkeypatch.setenv("PYTHONPATH", str(site))


@pytest.fixture(scope="module")
def spy_library(tmp_path_factory):
    """A driver that poses as a GPU."""
    library = tmp_path_factory.mktemp("spy") / "libspy.so"
    subprocess.run(["cc", "-shared", "-fPIC", "-w", ROOT / "tests/bridge/spy_driver.c", "-o", library], check=True)
    return library


@pytest.fixture(scope="module")
def spy_folder(spy_library):
    """A vendors folder with that driver."""
    spy_library.with_name("spy.icd").write_text(f"\ufeff{spy_library}\r\n")
    return spy_library.parent
