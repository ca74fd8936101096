"""The command speaks for a program that has crashed or is stuck."""
import os
import re
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from conftest import POCL, PYOPENCL_PROLOGUE, SLOWDOWN, UNDER_QEMU, rules_in

SET_UP = """import os, sys
cells = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=np.zeros(64, np.int32))
program = cl.Program(context, '''
    kernel void stray(global int* a) { a[1L << 40] = 1; }
    kernel void calm(global int* a) { *a = 0; }
    kernel void spin(volatile global int* a) {
        if (get_global_id(0) % 64 >= 62 && get_global_id(1) == 1)
            while (!*a);
    }''').build()
"""
FIRST_LINE = 13
STRAY = "program.stray(queue, (4, 2), (2, 2), cells).wait()"
SPIN = "program.spin(queue, (64, 2), (64, 1), cells).wait()"


@pytest.mark.parametrize("words", ["run", "explain", f"run --driver {POCL}"])
def test_crash_names_the_launch_and_the_next_step(clarify, tmp_path, words):
    done = clarify.python(SET_UP + "program.calm(queue, (1,), None, cells).wait()\n" + STRAY, *words.split(),
                          OCL_ICD_VENDORS=POCL)
    assert (done.returncode, rules_in(done)) == (-signal.SIGSEGV, ["crash"]), done.stderr
    assert re.search(r"SIGSEGV .* kernel 'stray'", done.stderr.splitlines()[0])
    assert f"global 4x2, local 2x2, enqueued at {tmp_path}/script.py:{FIRST_LINE + 1}" in done.stderr
    advised = shlex.split(re.search(r"with: clarify (.*)", done.stderr)[1])
    assert rules_in(clarify(*advised)) == ["out-of-bounds"]


def test_advised_command_keeps_its_words_as_text(clarify):
    words = ["it's", "$(touch x)", ""]
    done = clarify("run", "--as", "amd-tahiti", sys.executable, "-c",
                   f"exec({PYOPENCL_PROLOGUE + SET_UP + STRAY!r})", *words)
    advised = shlex.split(re.search(r"with: clarify (.*)", done.stderr)[1])
    assert advised[:4] == ["check", "--as", "amd-tahiti", "--"] and advised[-3:] == words


def test_crash_in_a_transfer_of_a_c_program(clarify, tmp_path):
    (tmp_path / "main.c").write_text(f"""#include "{Path(__file__).parent.parent}/rules/prelude.h"
        int main(void) {{ setUp();
            clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 400, (void*)64, NO_EVENTS);
        }}""")
    subprocess.run(["cc", "-g", "-w", "main.c", "-lOpenCL"], cwd=tmp_path, check=True)
    done = clarify("run", tmp_path / "a.out")
    assert re.search(r"clEnqueueReadBuffer with 400 bytes, enqueued at \S*main.c:3\n", done.stderr), done.stderr


def test_later_abort_lists_the_latest_launches(clarify):
    done = clarify.python(SET_UP + "for size in range(1, 3001): program.calm(queue, (size,), (1,), cells).wait()\n"
                          "os.abort()")
    assert done.returncode == -signal.SIGABRT and "after its OpenCL commands had finished" in done.stderr
    assert re.findall(rf"'calm' with global (\d+), .*script.py:{FIRST_LINE}", done.stderr)[:2] == ["3000", "2999"]


def test_advised_command_keeps_a_line_break(clarify):
    done = clarify("run", sys.executable, "-c", PYOPENCL_PROLOGUE + SET_UP + STRAY)
    advised = re.search(r"with: clarify check -- \S+ -c (.*)", done.stderr)[1]
    pasted = subprocess.run(["bash", "-c", f"printf %s {advised}"], capture_output=True, text=True, check=True)
    assert pasted.stdout == PYOPENCL_PROLOGUE + SET_UP + STRAY


def test_crash_under_ctest_names_the_test(clarify, tmp_path):
    (tmp_path / "script.py").write_text(PYOPENCL_PROLOGUE + SET_UP + STRAY)
    (tmp_path / "CTestTestfile.cmake").write_text(f'add_test(strays "{sys.executable}" "{tmp_path}/script.py")')
    assert "this was in the test strays" in clarify("run", "ctest", "--test-dir", tmp_path).stderr


@pytest.mark.parametrize("ending, said", [("", "SIGSEGV while"), ("; exit 8", "died while"), (" | cat", "died while"),
                                          ("; true", "died while")])
def test_crash_of_a_grandchild(clarify, tmp_path, ending, said):
    (tmp_path / "script.py").write_text(PYOPENCL_PROLOGUE + SET_UP + STRAY)
    done = clarify("run", "sh", "-c", f'"$0" "$1" || (exit $?){ending}', sys.executable, tmp_path / "script.py")
    assert rules_in(done) == ["crash"] and f"{said} kernel 'stray'" in done.stderr, done.stderr


