// Each handle of each entry point is tried as null, as a stray value, as another kind of object and after its release.

#include <CL/cl_egl.h>
#include <CL/cl_ext.h>
#include <CL/cl_gl.h>

#include <map>
#include <typeindex>

#include "refusals.hpp"

namespace {

struct Kind {
  void* live;
  void* released;
  cl_int code;
};

void giveText(const char*& argument) { argument = "text"; }
void giveText(auto& /*argument*/) {}

class BadHandles : public Refusals {
 protected:
  BadHandles() {
    cl_program program = build("kernel void k() {}");
    const char* text = "";
    add(platform, CL_INVALID_PLATFORM);
    add(device, CL_INVALID_DEVICE);
    add(context, CL_INVALID_CONTEXT, clCreateContext(nullptr, 1, &device, nullptr, nullptr, &error), clReleaseContext);
    add(queue, CL_INVALID_COMMAND_QUEUE, clCreateCommandQueue(context, device, 0, &error), clReleaseCommandQueue);
    add(buffer, CL_INVALID_MEM_OBJECT, clCreateBuffer(context, 0, 4, nullptr, &error), clReleaseMemObject);
    add(cl_sampler(), CL_INVALID_SAMPLER, clCreateSamplerWithProperties(context, nullptr, &error), clReleaseSampler);
    add(program, CL_INVALID_PROGRAM, clCreateProgramWithSource(context, 1, &text, nullptr, &error), clReleaseProgram);
    add(kernelOf(program), CL_INVALID_KERNEL, clCreateKernel(program, "k", &error), clReleaseKernel);
    add(newUserEvent(), CL_INVALID_EVENT, clCreateUserEvent(context, &error), clReleaseEvent);
  }

  template <class Result, class... Parameters>
  void tryCall(const std::string& name, Result (*call)(Parameters...)) {
    using First = std::tuple_element_t<0, std::tuple<Parameters..., void>>;
    if constexpr (std::is_pointer_v<First>) {
      if (kinds_.contains(typeid(First))) tryFirst<First>(name, call);
    }
    if constexpr ((std::is_same_v<Parameters, const cl_event*> || ...) && std::is_same_v<First, cl_command_queue>) {
      // The commands for graphics are refused before their lists are read, and the oldest one has its own codes.
      if (name.find("GL") == std::string::npos && name != "clEnqueueWaitForEvents") tryWaitList(name, call);
    }
  }

 private:
  template <class Handle>
  void add(Handle live, cl_int code, Handle dying = nullptr, cl_int (*release)(Handle) = nullptr) {
    if (dying) OK(release(dying));
    kinds_[typeid(Handle)] = {live, dying, code};
  }

  template <class Result, class... Parameters>
  void expect(cl_int code, const std::string& rule, const std::string& name, Result (*call)(Parameters...),
              std::tuple<Parameters...> arguments) {
    constexpr size_t kLast = sizeof...(Parameters) - 1;
    constexpr bool kHasCodeParameter = std::is_same_v<std::tuple_element_t<kLast, decltype(arguments)>, cl_int*>;
    if constexpr (kHasCodeParameter) std::get<kLast>(arguments) = &error;
    error = kNoCode;
    expectRefusal(kHasCodeParameter || std::is_same_v<Result, cl_int> ? code : kNoCode, rule, name.c_str(), [&] {
      if constexpr (std::is_void_v<Result>) {
        return std::apply(call, arguments), kNoCode;
      } else {
        return codeOf(std::apply(call, arguments));
      }
    });
  }

  template <class First, class Result, class... Parameters>
  void tryFirst(const std::string& name, Result (*call)(Parameters...)) {
    const Kind& kind = kinds_.at(typeid(First));
    const auto with = [&](void* handle, const char* rule) {
      std::tuple<Parameters...> arguments;
      std::apply([](auto&... each) { (giveText(each), ...); }, arguments);
      std::get<0>(arguments) = static_cast<First>(handle);
      expect(kind.code, rule, name, call, arguments);
    };
    if (name != "clGetPlatformInfo" && name != "clGetDeviceIDs") with(nullptr, "null-handle");
    with(reinterpret_cast<void*>(0x7f00dead0000), "unknown-handle");
    with(kind.live == buffer ? static_cast<void*>(queue) : buffer, "wrong-handle-kind");
    if (kind.released) with(kind.released, "released-handle");
  }

  template <class Result, class... Parameters>
  void tryWaitList(const std::string& name, Result (*call)(Parameters...)) {
    constexpr size_t kList = sizeof...(Parameters) - (std::is_same_v<Result, cl_int> ? 2 : 3);
    const auto with = [&](const cl_event* events, cl_int code, const char* rule) {
      if constexpr (std::is_same_v<std::tuple_element_t<kList, std::tuple<Parameters...>>, const cl_event*>) {
        std::tuple<Parameters...> arguments;
        std::get<0>(arguments) = queue;
        std::get<kList - 1>(arguments) = 1;
        std::get<kList>(arguments) = events;
        expect(code, rule, name, call, arguments);
      }
    };
    auto* released = static_cast<cl_event>(kinds_.at(typeid(cl_event)).released);
    cl_event foreign =
        own(clCreateUserEvent(own(clCreateContext(nullptr, 1, &device, nullptr, nullptr, &error)), &error));
    with(nullptr, CL_INVALID_EVENT_WAIT_LIST, "list-count-mismatch");
    with(&released, CL_INVALID_EVENT_WAIT_LIST, "released-handle");
    with(&foreign, CL_INVALID_CONTEXT, "context-mismatch");
  }

  std::map<std::type_index, Kind> kinds_;
};

TEST_F(BadHandles, AreRefusedByEveryEntryPoint) {
#define CLARIFY_CALL(name, ...) tryCall(#name, name);
#include "rules/entry_points.inc"
#undef CLARIFY_CALL
}

}  // namespace
