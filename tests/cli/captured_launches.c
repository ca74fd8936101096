// Each case makes one launch whose result depends on STEP, with memory of another kind. The argument names the case.

#include "../rules/prelude.h"

#define KERNEL(text) build("#define STEP 1\n" text)
#define SET(index, value) error |= clSetKernelArg(kernel, index, sizeof(value), &(value))

static int numbers[1 << 19];

static cl_mem filled(cl_mem_flags flags, size_t bytes) {
  return clCreateBuffer(context, flags | CL_MEM_COPY_HOST_PTR, bytes, numbers, &error);
}

static cl_mem part(cl_mem whole, size_t origin, size_t size) {
  return clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){origin, size}, &error);
}

static void values(void) {
  kernel = KERNEL(
      "typedef struct { char c; float4 v; } Odd;\n"
      "kernel void k(global float* out, constant int* in, Odd odd, global int* none, local int* shared, char c) {\n"
      "  shared[get_local_id(0)] = in[get_global_id(0)];\n"
      "  barrier(CLK_LOCAL_MEM_FENCE);\n"
      "  out[get_global_id(0)] = shared[3 - get_local_id(0)] + odd.c + odd.v.w + (none ? 0 : c) + STEP;\n"
      "}");
  struct {
    char c;
    cl_float4 v;
  } odd = {3, {{1, 2, 3, 4}}};
  cl_mem out = filled(CL_MEM_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS, 400), in = filled(CL_MEM_READ_ONLY, 400), none = NULL;
  char c = 9;
  SET(0, out), SET(1, in), SET(2, odd), SET(3, none), SET(5, c);
  clSetKernelArg(kernel, 4, 16, NULL);
  error |= clEnqueueNDRangeKernel(queue, kernel, 1, &(size_t){8}, &(size_t){64}, &(size_t){4}, NO_EVENTS);
}

// The kernel sees its own writes through the other arguments, and the pool is released before the launch.
static void aliases(void) {
  kernel = KERNEL(
      "kernel void k(global int* a, global int* same, global int* overlapping, global int* far) {\n"
      "  a[128] = 77 + STEP; far[0] += same[128] + overlapping[0]; }");
  cl_mem pool = filled(0, sizeof numbers), a = part(pool, 512, 1024), overlapping = part(pool, 1024, 1024),
         far = part(pool, 1 << 20, 16);
  clReleaseMemObject(pool);
  SET(0, a), SET(1, a), SET(2, overlapping), SET(3, far);
  launch(kernel, 1, 1);
}

// It spans several pieces, and so does one of its elements.
static void large(void) {
  kernel = KERNEL(
      "typedef struct { int a[5]; } Five;\n"
      "kernel void k(global Five* all) { all[get_global_id(0)].a[4] += STEP; }");
  cl_mem all = filled(0, 2000000);
  SET(0, all);
  launch(kernel, 100000, 100);
}

static void images(void) {
  kernel = KERNEL(
      "kernel void k(read_only image2d_t padded, read_only image3d_t solid, read_only image1d_array_t rows,\n"
      "              read_only image1d_buffer_t line, sampler_t clamped, write_only image2d_t out) {\n"
      "  int x = get_global_id(0), y = x % 5;\n"
      "  write_imagei(out, (int2)(x, 2), read_imagei(padded, clamped, (int2)(x * 9, 299)) + read_imagei(line, x) +\n"
      "      read_imagei(solid, (int4)(y, 1, 2, 0)) + read_imagei(rows, (int2)(y, 2)) + STEP); }");
  const cl_image_format format = {CL_RGBA, CL_SIGNED_INT32};
  const cl_mem_flags copied = CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR;
  cl_image_desc ofBuffer = {CL_MEM_OBJECT_IMAGE1D_BUFFER, 32};
  ofBuffer.buffer = filled(0, 512);
  cl_mem padded = clCreateImage2D(context, CL_MEM_USE_HOST_PTR, &format, 250, 300, 4096, numbers, &error),
         solid = clCreateImage3D(context, copied | CL_MEM_HOST_NO_ACCESS, &format, 5, 4, 3, 0, 0, numbers, &error),
         rows = clCreateImage(context, copied, &format, &(cl_image_desc){CL_MEM_OBJECT_IMAGE1D_ARRAY, 5, 0, 0, 3},
                              numbers, &error),
         line = clCreateImage(context, CL_MEM_READ_ONLY, &format, &ofBuffer, NULL, &error),
         out = clCreateImage2D(context, CL_MEM_WRITE_ONLY | CL_MEM_COPY_HOST_PTR, &format, 32, 4, 0, numbers, &error);
  cl_sampler clamped = clCreateSampler(context, CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST, &error);
  SET(0, padded), SET(1, solid), SET(2, rows), SET(3, line), SET(4, clamped), SET(5, out);
  launch(kernel, 32, 1);
}

