"""Under `ulimit` and in awkward working directories, Clarify works where it can and otherwise names the cause."""
import json
import os
import signal
import subprocess
import sys

import pytest
from conftest import PYOPENCL_PROLOGUE, ROOT, SLOWDOWN, UNDER_QEMU, needs_memory_limits, rules_in

PROGRAM = f'''#include "{ROOT}/tests/rules/prelude.h"
#include <signal.h>
#include <stdio.h>

// Takes one word for each step.
int main(int count, char** words) {{
  clGetDeviceIDs(findPlatform(), CL_DEVICE_TYPE_ALL, 1, &device, NULL);
  context = clCreateContext(NULL, 1, &device, NULL, NULL, &error);
  queue = clCreateCommandQueue(context, device, 0, &error);
  buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof data, data, &error);
  sigset_t signals;
  sigemptyset(&signals), sigaddset(&signals, SIGXFSZ);
  for (char** word = words + 1; *word; ++word) {{
    if (!strcmp(*word, "nobody") && geteuid() == 0 && setuid(65534) != 0) return 99;
    if (!strncmp(*word, "tasks=", 6)) setrlimit(RLIMIT_NPROC, &(struct rlimit){{atoi(*word + 6), atoi(*word + 6)}});
    if (!strcmp(*word, "pend")) sigprocmask(SIG_BLOCK, &signals, NULL), raise(SIGXFSZ);
    if (!strcmp(*word, "block")) sigprocmask(SIG_BLOCK, &signals, NULL);
    if (!strcmp(*word, "mistake")) for (size_t i = 0; i < 20; ++i) clCreateBuffer(context, 0, -1 - i, NULL, &error);
    if (!strcmp(*word, "print")) run(1, buffer, "kernel void k(global int* p) {{ printf(\\"%9000d\\", 1); }}");
    if (!strcmp(*word, "seven")) {{
      cl_event gate = clCreateUserEvent(context, &error);
      cl_kernel made = build("kernel void k(global int* p) {{ *p = 7; }}");
      clSetKernelArg(made, 0, sizeof buffer, &buffer);
      // The gate makes a worker run the launch.
      if (made) clEnqueueTask(queue, made, 1, &gate, NULL);
      clSetUserEventStatus(gate, CL_COMPLETE);
      clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 4, data, NO_EVENTS);
      printf("%d ", data[0]);
    }}
    if (!strcmp(*word, "fill")) {{
      cl_event gate = clCreateUserEvent(context, &error);
      for (int i = 0; i < 100000; ++i) clEnqueueFillBuffer(queue, buffer, &(int){{7}}, 4, 0, 4, 1, &gate, NULL);
      clSetUserEventStatus(gate, CL_COMPLETE);
      clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 4, data, NO_EVENTS);
      printf("%d ", data[0]);
    }}
    if (!strcmp(*word, "signals")) {{
      sigset_t blocked, pending;
      sigprocmask(SIG_BLOCK, NULL, &blocked), sigpending(&pending);
      printf("%d %d %d ", sigismember(&blocked, SIGXFSZ), sigismember(&pending, SIGXFSZ),
             signal(SIGXFSZ, SIG_DFL) == SIG_DFL);
    }}
  }}
}}'''


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    folder = tmp_path_factory.mktemp("limits")
    (folder / "steps.c").write_text(PROGRAM)
    subprocess.run(["cc", "-w", "steps.c", "-lOpenCL"], cwd=folder, check=True)
    return folder / "a.out"


@pytest.fixture
def limited(clarify, program, tmp_path):
    """Runs the program's steps after a line of shell, with an empty cache. The limits apply to the command too."""
    command = clarify.path
    clarify.path = "/bin/bash"

    def run(shell, steps, *words, **variables):
        return clarify("-c", f'{shell}; exec "$@"', "bash", command, *(words or ["run"]), "--", program, *steps.split(),
                       **{"CLARIFY_CACHE_DIR": tmp_path / "cache", "CLARIFY_THREADS": 2, **variables})
    return run


def on_memory(*values):
    return pytest.param(*values, marks=needs_memory_limits)


@pytest.mark.parametrize("limit", [*map(on_memory, ["-d 200000", "-v 800000", "-s 4000000 -v 1000000"]), "-s 128",
                                   "-s unlimited", "-n 12", f"-t {2 * SLOWDOWN}", "-f 64"])
def test_build_and_launch_work_under_a_limit(limited, limit):
    done = limited(f"ulimit {limit}", "seven signals")
    assert (done.returncode, done.stdout, done.stderr) == (0, "7 0 0 1 ", "")


@pytest.mark.parametrize("limit, said", [
    on_memory("-d 5000", "ulimit -d allows 4 MiB"), on_memory("-v 60000", "ulimit -v allows 58 MiB"),
    ("-n 5", "ulimit -n allows 5 open"), ("-f 0", "ulimit -f allows 0 bytes"), ("-f 1", "ulimit -f allows 1024 bytes")])
def test_limit_that_is_too_low_is_named(limited, limit, said):
    done = limited(f"ulimit {limit}", "seven signals")
    assert (done.returncode, done.stdout) == (0, "0 0 0 1 ")
    assert said in done.stderr.splitlines()[0] and "never-reached" not in rules_in(done)


def test_limit_on_processes_is_named(limited):
    done = limited("true", "nobody tasks=1 seven")
    if "Permission denied" in done.stderr:
        pytest.skip("another user cannot reach the build folder")
    assert done.returncode == 0 and "ulimit -u allows 1 processes" in done.stderr.splitlines()[0]


