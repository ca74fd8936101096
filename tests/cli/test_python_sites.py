"""The line that a report names in Python. CLARIFY_TEST_PYTHONS may list more interpreters, separated by colons."""
import os
import re
import subprocess
import sys

import pytest

PYTHONS = [sys.executable, *filter(None, os.environ.get("CLARIFY_TEST_PYTHONS", "").split(":"))]

# A call through PyDLL keeps the global interpreter lock, and one through CDLL releases it.
BINDING = """import ctypes as c
holding, releasing = c.PyDLL("libOpenCL.so.1"), c.CDLL("libOpenCL.so.1")
platform, device = c.c_void_p(), c.c_void_p()
holding.clGetPlatformIDs(1, c.byref(platform), None)
holding.clGetDeviceIDs(platform, c.c_uint64(0xFFFFFFFF), 1, c.byref(device), None)
for library in holding, releasing:
    library.clCreateContext.restype = library.clCreateUserEvent.restype = c.c_void_p
context = c.c_void_p(holding.clCreateContext(None, 1, c.byref(device), None, None, None))
def mistake(library=releasing):
    library.clCreateBuffer(context, c.c_uint64(0), c.c_size_t(0), None, None)
"""


@pytest.fixture
def packages(tmp_path):
    """A folder of installed packages, with a binding that has PyOpenCL's name."""
    folder = tmp_path / "site-packages"
    (folder / "pyopencl").mkdir(parents=True)
    (folder / "pyopencl/__init__.py").write_text(BINDING)
    return folder


@pytest.fixture(params=PYTHONS)
def python(request, clarify, packages):
    def run(*words, text=None):
        return subprocess.run([clarify.path, "run", "--", request.param, *words], input=text, capture_output=True,
                              text=True, timeout=60, check=False, env={**os.environ, "PYTHONPATH": str(packages)})
    return run


def sites_in(done):
    assert done.returncode == 0, done.stderr
    return re.findall(r", from (.*)", done.stderr)


@pytest.mark.parametrize("library", ["holding", "releasing"])
def test_script_with_any_name(python, tmp_path, library):
    script = tmp_path / "lib/python3-größe/𝛑 €.py"
    script.parent.mkdir(parents=True)
    script.write_text(f"from pyopencl import *\ndef work():\n    yield mistake({library})\nlist(work())")
    assert sites_in(python(script)) == [f"{script}:3"]


def test_installed_module(python, packages):
    (packages / "tool").mkdir()
    (packages / "tool/__main__.py").write_text("from . import core\ncore.work()")
    (packages / "tool/core.py").write_text("import pyopencl\ndef work():\n    pyopencl.mistake()")
    assert sites_in(python("-m", "tool")) == [f"{packages}/tool/core.py:3"]


def test_installed_test_outranks_the_script_that_runs_it(python, packages, tmp_path):
    (packages / "_pytest").mkdir()
    (packages / "_pytest/runner.py").write_text("import test_it")
    (packages / "test_it.py").write_text("import pyopencl\npyopencl.mistake()")
    (packages / "_pytest/__init__.py").touch()
    (tmp_path / "pytest").write_text("import _pytest.runner")
    assert sites_in(python(tmp_path / "pytest")) == [f"{packages}/test_it.py:2"]


@pytest.mark.parametrize("name", ["<python-input-3>", "<ipython-input-1-5f3a>", "<console>", "<stdin-2>"])
def test_line_typed_into_a_shell(python, packages, name):
    (packages / "shell.py").write_text(f"exec(compile('import pyopencl\\npyopencl.mistake()', '{name}', 'exec'))")
    assert sites_in(python("-m", "shell")) == [f"{name}:2"]


def test_real_prompt(python):
    [site] = sites_in(python("-i", text="import pyopencl\npyopencl.mistake()\n"))
    assert re.fullmatch(r"<stdin.*:1", site)


