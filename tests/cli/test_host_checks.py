"""What `clarify check` finds on the host, in several forms of each mistake, and the valid programs that come close."""
import subprocess
from pathlib import Path

import pytest
from conftest import rules_in

SVM = "int* svm = newSvm(0); "
FILLED_SVM = SVM + "fillSvm(svm, 400); clFinish(queue); "
FINE_SVM = "int* svm = newSvm(CL_MEM_SVM_FINE_GRAIN_BUFFER); "
DECLARE = "clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof svm, &svm); "
USED_ARRAY = "cl_mem a = over(data, 400); run(100, a, BUMP); "
TWO_OVER_DATA = "cl_mem a = over(data, 400), b = over(data + 50, 200); "
LARGE = "size_t size = 16 << 20; char* array = pages(size / PAGE); cl_mem a = newBuffer(0, size, NULL); "
OWN_GATE = "gate = clCreateUserEvent(context, &error); "

# For each start of a report, programs that give that report alone.
WRONG = {
    "error[command-uses-mapped-memory]": [
        "map(buffer, CL_MAP_WRITE, 0, 400); put(buffer, CL_TRUE, data, 4);",
        "map(buffer, CL_MAP_WRITE, 396, 4); getBlocking();",
        "map(buffer, CL_MAP_READ, 0, 400); fill(buffer, 8, 4);",
        "map(buffer, CL_MAP_WRITE, 0, 8);"
        " clEnqueueCopyBuffer(queue, buffer, newBuffer(0, 8, NULL), 0, 0, 8, NO_EVENTS);",
        "size_t pitch; clEnqueueMapImage(queue, image, CL_TRUE, CL_MAP_READ, corner, (size_t[]){2, 4, 1}, &pitch, NULL,"
        " NO_EVENTS, &error); fillRows(image, 3, 1);",
        SVM + "mapSvm(svm, CL_MAP_WRITE, 400); fillSvm(svm + 9, 4);",
    ],
    "error[kernel-uses-mapped-memory]": [
        SVM + "mapSvm(svm + 50, CL_MAP_WRITE, 4); launchOnSvm(kernel, svm);",
        FILLED_SVM + "mapSvm(svm, CL_MAP_WRITE, 400); launchOnSvm(build(PEEK), svm);",
        "map(buffer, CL_MAP_WRITE, 0, 400); run(100, buffer, BUMP);",
    ],
    "error[write-through-read-mapping]": [
        "int* view = map(buffer, CL_MAP_READ, 40, 40); view[9] = 1; unmap(buffer, view);",
        FILLED_SVM + "mapSvm(svm, CL_MAP_READ, 400); svm[99] = 0; unmapSvm(svm); launchOnSvm(kernel, svm);",
        "cl_mem a = over(data, 400); int* view = map(a, CL_MAP_READ, 0, 400); ++*view; unmap(a, view);"
        " run(1, a, BUMP);",
    ],
    "error[svm-not-mapped]": [
        SVM + "memset(svm, 0, 400); launchOnSvm(build(BUMP), svm);",
        FILLED_SVM + "svm[3] = 1; copySvm(data, svm);",
        SVM + "mapSvm(svm, CL_MAP_WRITE, 400); unmapSvm(svm); clFinish(queue); *svm = 1; launchOnSvm(kernel, svm);",
        "int* svm = clSVMAlloc(context, 0, 1 << 24, 0); memset(svm, 0, 1 << 24); launchOnSvm(build(BUMP), svm);",
    ],
    "error[svm-freed-in-use]": [
        SVM + "launchOnSvm(kernel, svm); usleep(100000); clSVMFree(context, svm);",
        "int* svm = clSVMAlloc(context, 0, 1 << 27, 0); closeGate(); fillSvm(svm, 1 << 20); clSVMFree(context, svm);"
        " openGate();",
        SVM + DECLARE + "closeGate(); launch(kernel, 100, 1); clSVMFree(context, svm); openGate();",
        SVM + "launchOnSvm(kernel, svm); cl_command_queue second = newQueue(0);"
        " clEnqueueSVMFree(second, 1, (void**)&svm, NULL, NULL, NO_EVENTS); clFinish(second);",
    ],
    "error[invalid-host-memory]": [
        "get(buffer, CL_TRUE, pages(1) + PAGE - 100, 400);",
        "get(buffer, CL_FALSE, pages(1) + PAGE - 399, 400);",
        "put(buffer, CL_FALSE, pages(1) + PAGE - 100, 400);",
        "put(buffer, CL_TRUE, (void*)64, 400);",
        "clEnqueueReadImage(queue, image, CL_TRUE, corner, (size_t[]){8, 8, 1}, PAGE / 4, 0, pages(1), NO_EVENTS);",
        FILLED_SVM + "copySvm(pages(0), svm);",
        "fillSvm(pages(1), 2 * PAGE);",
        "newBuffer(CL_MEM_COPY_HOST_PTR, 2 * PAGE, pages(1)); EXPECT(error == CL_INVALID_HOST_PTR);",
        "over(pages(1), PAGE + 1); EXPECT(error == CL_INVALID_HOST_PTR);",
        "char* array = pages(1); cl_mem a = over(array, PAGE); freePages(array, 1); run(9, a, BUMP); getBlocking();"
        " get(a, CL_TRUE, data, 400);",
    ],
    "error[host-memory-changed]": [
        LARGE + "put(a, CL_FALSE, array, size); freePages(array, size / PAGE);",
        LARGE + "put(a, CL_FALSE, array, size); array[size - 1] = 1;",
        "char* array = pages(1); closeGate(); get(buffer, CL_FALSE, array, 400); freePages(array, 1); openGate();",
        SVM + "clEnqueueSVMMemcpy(queue, CL_FALSE, svm, data, 400, NO_EVENTS); changeData();",
        "clEnqueueWriteImage(queue, image, CL_FALSE, corner, (size_t[]){8, 8, 1}, 48, 0, data, NO_EVENTS);"
        " changeData();",
    ],
    "warning[host-array-changed]": [
        "char* array = calloc(1 << 16, 1); cl_mem a = over(array, 1 << 16); free(array);"
        " memset(malloc(60000), 1, 60000); run(100, a, PEEK);",
        USED_ARRAY + "changeData(); get(a, CL_TRUE, other, 400);",
        USED_ARRAY + "for (int i = 0; i < 3; ++i) changeData(), run(100, a, BUMP);",
        "cl_mem a = over(data, 400); data[0] = 0x55555; run(100, a, PEEK);",
    ],
    "warning[overlapping-host-arrays]": [
        TWO_OVER_DATA + "run(100, a, BUMP); run(50, b, BUMP); get(a, CL_TRUE, other, 400);",
        TWO_OVER_DATA + "fill(b, 0, 4); run(100, a, PEEK);",
    ],
    "warning[read-not-awaited]": [
        "queue = newQueue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE); getLater(); getLater(); clFinish(queue);",
        "getLater(); exit(0);",
        "getLater(); newBuffer(CL_MEM_COPY_HOST_PTR, 400, data);",
        "getLater(); usleep(100000); clEnqueueWriteBuffer(newQueue(0), newBuffer(0, 4, NULL), CL_TRUE, 0, 4, data + 9,"
        " NO_EVENTS);",
    ],
    "warning[reads-unwritten-bytes]": [
        "getRows(newImage(), 1);",
        "cl_mem a = newImage(); fillRows(a, 0, 4); getRows(a, 5);",
        "cl_mem a = newBuffer(0, 256, NULL); clEnqueueCopyImageToBuffer(queue, newImage(), a, corner,"
        " (size_t[]){8, 8, 1}, 0, NO_EVENTS); get(a, CL_TRUE, data, 256);",
        SVM + "fillSvm(svm, 200); copySvm(data, svm);",
        SVM + "int* second = newSvm(0); fillSvm(svm, 200); copySvm(second, svm); mapSvm(second, CL_MAP_READ, 400);",
    ],
    "error[unordered-commands]": [
        SVM + "fillSvm(svm, 400); usleep(100000); queue = newQueue(0); copySvm(data, svm);",
        "fillRows(image, 0, 4); usleep(100000); queue = newQueue(0); fillRows(image, 3, 2);",
    ],
    "warning[unflushed-queue]": [
        OWN_GATE + "afterMarker(openGate); clWaitForEvents(1, &gate);",
        OWN_GATE + "afterMarker(openGate);"
        " clEnqueueReadBuffer(newQueue(0), buffer, CL_TRUE, 0, 4, data, 1, &gate, NULL);",
    ],
    "warning[wait-in-callback]": [
        "afterMarker(finishQueue);",
        "afterMarker(getBlocking);",
        "afterMarker(awaitFill);",
        "cl_mem a = newBuffer(0, 4, NULL); clSetMemObjectDestructorCallback(a, onRelease, finishQueue);"
        " clReleaseMemObject(a);",
    ],
    "warning[kernel-shared-by-threads]": ['inTwoThreads("As Bs Al Bl");', 'inTwoThreads("As Bs Bl Al");'],
}