@pytest.mark.skipif(UNDER_QEMU, reason="qemu leaks memory for each thread that it cannot start")
def test_commands_run_when_no_thread_can_be_started(limited):
    done = limited("true", "nobody tasks=1 fill")
    assert (done.returncode, done.stdout, done.stderr) == (0, "7 ", "")


def test_cached_kernel_runs_when_no_file_may_be_written(limited):
    assert limited("true", "seven").stdout == "7 "
    done = limited("ulimit -f 0", "seven")
    assert (done.returncode, done.stdout, done.stderr) == (0, "7 ", "")


def test_dumps_that_do_not_fit_leave_the_program_running(limited, tmp_path):
    done = limited("ulimit -f 4", "seven", CLARIFY_DUMP_DIR=tmp_path)
    assert (done.returncode, done.stdout) == (0, "7 ")


def test_report_file_keeps_whole_lines_when_it_is_full(limited, tmp_path):
    done = limited("ulimit -f 2", "mistake signals", "run", "--report", tmp_path / "reports")
    assert (done.returncode, done.stdout) == (0, "0 0 1 ")
    assert done.stderr.count("File too large (ulimit -f allows 2048 bytes") == 1
    assert {json.loads(line)["rule"] for line in (tmp_path / "reports").open()} == {"allocation-too-large"}


def test_check_fails_though_no_file_may_be_written(limited):
    assert limited("ulimit -f 0", "mistake", "check").returncode == 1
    assert limited("ulimit -f 0", "", "check").returncode == 0


@pytest.mark.parametrize("before, state", [("", "0 0 1 "), ("block", "1 0 1 "), ("pend", "1 1 1 ")])
def test_full_stderr_leaves_the_signal_state_alone(limited, tmp_path, before, state):
    done = limited(f"exec 2>'{tmp_path}/errors'; ulimit -f 1", f"{before} mistake signals")
    assert (done.returncode, done.stdout) == (0, state)


def test_kernel_may_print_to_a_full_file(limited, tmp_path):
    assert limited("true", "print").returncode == 0
    assert limited(f"exec >'{tmp_path}/output'; ulimit -f 1", "print").returncode == 0
    assert (tmp_path / "output").stat().st_size == 1024


def test_report_to_a_closed_pipe_does_not_end_the_program(clarify, program):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([clarify.path, "run", "--", program, "mistake"], stderr=writer, check=False,
                          preexec_fn=lambda: signal.signal(signal.SIGPIPE, signal.SIG_DFL))
    os.close(writer)
    assert done.returncode == 0


BUILDS = """
import os, resource
def builds(source, options=b""):
    try:
        cl._cl._Program(context, source)._build(options)
        return True
    except cl.Error:
        return False
"""


def test_limit_on_processor_time_applies_to_each_build(clarify, tmp_path):
    # Each header includes the next one twice, which takes for ever and needs no tokens.
    for i in range(40):
        (tmp_path / f"{i}.h").write_text(f'#include "{i + 1}.h"\n' * 2 * (i < 39))
    done = clarify.python(BUILDS + f"""
import time
seconds = int(time.process_time()) + {2 * SLOWDOWN}
resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))
print(all(builds('#include "{tmp_path}/25.h"') for _ in range(30 * seconds // {SLOWDOWN ** 2})))
print(builds('#include "{tmp_path}/0.h"'), builds(""))
""", CLARIFY_CACHE=0)
    assert (done.stdout, rules_in(done)) == ("True\nFalse True\n", ["compiler-limit"])
    assert "ulimit -t allows" in done.stderr


@pytest.mark.parametrize("first", ["", "builds('')"], ids=["new compiler", "running compiler"])
def test_build_in_a_deleted_directory(clarify, tmp_path, first):
    (tmp_path / "beside.h").write_text("#define VALUE 1")
    done = clarify.python(BUILDS + f"""
os.mkdir("{tmp_path}/gone"), os.chdir("{tmp_path}/gone")
{first}
os.rmdir("{tmp_path}/gone")
print(builds(""), builds('#include "beside.h"', b"-I{tmp_path}"), builds('#include "../beside.h"'))
print(builds('#include "{str(tmp_path)[1:]}/beside.h"'))
""", CLARIFY_CACHE=0)
    assert done.stdout == "True True True\nFalse\n" and "the working directory has been deleted" in done.stderr


@pytest.mark.parametrize("closed, printed", [("outer", "True True\n"), ("outer/work", "True False\n")])
def test_build_where_a_directory_may_not_be_searched(clarify, tmp_path, closed, printed):
    (tmp_path / "outer/work").mkdir(parents=True)
    (tmp_path / "outer/work/here.h").write_text("")
    (tmp_path / "elsewhere.h").write_text("")
    script = tmp_path / "script.py"
    script.write_text(PYOPENCL_PROLOGUE + BUILDS + f"""
os.chdir("{tmp_path}/outer/work"), os.chmod("{tmp_path}/{closed}", 0)
print(builds('#include "elsewhere.h"', b"-I{tmp_path}"), builds('#include "here.h"'))
os.chmod("{tmp_path}/{closed}", 0o700)
""")
    without_privileges = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] if os.geteuid() == 0 else []
    done = clarify("run", "--", *without_privileges, sys.executable, script, CLARIFY_CACHE=0)
    assert done.stdout == printed
    assert ("working directory cannot be searched for headers: Permission" in done.stderr) == ("False" in printed)
