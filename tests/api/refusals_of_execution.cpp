#include <CL/cl_gl.h>

#include <future>

#include "refusals.hpp"

namespace {

TEST_F(Refusals, PlatformsDevicesAndContexts) {
  using Property = cl_context_properties;
  cl_ulong time = 0;
  REFUSED(INVALID_VALUE, "query-size", clGetPlatformInfo(platform, CL_PLATFORM_NAME, 1, data, nullptr));
  REFUSED(INVALID_DEVICE_TYPE, "unknown-constant", clGetDeviceIDs(platform, 0, 1, &device, nullptr));
  REFUSED(INVALID_VALUE, "output-list-too-short", clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, &device, nullptr));
  REFUSED(INVALID_VALUE, "null-parameter", clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, nullptr, nullptr));
  REFUSED(DEVICE_NOT_FOUND, "", clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 1, &device, nullptr));
  REFUSED(INVALID_VALUE, "null-parameter", clGetHostTimer(device, nullptr));
  REFUSED(INVALID_VALUE, "null-parameter", clGetDeviceAndHostTimer(device, nullptr, &time));

  const auto divide = [&](std::vector<cl_device_partition_property> properties) {
    return clCreateSubDevices(device, properties.data(), 0, nullptr, nullptr);
  };
  const auto units = info<cl_uint>(clGetDeviceInfo, device, CL_DEVICE_MAX_COMPUTE_UNITS);
  REFUSED(INVALID_VALUE, "unknown-constant", divide({1, 0}));
  REFUSED(INVALID_DEVICE_PARTITION_COUNT, "partition-too-large", divide({CL_DEVICE_PARTITION_EQUALLY, units + 1, 0}));
  REFUSED(INVALID_DEVICE_PARTITION_COUNT, "partition-too-large",
          divide({CL_DEVICE_PARTITION_BY_COUNTS, units, 1, 0, 0}));
  REFUSED(INVALID_DEVICE_PARTITION_COUNT, "partition-too-large", divide({CL_DEVICE_PARTITION_BY_COUNTS, -1, 0, 0}));

  const auto create = [&](std::vector<Property> properties) {
    return clCreateContext(properties.data(), 1, &device, nullptr, nullptr, &error);
  };
  REFUSED(INVALID_PLATFORM, "unknown-handle", create({CL_CONTEXT_PLATFORM, 8, 0}));
  REFUSED(INVALID_PROPERTY, "bad-property", create({7, 1, 0}));
  REFUSED(INVALID_PROPERTY, "unknown-constant", create({CL_CONTEXT_INTEROP_USER_SYNC, 2, 0}));
  REFUSED(INVALID_PROPERTY, "bad-property",
          create({CL_CONTEXT_INTEROP_USER_SYNC, 1, CL_CONTEXT_INTEROP_USER_SYNC, 1, 0}));
  REFUSED(INVALID_VALUE, "null-parameter", clCreateContext(nullptr, 1, nullptr, nullptr, nullptr, &error));
  REFUSED(INVALID_VALUE, "empty-list", clCreateContext(nullptr, 0, &device, nullptr, nullptr, &error));
  REFUSED(INVALID_DEVICE, "null-handle",
          clCreateContext(nullptr, 1, list<cl_device_id>({nullptr}), nullptr, nullptr, &error));
  REFUSED(INVALID_VALUE, "user-data-without-callback",
          clCreateContextFromType(nullptr, CL_DEVICE_TYPE_ALL, nullptr, data, &error));
  REFUSED(INVALID_VALUE, "null-parameter", clSetContextDestructorCallback(context, nullptr, nullptr));
}

