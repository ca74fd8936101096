#pragma once

#include <CL/cl.h>
#include <gmock/gmock.h>

#include <functional>
#include <initializer_list>
#include <mutex>
#include <numeric>
#include <string>
#include <vector>

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

/// Ends the test at the first call that fails.
void require(cl_int code, const char* call);
#define OK(...) require(__VA_ARGS__, #__VA_ARGS__)

/// Stands for `errcode_ret`, and ends the test if the call fails.
class MustSucceed {
 public:
  ~MustSucceed() noexcept(false) { require(code_, "a call that creates an object"); }  // NOLINT(*-exception-escape)
  operator cl_int*() { return &code_; }                                                // NOLINT(*-explicit-constructor)

 private:
  cl_int code_ = CL_SUCCESS;
};

/// The bytes of a `local` argument.
struct Local {
  size_t bytes;
};

using Sizes = std::vector<size_t>;

template <class Value>
std::vector<Value> counting(size_t count, Value first = 0) {
  std::vector<Value> values(count);
  std::iota(values.begin(), values.end(), first);
  return values;
}

/// Asks a clGet*Info call for a value of a fixed size.
template <class Value, class Query, class... Arguments>
Value info(Query query, Arguments... arguments) {
  Value value{};
  OK(query(arguments..., sizeof value, &value, nullptr));
  return value;
}

template <class Query, class... Arguments>
std::string infoText(Query query, Arguments... arguments) {
  size_t size = 0;
  OK(query(arguments..., 0, nullptr, &size));
  std::string text(size, '\0');
  OK(query(arguments..., size, text.data(), nullptr));
  return text.substr(0, size - 1);
}

/// A context and a queue on the first device. A test fails if it leaves a report unread.
class OpenClTest : public testing::Test {
 protected:
  OpenClTest();
  ~OpenClTest() override;

  /// Makes `context` and `queue` anew, for these devices.
  void use(const std::vector<cl_device_id>& devices);
  cl_command_queue newQueue(cl_command_queue_properties properties = 0, cl_device_id target = nullptr);
  /// The reports that the context's callback got since the last call.
  std::string takeReports();

  // What these make is released when the test ends.
  cl_mem own(cl_mem handle) { return keep(handle, clReleaseMemObject); }
  cl_event own(cl_event handle) { return keep(handle, clReleaseEvent); }
  cl_kernel own(cl_kernel handle) { return keep(handle, clReleaseKernel); }
  cl_program own(cl_program handle) { return keep(handle, clReleaseProgram); }
  cl_sampler own(cl_sampler handle) { return keep(handle, clReleaseSampler); }
  cl_context own(cl_context handle) { return keep(handle, clReleaseContext); }
  cl_device_id own(cl_device_id handle) { return keep(handle, clReleaseDevice); }

  cl_mem newBuffer(size_t bytes, cl_mem_flags flags = 0);
  template <class Value>
  cl_mem bufferOf(std::vector<Value> values) {
    return own(
        clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, values.size() * sizeof(Value), values.data(), MustSucceed()));
  }
  cl_mem newImage(cl_image_format format, const cl_image_desc& description, const void* pixels = nullptr,
                  cl_mem_flags flags = 0);
  cl_event newUserEvent() { return own(clCreateUserEvent(context, MustSucceed())); }

  cl_program newProgram(const std::string& source);
  cl_program build(const std::string& source, const std::string& options = "");
  std::string binaryOf(cl_program program);

  /// The program's kernel `k`, with its leading arguments set.
  template <class... Arguments>
  cl_kernel kernelOf(cl_program program, const Arguments&... arguments) {
    cl_kernel made = own(clCreateKernel(program, "k", MustSucceed()));
    [[maybe_unused]] cl_uint index = 0;
    (setArgument(made, index++, arguments), ...);
    return made;
  }

  cl_event launch(cl_kernel kernel, const Sizes& global, const Sizes& local = {}, const Sizes& offset = {});

  /// Runs `body` as a kernel of OpenCL C 3.0 whose one parameter is `out`, which starts as a zero for each item.
  template <class Value = cl_int>
  std::vector<Value> run(const std::string& type, const std::string& body, const Sizes& global = {1},
                         const Sizes& local = {}) {
    cl_mem out = bufferOf(std::vector<Value>(std::accumulate(global.begin(), global.end(), 1UL, std::multiplies())));
    launch(kernelOf(build(wrap(type, body), "-cl-std=CL3.0"), out), global, local);
    return read<Value>(out);
  }

  template <class Value = cl_int>
  std::vector<Value> read(cl_mem buffer) {
    std::vector<Value> values(info<size_t>(clGetMemObjectInfo, buffer, CL_MEM_SIZE) / sizeof(Value));
    OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, values.size() * sizeof(Value), values.data(), 0, nullptr,
                           nullptr));
    return values;
  }

  cl_platform_id platform = nullptr;
  cl_device_id device = nullptr;
  cl_context context = nullptr;
  cl_command_queue queue = nullptr;

 private:
  template <class Handle>
  Handle keep(Handle handle, cl_int (*release)(Handle)) {
    releases_.emplace_back([=] { return release(handle); });
    return handle;
  }

  static std::string wrap(const std::string& type, const std::string& body);
  static void setArgument(cl_kernel kernel, cl_uint index, Local local) {
    OK(clSetKernelArg(kernel, index, local.bytes, nullptr));
  }
  template <class Value>
  static void setArgument(cl_kernel kernel, cl_uint index, const Value& value) {
    OK(clSetKernelArg(kernel, index, sizeof value, &value));
  }

  std::vector<std::function<cl_int()>> releases_;
  std::mutex mutex_;
  std::string reports_;
};
