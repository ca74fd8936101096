import json
import os
import pty
import subprocess
import sys

import pytest
from conftest import POCL

MISSPELT = """
    program = cl.Program(context, "kernel void fill() {}").build()
    import ctypes
    for name in [b"Fill"] * 3 + [b'quote" \\x1b[2J \\xff']:
        ctypes.CDLL("libOpenCL.so.1").clCreateKernel(ctypes.c_void_p(program.int_ptr), name, None)
"""

TOO_LARGE = """
    program = cl.Program(context, "kernel void one() {} kernel void two() {}").build()
    for kernel in program.one, program.two:
        try:
            kernel(queue, (10,), (4,))
        except cl.Error:
            pass
"""

HISTORY = """#define CL_HPP_TARGET_OPENCL_VERSION 300
#include <CL/opencl.hpp>
int main() {
  cl::Context context(CL_DEVICE_TYPE_ALL);
  cl::CommandQueue queue(context);
  cl::Buffer buffer(context, CL_MEM_READ_WRITE, 4);
  clReleaseMemObject(buffer());
  queue.enqueueFillBuffer(buffer, 0, 0, 4);
  buffer() = nullptr;
}
"""


@pytest.mark.parametrize("mode", ["run", "explain"])
def test_python_line_is_named(clarify, mode):
    done = clarify.python(TOO_LARGE, mode, OCL_ICD_VENDORS=POCL)
    assert f"CL_INVALID_WORK_GROUP_SIZE (-54), from {clarify.folder}/script.py:7\n" in done.stderr


@pytest.mark.parametrize("compiler", ["g++ -O0", "clang++-19 -O2"])
def test_history_has_the_lines_outside_the_wrapper(clarify, tmp_path, compiler):
    source = tmp_path / "history.cpp"
    source.write_text(HISTORY)
    subprocess.run([*compiler.split(), "-g", source, "-o", tmp_path / "history", "-lOpenCL"], check=True)
    for mode in "run", "explain":
        said = clarify(mode, "--", tmp_path / "history", OCL_ICD_VENDORS=POCL).stderr
        for fact in f"made by clCreateBuffer at {source}:6", f"clReleaseMemObject at {source}:7", f"from {source}:8":
            assert fact in said


def test_unset_argument_names_the_failed_call_and_the_other_thread(clarify):
    said = clarify.python("""
        import threading
        kernel = cl.Program(context, "typedef struct { int n; char c; } P; kernel void k(P pair) {}").build().k
        thread = threading.Thread(target=lambda: kernel.set_arg(0, bytes(5)))
        thread.start(), thread.join()
        cl.enqueue_nd_range_kernel(queue, kernel, (1,), None)
    """).stderr
    for fact in "offset 5: 3 bytes of padding", "script.py:6 failed for it", "last set argument 0, but thread":
        assert fact in said


def test_repeats_are_counted_and_users_text_stays_text(clarify, tmp_path):
    report = tmp_path / "report.jsonl"
    said = clarify.python(MISSPELT.replace("\\xff", ""), "run", "--report", report).stderr
    assert said.count("did you mean 'fill'?") == 1 and "this happened 3 times in all" in said and "\x1b" not in said
    first, second, total = map(json.loads, report.read_text().splitlines())
    assert {"rule": "kernel-not-found", "call": "clCreateKernel", "code": -46, "count": 1}.items() <= first.items()
    assert first["site"]["line"] == 7 and 'quote" \x1b[2J' in second["message"]
    assert total == {**first, "count": 3}


def test_report_file_takes_text_that_is_not_utf8(clarify, tmp_path):
    report = tmp_path / "report.jsonl"
    assert clarify.python(MISSPELT, "run", "--quiet", "--report", report).stderr == ""
    assert "\ufffd" in json.loads(report.read_text().splitlines()[1])["message"]


def test_report_option_overwrites_only_reports(clarify, tmp_path):
    (tmp_path / "main.c").write_text("int main() {}")
    assert clarify("run", "--report", tmp_path / "main.c", "--", "true").returncode == 2
    assert (tmp_path / "main.c").read_text() == "int main() {}"


@pytest.mark.parametrize("entry, left", [
    ('rule = "range-*"', []), ('rule = "zero-size"', ["one", "two"]), ('kernel = "one"', ["two"]),
    ('file = "script.py"\nline = 7', []), ('kernel = "t*"\nline = 8', ["one", "two"])])
def test_suppression(clarify, tmp_path, entry, left):
    (tmp_path / "known.toml").write_text(f"format = 1\n[[suppress]]\n{entry}\n", encoding="utf-8-sig", newline="\r\n")
    said = clarify.python(TOO_LARGE, "run", "--suppress", tmp_path / "known.toml").stderr
    assert [name for name in ("one", "two") if f"of '{name}'" in said] == left


@pytest.mark.parametrize("text, cause", [
    ('[[suppress]]\nrule = "zero-sise"', ":2: there is no rule 'zero-sise'; did you mean 'zero-size'?"),
    ('[[suppress]]\nkernal = "k"', ":2: there is no key 'kernal'; did you mean 'kernel'?"),
    ('[[suppress]]\nline = "7"', ":2: 'line' must be a whole number"),
    ("\n[[suppress]]\n", ":2: this entry would hide every report"),
    ('[suppress]\nrule = "zero-size"', ":1: each 'suppress' must start with the line [[suppress]]"),
    ('# old line ends\r[[suppress]]\rkernal = "k"\r', ":3: there is no key 'kernal'"),
    ("format\u00a0= 1", ":1: Error while parsing key: expected space or tab, saw '\\u00A0', which is a no-break"),
    ("format = 2", ":1: it has format 2"),
    ("\nrule = zero-size", ":2: ")])
def test_wrong_suppression_file_gets_its_line(clarify, tmp_path, text, cause):
    (tmp_path / "known.toml").write_text(text)
    done = clarify("run", "--suppress", tmp_path / "known.toml", "--", "true")
    assert done.returncode == 2 and "known.toml" + cause in done.stderr


@pytest.mark.parametrize("no_color, expected", [("", True), ("1", False)])
def test_colour_on_a_terminal(clarify, no_color, expected):
    ours, theirs = pty.openpty()
    code = "import pyopencl as cl; cl.Buffer(cl.create_some_context(), 0, 1 << 60)"
    subprocess.run([clarify.path, "run", "--", sys.executable, "-c", code], stderr=theirs, check=False,
                   env={**os.environ, "TERM": "xterm", "NO_COLOR": no_color})
    said = os.read(ours, 4096)
    assert b"allocation-too-large" in said and (b"\x1b[" in said) == expected


def test_environment_is_not_read_again_after_loading(clarify, tmp_path):
    """The driver's threads report and compile, so reading it then would race with the program's setenv."""
    reports, dumps = tmp_path / "reports.jsonl", tmp_path / "dumps"
    dumps.mkdir()
    clarify.python(f"""
        import os
        os.environ.update(PMI_RANK="3", CLARIFY_JOB="late", CLARIFY_DUMP_DIR={str(dumps)!r})
        program = cl.Program(context, "kernel void k(global int* a) {{ a[1] = 1; }}").build()
        program.k(queue, (1,), None, cl.Buffer(context, cl.mem_flags.READ_WRITE, 4)).wait()
        """, "check", "--report", reports, CLARIFY_CACHE=0)
    line = json.loads(reports.read_text())
    assert (line["kernel"], line.get("rank"), line.get("job"), list(dumps.iterdir())) == ("k", None, None, [])