TEST_F(Refusals, QueuesAndEvents) {
  constexpr cl_bitfield kOnDevice = CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
  REFUSED(INVALID_DEVICE, "null-handle", clCreateCommandQueue(context, nullptr, 0, &error));
  REFUSED(INVALID_VALUE, "unknown-flags", clCreateCommandQueue(context, device, 1 << 20, &error));
  REFUSED(INVALID_QUEUE_PROPERTIES, "feature-not-supported",
          clCreateCommandQueueWithProperties(context, device, list({CL_QUEUE_PROPERTIES, kOnDevice, 0}), &error));
  REFUSED(INVALID_VALUE, "bad-property",
          clCreateCommandQueueWithProperties(context, device, list({CL_QUEUE_SIZE, 64, 0}), &error));
  REFUSED(INVALID_COMMAND_QUEUE, "", clGetCommandQueueInfo(queue, CL_QUEUE_SIZE, 4, data, nullptr));
  REFUSED(INVALID_VALUE, "null-parameter", clEnqueueMarker(queue, nullptr));

  cl_event user = newUserEvent();
  cl_event marker = nullptr;
  OK(clEnqueueMarker(queue, &marker));
  own(marker);
  cl_event foreign =
      own(clCreateUserEvent(own(clCreateContext(nullptr, 1, &device, nullptr, nullptr, &error)), &error));
  REFUSED(INVALID_VALUE, "empty-list", clWaitForEvents(0, &user));
  REFUSED(INVALID_VALUE, "null-parameter", clWaitForEvents(1, nullptr));
  REFUSED(INVALID_EVENT, "null-handle", clWaitForEvents(1, list<cl_event>({nullptr})));
  REFUSED(INVALID_CONTEXT, "context-mismatch", clWaitForEvents(2, list<cl_event>({user, foreign})));
  REFUSED(INVALID_VALUE, "empty-list", clEnqueueWaitForEvents(queue, 0, nullptr));
  REFUSED(INVALID_EVENT, "null-handle", clEnqueueWaitForEvents(queue, 1, list<cl_event>({nullptr})));
  REFUSED(INVALID_VALUE, "null-parameter", clSetEventCallback(user, CL_COMPLETE, nullptr, nullptr));
  REFUSED(INVALID_VALUE, "unknown-constant",
          clSetEventCallback(user, CL_QUEUED, [](cl_event, cl_int, void*) {}, nullptr));
  REFUSED(PROFILING_INFO_NOT_AVAILABLE, "profiling-not-enabled",
          clGetEventProfilingInfo(user, CL_PROFILING_COMMAND_END, 8, data, nullptr));
  REFUSED(INVALID_EVENT, "wrong-handle-kind", clSetUserEventStatus(marker, CL_COMPLETE));
  REFUSED(INVALID_VALUE, "unknown-constant", clSetUserEventStatus(user, CL_RUNNING));
  OK(clSetUserEventStatus(user, -1));
  REFUSED(INVALID_OPERATION, "user-event-already-set", clSetUserEventStatus(user, CL_COMPLETE));
  REFUSED(EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, "awaited-event-failed", clWaitForEvents(1, &user));
}

TEST_F(Refusals, AbsentFeatures) {
  cl_program program = newProgram("");
  REFUSED(INVALID_OPERATION, "feature-not-supported", clCreatePipe(context, 0, 4, 4, nullptr, &error));
  REFUSED(INVALID_OPERATION, "feature-not-supported", clSetDefaultDeviceCommandQueue(context, device, queue));
  REFUSED(INVALID_VALUE, "invalid-spirv", clCreateProgramWithIL(context, data, 4, &error));
  REFUSED(INVALID_PROGRAM, "specialisation-constant", clSetProgramSpecializationConstant(program, 0, 4, data));
  REFUSED(INVALID_OPERATION, "feature-not-supported",
          clSetProgramReleaseCallback(program, [](cl_program, void*) {}, nullptr));
  REFUSED(INVALID_OPERATION, "feature-not-supported", clSetCommandQueueProperty(queue, 0, CL_TRUE, nullptr));
  REFUSED(INVALID_OPERATION, "feature-not-supported", clCreateFromGLBuffer(context, 0, 1, &error));
}

