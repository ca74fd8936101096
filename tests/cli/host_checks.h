// What the programs in test_host_checks.py take for granted, besides what the rule pages do.

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../rules/prelude.h"

#define PAGE getpagesize()
#define EXPECT(condition) ((condition) ? (void)0 : exit(3))
#define BUMP "kernel void k(global int* a) { ++a[get_global_id(0)]; }"
#define PEEK "kernel void k(global const int* a) { if (a[get_global_id(0)] == -77) printf(\"!\"); }"

static const size_t corner[3] = {0, 0, 0};
static const cl_image_format rgba = {CL_RGBA, CL_UNORM_INT8};
static const int seven = 7;
static int other[100];
static cl_event gate, event;

static cl_command_queue newQueue(cl_command_queue_properties flags) {
  return clCreateCommandQueue(context, device, flags, &error);
}

static cl_mem newBuffer(cl_mem_flags flags, size_t size, void* host) {
  return clCreateBuffer(context, flags, size, host, &error);
}

static cl_mem over(void* array, size_t size) { return newBuffer(CL_MEM_USE_HOST_PTR, size, array); }
static cl_mem newImage(void) { return clCreateImage2D(context, 0, &rgba, 8, 8, 0, NULL, &error); }
static int* newSvm(cl_svm_mem_flags flags) { return clSVMAlloc(context, CL_MEM_READ_WRITE | flags, sizeof data, 0); }

// The page after these cannot be touched.
static char* pages(size_t count) {
  char* start = mmap(NULL, (count + 1) * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(start + count * PAGE, PAGE, PROT_NONE);
  return start;
}

// Nothing else can then get their addresses.
static void freePages(void* start, size_t count) { mprotect(start, count * PAGE, PROT_NONE); }

static void get(cl_mem from, cl_bool blocking, void* to, size_t size) {
  error = clEnqueueReadBuffer(queue, from, blocking, 0, size, to, 0, NULL, &event);
}

static void put(cl_mem to, cl_bool blocking, const void* from, size_t size) {
  error = clEnqueueWriteBuffer(queue, to, blocking, 0, size, from, 0, NULL, &event);
}

static void fill(cl_mem to, size_t offset, size_t size) {
  clEnqueueFillBuffer(queue, to, &seven, sizeof seven, offset, size, 0, NULL, &event);
}

static int* map(cl_mem object, cl_map_flags flags, size_t offset, size_t size) {
  return clEnqueueMapBuffer(queue, object, CL_TRUE, flags, offset, size, NO_EVENTS, &error);
}

static void unmap(cl_mem object, void* view) { clEnqueueUnmapMemObject(queue, object, view, NO_EVENTS); }

static void mapSvm(void* svm, cl_map_flags flags, size_t size) {
  clEnqueueSVMMap(queue, CL_TRUE, flags, svm, size, NO_EVENTS);
}

static void unmapSvm(void* svm) { clEnqueueSVMUnmap(queue, svm, NO_EVENTS); }
static void fillSvm(void* svm, size_t size) { clEnqueueSVMMemFill(queue, svm, &seven, sizeof seven, size, NO_EVENTS); }

static void copySvm(void* to, const void* from) {
  clEnqueueSVMMemcpy(queue, CL_TRUE, to, from, sizeof data, NO_EVENTS);
}

static void launchOnSvm(cl_kernel what, void* svm) {
  clSetKernelArgSVMPointer(what, 0, svm);
  event = launch(what, 100, 1);
}

static void fillRows(cl_mem to, size_t first, size_t count) {
  clEnqueueFillImage(queue, to, (float[4]){0}, (size_t[]){0, first, 0}, (size_t[]){8, count, 1}, NO_EVENTS);
}

static void getRows(cl_mem from, size_t count) {
  clEnqueueReadImage(queue, from, CL_TRUE, corner, (size_t[]){8, count, 1}, 0, 0, data, NO_EVENTS);
}

// Holds the queue's later commands back until openGate.
static void closeGate(void) {
  gate = clCreateUserEvent(context, &error);
  clEnqueueBarrierWithWaitList(queue, 1, &gate, NULL);
}

static void openGate(void) { clSetUserEventStatus(gate, CL_COMPLETE); }

static void finishQueue(void) { clFinish(queue); }
static void getBlocking(void) { get(buffer, CL_TRUE, data, sizeof data); }
static void getLater(void) { get(buffer, CL_FALSE, data, sizeof data); }
static void awaitEvent(void) { clWaitForEvents(1, &event); }
static void awaitFill(void) { fill(buffer, 0, 4), awaitEvent(); }

static void CL_CALLBACK onEvent(cl_event done, cl_int status, void* action) { ((void (*)(void))action)(); }
static void CL_CALLBACK onRelease(cl_mem object, void* action) { ((void (*)(void))action)(); }
static void changeData(void) { ++data[5]; }
static void CL_CALLBACK changeDataNatively(void* unused) { changeData(); }

static void CL_CALLBACK freeEach(cl_command_queue unused, cl_uint count, void** pointers, void* nothing) {
  while (count) clSVMFree(context, pointers[--count]);
}

// Gives a marker a callback. Its queue is not flushed.
static void afterMarker(void (*action)(void)) {
  clEnqueueMarkerWithWaitList(queue, 0, NULL, &event);
  clSetEventCallback(event, CL_COMPLETE, onEvent, action);
}

static pthread_barrier_t turn;
static const char* steps;

static void* takeSteps(void* name) {
  cl_mem own = newBuffer(0, sizeof data, NULL);
  for (const char* step = steps; *step; step += step[2] ? 3 : 2) {
    if (step[0] == *(char*)name && step[1] == 's') clSetKernelArg(kernel, 0, sizeof own, &own);
    if (step[0] == *(char*)name && step[1] == 'c') clSetKernelArg(kernel, 0, sizeof buffer, &buffer);
    if (step[0] == *(char*)name && step[1] == 'l') launch(kernel, 100, 1);
    pthread_barrier_wait(&turn);
  }
  return NULL;
}

// In each step, thread A or B sets the argument to its own buffer (s) or to a common one (c), or launches (l).
static void inTwoThreads(const char* order) {
  pthread_t second;
  steps = order;
  launch(kernel, 100, 1);
  pthread_barrier_init(&turn, NULL, 2);
  pthread_create(&second, NULL, takeSteps, "B");
  takeSteps("A");
  pthread_join(second, NULL);
}
