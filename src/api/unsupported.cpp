// Optional features that no device has. The loader calls whatever the table holds, so each of their entry points
// checks its first handle and then says what is missing.

#include "api/handles.hpp"
#include "runtime/memory.hpp"
#include "runtime/program.hpp"
#include "runtime/queue.hpp"

namespace clarify::api {
namespace {

struct Feature {
  std::string_view name;
  std::string_view query;
  cl_int code = CL_INVALID_OPERATION;
};

constexpr Feature kPipes{"pipes", "CL_DEVICE_PIPE_SUPPORT"};
constexpr Feature kPipeQueries{"pipes", "CL_DEVICE_PIPE_SUPPORT", CL_INVALID_MEM_OBJECT};
constexpr Feature kDeviceQueues{"queues on the device", "CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES"};
constexpr Feature kDestructors{"destructors of program-scope variables", "CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT"};
constexpr Feature kChangingQueues{"changing a queue's properties, which only OpenCL 1.0 has", "CL_DEVICE_VERSION"};
constexpr Feature kGraphics{"sharing with OpenGL or EGL", "CL_DEVICE_EXTENSIONS"};
constexpr Feature kFission{"cl_ext_device_fission, which clCreateSubDevices replaces", "CL_DEVICE_EXTENSIONS"};

void checkFirst(cl_context handle) { resolve<Context>(handle, "context"); }
void checkFirst(cl_command_queue handle) { resolve<Queue>(handle, "command_queue"); }
void checkFirst(cl_mem handle) { resolve<Memory>(handle, "memobj"); }
void checkFirst(cl_program handle) { resolve<Program>(handle, "program"); }
void checkFirst(cl_device_id handle) { resolve<Device>(handle, "device"); }
void checkFirst(const cl_context_properties* /*properties*/) {}

template <const Feature& kFeature>
constexpr auto kRefuse = [](auto first, auto... /*rest*/) -> CreateObject {
  checkFirst(first);
  rules::unsupportedFeature(kFeature.name, kFeature.query, kFeature.code).raise();
};

}  // namespace

// The missing feature is the better answer even on a device that is older than the call, so these count as OpenCL 1.0.
#define CLARIFY_UNSUPPORTED(name, feature) \
  addEntryPoint<&cl_icd_dispatch::name, Boundary<decltype(table.name), kRefuse<feature>, #name, 100>>(table)

void addUnsupportedCalls(cl_icd_dispatch& table) {
  CLARIFY_UNSUPPORTED(clCreatePipe, kPipes);
  CLARIFY_UNSUPPORTED(clGetPipeInfo, kPipeQueries);
  CLARIFY_UNSUPPORTED(clSetDefaultDeviceCommandQueue, kDeviceQueues);
  CLARIFY_UNSUPPORTED(clSetProgramReleaseCallback, kDestructors);
  CLARIFY_UNSUPPORTED(clSetCommandQueueProperty, kChangingQueues);
  CLARIFY_UNSUPPORTED(clCreateSubDevicesEXT, kFission);
  CLARIFY_UNSUPPORTED(clRetainDeviceEXT, kFission);
  CLARIFY_UNSUPPORTED(clReleaseDeviceEXT, kFission);
  CLARIFY_UNSUPPORTED(clCreateFromGLBuffer, kGraphics);
  CLARIFY_UNSUPPORTED(clCreateFromGLTexture, kGraphics);
  CLARIFY_UNSUPPORTED(clCreateFromGLTexture2D, kGraphics);
  CLARIFY_UNSUPPORTED(clCreateFromGLTexture3D, kGraphics);
  CLARIFY_UNSUPPORTED(clCreateFromGLRenderbuffer, kGraphics);
  CLARIFY_UNSUPPORTED(clGetGLObjectInfo, kGraphics);
  CLARIFY_UNSUPPORTED(clGetGLTextureInfo, kGraphics);
  CLARIFY_UNSUPPORTED(clGetGLContextInfoKHR, kGraphics);
  CLARIFY_UNSUPPORTED(clEnqueueAcquireGLObjects, kGraphics);
  CLARIFY_UNSUPPORTED(clEnqueueReleaseGLObjects, kGraphics);
  CLARIFY_UNSUPPORTED(clCreateEventFromGLsyncKHR, kGraphics);
  CLARIFY_UNSUPPORTED(clCreateFromEGLImageKHR, kGraphics);
  CLARIFY_UNSUPPORTED(clEnqueueAcquireEGLObjectsKHR, kGraphics);
  CLARIFY_UNSUPPORTED(clEnqueueReleaseEGLObjectsKHR, kGraphics);
  CLARIFY_UNSUPPORTED(clCreateEventFromEGLSyncKHR, kGraphics);
}

}  // namespace clarify::api