TEST_F(Refusals, Programs) {
  const char* text = nullptr;
  const auto* bytes = static_cast<const unsigned char*>(data);
  REFUSED(INVALID_VALUE, "empty-list", clCreateProgramWithSource(context, 0, &text, nullptr, &error));
  REFUSED(INVALID_VALUE, "null-parameter", clCreateProgramWithSource(context, 1, &text, nullptr, &error));
  REFUSED(INVALID_VALUE, "empty-list", clCreateProgramWithBinary(context, 0, &device, &size, &bytes, nullptr, &error));
  REFUSED(INVALID_VALUE, "null-parameter",
          clCreateProgramWithBinary(context, 1, &device, nullptr, &bytes, nullptr, &error));
  REFUSED(INVALID_VALUE, "zero-size", clCreateProgramWithBinary(context, 1, &device, &size, &bytes, nullptr, &error));
  REFUSED(INVALID_BINARY, "invalid-binary",
          clCreateProgramWithBinary(context, 1, &device, ones.data(), &bytes, nullptr, &error));
  REFUSED(INVALID_VALUE, "null-parameter", clCreateProgramWithBuiltInKernels(context, 1, &device, nullptr, &error));
  REFUSED(INVALID_VALUE, "kernel-not-found", clCreateProgramWithBuiltInKernels(context, 1, &device, "blur", &error));

  cl_program program = newProgram("int missing(void); kernel void k(global int* out) { *out = missing(); }");
  const auto compile = [&](cl_program source, const char* options, cl_uint headers = 0) {
    return clCompileProgram(source, 0, nullptr, options, headers, nullptr, nullptr, nullptr, nullptr);
  };
  const auto link = [&](const char* options, cl_uint count) {
    if (cl_program linked = clLinkProgram(context, 0, nullptr, options, count, &program, nullptr, nullptr, &error))
      own(linked);
    return error;
  };
  REFUSED(INVALID_VALUE, "list-count-mismatch", clBuildProgram(program, 1, nullptr, "", nullptr, nullptr));
  REFUSED(INVALID_VALUE, "user-data-without-callback", clBuildProgram(program, 0, nullptr, "", nullptr, data));
  REFUSED(INVALID_BUILD_OPTIONS, "bad-build-option", clBuildProgram(program, 0, nullptr, "-D", nullptr, nullptr));
  REFUSED(BUILD_PROGRAM_FAILURE, "build-failed", clBuildProgram(program, 0, nullptr, "", nullptr, nullptr));
  REFUSED(INVALID_PROGRAM_EXECUTABLE, "program-not-built",
          clGetProgramInfo(program, CL_PROGRAM_NUM_KERNELS, 8, data, nullptr));
  REFUSED(INVALID_PROGRAM_EXECUTABLE, "program-not-built", clCreateKernelsInProgram(program, 0, nullptr, nullptr));
  REFUSED(INVALID_DEVICE, "null-handle",
          clGetProgramBuildInfo(program, nullptr, CL_PROGRAM_BUILD_LOG, 0, nullptr, &size));
  REFUSED(INVALID_VALUE, "list-count-mismatch", compile(program, "", 1));
  REFUSED(INVALID_COMPILER_OPTIONS, "bad-build-option", compile(program, "-create-library"));
  REFUSED(COMPILE_PROGRAM_FAILURE, "build-failed", compile(newProgram("nonsense"), ""));
  REFUSED(INVALID_OPERATION, "link-input-not-compiled", link("", 1));
  OK(compile(program, ""));
  REFUSED(INVALID_VALUE, "empty-list", link("", 0));
  REFUSED(INVALID_LINKER_OPTIONS, "bad-build-option", link("-DX", 1));
  REFUSED(LINK_PROGRAM_FAILURE, "build-failed", link("", 1));
  cl_program library =
      own(clLinkProgram(context, 0, nullptr, "-create-library", 1, &program, nullptr, nullptr, &error));
  REFUSED(INVALID_OPERATION, "program-lacks-source", compile(library, ""));
}