@pytest.mark.parametrize("library", ["holding", "releasing"])
@pytest.mark.parametrize("in_thread", [False, True])
def test_sub_interpreter(python, tmp_path, library, in_thread):
    (tmp_path / "inner.py").write_text(f"from pyopencl import *\nmistake({library})")
    (tmp_path / "outer.py").write_text(f"""import sys, threading
sub = __import__("_interpreters" if sys.version_info >= (3, 13) else "_xxsubinterpreters")
made = sub.create("legacy") if sys.version_info >= (3, 13) else sub.create(isolated=False)
def run(): sub.run_string(made, "import sys; sys.path.append('{tmp_path}'); import inner")
thread = threading.Thread(target=run)
(thread.start(), thread.join()) if {in_thread} else run()
sub.destroy(made)
print(sys.version_info[1])""")
    done = python(tmp_path / "outer.py")
    # Older versions do not record which interpreter a thread is in.
    is_known = int(done.stdout) >= (11 if library == "holding" else 12)
    assert sites_in(done) == [f"{tmp_path}/inner.py:2" if is_known else f"{tmp_path}/outer.py:4"]


def test_report_while_another_thread_waits_with_the_interpreter_lock(python, tmp_path):
    (tmp_path / "helper.c").write_text("""#include <unistd.h>
        volatile int inside, waiting;
        void fail_then_complete(void* context, void* event) {
          for (inside = 1; !waiting;) usleep(1000);
          clCreateBuffer(context, 0L, 0L, 0L, 0L);
          clSetUserEventStatus(event, 0);
        }
        void wait_for(void* event) { waiting = 1, clWaitForEvents(1, &event); }""")
    subprocess.run(["cc", "-w", "-fpermissive", "-shared", "-fPIC", "helper.c", "-lOpenCL", "-o", "helper.so"],
                   cwd=tmp_path, check=True)
    (tmp_path / "script.py").write_text(f"""from pyopencl import *
import threading
event, helper = c.c_void_p(holding.clCreateUserEvent(context, None)), "{tmp_path}/helper.so"
threading.Thread(target=lambda: c.CDLL(helper).fail_then_complete(context, event)).start()
while not c.c_int.in_dll(c.CDLL(helper), "inside").value: pass
c.PyDLL(helper).wait_for(event)""")
    assert sites_in(python(tmp_path / "script.py")) == [f"{tmp_path}/script.py:4"]


def test_daemon_threads_may_call_while_python_ends(python):
    code = """import pyopencl, threading, time
def forever():
    while True: pyopencl.mistake()
for _ in range(4): threading.Thread(target=forever, daemon=True).start()
time.sleep(0.1)"""
    for _ in range(3):
        assert sites_in(python("-c", code))[0] == "<string>:3"


EMBEDDING = """#include <dlfcn.h>
void* context;
void mistake(long flags) { clCreateBuffer(context, flags, 0L, 0L, 0L); }
int main() {
  void *platform, *device, *clCreateContext();
  clGetPlatformIDs(1, &platform, 0L), clGetDeviceIDs(platform, 0xFFFFFFFFL, 1, &device, 0L);
  context = clCreateContext(0L, 1, &device, 0L, 0L, 0L);
  void* python = dlopen(LIBRARY, RTLD_NOW | RTLD_GLOBAL);
  ((void (*)())dlsym(python, "Py_Initialize"))();
  int (*run)(const char*) = dlsym(python, "PyRun_SimpleString");
  clCreateBuffer(context, 0L, 0L, 0L, 0L);
  run("import ctypes; ctypes.CDLL(None).mistake(0)");
  run("import pyopencl\\npyopencl.mistake()");
  ((void (*)())dlsym(python, "Py_Finalize"))();
  dlclose(python);
  clCreateBuffer(context, 0L, 0L, 0L, 0L);
}"""


def test_program_that_embeds_python(clarify, packages, tmp_path):
    source = tmp_path / "embeds.c"
    source.write_text(EMBEDDING)
    library = f'-DLIBRARY="libpython3.{sys.version_info[1]}.so.1.0"'
    subprocess.run(["cc", "-w", "-fpermissive", "-g", "-rdynamic", library, source, "-lOpenCL"], cwd=tmp_path,
                   check=True)
    done = clarify("run", "--", tmp_path / "a.out", PYTHONPATH=packages, PATH="/usr/bin")
    assert sites_in(done) == [f"{source}:11", f"{source}:3", "<string>:2", f"{source}:16"]