RIGHT = [
    # Structs with two gaps of padding, of unlike lengths
    "cl_mem a = newBuffer(0, 96, NULL); for (int at = 0; at < 96; at += 32) fill(a, at, 4), fill(a, at + 8, 12);"
    " get(a, CL_TRUE, data, 96);",
    # Mappings
    "map(buffer, CL_MAP_READ, 0, 400); getBlocking(); run(100, buffer, PEEK);",
    "map(buffer, CL_MAP_WRITE, 0, 200); fill(buffer, 200, 200);",
    "size_t pitch; clEnqueueMapImage(queue, image, CL_TRUE, CL_MAP_WRITE, corner, (size_t[]){4, 8, 1}, &pitch, NULL,"
    " NO_EVENTS, &error); clEnqueueFillImage(queue, image, (float[4]){0}, (size_t[]){4, 0, 0}, (size_t[]){4, 8, 1},"
    " NO_EVENTS);",
    "cl_mem a = newBuffer(0, 400, NULL); int* view = map(a, CL_MAP_READ, 0, 400); memset(view, 1, 400); unmap(a, view);"
    " run(100, a, BUMP); get(a, CL_TRUE, data, 400);",
    "cl_mem a = newBuffer(0, 400, NULL); unmap(a, map(a, CL_MAP_READ | CL_MAP_WRITE, 0, 400)); run(100, a, BUMP);",
    "cl_mem a = newBuffer(CL_MEM_COPY_HOST_PTR, 400, data); fill(buffer, 0, 400);"
    " int* view = map(a, CL_MAP_READ, 0, 400);"
    " get(buffer, CL_TRUE, view, 400); unmap(a, view);",
    "int *first = map(buffer, CL_MAP_READ, 0, 400), *second = map(buffer, CL_MAP_WRITE, 0, 40); ++*second;"
    " unmap(buffer, second); unmap(buffer, first);",
    "cl_mem a = newBuffer(CL_MEM_ALLOC_HOST_PTR, 400, NULL); int* view = map(a, CL_MAP_WRITE, 0, 400);"
    " memset(view, 1, 400); put(buffer, CL_FALSE, view, 400); unmap(a, view); clReleaseMemObject(a);",
    # SVM
    FINE_SVM + "memset(svm, 0, 400); mapSvm(svm, CL_MAP_WRITE, 400); launchOnSvm(build(BUMP), svm); clFinish(queue);"
    " *svm = 5; copySvm(data, svm);",
    FINE_SVM + "copySvm(svm, newSvm(0)); memset(svm, 0, 400); launchOnSvm(build(BUMP), svm);",
    SVM + "for (int i = 0; i < 3; ++i) { mapSvm(svm, CL_MAP_WRITE, 400); memset(svm, i, 400); unmapSvm(svm);"
    " launchOnSvm(build(BUMP), svm); } copySvm(data, svm);",
    SVM + "mapSvm(svm, CL_MAP_WRITE, 400); get(buffer, CL_TRUE, svm, 400); unmapSvm(svm); clSVMFree(context, svm);",
    SVM + "get(buffer, CL_FALSE, svm, 400); launchOnSvm(build(BUMP), svm);",
    SVM + "cl_mem a = over(svm, 400); fill(a, 0, 400); launchOnSvm(build(BUMP), svm); run(100, a, BUMP);",
    SVM + "launchOnSvm(kernel, svm); getBlocking(); clSVMFree(context, svm);",
    SVM + "launchOnSvm(kernel, svm); clEnqueueSVMFree(queue, 1, (void**)&svm, NULL, NULL, NO_EVENTS);",
    SVM + "launchOnSvm(kernel, svm); clEnqueueSVMFree(queue, 1, (void**)&svm, freeEach, NULL, NO_EVENTS);",
    # The host's arrays
    "get(buffer, CL_TRUE, pages(1) + PAGE - 400, 400);",
    "fill(buffer, 0, 400); clEnqueueReadBufferRect(queue, buffer, CL_TRUE, corner, (size_t[]){4, 0, 0},"
    " (size_t[]){4, 3, 1}, 0, 0, 8, 0, data, NO_EVENTS); EXPECT(data[4] == 0 && data[5] == 7 && data[7] == 0);",
    "clCreateImage2D(context, CL_MEM_COPY_HOST_PTR, &rgba, 8, 2, 1024, pages(1) + PAGE - 1056, &error);",
    "cl_mem a = over(data, 400); memset(data, 1, 400); run(100, a, BUMP); get(a, CL_TRUE, data, 400); run(9, a, BUMP);",
    USED_ARRAY + "changeData(); put(a, CL_FALSE, data, 400); run(100, a, BUMP);",
    USED_ARRAY + "int* view = map(a, CL_MAP_WRITE, 0, 400); changeData(); unmap(a, view); run(100, a, BUMP);",
    USED_ARRAY + "get(buffer, CL_TRUE, data, 400); run(100, a, BUMP);",
    USED_ARRAY + "clEnqueueNativeKernel(queue, changeDataNatively, NULL, 0, 0, NULL, NULL, NO_EVENTS);"
    " run(9, a, BUMP);",
    TWO_OVER_DATA + "run(100, a, PEEK); run(50, b, PEEK);",
    "cl_mem a = over(data, 200), b = over(data + 50, 200); run(50, a, BUMP); run(50, b, BUMP); run(50, a, BUMP);",
    "for (int i = 0; i < 20; ++i) { cl_mem a = over(data, 400); fill(a, 0, 4); unmap(a, map(a, CL_MAP_READ, 0, 4));"
    " clFinish(queue); }",
    # Non-blocking transfers
    "fill(buffer, 0, 400); getLater(); put(newBuffer(0, 400, NULL), CL_FALSE, data, 400);",
    "getLater(); clEnqueueNativeKernel(queue, changeDataNatively, NULL, 0, 0, NULL, NULL, NO_EVENTS);"
    " put(buffer, CL_FALSE, data, 400);",
    "closeGate(); put(buffer, CL_FALSE, data, 400); getLater(); data[0] = 1; openGate();",
    "get(buffer, CL_FALSE, data + 1, 4); *(volatile int*)data = 1; *(volatile int*)(data + 2) = 1;",
    "memset(data, 'x', 3); get(buffer, CL_FALSE, data + 1, 4); char* volatile text = (char*)data;"
    " EXPECT(strlen(text) == 3);",
    "getLater(); for (cl_int status = 1; status;) clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, 4, &status,"
    " NULL); exit(data[0]++);",
    "queue = newQueue(CL_QUEUE_PROFILING_ENABLE); getLater(); usleep(100000); cl_ulong end;"
    " if (!clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, 8, &end, NULL)) exit(data[0]++);",
    "getLater(); atexit(finishQueue); exit(0);",
    "getLater(); if (fork() == 0) exit(0); wait(NULL);",
    "cl_mem a = newBuffer(0, 400, NULL); put(a, CL_FALSE, data, 400); clSetMemObjectDestructorCallback(a, onRelease,"
    " changeData); clReleaseMemObject(a);",
    # Images
    "cl_mem a = newImage(); fillRows(a, 0, 4); getRows(a, 4);",
    "fillRows(image, 0, 4); queue = newQueue(0); fillRows(image, 4, 4);",
    # Callbacks and threads
    OWN_GATE + "afterMarker(openGate); clFlush(queue); clWaitForEvents(1, &gate);",
    OWN_GATE + "afterMarker(openGate); clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 4, data, 1, &gate, NULL);",
    "afterMarker(awaitEvent);",
    "afterMarker(getLater);",
    'inTwoThreads("As Al Bs Bl As Al");',
    'inTwoThreads("As Bl As Bl Bs Al");',
    'inTwoThreads("As Bs Bl As Al");',
    'inTwoThreads("As Bs Al");',
    'inTwoThreads("Ac Bc Al Bl");',
]