TEST_F(Refusals, SecondBuildWhileTheFirstRuns) {
  cl_program program = newProgram("constant char time[] = __TIME__; // Never cached, so that the builds take a while.");
  std::atomic<bool> hasCollided = false;
  const auto keepBuilding = [&] {
    while (!hasCollided) {
      if (clBuildProgram(program, 0, nullptr, "", nullptr, nullptr) != CL_SUCCESS) hasCollided = true;
    }
  };
  auto other = std::async(std::launch::async, keepBuilding);
  keepBuilding();
  other.get();
  EXPECT_THAT(takeReports(), HasSubstr("error[build-in-progress]"));
}

TEST_F(Refusals, KernelsAndArguments) {
  cl_program program = build("kernel void k(global int* a, local int* b, int c, image2d_t d, sampler_t e) {}");
  cl_kernel kernel = kernelOf(program);
  const auto set = [&](cl_uint index, const void* handle) {
    return clSetKernelArg(kernel, index, sizeof handle, &handle);
  };
  REFUSED(INVALID_VALUE, "null-parameter", clCreateKernel(program, nullptr, &error));
  REFUSED(INVALID_KERNEL_NAME, "kernel-not-found", clCreateKernel(program, "K", &error));
  REFUSED(INVALID_OPERATION, "program-has-kernels", clBuildProgram(program, 0, nullptr, "", nullptr, nullptr));
  REFUSED(INVALID_ARG_INDEX, "argument-index", set(5, buffer));
  REFUSED(INVALID_MEM_OBJECT, "unknown-handle", set(0, data));
  REFUSED(INVALID_MEM_OBJECT, "argument-kind", set(0, image));
  REFUSED(INVALID_ARG_SIZE, "argument-size", clSetKernelArg(kernel, 0, 400, data));
  REFUSED(INVALID_ARG_VALUE, "argument-kind", set(1, buffer));
  REFUSED(INVALID_ARG_SIZE, "argument-size", set(2, nullptr));
  REFUSED(INVALID_ARG_VALUE, "argument-kind", clSetKernelArg(kernel, 2, 4, nullptr));
  REFUSED(INVALID_MEM_OBJECT, "null-handle", set(3, nullptr));
  REFUSED(INVALID_MEM_OBJECT, "argument-kind", set(3, newImage(rgba, {CL_MEM_OBJECT_IMAGE1D, 4})));
  REFUSED(INVALID_ARG_VALUE, "argument-image-access",
          set(3, newImage(rgba, {CL_MEM_OBJECT_IMAGE2D, 4, 4}, nullptr, CL_MEM_WRITE_ONLY)));
  REFUSED(INVALID_SAMPLER, "wrong-handle-kind", set(4, buffer));
  REFUSED(INVALID_SAMPLER, "argument-kind", clSetKernelArg(kernel, 4, 8, nullptr));
  REFUSED(INVALID_ARG_INDEX, "argument-index", clSetKernelArgSVMPointer(kernel, 9, nullptr));
  REFUSED(INVALID_ARG_VALUE, "argument-kind", clSetKernelArgSVMPointer(kernel, 2, nullptr));
  REFUSED(INVALID_VALUE, "unknown-constant", clSetKernelExecInfo(kernel, 0, 8, data));
  REFUSED(INVALID_VALUE, "query-size", clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, 5, data));
  REFUSED(INVALID_OPERATION, "feature-not-supported",
          clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM, 4, list<cl_bool>({CL_TRUE})));
  REFUSED(INVALID_ARG_INDEX, "argument-index", clGetKernelArgInfo(kernel, 7, CL_KERNEL_ARG_NAME, 8, data, nullptr));
  REFUSED(KERNEL_ARG_INFO_NOT_AVAILABLE, "argument-info-missing",
          clGetKernelArgInfo(kernel, 0, CL_KERNEL_ARG_NAME, 8, data, nullptr));
  REFUSED(INVALID_VALUE, "", clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_GLOBAL_WORK_SIZE, 24, data, nullptr));
  REFUSED(INVALID_VALUE, "null-parameter",
          clGetKernelSubGroupInfo(kernel, device, CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE, 8, nullptr, 8, data, nullptr));
  REFUSED(INVALID_VALUE, "query-size",
          clGetKernelSubGroupInfo(kernel, device, CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE, 4, data, 8, data, nullptr));
}

