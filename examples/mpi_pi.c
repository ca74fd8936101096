// Each MPI rank sums a part of a series for pi, on its own cores. With an argument, each first makes a mistake.
//
//     mpicc examples/mpi_pi.c -lOpenCL -o mpi_pi
//     clarify run -- mpirun -n 2 ./mpi_pi

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <mpi.h>
#include <stdio.h>

enum { kItems = 1024 };

static const char* kSource =
    "kernel void series(global double* sums, int ranks) {\n"
    "  double sum = 0;\n"
    "  for (int n = get_global_id(0); n < 20000000; n += ranks * get_global_size(0))\n"
    "    sum += (n % 2 ? -4.0 : 4.0) / (2 * n + 1);\n"
    "  sums[get_global_id(0) - get_global_offset(0)] = sum;\n"
    "}";

int main(int argc, char** argv) {
  int rank = 0, ranks = 1;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);

  // No code is checked until the end, since Clarify reports each call that fails.
  cl_platform_id platform = NULL;
  cl_device_id device = NULL;
  cl_uint cores = 0;
  clGetPlatformIDs(1, &platform, NULL);
  clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
  clGetDeviceInfo(device, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof cores, &cores, NULL);
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
  cl_program program = clCreateProgramWithSource(context, 1, &kSource, NULL, NULL);
  clBuildProgram(program, 0, NULL, "", NULL, NULL);
  cl_kernel kernel = clCreateKernel(program, "series", NULL);
  double sums[kItems];
  cl_mem buffer = clCreateBuffer(context, CL_MEM_WRITE_ONLY, sizeof sums, NULL, NULL);
  clSetKernelArg(kernel, 0, sizeof buffer, &buffer);
  if (argc > 1) clSetKernelArg(kernel, 1, sizeof(cl_long), &ranks);
  clSetKernelArg(kernel, 1, sizeof ranks, &ranks);
  const size_t items = kItems, offset = rank * items;
  if (clEnqueueNDRangeKernel(queue, kernel, 1, &offset, &items, NULL, 0, NULL, NULL) != CL_SUCCESS ||
      clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof sums, sums, 0, NULL, NULL) != CL_SUCCESS) {
    MPI_Abort(MPI_COMM_WORLD, 1);
  }

  double part = 0, pi = 0;
  for (int i = 0; i < kItems; ++i) part += sums[i];
  MPI_Allreduce(&part, &pi, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  printf("rank %d has %u compute units, and pi is %.6f\n", rank, cores, pi);

  clReleaseMemObject(buffer);
  clReleaseKernel(kernel);
  clReleaseProgram(program);
  clReleaseCommandQueue(queue);
  clReleaseContext(context);
  return MPI_Finalize();
}