USES_RESULT_EARLY = "getLater(); other[0] = *(volatile int*)data;"
# It exits with 0 if the system gives watchpoints.
TRIES_WATCHPOINT = ("struct perf_event_attr request = {PERF_TYPE_BREAKPOINT, sizeof request, .bp_type = 3, .bp_len = 1,"
                    " .bp_addr = (size_t)data, .exclude_kernel = 1, .exclude_hv = 1};"
                    " exit(syscall(SYS_perf_event_open, &request, 0, -1, -1, 0) < 0);")
WRITES_SVM_UNCHECKED = (SVM + DECLARE + 'int* second = newSvm(0); launchOnSvm(kernel, second); copySvm(data, svm);'
                        " copySvm(data, second);")
MISTAKES = [(start, code) for start, programs in WRONG.items() for code in programs]
PROGRAMS = [code for _, code in MISTAKES] + RIGHT + [USES_RESULT_EARLY, TRIES_WATCHPOINT, WRITES_SVM_UNCHECKED]


@pytest.fixture(scope="module")
def executable(tmp_path_factory):
    lines = [f'#include "{Path(__file__).parent}/host_checks.h"', "#include <linux/perf_event.h>",
             "#include <sys/syscall.h>", "int main(int argc, char** argv) { setUp(); switch (atoi(argv[1])) {",
             *(f"case {number}: {{ {code} break; }}" for number, code in enumerate(PROGRAMS)),
             "} clFinish(queue); return end(); }"]
    path = tmp_path_factory.mktemp("host_checks") / "programs"
    subprocess.run(["cc", "-w", "-pthread", "-xc", "-", "-o", path, "-lOpenCL"], check=True, text=True,
                   input="\n".join(lines))
    return path


