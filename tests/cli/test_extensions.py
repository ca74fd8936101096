"""USM and command buffers under `check`, under `explain`, on imitated devices and on other drivers' devices."""
import re
import subprocess
from pathlib import Path

import pytest
from conftest import POCL, ROOT, rules_in, skip_if_pocl_has

HELPERS = r"""
#include <stdio.h>
#define CHASE "kernel void k(ulong address) { ++((global int*)address)[get_global_id(0)]; }"
#define PLANT "kernel void k(ulong address) { ((global int*)address)[get_global_id(0)] = 1; }"
static int* onDevice(void) { return clDeviceMemAllocINTEL(context, device, NULL, 400, 0, &error); }
static int* shared(void) { return clSharedMemAllocINTEL(context, device, NULL, 400, 0, &error); }
static int* onHost(void) { return clHostMemAllocINTEL(context, NULL, 400, 0, &error); }
static void fillUsm(int* usm) { error |= clEnqueueMemFillINTEL(queue, usm, &seven, 4, 400, NO_EVENTS); }
static void copyUsm(void* to, void* from) { error |= clEnqueueMemcpyINTEL(queue, CL_TRUE, to, from, 400, NO_EVENTS); }
static void onUsm(cl_kernel what, int* usm) { clSetKernelArgMemPointerINTEL(what, 0, usm); launch(what, 100, 1); }
static void indirectly(const char* text, int* usm, cl_uint access) {
  cl_kernel made = build(text);
  if (access) clSetKernelExecInfo(made, access, sizeof(cl_bool), &(cl_bool){CL_TRUE});
  clSetKernelArg(made, 0, sizeof usm, &usm);
  launch(made, 100, 1);
}
#define ANY_DEVICE_USM CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL
static cl_command_buffer_khr commands;
static cl_sync_point_khr point;
static void begin(void) { commands = clCreateCommandBufferKHR(1, &queue, NULL, &error); }
static void record(cl_kernel what, size_t items, cl_uint waits) {
  clCommandNDRangeKernelKHR(commands, NULL, NULL, what, 1, NULL, &items, NULL, waits, waits ? &point : NULL, &point, 0);
}
static void replay(void) { error |= clEnqueueCommandBufferKHR(0, NULL, commands, NO_EVENTS); }
static void play(void) { clFinalizeCommandBufferKHR(commands); replay(); }
static int* doomed;
static void freeDoomed(void) { clMemBlockingFreeINTEL(context, doomed); }
static cl_device_id devices[2];
static cl_command_queue queues[2];
static void useTwoDevices(void) {
  clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 2, devices, NULL);
  context = clCreateContext(NULL, 2, devices, NULL, NULL, &error);
  for (int i = 0; i < 2; ++i) queues[i] = clCreateCommandQueue(context, devices[i], 0, &error);
}
static void on(int i) { clFinish(queue); device = devices[i]; queue = queues[i]; }
"""
FILLED = "int* usm = onDevice(); fillUsm(usm); "
UNORDERED = "queue = newQueue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE); "
MADE_HERE = r"400 bytes of device USM from clDeviceMemAllocINTEL at \S+"