TEST_F(Refusals, Launches) {
  cl_kernel kernel = kernelOf(build("kernel void k() {}"));
  const auto start = [&](cl_kernel what, Sizes offset, Sizes global, Sizes local) {
    return clEnqueueNDRangeKernel(queue, what, global.size(), offset.data(), global.data(), local.data(), NO_EVENTS);
  };
  REFUSED(INVALID_KERNEL, "null-handle", start(nullptr, {}, {1}, {}));
  REFUSED(INVALID_WORK_DIMENSION, "work-dimensions", start(kernel, {}, {1, 1, 1, 1}, {}));
  REFUSED(INVALID_GLOBAL_OFFSET, "range-overflow", start(kernel, {SIZE_MAX}, {2}, {}));
  REFUSED(INVALID_GLOBAL_WORK_SIZE, "range-overflow", start(kernel, {}, {SIZE_MAX, 2}, {}));
  REFUSED(INVALID_WORK_GROUP_SIZE, "zero-size", start(kernel, {}, {4}, {0}));
  REFUSED(INVALID_WORK_GROUP_SIZE, "range-not-multiple-of-group", start(kernel, {}, {10}, {4}));
  REFUSED(INVALID_WORK_GROUP_SIZE, "group-exceeds-device-limit", start(kernel, {}, {128, 128}, {128, 128}));
  REFUSED(INVALID_WORK_ITEM_SIZE, "group-exceeds-device-limit", start(kernel, {}, {8192}, {8192}));
  REFUSED(INVALID_WORK_GROUP_SIZE, "group-differs-from-required",
          clEnqueueTask(queue, kernelOf(build("kernel __attribute__((reqd_work_group_size(2, 1, 1))) void k() {}")),
                        NO_EVENTS));
  cl_program tiled = build("kernel void k(local int* tile) {}");
  REFUSED(INVALID_KERNEL_ARGS, "argument-not-set", start(kernelOf(tiled), {}, {1}, {}));
  REFUSED(OUT_OF_RESOURCES, "local-memory-exceeded", start(kernelOf(tiled, Local{SIZE_MAX}), {}, {1}, {}));

  const auto native = [&](void (*function)(void*), void* arguments, size_t bytes, cl_uint count, const cl_mem* objects,
                          const void** places) {
    return clEnqueueNativeKernel(queue, function, arguments, bytes, count, objects, places, NO_EVENTS);
  };
  const auto nothing = [](void*) {};
  const void* place = data;
  REFUSED(INVALID_VALUE, "null-parameter", native(nullptr, nullptr, 0, 0, nullptr, nullptr));
  REFUSED(INVALID_VALUE, "list-count-mismatch", native(nothing, nullptr, 8, 0, nullptr, nullptr));
  REFUSED(INVALID_VALUE, "list-count-mismatch", native(nothing, data, 8, 1, &buffer, nullptr));
  REFUSED(INVALID_VALUE, "list-count-mismatch", native(nothing, data, 8, 0, &buffer, nullptr));
  REFUSED(INVALID_MEM_OBJECT, "wrong-handle-kind", native(nothing, data, 8, 1, &image, &place));

  use({device});
  REFUSED(INVALID_CONTEXT, "context-mismatch", start(kernel, {}, {1}, {}));
}

}  // namespace
