"""Five users get from their first symptom to the right result, and use only what Clarify prints."""
import re
import shlex
import sys

from conftest import POCL, ROOT, rules_in


class Example:
    """A copy that the user edits."""

    def __init__(self, clarify, name):
        self.clarify, self.path = clarify, clarify.folder / name
        self.path.write_text((ROOT / "examples" / name).read_text())

    def run(self, *words, **variables):
        return self.clarify(*words, sys.executable, self.path, **variables)

    def edit(self, pattern, replacement):
        text, count = re.subn(pattern, replacement, self.path.read_text(), count=1, flags=re.M)
        assert count == 1
        self.path.write_text(text)

    def line(self, number):
        return self.path.read_text().splitlines()[int(number) - 1]


def test_refusal_then_crash_then_two_overruns(clarify):
    example = Example(clarify, "three_mistakes.py")
    example.edit(r"^GROUP = .*", "GROUP = " + re.search(r"help: use local (\d+)", example.run("run").stderr)[1])

    crashed = example.run("run")
    assert rules_in(crashed) == ["crash"] and "'dot_product'" in crashed.stderr, crashed.stderr
    checked = clarify(*shlex.split(re.search(r"with: clarify (.*)", crashed.stderr)[1])).stderr
    example.edit(r"^ELEMENT = .*", "ELEMENT = np." + re.search(r"NumPy's (\w+)", checked)[1])
    example.edit(r"^PARTIAL_SUMS = .*", "PARTIAL_SUMS = " + re.search(r"element for each of (\d+) groups", checked)[1])

    done = example.run("check")
    assert (done.returncode, done.stdout, done.stderr) == (0, "OpenCL and NumPy agree.\n", "")


def test_foreign_event_on_the_users_own_driver(clarify):
    example = Example(clarify, "wait_list.py")
    said = example.run("explain", OCL_ICD_VENDORS=POCL).stderr
    made = example.line(re.search(r"event_wait_list\[1\] was made by \w+ at \S+:(\d+)", said)[1])
    assert "create one context" in said
    example.edit(re.escape(made), made.replace("cl.Context(devices)", "context"))
    done = example.run("explain", OCL_ICD_VENDORS=POCL)
    assert (done.returncode, done.stderr) == (0, "") and "All that PyOpenCL can say" not in done.stdout


def test_signatures_differ_between_unlike_devices(clarify):
    example = Example(clarify, "unlike_devices.py")
    words = ["run", "--as", "nvidia-gtx660ti,mali-g610"]
    wide, narrow = re.findall(r"note: on .*'real' is (\w+)", example.run(*words).stderr)
    example.edit(f"typedef {wide} real", f"typedef {narrow} real")
    done = example.run(*words)
    assert (done.stdout, done.stderr) == ("After 2 devices, every value is 9.\n", "")


def test_breakpoint_in_the_python_file_on_a_sub_device(clarify):
    example = Example(clarify, "single_step.py")
    example.edit(r"rest > 0", "rest > 9")
    number = next(n for n in range(1, 30) if "sums[number" in example.line(n))
    commands = [f"break single_step.py:{number}", "continue", "print digits", "continue"]
    said = example.run("debug", "--item", "789", *(word for command in commands for word in ("--ex", command))).stdout
    assert "$1 = 17\n" in said and "13638" not in said, said
    example.edit(r"rest > 9", "rest > 0")
    assert "add up to 13638" in example.run("check").stdout


def test_opencv_on_a_small_gpu(clarify):
    example = Example(clarify, "opencv_on_a_board.py")
    words = ["run", "--as", "vivante-gc7000l"]
    refused = example.run(*words, OPENCV_OPENCL_CACHE_ENABLE=0)
    assert "(-54)" in refused.stderr and "use local" not in refused.stderr
    done = example.run(*words, re.search(r"run with (--\w+)", refused.stderr)[1], OPENCV_OPENCL_CACHE_ENABLE=0)
    assert rules_in(done) == ["launch-repaired"] and "the imitation runs the launch unchanged" in done.stderr
    assert re.search("within [01] ", done.stdout) and "error" not in done.stdout
