// Valid uses of handles inside callbacks. It prints the name of each call that fails.
#define CL_TARGET_OPENCL_VERSION 200
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <semaphore.h>
#include <stdio.h>

#define OK(call) ((call) == CL_SUCCESS ? 0 : puts(#call))

static cl_device_id device;
static sem_t called;

static void onEvent(cl_event event, cl_int status, void* kept) {
  cl_ulong end = 0;
  cl_command_queue queue = NULL;
  OK(status);
  OK(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL));
  OK(clGetEventInfo(event, CL_EVENT_COMMAND_QUEUE, sizeof queue, &queue, NULL));
  OK(clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof end, &end, NULL));
  OK(clRetainEvent(event));
  *(cl_event*)kept = event;
  sem_post(&called);
}

static void onLink(cl_program program, void* kept) {
  cl_build_status status = 0;
  OK(clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_STATUS, sizeof status, &status, NULL));
  OK(clRetainProgram(program));
  *(cl_program*)kept = program;
  sem_post(&called);
}

int main(void) {
  cl_platform_id platform = NULL;
  sem_init(&called, 0, 0);
  OK(clGetPlatformIDs(1, &platform, NULL));
  OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  const char* source = "kernel void k(void) {}";
  cl_program unit = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  OK(clCompileProgram(unit, 0, NULL, "", 0, NULL, NULL, NULL, NULL));
  // Later rounds get the addresses of objects that earlier ones have released.
  for (int round = 0; round < 6; ++round) {
    cl_command_queue queue = clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, NULL);
    cl_event gate = clCreateUserEvent(context, NULL);
    cl_event event = NULL;
    cl_event keptEvent = NULL;
    OK(clEnqueueMarkerWithWaitList(queue, 1, &gate, &event));
    OK(clSetEventCallback(event, CL_COMPLETE, onEvent, &keptEvent));
    OK(clReleaseEvent(event));
    OK(clReleaseCommandQueue(queue));
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    sem_wait(&called);
    OK(clWaitForEvents(1, &keptEvent));
    OK(clReleaseEvent(keptEvent));
    OK(clReleaseEvent(gate));

    cl_program keptProgram = NULL;
    cl_program linked = clLinkProgram(context, 0, NULL, "", 1, &unit, onLink, &keptProgram, NULL);
    sem_wait(&called);
    OK(clReleaseProgram(linked));
    OK(clReleaseKernel(clCreateKernel(keptProgram, "k", NULL)));
    OK(clReleaseProgram(keptProgram));
  }
  puts("done");
  return 0;
}
