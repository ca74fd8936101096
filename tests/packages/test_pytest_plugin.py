"""`pytest --clarify`, on small suites."""
import os
import subprocess
import sys
import textwrap
from xml.etree import ElementTree

import pytest
from conftest import Clarify

HELPERS = """
import numpy as np, pyopencl as cl
context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
program = cl.Program(context, '''
kernel void fill(global int* cells, int rounds) {
  int value = 1;
  for (int i = 0; i < rounds; ++i) value = (value * 5 + 1) % 1000;
  cells[get_global_id(0)] = value;
}''').build()
kernel = program.fill

def fill(items, cells=4, read=4, rounds=0):
    buffer = cl.Buffer(context, cl.mem_flags.READ_WRITE, 4 * cells)
    kernel(queue, (items,), None, buffer, np.int32(rounds))
    if read:
        cl.enqueue_copy(queue, np.empty(read, np.int32), buffer)
"""


class Suite:
    def __init__(self, folder):
        self.folder = folder
        (folder / "helpers.py").write_text(HELPERS)

    def run(self, code, *options, before=(), **variables):
        """Gives the message of each test that did not pass."""
        (self.folder / "test_it.py").write_text("import pytest\nfrom helpers import *\n" + textwrap.dedent(code))
        self.done = subprocess.run(
            [*before, sys.executable, "-mpytest", "--clarify", "--strict-markers", "--junitxml=results.xml", *options],
            cwd=self.folder, env={**os.environ, **variables}, capture_output=True, text=True, timeout=600, check=False)
        self.output = self.done.stdout + self.done.stderr
        cases = ElementTree.parse(self.folder / "results.xml").iter("testcase")
        return {case.get("name"): problem.get("message") + (problem.text or "") for case in cases for problem in case}


@pytest.fixture
def suite(tmp_path, python_package):
    return Suite(tmp_path)


@pytest.mark.parametrize("options", [[], ["-n2"], ["-s"]])
def test_each_test_with_the_mistake_fails_with_its_own_values(suite, options):
    failures = suite.run("""
        @pytest.mark.parametrize("items", [4, 6, 7])
        def test_fill(items): fill(items)
        def test_after(): fill(4)""", *options)
    assert set(failures) == {"test_fill[6]", "test_fill[7]"}, suite.output
    assert "error[out-of-bounds]: kernel 'fill'" in failures["test_fill[6]"]
    assert "happens 2 times" in failures["test_fill[6]"] and "happens 3 times" in failures["test_fill[7]"]
    assert suite.done.returncode == 1 and "2 failed, 2 passed" in suite.output


def test_correct_suite_gets_no_word(suite):
    assert suite.run("def test_right(): fill(4)") == {}
    assert suite.done.returncode == 0 and "Clarify" not in suite.output and "warning[" not in suite.output


def test_findings_reach_their_test_however_they_come(suite):
    failures = suite.run("""
        import subprocess, sys, unittest
        def test_unawaited(): fill(5, read=0, rounds=3_000_000)
        def test_next(): fill(4)
        def test_child(): subprocess.run([sys.executable, "-c", "import helpers; helpers.fill(5)"], check=True)
        def test_own_failure():
            fill(5)
            assert 1 + 1 == 3
        @pytest.fixture
        def spoiled(): fill(5)
        def test_fixture(spoiled): pass
        @pytest.mark.xfail(strict=True)
        def test_known(): fill(5)
        class Old(unittest.TestCase):
            def test_unit(self): fill(5)""")
    assert failures.pop("test_known") == ""
    assert set(failures) == {"test_unawaited", "test_child", "test_own_failure", "test_fixture", "test_unit"}
    assert all("out-of-bounds" in message for message in failures.values()) and "1 + 1" in failures["test_own_failure"]


@pytest.mark.parametrize("options, strict, fails", [([], "0", False), ([], "1", True),
                                                    (["-Werror::clarify_opencl.driver.ClarifyWarning"], "0", True)])
def test_warning_fails_only_on_request(suite, options, strict, fails):
    failures = suite.run("""
        def test_here(): fill(4, cells=8, read=8)
        @pytest.mark.clarify(profile="mali-g610")
        def test_there(): fill(4, cells=8, read=8)""", *options, CLARIFY_STRICT=strict)
    assert len(failures) == 2 * fails and suite.output.count("warning[reads-unwritten-bytes]") >= 2, suite.output


def test_marker_suppresses_for_its_test_alone_and_also_for_the_command(suite):
    code = """
        @pytest.mark.clarify(suppress=["data-race", "out-of-bounds"])
        def test_accepted(): fill(5)
        @pytest.mark.clarify(suppress="data-race")
        def test_other_rule(): fill(5)
        def test_unmarked(): fill(5)"""
    assert set(suite.run(code)) == {"test_other_rule", "test_unmarked"}
    assert suite.run(code, "-k", "accepted", before=[Clarify.path, "check", "--strict"]) == {}
    assert suite.done.returncode == 0, suite.output


