#pragma once

#include "explain/tracking.hpp"
#include "rules/extension_calls.hpp"

// Captures launches of the watched driver. It goes by what the driver has accepted and not by the rules' verdict, since
// a launch that breaks a rule is the more worth keeping.

namespace clarify::explain {

bool isCapturing();

void noteArgument(cl_kernel kernel, cl_uint index, size_t size, const void* value);
void notePointerArgument(cl_kernel kernel, cl_uint index, const void* pointer);
void noteExecInfo(cl_kernel kernel, cl_kernel_exec_info name, size_t size, const void* value);
void noteClone(cl_kernel original, cl_kernel clone);
void noteSpecialisation(cl_program program, cl_uint id, size_t size, const void* value);
void noteUserEvent(cl_event event, bool isSet);
/// The application has given these binaries for a new program.
void noteBinaries(cl_program program, std::span<const cl_device_id> devices, const size_t* sizes,
                  const unsigned char* const* binaries);

struct LaunchCall {
  const char* name;
  cl_command_queue queue;
  cl_kernel kernel;
  cl_uint dimensions;
  const size_t* offset;
  const size_t* global;
  const size_t* local;
  cl_uint waitCount;
  const cl_event* waitList;
};

/// If the launch is a chosen one, this waits for the commands before it and writes its inputs. The result is then to be
/// called with the driver's code, and waits for the launch to write its outputs.
std::function<void(cl_int code)> beginCapture(const LaunchCall& call);

/// It is made of a call's arguments just before the driver gets them, and is given them again with the answer.
template <auto kCall>
class CaptureHook {
 public:
  explicit CaptureHook(auto... /*arguments*/) {}

  void finish(const Outcome& outcome, auto... arguments) const {
    if constexpr (requires { note(Call<kCall>(), outcome, arguments...); }) {
      if (outcome.code == CL_SUCCESS && isCapturing()) note(Call<kCall>(), outcome, arguments...);
    }
  }

 private:
  template <auto>
  struct Call {};
  using Table = cl_icd_dispatch;

  static void note(Call<&Table::clSetKernelArg> /*call*/, const Outcome& /*outcome*/, auto... arguments) {
    noteArgument(arguments...);
  }
  static void note(Call<&Table::clSetKernelArgSVMPointer> /*call*/, const Outcome& /*outcome*/, auto... arguments) {
    notePointerArgument(arguments...);
  }
  static void note(Call<&ExtensionCalls::clSetKernelArgMemPointerINTEL> /*call*/, const Outcome& /*outcome*/,
                   auto... arguments) {
    notePointerArgument(arguments...);
  }
  static void note(Call<&Table::clSetKernelExecInfo> /*call*/, const Outcome& /*outcome*/, auto... arguments) {
    noteExecInfo(arguments...);
  }
  static void note(Call<&Table::clSetProgramSpecializationConstant> /*call*/, const Outcome& /*outcome*/,
                   auto... arguments) {
    noteSpecialisation(arguments...);
  }
  static void note(Call<&Table::clCloneKernel> /*call*/, const Outcome& outcome, cl_kernel original, cl_int* /*code*/) {
    noteClone(original, static_cast<cl_kernel>(outcome.result));
  }
  static void note(Call<&Table::clCreateUserEvent> /*call*/, const Outcome& outcome, auto... /*arguments*/) {
    noteUserEvent(static_cast<cl_event>(outcome.result), /*isSet=*/false);
  }
  static void note(Call<&Table::clSetUserEventStatus> /*call*/, const Outcome& /*outcome*/, cl_event event,
                   cl_int /*status*/) {
    noteUserEvent(event, /*isSet=*/true);
  }
  static void note(Call<&Table::clCreateProgramWithBinary> /*call*/, const Outcome& outcome, cl_context /*context*/,
                   cl_uint count, const cl_device_id* devices, const size_t* sizes, const unsigned char** binaries,
                   auto... /*codes*/) {
    noteBinaries(static_cast<cl_program>(outcome.result), {devices, count}, sizes, binaries);
  }
};

class LaunchCaptureHook {
 public:
  void finish(const Outcome& outcome, auto... /*arguments*/) const {
    if (finish_) finish_(outcome.code);
  }

 protected:
  explicit LaunchCaptureHook(const LaunchCall& call) : finish_(isCapturing() ? beginCapture(call) : nullptr) {}

 private:
  std::function<void(cl_int)> finish_;
};

template <>
class CaptureHook<&cl_icd_dispatch::clEnqueueNDRangeKernel> : public LaunchCaptureHook {
 public:
  CaptureHook(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t* offset, const size_t* global,
              const size_t* local, cl_uint waitCount, const cl_event* waitList, cl_event* /*event*/)
      : LaunchCaptureHook(
            {"clEnqueueNDRangeKernel", queue, kernel, dimensions, offset, global, local, waitCount, waitList}) {}
};

template <>
class CaptureHook<&cl_icd_dispatch::clEnqueueTask> : public LaunchCaptureHook {
 public:
  CaptureHook(cl_command_queue queue, cl_kernel kernel, cl_uint waitCount, const cl_event* waitList,
              cl_event* /*event*/)
      : LaunchCaptureHook({"clEnqueueTask", queue, kernel, 1, nullptr, &kOne, &kOne, waitCount, waitList}) {}

 private:
  static constexpr size_t kOne = 1;
};

}  // namespace clarify::explain