# Each program gives one report of that rule under `check`, which matches the pattern.
WRONG = [
    ("out-of-bounds", MADE_HERE + ".*points 4 bytes into it", "onUsm(kernel, onDevice() + 1);"),
    ("out-of-bounds", "outside shared USM",
     "indirectly(PLANT, shared() + 1, CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL);"),
    ("invalid-pointer", MADE_HERE + ".*freed by clMemFreeINTEL",
     "int* usm = onDevice(); clMemFreeINTEL(context, usm); onDevice(); onUsm(kernel, usm);"),
    ("invalid-pointer", "freed by clMemBlockingFreeINTEL",
     "int* usm = onDevice(); clMemBlockingFreeINTEL(context, usm); indirectly(PLANT, usm, ANY_DEVICE_USM);"),
    ("invalid-pointer", "no other memory of the host", "onUsm(kernel, data);"),
    ("freed-allocation", "src_ptr points to device USM", FILLED + "clMemBlockingFreeINTEL(context, usm);"
     " copyUsm(data, usm);"),
    ("uninitialised-value", MADE_HERE, "onUsm(build(PEEK), onDevice());"),
    ("reads-unwritten-bytes", "clEnqueueMemcpyINTEL", "copyUsm(data, onDevice());"),
    ("reads-unwritten-bytes", "clEnqueueMemcpyINTEL", "copyUsm(onHost(), onDevice());"),
    ("invalid-host-memory", "is too short", FILLED + "copyUsm(pages(1) + PAGE - 8, usm);"),
    ("unknown-handle", MADE_HERE + ".*clSetKernelArgMemPointerINTEL",
     "int* usm = onDevice(); clSetKernelArg(kernel, 0, sizeof usm, &usm);"),
    ("undeclared-usm", "shared USM", "indirectly(PLANT, shared(), ANY_DEVICE_USM);"),
    ("usm-freed-in-use", "frees device USM while clEnqueueMemFillINTEL", FILLED + "clMemFreeINTEL(context, usm);"),
    ("host-writes-device-memory", MADE_HERE, FILLED + "clFinish(queue); usm[3] = 0; copyUsm(data, usm);"),
    ("unordered-commands", "bytes of USM from clDeviceMemAllocINTEL",
     UNORDERED + FILLED + "indirectly(PLANT, usm, ANY_DEVICE_USM);"),
    ("out-of-bounds", "launched by clCommandNDRangeKernelKHR at", "begin(); record(kernel, 101, 0); play();"),
    ("unordered-commands", "clCommandNDRangeKernelKHR at",
     UNORDERED + "begin(); record(kernel, 100, 0); record(kernel, 100, 0); play();"),
    ("unordered-commands", "out-of-order queue", UNORDERED + "begin(); record(kernel, 100, 0); play(); replay();"),
    ("invalid-pointer", "freed by clMemFreeINTEL", "int* usm = onDevice(); begin();"
     " clSetKernelArgMemPointerINTEL(kernel, 0, usm); record(kernel, 100, 0); clMemFreeINTEL(context, usm); play();"),
    ("freed-allocation", "the command from clCommandSVMMemFillKHR", "int* svm = newSvm(0); begin();"
     " clCommandSVMMemFillKHR(commands, 0, 0, svm, &seven, 4, 400, 0, 0, 0, 0); clSVMFree(context, svm); play();"),
    ("invalid-pointer", "size above 0", 'cl_kernel k = build("kernel void k(local int* a) { *a = 1; }");'
     " clSetKernelArg(k, 0, 0, NULL); launch(k, 1, 1);"),
]
WRITES_UNCHECKED = "int* usm = onDevice(); indirectly(PLANT, usm, ANY_DEVICE_USM); clFinish(queue);" \
    " onUsm(build(PEEK), usm);"
RIGHT = [
    WRITES_UNCHECKED,
    "int* usm = shared(); usm[1] = 2; onUsm(build(BUMP), usm); clFinish(queue); usm[2] = 1; onUsm(build(BUMP), usm);",
    FILLED + "copyUsm(data, usm); indirectly(CHASE, usm, ANY_DEVICE_USM); copyUsm(data, usm); EXPECT(data[9] == 8);",
    FILLED + "onUsm(build(BUMP), usm); clMemBlockingFreeINTEL(context, usm);",
    FILLED + "clFinish(queue); clMemFreeINTEL(context, usm); copyUsm(onDevice(), malloc(400));",
    'onUsm(build("kernel void k(global int* end) { end[-1 - (int)get_global_id(0)] = 1; }"), onDevice() + 100);',
    'onUsm(build("kernel void k(global int* unused) {}"), (int*)8);',
    "int* usm = onDevice(); onUsm(kernel, usm); launch(kernel, 100, 1); doomed = usm; afterMarker(freeDoomed);",
    # The free shows that the launch is complete, so the other queue may go on.
    'int *a = onDevice(), *b = shared(); cl_kernel k = build("kernel void k(global int* a, global int* b) {'
    ' *a = *b = 1; }"); clSetKernelArgMemPointerINTEL(k, 1, b); onUsm(k, a); clMemBlockingFreeINTEL(context, a);'
    " queue = newQueue(0); fillUsm(b);",
    "for (int i = 0; i < 10000; ++i) { int* usm = onDevice(); if (i % 2) clMemFreeINTEL(context, usm); }",
    UNORDERED + "begin(); record(kernel, 100, 0); record(kernel, 100, 1); play(); clFinish(queue); replay();",
    "begin(); record(kernel, 100, 0); record(kernel, 100, 0); " + UNORDERED + "clFinalizeCommandBufferKHR(commands);"
    " clEnqueueCommandBufferKHR(1, &queue, commands, NO_EVENTS);",
]
LEAKS = "onHost(); clMemFreeINTEL(context, shared()); for (int i = 0; i < 3; ++i) onDevice();" \
    " clReleaseContext(context);"