@pytest.mark.parametrize("options", [[], ["-n2"]])
def test_marker_picks_a_profile(suite, options):
    (suite.folder / "test_later.py").write_text("def test_next_module(): pass")
    failures = suite.run("""
        @pytest.fixture(scope="module")
        def name(): return context.devices[0].name
        def test_plain(name): assert "Clarify CPU" in name
        @pytest.mark.clarify(profile="vivante-gc7000l")
        class TestBoard:
            def test_name(self, name): assert "Vivante" in name
            def test_mistake(self): fill(5)
            def test_crash(self): __import__("os").abort()
            def test_after_crash(self): fill(4)
            @pytest.mark.clarify(profile="apple-m1", suppress="out-of-bounds")
            def test_nearest(self, name): fill(5); assert "M1" in name""", *options)
    assert set(failures) == {"test_mistake", "test_crash"} and "2 failed, 5 passed" in suite.output, suite.output
    assert "out-of-bounds" in failures["test_mistake"] and "has ended" in failures["test_crash"]


def test_test_under_a_profile_keeps_its_parameters_files_and_output(suite):
    (suite.folder / "board.toml").write_text('format = 1\nname = "My board"\n')
    failures = suite.run("""
        import warnings
        @pytest.fixture(scope="session")
        def kept(tmp_path_factory): return tmp_path_factory.mktemp("kept")
        def test_before(kept): pass
        @pytest.mark.clarify(profile="board.toml")
        @pytest.mark.parametrize("items", [4, 5])
        @pytest.mark.parametrize("device", context.devices, ids=lambda device: device.name[:7])
        def test_named(device, items, tmp_path):
            print("on", device.name)
            warnings.warn("my own")
            fill(items)
        def test_after(kept): assert kept.exists()""", "-s", "--basetemp=kept")
    assert list(failures) == ["test_named[Clarify-5]"] and "suppress=['out-of-bounds']" in suite.output, suite.output
    assert ".on My board" in suite.output and "UserWarning: my own" in suite.output
    assert "Warning: UserWarning" not in suite.output
    assert "collected as test_it.py::test_named[My boar-5]" in suite.output


def test_timeout_fails_only_its_test_under_a_profile(suite):
    failures = suite.run("""
        import time
        pytestmark = pytest.mark.clarify(profile="mali-g610")
        @pytest.mark.timeout(1)
        def test_sleeps(): time.sleep(100)
        @pytest.mark.timeout(1)
        def test_waits_for_ever(): cl.UserEvent(context).wait()
        def test_after(): fill(4)""")
    assert set(failures) == {"test_sleeps", "test_waits_for_ever"} and "1 passed" in suite.output, suite.output
    assert all("Timeout" in message for message in failures.values())
    assert "was killed" in failures["test_waits_for_ever"]


@pytest.mark.parametrize("options", [[], ["-n2"]])
def test_tests_under_a_profile_count_towards_coverage(suite, options):
    (suite.folder / "halves.py").write_text("def one():\n    pass\ndef other():\n    pass\n")
    suite.run("""
        import halves
        def test_here(): halves.one()
        @pytest.mark.clarify(profile="mali-g610")
        def test_there(): halves.other()""", "--cov=halves", "--cov-fail-under=100", *options)
    assert suite.done.returncode == 0 and not list(suite.folder.glob(".coverage.*")), suite.output


def test_report_that_fails_no_test_comes_back_from_a_profile(suite):
    suite.run("""
        @pytest.mark.clarify(profile="mali-g610")
        def test_skips(): fill(5); pytest.skip()""")
    assert suite.done.returncode == 0 and "did not count as failed:\nerror[out-of-bounds]" in suite.output, suite.output


def test_test_that_clears_the_environment_stays_checked(suite):
    (suite.folder / "helpers.py").rename(suite.folder / "late.py")
    (suite.folder / "helpers.py").write_text("def fill(items): __import__('late').fill(items)")
    failures = suite.run("""
        import os, subprocess, sys, unittest.mock
        @pytest.fixture(autouse=True)
        def cleared():
            with unittest.mock.patch.dict(os.environ, clear=True):
                assert not os.environ
                yield
        def test_first_use(): fill(5)
        @pytest.mark.clarify(suppress="out-of-bounds")
        def test_accepted(): fill(5)
        def test_child(): subprocess.run([sys.executable, "-c", "import late; late.fill(5)"], check=True)
        def test_other_variables_go(): subprocess.run('test -z "$MINE"', shell=True, check=True)""", MINE="1")
    assert set(failures) == {"test_first_use", "test_child"}, suite.output
    assert all("out-of-bounds" in message for message in failures.values())


def test_mistaken_marker_is_explained(suite):
    failures = suite.run("""
        @pytest.mark.clarify(suppress="data-rac")
        def test_rule(): pass
        @pytest.mark.clarify("data-race")
        def test_form(): pass
        @pytest.mark.clarify(profile="vivante")
        def test_profile(): pass""")
    assert "did you mean 'data-race'" in failures["test_rule"] and 'takes suppress="RULE"' in failures["test_form"]
    assert "vivante-gc7000l" in failures["test_profile"]


@pytest.mark.parametrize("options", [[], ["-n2"]])
def test_error_outside_any_test_fails_the_run(suite, options):
    assert suite.run("fill(5)\ndef test_right(): fill(4)", *options) == {}
    assert suite.done.returncode == 1 and suite.output.count("error[out-of-bounds]") == 1, suite.output


def test_suite_that_never_uses_opencl_is_told(suite):
    (suite.folder / "helpers.py").write_text("")
    assert suite.run("def test_nothing(): pass", CLARIFY_STRICT="1") == {}
    assert suite.done.returncode == 1 and "warning[never-reached]" in suite.output
