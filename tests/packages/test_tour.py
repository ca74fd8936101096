"""Every subcommand and the examples, in an installed tree. These need no compiler, and no other driver."""
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import HAS_WHEEL, PACKAGE_TREE, ROOT, rules_in


@pytest.fixture
def installed(clarify, moved, monkeypatch):
    if not PACKAGE_TREE:
        clarify.path = moved / "bin/clarify"
    monkeypatch.chdir(moved / "share/doc/clarify/examples")
    monkeypatch.setenv("OPENCV_OPENCL_CACHE_ENABLE", "0")
    return clarify


STEPS = [
    ("devices", 0, "0: Clarify CPU"),
    ("devices --as apple-m1", 0, "0: Apple M1"),
    ("fit warp_sum.cl --as nvidia-h100", 0, "fits"),
    ("profile vivante-gc7000l", 0, "name = "),
    ("run CLARIFY profile", 0, "name = .*Clarify CPU"),
    ("rules data-race", 0, "Wrong:"),
    ("cache", 0, "entries"),
    ("replay CAPTURE", 0, "the launch took"),
    ("check CLARIFY replay CAPTURE", 0, "the launch took"),
    ("run --times PYTHON pipeline.py", 0, r"brightness of 0.73.*advice\[unchanged-upload\]"),
    ("run PYTHON dot_product.py", 0, r"they agree.*group-differs-from-required.*dot_product.py:35"),
    ("run CLARIFY explain PYTHON dot_product.py", 0, "they agree.*group-differs-from-required"),
    ("run PYTHON three_mistakes.py", 1, "group-differs-from-required"),
    ("run PYTHON overrun.py", -11, r"error\[crash\].*'ramp'"),
    ("check PYTHON overrun.py", 1, r"error\[out-of-bounds\].*overrun.py:11"),
    ("run --as nvidia-gtx660ti,nvidia-gtx660ti,nvidia-gtx460 PYTHON wait_list.py", 0, r"is 3.*event_wait_list\[1\]"),
    ("run --as nvidia-gtx660ti,mali-g610 PYTHON unlike_devices.py", 1, "'real' is double.*'real' is float"),
    ("run PYTHON split_job.py", 0, "837799 takes the most steps: 524"),
    ("check PYTHON single_step.py", 0, "add up to 13638"),
    ("debug --ex next --ex print(number%512) PYTHON single_step.py", 0, r"\$1 = 0"),
    ("run --as vivante-gc7000l PYTHON opencv_on_a_board.py", 0, "group-exceeds-kernel-limit.*'pyrDown'"),
    ("run --as vivante-gc7000l --repair PYTHON opencv_on_a_board.py", 0, "on Vivante.*launch-repaired"),
    ("run --as vivante-gc7000l CLARIFY explain --repair PYTHON opencv_on_a_board.py", 0, "on Vivante.*launch-repaired"),
]


@pytest.mark.parametrize("line, status, said", STEPS, ids=[line for line, _, _ in STEPS])
def test_step(installed, line, status, said):
    words = {"PYTHON": sys.executable, "CLARIFY": installed.path,
             "CAPTURE": ROOT / "tests/data/launch-format-1.capture"}
    done = installed(*[words.get(word, word) for word in line.split()])
    assert done.returncode == status and re.search(said, done.stdout + done.stderr, re.S), done.stdout + done.stderr


def test_no_subcommand_is_left_untried(installed):
    tried = {word for line, _, _ in STEPS for word in line.split()}
    verbs = re.findall(r"^  ([a-z]+) ", installed("--help").stdout, re.M)
    assert len(verbs) > 5 and tried.issuperset(verbs)


def test_help_leads_to_a_manual_whose_links_work(installed, moved):
    folder = Path(" ".join(installed("--help").stdout.split("The manual and the examples are in")[1].split()))
    assert folder.samefile(moved / "share/doc/clarify")
    assert "scripts/" not in (folder / "README.md").read_text()
    for page in [folder / "README.md", *folder.glob("docs/*.md")]:
        for target in re.findall(r"\]\(([\w./-]+)[#)]", page.read_text()):
            assert (page.parent / target).exists(), page


USES_LIBRARIES = """
values = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=np.ones(1, np.float32))
program = cl.Program(context, "kernel void k(global float* x) { *x = tan(*x) + tgamma(*x); }").build()
program.k(queue, (1,), None, values)
result = np.empty(1, np.float32)
cl.enqueue_copy(queue, result, values)
print(f"{result[0]:.4f}", len(cl.get_platforms()))
"""


def test_kernels_find_their_math_libraries_and_the_platform_is_listed_once(installed):
    for _ in ("compiled", "from the cache"):
        done = installed.python(USES_LIBRARIES, CLARIFY_CACHE_DIR=installed.folder / "cache")
        assert done.stdout == "2.5574 1\n", done.stderr


def test_program_binary_of_format_1_is_built_again(installed):
    done = installed.python(f"""
        binary = open({str(ROOT / "tests/data/program-format-1.bin")!r}, "rb").read()
        print(cl.Program(context, context.devices, [binary]).build().num_kernels)""")
    assert (done.stdout, done.stderr) == ("1\n", "")


def test_command_does_not_change_how_the_program_takes_signals(installed):
    command = ["grep", "SigIgn", "/proc/self/status"]
    assert installed("run", "--quiet", *command).stdout == subprocess.check_output(command, text=True)


@pytest.mark.skipif(not PACKAGE_TREE, reason="a checkout has a compiler")
def test_no_compiler_is_at_hand():
    assert [name for name in ("cc", "gcc", "clang", "clang-19", "ld", "as") if shutil.which(name)] == []


@pytest.mark.skipif(not HAS_WHEEL, reason="only the wheel registers the driver with PyOpenCL")
@pytest.mark.parametrize("words", [[], ["explain"]])
def test_pyopencl_finds_the_device_with_no_variable(installed, words):
    command = [installed.path, *words] if words else []
    done = subprocess.run([*command, sys.executable, "dot_product.py"], env={"HOME": os.environ["HOME"]},
                          capture_output=True, text=True, check=True)
    assert "they agree" in done.stdout and rules_in(done) == ["group-differs-from-required"]
