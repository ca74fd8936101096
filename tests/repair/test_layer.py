"""The library of `clarify explain` as a layer of the loader."""
import ctypes
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import POCL, PYOPENCL_PROLOGUE, Clarify, rules_in

LAYER = Path(Clarify.path).parent.parent / "lib/clarify/explain/libclarify-explain.so"
MISTAKES = PYOPENCL_PROLOGUE + """
import ctypes
print(ctypes.CDLL("libOpenCL.so.1").clFinish(ctypes.c_void_p(0x7f00dead0000)))
out = cl.Buffer(context, 0, 256)
kernel = cl.Program(context, "kernel void k(global int* a) { a[get_global_id(0)] = get_local_id(0); }").build().k
for size, group in (100, 8), (64, 32):
    try:
        kernel(queue, (size,), (group,), out).wait()
        print(0)
    except cl.Error as error:
        print(error.code)
"""
RULES = ["unknown-handle", "range-not-multiple-of-group", "group-exceeds-device-limit"]


@pytest.fixture
def run(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(MISTAKES)

    def with_variables(*words, **variables):
        variables = {"OCL_ICD_VENDORS": POCL, "POCL_MAX_WORK_GROUP_SIZE": 16, "PYOPENCL_NO_CACHE": 1, **variables}
        return subprocess.run([*words, sys.executable, script], text=True, capture_output=True, check=False,
                              env=os.environ | {name: str(value) for name, value in variables.items()})
    return with_variables


def test_layer_gives_the_reports_of_the_command(run):
    layered, commanded = run(OPENCL_LAYERS=LAYER), run(Clarify.path, "explain")
    assert (layered.stdout, rules_in(layered)) == (commanded.stdout, RULES)
    assert "script.py:11" in layered.stderr and commanded.stderr.startswith(layered.stderr)


def test_variables_are_its_options(run, tmp_path):
    done = run(OPENCL_LAYERS=LAYER, CLARIFY_REPAIR=1, CLARIFY_QUIET=1, CLARIFY_REPORT=tmp_path / "reports")
    assert (done.stdout.split(), done.stderr) == (["-36", "-54", "0"], "")
    reports = [json.loads(line) for line in (tmp_path / "reports").read_text().splitlines()]
    assert [report["rule"] for report in reports] == [*RULES[:2], "launch-repaired"]


def test_no_call_is_watched_twice(run, tmp_path):
    copy = shutil.copy(LAYER, tmp_path)
    for layers in LAYER, copy:
        done = run(Clarify.path, "explain", OPENCL_LAYERS=layers)
        assert rules_in(done) == RULES and "2 times" not in done.stderr


@pytest.mark.parametrize("inner", [[], [Clarify.path, "explain"]])
def test_clarify_below_reports_each_mistake_once_and_nothing_else(run, inner):
    done = run(Clarify.path, "check", "--", *inner, OPENCL_LAYERS="" if inner else LAYER)
    assert rules_in(done) == RULES[:2] and "2 times" not in done.stderr, done.stderr


def test_correct_program_passes_the_checks_below_the_layer(clarify):
    done = clarify.python("""
        source = "typedef struct { int a; } S; kernel void k(global int* out, S s) { *out = s.a; }"
        cl.Program(context, source).build().k(queue, (1,), None, cl.Buffer(context, 0, 4), np.int32(1)).wait()
    """, "check", OPENCL_LAYERS=LAYER)
    assert (done.returncode, rules_in(done)) == (0, [])


def test_sarif_needs_the_command(run, tmp_path):
    done = run(OPENCL_LAYERS=LAYER, CLARIFY_REPORT=tmp_path / "reports.sarif")
    assert rules_in(done) == ["bad-setting", *RULES] and not (tmp_path / "reports.sarif").exists()


def test_layer_starts_as_khronos_loader_starts_it(tmp_path):
    layer = ctypes.CDLL(shutil.copy(LAYER, tmp_path))
    target, count, table = (ctypes.c_void_p * 150)(), ctypes.c_uint(), ctypes.POINTER(ctypes.c_void_p)()

    def start(*properties, entries=150):
        listed = (ctypes.c_uint64 * len(properties))(*properties) if properties else None
        return layer.clInitLayerWithProperties(entries, target, ctypes.byref(count), ctypes.byref(table), listed)

    assert (start(0x1234, 1, 0), start(entries=10)) == (-64, -30)
    assert (start(), count.value, bool(table[0]), bool(table[149]), start()) == (0, 150, True, True, -59)


def test_failed_event_of_pocl_names_no_missing_device(clarify):
    done = clarify.python("""
        gate = cl.UserEvent(context)
        gate.set_status(-1)
        gate.wait()
    """, "explain", OCL_ICD_VENDORS=POCL)
    assert "failed with status -1 (which names no cause)" in done.stderr