ROUND_TRIP = FILLED + """int* result = shared(); cl_kernel bump = build(BUMP);
    clSetKernelExecInfo(bump, ANY_DEVICE_USM, sizeof(cl_bool), &(cl_bool){CL_TRUE}); onUsm(bump, usm);
    copyUsm(result, usm); EXPECT(result[99] == 8); clMemBlockingFreeINTEL(context, usm);"""
BETWEEN_DEVICES = """useTwoDevices(); on(0); int *first = onDevice(), *both = onHost(); fillUsm(first);
    on(1); int* second = onDevice(); copyUsm(second, first); onUsm(build(BUMP), second); copyUsm(both, second);
    onUsm(build(BUMP), both); on(0); onUsm(build(BUMP), both); copyUsm(first, both); copyUsm(data, first);
    EXPECT(data[99] == 10);"""
ON_OTHER_DEVICE = "useTwoDevices(); on(0); int* usm = onDevice(); on(1); onUsm(build(BUMP), usm);"
MISALIGNED = "clHostMemAllocINTEL(context, NULL, 400, 12, &error);"
FREES_TWICE = "int* usm = onDevice(); clMemFreeINTEL(context, usm); clMemFreeINTEL(context, usm);"
REPLAYS = "cl_kernel bump = build(BUMP); clSetKernelArg(bump, 0, sizeof buffer, &buffer); begin();" \
    " record(bump, 100, 0); record(bump, 100, 1); play(); replay(); getBlocking(); EXPECT(data[99] == 4);"
RECORDS_TOO_MUCH = "begin(); error = clCommandFillBufferKHR(commands, 0, 0, buffer, &seven, 4, 0, 404, 0, 0, 0, 0);"
WAITS_FOR_NOTHING = "begin(); record(kernel, 1, 0); ++point; record(kernel, 1, 1);"
HAS_NO_USM = "EXPECT(!clHostMemAllocINTEL);"
ALLOCATES = "onDevice();"
FREES_IN_QUEUE = """void* svm = newSvm(0); clEnqueueSVMFree(queue, 1, &svm, NULL, NULL, NO_EVENTS); clFinish(queue);
    error = clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_READ, svm, 404, NO_EVENTS);"""
PROGRAMS = [*(code for _, _, code in WRONG), *RIGHT, LEAKS, ROUND_TRIP, BETWEEN_DEVICES, ON_OTHER_DEVICE, MISALIGNED,
            FREES_TWICE, REPLAYS, RECORDS_TOO_MUCH, WAITS_FOR_NOTHING, HAS_NO_USM, ALLOCATES, FREES_IN_QUEUE]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("extensions")
    lines = [f'#include "{Path(__file__).parent}/host_checks.h"', HELPERS,
             "int main(int argc, char** argv) { setUp(); switch (atoi(argv[1])) {",
             *(f"case {number}: {{ {code} break; }}" for number, code in enumerate(PROGRAMS)),
             "} clFinish(queue); return end(); }"]
    subprocess.run(["cc", "-w", "-pthread", "-xc", "-", "-o", folder / "programs", "-lOpenCL"], check=True, text=True,
                   input="\n".join(lines))
    subprocess.run(["cc", "-shared", "-fPIC", "-w", ROOT / "tests/bridge/usm_driver.c", "-o", folder / "libusm.so"],
                   check=True)
    return folder


@pytest.fixture
def run(clarify, folder):
    def start(code, *words, **variables):
        return clarify(*words, "--", folder / "programs", PROGRAMS.index(code), **variables)
    return start


