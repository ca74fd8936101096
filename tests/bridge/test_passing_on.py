"""A program gets the same answers and features through the bridge as from the bare driver."""
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import OCLGRIND, POCL, THREE_DEVICES, needs_oclgrind, rules_in, skip_if_pocl_has

HERE = Path(__file__).parent
DRIVER_VERSION, EXTENSIONS, EXTENSIONS_WITH_VERSION = "device 0x102d", "device 0x1030", "device 0x1060"
# The platform's handle, built-in kernels, sub-devices, command buffers, queues on the device and pipes.
PLATFORM_NAME, LOCAL_BYTES = "platform 0x902", "kernel 0x11b2"
ABOUT_CLARIFY = {f"device {query:#x}" for query in (0x1031, 0x103F, 0x1062, 0x1043, 0x1044, 0x1046, 0x12A9, 0x12AA,
                                                    0x129A, *range(0x104E, 0x1053), 0x1070, 0x1071, 0x1055, 0x1056,
                                                    0x1057)}
WITHHELD = re.compile(r"cl_khr_spir|cl_khr_command_buffer_multi_device|cl_ext_buffer_device_address|cl_pocl_\w+")
# Clarify answers these for a driver that does not.
UUIDS = {f"device {query:#x}" for query in range(0x106A, 0x106F)}
CALLS = """
import ctypes
from ctypes import byref, c_size_t, c_ulong, c_void_p
library = ctypes.CDLL("libOpenCL.so.1")
device = context.devices[0]
def handle(item): return c_void_p(item.int_ptr)
def find(name, result):
    library.clGetExtensionFunctionAddressForPlatform.restype = c_void_p
    return ctypes.CFUNCTYPE(result)(library.clGetExtensionFunctionAddressForPlatform(handle(device.platform), name))
def value_after(kernel, out=None, *more):
    out, value = out or cl.Buffer(context, 0, 4), np.empty(1, np.int32)
    kernel(queue, (1,), None, out, *more)
    cl.enqueue_copy(queue, value, out)
    return value[0]
"""


@pytest.fixture(scope="module")
def vendor(tmp_path_factory):
    library = tmp_path_factory.mktemp("vendor") / "libvendor.so"
    subprocess.run(["cc", "-shared", "-fPIC", "-w", HERE / "vendor_driver.c", "-o", library], check=True)
    return library


def text(answer):
    return bytes.fromhex(answer).decode().rstrip("\0")


@pytest.mark.parametrize("driver", [POCL, pytest.param(OCLGRIND, marks=needs_oclgrind)], ids=["pocl", "oclgrind"])
def test_queries_are_answered_as_by_the_bare_driver(clarify, driver):
    command = [sys.executable, HERE / "queries.py"]
    bare = json.loads(subprocess.run(command, env={**os.environ, "OCL_ICD_VENDORS": driver, "PYOPENCL_NO_CACHE": "1"},
                                     stdout=subprocess.PIPE, check=True).stdout)
    bridged = json.loads(clarify("run", "--driver", driver, "--", *command).stdout)
    differing = {query for query in {*bare, *bridged} if bare.get(query) != bridged.get(query)}
    assert len(bare) > 100
    if set(bare[LOCAL_BYTES]) == {"0"}:
        differing.remove(LOCAL_BYTES)  # PoCL 6 says that no kernel uses local memory.
    assert differing - ABOUT_CLARIFY - UUIDS - {EXTENSIONS_WITH_VERSION} == {PLATFORM_NAME, DRIVER_VERSION, EXTENSIONS}
    assert text(bridged[DRIVER_VERSION]).startswith(text(bare[DRIVER_VERSION]) + " Clarify ")
    passed_on = [name for name in text(bare[EXTENSIONS]).split() if not WITHHELD.fullmatch(name)]
    assert text(bridged[EXTENSIONS]).split() == passed_on


@pytest.mark.parametrize("words, name", [(["run", "--driver", POCL], "Clarify"),
                                         (["check", "--driver", POCL], "Portable Computing Language"),
                                         pytest.param(["check", *THREE_DEVICES[1:]], "Clarify", marks=needs_oclgrind)])
def test_platform_takes_the_name_of_the_one_that_is_checked(clarify, words, name):
    assert clarify.python("print(queue.device.platform.name)", *words).stdout == name + "\n"


@needs_oclgrind
def test_old_device_in_a_newer_platform_gets_a_queue(clarify):
    done = clarify.python('print(cl.CommandQueue(cl.Context([context.devices[1]])).device.version)', *THREE_DEVICES)
    assert done.stdout.startswith("OpenCL 1.2") and done.stderr == ""


@needs_oclgrind
def test_rules_follow_the_version_of_the_platform_that_is_shown(clarify):
    code = 'cl.Program(context, "kernel void k(local int* p) {}").build().k.set_arg(0, cl.LocalMemory(0))'
    assert rules_in(clarify.python(code, "run", "--driver", POCL)) == ["zero-size"]
    assert clarify.python(code, *THREE_DEVICES).returncode == 0


def test_unknown_extension_passes_only_if_its_family_needs_no_host(clarify, vendor):
    done = clarify.python(CALLS + """
secret = ctypes.create_string_buffer(16)
library.clGetDeviceInfo(handle(device), 0x4FFF, c_size_t(16), secret, None)
print(device.platform.name, device.version, secret.value.decode(), device.extensions, sep="\\n")
""", "run", "--driver", vendor)
    assert done.stdout.splitlines() == [
        "Clarify", "OpenCL 2.0 Acme", "secret",
        "cl_khr_subgroups cl_amd_media_ops cl_nv_create_buffer cl_khr_priority_hints cl_acme_subgroup_sort"]


