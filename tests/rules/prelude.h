// What the examples of the rule pages take for granted.

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "extension_calls.h"

#define NO_EVENTS 0, NULL, NULL

static cl_platform_id platform;
static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static cl_mem buffer, image;
static cl_program program;
static cl_kernel kernel;
static cl_int error;
static int data[100];
// A SPIR-V module with nothing but a specialisation constant, a uint with the SpecId 7.
static const cl_uint spirv[] = {0x07230203, 0x10000, 0,       3, 0, 0x20011, 4,       0x20011, 5,  0x20011, 6,       0x3000e, 2, 2,
                                0x40047,    2,       1,       7, 0x40015, 1, 32, 0, 0x40032, 1, 2, 1};

static cl_platform_id findPlatform(void) {
  clGetPlatformIDs(1, &platform, NULL);
  return platform;
}

static cl_program source(const char* text) { return clCreateProgramWithSource(context, 1, &text, NULL, &error); }

static cl_kernel build(const char* text) {
  cl_program made = source(text);
  return clBuildProgram(made, 0, NULL, "", NULL, NULL) == CL_SUCCESS ? clCreateKernel(made, "k", &error) : NULL;
}

static cl_event launch(cl_kernel what, size_t global, size_t local) {
  cl_event event = NULL;
  error = clEnqueueNDRangeKernel(queue, what, 1, NULL, &global, &local, 0, NULL, &event);
  return event;
}

// Runs the kernel `k` as one group, with the buffer as its argument.
static void run(size_t items, cl_mem argument, const char* text) {
  cl_kernel made = build(text);
  clSetKernelArg(made, 0, sizeof argument, &argument);
  launch(made, items, items);
  clFinish(queue);
}

static void setUp(void) {
  clGetDeviceIDs(findPlatform(), CL_DEVICE_TYPE_ALL, 1, &device, NULL);
  context = clCreateContext(NULL, 1, &device, NULL, NULL, &error);
  queue = clCreateCommandQueue(context, device, 0, &error);
  buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof data, data, &error);
  const cl_image_format format = {CL_RGBA, CL_UNORM_INT8};
  image = clCreateImage2D(context, CL_MEM_COPY_HOST_PTR, &format, 8, 8, 0, data, &error);
  program = source("kernel void fill(global int* cells) { cells[get_global_id(0)] = 1; }");
  clBuildProgram(program, 0, NULL, "", NULL, NULL);
  kernel = clCreateKernel(program, "fill", &error);
  clSetKernelArg(kernel, 0, sizeof buffer, &buffer);
}

// PoCL crashes if its exit handlers run while it still compiles a kernel.
static int end(void) {
  if (getenv("CLARIFY_LOADER")) _exit(error != CL_SUCCESS);
  return error != CL_SUCCESS;
}