def assert_silent(done):
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize("rule, pattern, code", WRONG)
def test_mistake_gives_one_report(run, rule, pattern, code):
    done = run(code, "check")
    assert rules_in(done) == [rule] and re.search(pattern, done.stderr, re.S), done.stderr
    assert done.returncode in (0, 1)


@pytest.mark.parametrize("code", RIGHT)
def test_valid_program_is_silent(run, code):
    assert_silent(run(code, "check"))


def test_launch_without_checks_may_write_any_device_usm(run):
    assert rules_in(run(WRITES_UNCHECKED, "check", "--launch", "2")) == []


def test_leaks_outlast_their_context(run):
    said = run(LEAKS, "check", "--leaks").stderr
    assert "a USM allocation from clHostMemAllocINTEL" in said
    assert "3 USM allocations from clDeviceMemAllocINTEL" in said
    assert "clSharedMemAllocINTEL" not in said


def test_imitated_devices_follow_their_profiles(run, clarify, tmp_path):
    assert_silent(run(HAS_NO_USM, "run", "--as", "nvidia-h100"))
    assert "does not support device USM" in run(ALLOCATES, "run", "--as", "nvidia-h100,intel-uhd").stderr
    assert_silent(run(BETWEEN_DEVICES, "check", "--as", "intel-uhd,intel-uhd"))
    assert "error[inaccessible-allocation]" in run(ON_OTHER_DEVICE, "run", "--as", "intel-uhd,intel-uhd").stderr
    profile = tmp_path / "recording.toml"
    text = (ROOT / "profiles/intel-uhd.toml").read_text()
    profile.write_text(text.replace("extensions = [", 'extensions = ["cl_khr_command_buffer",')
                       .replace('opencl = "3.0"', 'opencl = "3.1"'))
    assert_silent(run(REPLAYS, "check", "--as", profile))
    # It lacks extensions that OpenCL 3.1 requires.
    assert "OpenCL 3.0" in clarify("devices", "--as", profile).stdout


def test_usm_is_passed_to_a_driver_that_has_it(run, folder):
    words = ["run", "--driver", folder / "libusm.so"]
    done = run(ROUND_TRIP, *words)
    assert (done.returncode, done.stdout, done.stderr) == (0, "exec info 0x4201\nfree\n", "")
    assert_silent(run(BETWEEN_DEVICES, *words))
    assert rules_in(run(ON_OTHER_DEVICE, *words)) == ["inaccessible-allocation"]


def test_driver_without_them_gets_command_buffers_but_no_usm(run):
    skip_if_pocl_has("cl_intel_unified_shared_memory")
    assert_silent(run(REPLAYS, "run", "--driver", POCL))
    assert rules_in(run(ALLOCATES, "run", "--driver", POCL)) == ["feature-not-supported"]


def test_explain_follows_usm(run, folder):
    driver = {"OCL_ICD_VENDORS": folder / "libusm.so"}
    assert_silent(run(ROUND_TRIP, "explain", **driver))
    assert "error[bad-usm-alignment]" in run(MISALIGNED, "explain", **driver).stderr
    assert "warning[freed-allocation]" in run(FREES_TWICE, "explain", **driver).stderr


def test_explain_forgets_svm_that_a_queue_frees(run):
    assert "range-out-of-bounds" not in rules_in(run(FREES_IN_QUEUE, "explain", OCL_ICD_VENDORS=POCL))


def test_debugger_stops_in_a_recorded_launch(run):
    done = run(REPLAYS, "debug", "--kernel", "k", "--launch", 3, "--item", 7, "--ex", "print a[7]", "--ex", "continue")
    assert "$1 = 2" in done.stdout and "exited normally" in done.stdout, done.stdout + done.stderr


def test_explain_follows_command_buffers(run, clarify):
    """No other driver here has this revision, so Clarify's own is watched. Only one of the two reports."""
    driver = {"OCL_ICD_VENDORS": Path(clarify.path).parent / "../lib/clarify/vendors"}

    def rules(code):
        return rules_in(run(code, "explain", **driver))
    assert rules(REPLAYS) == []
    assert rules(RECORDS_TOO_MUCH) == ["range-out-of-bounds"]
    assert rules(WAITS_FOR_NOTHING) == ["unknown-sync-point"]
