"""Findings in test suites: the summary, the names of tests, call stacks, --strict and SARIF."""
import json
import re
import subprocess
import sys

import pytest
from conftest import PYOPENCL_PROLOGUE, rules_in

LAUNCH = """def launch(size):
    cells = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=np.zeros(4, np.int32))
    source = "kernel void twice(global int* a) { a[get_global_id(0)] = 2; }"
    cl.Program(context, source).build().twice(queue, (size,), None, cells).wait()
"""
WARNS = "cl.enqueue_copy(queue, np.empty(4), cl.Buffer(context, 0, 32))\n"
GOOGLE_TESTS = """#define CL_HPP_TARGET_OPENCL_VERSION 300
#include <CL/opencl.hpp>
#include <gtest/gtest.h>
void launch(int size) {
  cl::Program program(std::string(R"(
    kernel void twice(global int* a) {
      a[get_global_id(0)] = 2;
    })"), true);
  cl::KernelFunctor<cl::Buffer>(program, "twice")({cl::NDRange(size)}, cl::Buffer(1, size_t(16))).wait();
}
namespace {
TEST(Cells, Fit) { launch(4); }
TEST(Cells, OneTooMany) { launch(5); }
}
int main(int argc, char** argv) {
  if (argc > 1 && *argv[1] != '-') return launch(atoi(argv[1])), 0;
  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}"""


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def pytest_suite(clarify, *words):
    (clarify.folder / "test it.py").write_text(PYOPENCL_PROLOGUE + LAUNCH + """import pytest
@pytest.mark.parametrize("size", [4, 5, 6])
def test_size(size): launch(size)""")
    return clarify("check", *words, sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "test it.py")


def test_pytest_cannot_swallow_a_finding(clarify, tmp_path):
    done = pytest_suite(clarify, "--report", "r.jsonl")
    assert (done.returncode, rules_in(done)) == (1, ["out-of-bounds"]) and "3 passed" in done.stdout
    tests = ["test it.py::test_size[5]", "test it.py::test_size[6]"]
    assert "3 times at " in done.stderr and re.findall(r"^ +(test it.py::.*)", done.stderr, re.M) == tests
    assert json.loads((tmp_path / "r.jsonl").read_text().splitlines()[-1])["tests"] == tests


def test_offered_suppression_works_and_an_idle_one_is_named(clarify, tmp_path):
    offered = pytest_suite(clarify).stderr.split("--suppress:\n")[1]
    (tmp_path / "known.toml").write_text(offered + '[[suppress]]\nkernel = "gone"\n')
    done = pytest_suite(clarify, "--suppress", "known.toml")
    assert done.returncode == 0
    assert done.stderr == f"clarify: the suppression at {tmp_path}/known.toml:4 matched nothing\n"


def test_googletest_and_ctest_name_their_tests(clarify, tmp_path):
    (tmp_path / "suite.cpp").write_text(GOOGLE_TESTS)
    subprocess.run(["c++", "-g", "-w", "suite.cpp", "-o", "suite", "-lgtest", "-lOpenCL"], check=True)
    said = clarify("check", "./suite").stderr
    assert re.search(r"once at \S*suite.cpp:7, in 1 test:\n +Cells.OneTooMany\n", said), said
    assert re.search(r"stack: \S*opencl.hpp:\d+\n(.*\n)* +\S*suite.cpp:9\n +\S*suite.cpp:13\n", said), said

    (tmp_path / "CTestTestfile.cmake").write_text("".join(
        f'add_test([=[size {size}]=] "{tmp_path}/suite" "{size}")\n' for size in (4, 5, 6)))
    done = clarify("check", "ctest")
    assert (done.returncode, rules_in(done)) == (1, ["out-of-bounds"])
    assert re.search(r"3 times in 2 processes at .*, in 2 tests:\n +size 5\n +size 6\n", done.stderr), done.stderr


def test_site_is_the_users_code_behind_an_installed_library(clarify, tmp_path):
    (tmp_path / "lib").mkdir()
    (tmp_path / "wrapper.c").write_text("int clFinish(void*); int wrapped(void) { return clFinish(0) + 1; }")
    (tmp_path / "main.c").write_text("int wrapped(void), clGetPlatformIDs(int, void*, int*);\n"
                                     "int main(void) { int n; clGetPlatformIDs(0, 0, &n);\n return !wrapped(); }")
    subprocess.run("cc -shared -fPIC wrapper.c -o lib/libwrapper.so -lOpenCL && "
                   "cc -g main.c -Llib -lwrapper -lOpenCL -Wl,-rpath,$PWD/lib", shell=True, check=True)
    said = clarify("run", "./a.out").stderr
    assert re.search(r"from \S*main.c:3\n(.*\n)*  stack: wrapped \(libwrapper.so\+0x\w+\)\n +\S*main.c:3\n", said), said
    (tmp_path / "known.toml").write_text('[[suppress]]\nfile = "libwrapper.so*"\n')
    assert clarify("run", "--suppress", "known.toml", "./a.out").stderr == ""


def test_a_report_that_was_seen_is_only_counted(clarify):
    done = clarify.python(LAUNCH + "launch(5)\n" + WARNS, "check")
    assert rules_in(done) == ["out-of-bounds", "reads-unwritten-bytes"]
    assert "\nclarify: 1 error and 1 warning in all\n" in done.stderr
    assert clarify.python(LAUNCH + "launch(5)", "check", "--quiet").stderr == ""


@pytest.mark.parametrize("words, code, status", [
    ("check", WARNS, 0),
    ("check --strict", WARNS, 1),
    ("check --strict", LAUNCH + "launch(4)", 0),
    ("check --strict", WARNS + "raise SystemExit(7)", 7),
    ("run --strict", "try: cl.Buffer(context, 0, 0)\nexcept cl.Error: pass", 1),
    ("explain --strict", "try: cl.Buffer(context, 0, 0)\nexcept cl.Error: pass", 1),
])
def test_strict(clarify, words, code, status):
    assert clarify.python(code, *words.split()).returncode == status


def test_each_kernel_name_that_matched_nothing_is_said(clarify):
    done = clarify.python(LAUNCH + "launch(4)", "check", "--kernel", "twice,twcie")
    assert rules_in(done) == ["choice-never-launched"]
    assert "a launch of 'twcie'\n" in done.stderr and "did you mean 'twice'?" in done.stderr


def test_sarif_points_at_the_line(clarify, tmp_path):
    for _ in range(2):
        pytest_suite(clarify, "--report", "r.sarif")
    (run,) = json.loads((tmp_path / "r.sarif").read_text())["runs"]
    (result,) = run["results"]
    assert (result["ruleId"], result["level"], result["occurrenceCount"]) == ("out-of-bounds", "error", 3)
    assert [rule["id"] for rule in run["tool"]["driver"]["rules"]] == ["out-of-bounds"]
    place = result["locations"][0]["physicalLocation"]
    assert (place["artifactLocation"]["uri"], place["region"]) == ("test%20it.py", {"startLine": 6, "startColumn": 70})


def test_sarif_has_the_commands_own_reports_and_spares_other_files(clarify, tmp_path):
    clarify("run", "--report", "r.sarif", "true")
    assert json.loads((tmp_path / "r.sarif").read_text())["runs"][0]["results"][0]["ruleId"] == "never-reached"
    (tmp_path / "notes.sarif").write_text("mine")
    assert clarify("run", "--report", "notes.sarif", "true").returncode == 2
    assert (tmp_path / "notes.sarif").read_text() == "mine"