// The argument points into the middle of a table of pointers, and the kernel stores a pointer there too.
#define CHASE                                                      \
  "kernel void k(global ulong* table, ulong direct) {\n"           \
  "  ((global int*)table[0])[1] += *(global int*)direct + STEP;\n" \
  "  table[1] = table[0] + 4; }"

static void svm(void) {
  kernel = KERNEL(CHASE);
  int* cells[2] = {clSVMAlloc(context, 0, 400, 0), clSVMAlloc(context, 0, 400, 0)};
  int **table = clSVMAlloc(context, 0, 32, 0), *entries[4] = {NULL, NULL, cells[0] + 10}, *direct = cells[1] + 7;
  for (int i = 0; i < 2; ++i) clEnqueueSVMMemcpy(queue, CL_TRUE, cells[i], numbers, 400, NO_EVENTS);
  clEnqueueSVMMemcpy(queue, CL_TRUE, table, entries, sizeof entries, NO_EVENTS);
  clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof cells, cells);
  clSetKernelArgSVMPointer(kernel, 0, table + 2);
  SET(1, direct);
  launch(kernel, 1, 1);
}

static void usm(void) {
  kernel = KERNEL(CHASE);
  int *cells = clDeviceMemAllocINTEL(context, device, NULL, 400, 0, &error),
      **table = clHostMemAllocINTEL(context, NULL, 32, 0, &error), *direct = cells + 7;
  clEnqueueMemcpyINTEL(queue, CL_TRUE, cells, numbers, 400, NO_EVENTS);
  memcpy(table, (int* [4]){NULL, NULL, cells + 10}, 32);
  clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL, sizeof(cl_bool), &(cl_bool){CL_TRUE});
  clSetKernelArgMemPointerINTEL(kernel, 0, table + 2);
  SET(1, direct);
  launch(kernel, 1, 1);
}

static void interior(void) {
  kernel = KERNEL("kernel void k(global int* cells) { cells[get_global_id(0)] += STEP; }");
  int* cells = clDeviceMemAllocINTEL(context, device, NULL, 4096, 0, &error);
  clEnqueueMemcpyINTEL(queue, CL_TRUE, cells, numbers, 4096, NO_EVENTS);
  clSetKernelArgMemPointerINTEL(kernel, 0, cells + 256);
  launch(kernel, 8, 1);
}

static void linked(void) {
  cl_program header = source("int twice(int);"),
             parts[2] = {source("#include \"twice.h\"\nint twice(int x) { return FACTOR * x; }"),
                         source("#define STEP 1\n#include \"twice.h\"\n"
                                "kernel void k(global int* cells) { cells[5] = twice(cells[5]) + STEP; }")};
  for (int i = 0; i < 2; ++i)
    clCompileProgram(parts[i], 0, NULL, "-DFACTOR=2", 1, &header, &(const char*){"twice.h"}, NULL, NULL);
  kernel = clCreateKernel(clLinkProgram(context, 0, NULL, "", 2, parts, NULL, NULL, &error), "k", &error);
  cl_mem cells = filled(0, 400);
  SET(0, cells);
  launch(kernel, 1, 1);
}

static void binary(void) {
  clGetKernelInfo(KERNEL("kernel void k(global int* cells, int n) { cells[n] += STEP; }"), CL_KERNEL_PROGRAM,
                  sizeof program, &program, NULL);
  size_t size = 0;
  clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL);
  const unsigned char* bytes = malloc(size);
  clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof bytes, &bytes, NULL);
  program = clCreateProgramWithBinary(context, 1, &device, &size, &bytes, NULL, &error);
  clBuildProgram(program, 0, NULL, "", NULL, NULL);
  kernel = clCreateKernel(program, "k", &error);
  cl_mem cells = filled(0, 400);
  int n = 5;
  SET(0, cells), SET(1, n);
  launch(kernel, 1, 1);
}

int main(int argc, char** argv) {
  for (int i = 0; i < 1 << 19; ++i) numbers[i] = i;
  setUp();
#define CASE(name) \
  if (argc == 2 && !strcmp(argv[1], #name)) name();
  CASE(values)
  CASE(aliases) CASE(large) CASE(images) CASE(svm) CASE(usm) CASE(interior) CASE(linked) CASE(binary) clFinish(queue);
  return end();
}