def test_calls_flags_and_options_of_extensions_reach_the_driver(clarify, vendor):
    done = clarify.python(CALLS + """
library.clCreateCommandQueueWithProperties(handle(context), handle(device), (c_ulong * 3)(0x1096, 4, 0), None)
out = cl.Buffer.from_int_ptr(find(b"clCreateBufferNV", c_void_p)(handle(context), c_ulong(0), c_ulong(1), c_size_t(4),
                                                                None, None))
kernel = cl.Program(context, "kernel void k(global int* p) { *p = ACME_LEVEL; }").build("-acme-level 3", [device]).k
count = c_size_t()
find(b"clGetKernelSubGroupInfoKHR", ctypes.c_int)(handle(kernel), handle(device), 0x2034, c_size_t(8),
                                                  byref(c_size_t(64)), c_size_t(8), byref(count), None)
print(value_after(kernel, out), count.value)
""", "run", "--driver", vendor)
    assert done.stdout.splitlines()[-3:] == ["driver: queue with 0x1096 = 4", "driver: buffer with flags 1", "3 8"]
    assert done.stderr == ""


@pytest.mark.parametrize("option, says", [("-acme-level 4", "the driver refuses the options '-acme-level 4'"),
                                          ("-cl-fast-relaxed-maths", "did you mean -cl-fast-relaxed-math?")])
def test_option_that_nobody_knows_is_named(clarify, option, says):
    done = clarify.python(f'cl.Program(context, "kernel void k() {{}}").build("{option}", context.devices[:1])',
                          "run", "--driver", POCL)
    assert set(rules_in(done)) == {"bad-build-option"} and says in done.stderr


def test_linked_source_that_only_the_driver_accepts_runs(clarify):
    done = clarify.python(CALLS + """
context = cl.Context([device])
queue = cl.CommandQueue(context)
parts = ['''int seven(void); kernel void k(global int* p, local int* own, long n, sampler_t s, global int* shared) {
                *own = seven(); barrier(CLK_LOCAL_MEM_FENCE); *p = *own + n + *shared; }''',
         'int seven(void) { int4 x = 7; __asm__("" : "+x"(x)); return x.w; }']
kernel = cl.link_program(context, [cl.Program(context, part).compile() for part in parts]).k
shared = cl.fsvm_empty(context, 1, np.int32)
shared[0] = 300
sampler = cl.Sampler(context, False, cl.addressing_mode.NONE, cl.filter_mode.NEAREST)
print(value_after(kernel, None, cl.LocalMemory(4), np.int64(20), sampler, cl.SVM(shared)))
""", "run", "--driver", POCL)
    assert (done.stdout, rules_in(done)) == ("327\n", []), done.stderr


@pytest.mark.parametrize("verb", ["run", "check"])
def test_host_touches_coarse_svm_only_while_it_is_mapped(clarify, vendor, verb):
    done = clarify(verb, "--driver", vendor, "--", sys.executable, HERE / "coarse_svm.py")
    assert done.stdout.endswith("launch last fill fill copy indirect buffer ") and done.returncode == 0, done.stderr


def test_fine_svm_is_shared_with_the_cpu_and_refused_by_a_second_device(clarify):
    skip_if_pocl_has("CL_DEVICE_SVM_FINE_GRAIN_SYSTEM")
    done = clarify.python("""
cells = cl.fsvm_empty(context, 1, np.int32)
cells[0] = 1
kernel = cl.Program(context, "kernel void k(global int* p) { *p *= 3; }").build().k
for device in context.devices:
    try:
        kernel(cl.CommandQueue(context, device), (1,), None, cl.SVM(cells)).wait()
    except cl.Error as error:
        print(error.code, end=" ")
    print(cells[0], end=" ")
""", "run", "--driver", POCL, POCL_DEVICES="pthread pthread")
    assert done.stdout.endswith("3 -59 3 9 ") and rules_in(done) == ["inaccessible-allocation"], done.stderr


def test_host_fills_images_of_formats_that_only_the_driver_has(clarify, vendor):
    done = clarify.python(CALLS + """
for format in cl.get_supported_image_formats(cl.Context([device]), 0, cl.mem_object_type.IMAGE1D_ARRAY):
    library.clCreateImage.restype = c_void_p
    description = (c_size_t * 9)(cl.mem_object_type.IMAGE1D_ARRAY, 1, 0, 0, 1)
    image = cl.Image.from_int_ptr(library.clCreateImage(
        handle(context), c_ulong(0), (ctypes.c_uint * 2)(format.channel_order, format.channel_data_type), description,
        None, None))
    pixel = np.zeros(1, np.uint32)
    cl.enqueue_fill_image(queue, image, np.float32([1, 0.2, 0, 0.2]), (0, 0), (1, 1))
    cl._cl._enqueue_read_image(queue, image, (0, 0), (1, 1), pixel)
    print(hex(pixel[0]))
""", "run", "--driver", vendor)
    assert done.stdout.split()[-3:] == ["0x33007cff", "0xf9a0", "0xff330033"], done.stderr
