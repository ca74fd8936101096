"""Loaders and drivers that are newer than Debian's, as small mocks, and the ways to name a driver."""
import ctypes
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import POCL, ROOT, rules_in


def compile_c(folder, name, source, *options):
    (folder / "source.c").write_text(source)
    subprocess.run(["cc", "-w", "source.c", "-o", name, *options], cwd=folder, check=True)
    return folder / name


CALLER = """#include <stdio.h>
int clGetKernelSuggestedLocalWorkSize(void*, void*, unsigned, const size_t*, const size_t*, size_t*);
int main() {
  size_t offset = 3, global = 640, local = 0;
  int code = clGetKernelSuggestedLocalWorkSize(NULL, (void*)20, 1, &offset, &global, &local);
  printf("%d %zu", code, local);
}"""


def test_explain_passes_on_the_call_of_opencl_3_1(clarify, tmp_path):
    (tmp_path / "exports.map").write_text(
        "OPENCL_1.0 { clGetPlatformIDs; }; OPENCL_3.1 { clGetKernelSuggestedLocalWorkSize; };")
    loader = compile_c(tmp_path, "libOpenCL.so.1", """
        int clGetPlatformIDs() { return -1001; }
        int clGetKernelSuggestedLocalWorkSize(long queue, long kernel, int dimensions, long* offset, long* global,
                                              long* local) {
          *local = queue + kernel + dimensions + *offset + *global;
          return 0;
        }""", "-shared", "-fPIC", "-Wl,-soname,libOpenCL.so.1,--version-script=exports.map")
    caller = compile_c(tmp_path, "caller", CALLER, loader)
    done = clarify("explain", "--", caller, LD_LIBRARY_PATH=tmp_path)
    # The mock accepts the null queue.
    assert (done.returncode, done.stdout, rules_in(done)) == (0, "0 664", ["null-handle"])
    # The system's loader may lack the call.
    done = clarify("explain", "--", caller, OCL_ICD_VENDORS=POCL)
    assert (done.returncode, done.stdout) == (0, "-36 0")


def test_layer_starts_with_properties_and_can_start_again(clarify):
    layer = ctypes.CDLL(str(Path(clarify.path).parent / "../lib/clarify/libclarify.so"))
    # The table of OpenCL 3.1 has one more entry than that of 3.0.
    target, count, table = (ctypes.c_void_p * 150)(), ctypes.c_uint(), ctypes.POINTER(ctypes.c_void_p)()

    def start(*properties, entries=150):
        listed = (ctypes.c_uint64 * len(properties))(*properties) if properties else None
        return layer.clInitLayerWithProperties(entries, target, ctypes.byref(count), ctypes.byref(table), listed)

    assert (start(0x1234, 1, 0), start(entries=10), layer.clInitLayer(150, None, None, None)) == (-64, -30, -30)
    assert (start(), count.value, bool(table[1])) == (0, 150, True)
    assert (bool(table[149]), layer.clDeinitLayer(), start(entries=149), count.value) == (True, 0, 0, 149)
    assert (start(), layer.clDeinitLayer(), start(0), layer.clDeinitLayer()) == (-30, 0, 0, 0)
    name = ctypes.create_string_buffer(16)
    assert (layer.clGetLayerInfo(0x4241, ctypes.c_size_t(16), name, None), name.value) == (0, b"Clarify")


@pytest.fixture(scope="module")
def icd2(tmp_path_factory):
    folder = tmp_path_factory.mktemp("icd2")
    subprocess.run(["cc", "-shared", "-fPIC", "-w", f"-I{ROOT}/src", ROOT / "tests/bridge/icd2_driver.c", "-o",
                    folder / "libicd2.so"], check=True)
    (folder / "icd2.icd").write_text(f"{folder}/libicd2.so\n")
    return folder


SQUARES = """
    import pyopencl.array as arrays
    cells = arrays.zeros(queue, 100, np.int32)
    source = "kernel void k(global int* c) { c[get_global_id(0)] = get_global_id(0) * get_global_id(0); }"
    cl.Program(context, source).build().k(queue, (100,), None, cells.data)
    print(len(context.devices), cells.get().sum())
"""


@pytest.mark.parametrize("mode, printed", [(None, "dispatch data is set\n"), ("taken", "")])
def test_driver_with_loader_managed_dispatch_is_bridged(clarify, icd2, mode, printed):
    done = clarify.python(SQUARES, "run", "--driver", icd2, ICD2_MODE=mode)
    assert (done.stdout, rules_in(done)) == (printed + "2 328350\n", [])


def test_driver_that_only_has_the_tag_is_left_out(clarify, icd2):
    done = clarify.python(SQUARES, "run", "--driver", icd2, ICD2_MODE="incomplete")
    assert (done.stdout, rules_in(done)) == ("1 328350\n", ["driver-unavailable"])
    assert "lacks clIcdGetFunctionAddressForPlatformKHR" in done.stderr


@pytest.mark.parametrize("variables", [
    {"OCL_ICD_VENDORS": "icd2.icd", "OPENCL_VENDOR_PATH": "{folder}", "PWD": "/"},
    {"OCL_ICD_VENDORS": "icd2.icd"}, {"OCL_ICD_VENDORS": "./icd2.icd"}, {"OCL_ICD_VENDORS": "."},
    {"OCL_ICD_VENDORS": "./libicd2.so"}, {"OCL_ICD_VENDORS": "libicd2.so", "LD_LIBRARY_PATH": "{folder}"},
    {"OCL_ICD_VENDORS": "", "OPENCL_VENDOR_PATH": "."}, {"OCL_ICD_FILENAMES": "./libicd2.so"}], ids=str)
def test_gpus_are_found_where_the_loader_would_find_them(clarify, icd2, monkeypatch, variables):
    monkeypatch.chdir(variables.get("PWD", icd2))
    done = clarify("run", "--gpus", "--", "env", "--chdir=/usr", "clinfo", "--list",
                   **{name: value.format(folder=icd2) for name, value in variables.items()})
    assert (len(re.findall("Device #", done.stdout)), done.stderr) == (2, "")


def test_bare_name_of_an_installed_icd_file(clarify):
    name = os.path.basename(POCL)
    assert f"no driver in {POCL} has a GPU" in clarify("devices", "--gpus", OCL_ICD_VENDORS=name).stderr
    assert "\n1: Clarify" in clarify("devices", "--driver", name).stdout


def test_driver_at_a_relative_path_finds_its_compiler_from_elsewhere(clarify):
    code = """import os, pyopencl as cl
context = cl.create_some_context(False)
os.chdir("/")
print(cl.Program(context, "kernel void k() {}").build().num_kernels)"""
    environment = {**os.environ, "OCL_ICD_VENDORS": "./libclarify.so", "CLARIFY_CACHE": "0", "PYOPENCL_NO_CACHE": "1"}
    folder = Path(clarify.path).parent / "../lib/clarify"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=folder, env=environment, text=True) == "1\n"