@pytest.fixture
def check(clarify, executable):
    return lambda code, *options: clarify("check", *options, "--", executable, PROGRAMS.index(code))


@pytest.mark.parametrize("start, code", MISTAKES)
def test_mistake_gives_one_report_and_no_crash(check, start, code):
    done = check(code)
    assert done.stderr.startswith(start) and len(rules_in(done)) == 1, done.stderr
    assert done.returncode == start.startswith("error")


@pytest.mark.parametrize("code", RIGHT)
def test_valid_program_is_silent(check, code):
    done = check(code)
    assert (done.returncode, done.stderr) == (0, "")


def test_result_that_is_used_before_a_later_wait(check):
    if check(TRIES_WATCHPOINT).returncode != 0:
        pytest.skip("the system gives no watchpoints")
    assert rules_in(check(USES_RESULT_EARLY)) == ["read-not-awaited"]


def test_launch_without_checks_may_have_written_all_its_svm(check):
    assert rules_in(check(WRITES_SVM_UNCHECKED)) == ["reads-unwritten-bytes"]
    assert "reads-unwritten-bytes" not in rules_in(check(WRITES_SVM_UNCHECKED, "--launch", "2"))


def test_bytes_that_got_an_uninitialised_value_are_explained(clarify):
    done = clarify.python("""
        source = '''kernel void k(global int* p) {
            local int shared[4];
            if (get_local_id(0) < 3) shared[get_local_id(0)] = 1;
            p[get_local_id(0)] = shared[get_local_id(0)];
        }'''
        result = cl.Buffer(context, 0, 16)
        cl.Program(context, source).build().k(queue, (4,), (4,), result)
        cl.enqueue_copy(queue, bytearray(16), result)""", "check")
    assert rules_in(done) == ["reads-unwritten-bytes"], done.stderr
    assert "4 of its 16 bytes were never written, or got an uninitialised value" in done.stderr
    assert "local memory that the kernel copies before it is set" in done.stderr


def test_choice_of_checks(check):
    on_host, unwritten = WRONG["error[command-uses-mapped-memory]"][0], WRONG["warning[reads-unwritten-bytes]"][1]
    for checks, counts in {"host": [1, 0], "uninitialised": [0, 1], "bounds": [0, 0]}.items():
        assert [len(rules_in(check(code, "--checks", checks))) for code in (on_host, unwritten)] == counts


def test_attribute_lookup_on_a_linked_program_is_silent(clarify):
    done = clarify.python("""
        part = cl.Program(context, "kernel void k() {}").compile()
        cl.link_program(context, [part]).k(queue, (1,), None)
        """, "check")
    assert done.returncode == 0 and "kernel-not-found" not in done.stderr, done.stderr