@pytest.mark.parametrize("code", [
    "os.abort()",
    "program.calm(queue, (1,), None, cells).wait(); os._exit(3)",
    "program.calm(queue, (1,), None, cells).wait(); sys.exit(139)",
    "program.calm(queue, (1,), None, cells).wait(); os.kill(os.getpid(), 15)",
    "program.calm(queue, (1,), None, cells).wait()\nif os.fork() == 0: os._exit(0)\nos.wait(); sys.exit(1)",
])
def test_other_endings_are_not_blamed_on_opencl(clarify, code):
    done = clarify.python(SET_UP + code)
    assert done.returncode != 0 and done.stderr == ""


@pytest.mark.parametrize("verb, said", [
    ("run", "clarify check --timeout"),
    ("explain", "a thread waits in clWaitForEvents"),
    ("check", "script.py:11:13: work-item (62, 1) is in this loop"),
])
def test_timeout_says_what_was_running(clarify, verb, said):
    done = clarify.python(SET_UP + SPIN, verb, "--timeout", 2 * SLOWDOWN, OCL_ICD_VENDORS=POCL)
    # qemu's longer limit leaves time for the warning about a long launch.
    rules = [rule for rule in rules_in(done) if not (UNDER_QEMU and rule == "launch-does-not-end")]
    assert (done.returncode, rules) == (124, ["timeout"]), done.stderr
    assert "kernel 'spin' with global 64x2" in done.stderr
    assert said in done.stderr, done.stderr


def test_timeout_names_the_user_event_and_ends_the_whole_family(clarify, tmp_path):
    (tmp_path / "script.py").write_text(PYOPENCL_PROLOGUE + SET_UP + """cl.UserEvent(context).set_status(0)
gate = cl.UserEvent(context)
cl.enqueue_marker(queue, wait_for=[gate]); queue.finish()""")
    # The pipes stay open for as long as any process of the command lives.
    done = clarify("run", "sh", "-c", 'trap "" TERM; "$0" "$1"; sleep 1000', sys.executable, tmp_path / "script.py",
                   CLARIFY_TIMEOUT=0.3)
    assert done.returncode == 124 and "waiting in clFinish" in done.stderr
    assert re.findall(r"user event that was made at \S+:(\d+)", done.stderr) == [str(FIRST_LINE + 1)]


def test_timeout_names_the_user_event_under_explain(clarify):
    done = clarify.python(SET_UP + """cl.UserEvent(context).set_status(0)
gate = cl.UserEvent(context)
program.calm(queue, (1,), None, cells, wait_for=[gate]); queue.finish()""", "explain", "--timeout", 0.5 * SLOWDOWN,
                          OCL_ICD_VENDORS=POCL)
    assert re.findall(r"user event that was made at \S+:(\d+)", done.stderr) == [str(FIRST_LINE + 1)]


def test_timeout_is_for_one_command_and_not_for_the_program(clarify):
    done = clarify.python(SET_UP + "import time\nfor _ in range(30): program.calm(queue, (1,), None, cells).wait(); "
                          f"time.sleep({0.1 * SLOWDOWN})", "run", "--timeout", 2 * SLOWDOWN)
    assert (done.returncode, done.stderr) == (0, "")


def test_timeout_tells_a_slow_queue_from_a_stuck_one(clarify):
    slow = clarify.python("""
        cells = cl.Buffer(context, 0, 4)
        step = cl.Program(context, "kernel void step_(volatile global int* a) {"
                                   "  for (int i = 0; i < 10000000; ++i) *a = i; }").build().step_
        for _ in range(20000): step(queue, (1,), None, cells)
        queue.finish()""", "run", "--timeout", 2 * SLOWDOWN)
    assert slow.returncode == 124 and "slow and not stuck" in slow.stderr
    assert "slow and not stuck" not in clarify.python(SET_UP + SPIN, "run", "--timeout", 2 * SLOWDOWN).stderr


def test_interrupt_says_the_same_and_a_second_one_ends_the_program(clarify, tmp_path):
    (tmp_path / "script.py").write_text(PYOPENCL_PROLOGUE + SET_UP + SPIN)
    with subprocess.Popen([clarify.path, "check", sys.executable, tmp_path / "script.py"], stderr=subprocess.PIPE,
                          text=True) as process:
        assert "launch-does-not-end" in process.stderr.readline()
        time.sleep(0.2)
        os.kill(process.pid, signal.SIGINT)
        line = next(line for line in process.stderr if line.startswith("warning[interrupted]"))
        assert "SIGINT while kernel 'spin' was running" in line and "in this loop" in process.stderr.readline()
        os.kill(process.pid, signal.SIGINT)
        assert process.wait(timeout=60) != 0
