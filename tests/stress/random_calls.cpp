// Calls every entry point with seeded random arguments: live, stale, stray and wrong-kind handles, overflowing sizes
// and bad flags. Only pointers to the host's memory are always sound, since no driver can tell.
// usage: random-calls SEED COUNT. It prints "CALL CODE TIMES" for each outcome.

#include <CL/cl_icd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <functional>
#include <iostream>
#include <map>
#include <random>
#include <typeindex>
#include <utility>
#include <vector>

#include "rules/extension_calls.hpp"

namespace {

constexpr const char* kSource = R"(
  kernel void none() {}
  kernel void k(global char* p, int n, local int* shared) { if (p) p[0] = n; }
  kernel void pixels(read_only image2d_t image, sampler_t sampler) {})";

template <class Type>
constexpr bool kIsHandle =
    std::is_same_v<Type, cl_platform_id> || std::is_same_v<Type, cl_device_id> || std::is_same_v<Type, cl_context> ||
    std::is_same_v<Type, cl_command_queue> || std::is_same_v<Type, cl_mem> || std::is_same_v<Type, cl_sampler> ||
    std::is_same_v<Type, cl_program> || std::is_same_v<Type, cl_kernel> || std::is_same_v<Type, cl_event> ||
    std::is_same_v<Type, cl_command_buffer_khr>;

template <class Function>
struct Callback;
template <class... Parameters>
struct Callback<void(Parameters...)> {
  static void ignore(Parameters... /*unused*/) {}
};

/// Room for whatever a call may read or write with the sizes that are not refused. Commands use it later, so it stays.
alignas(4096) std::array<std::byte, 32 << 20> hostMemory;

const clarify::ExtensionCalls& extensions() {
  static const auto kCalls = clarify::ExtensionCalls::from([](const char* name) {
    cl_platform_id platform = nullptr;
    clGetPlatformIDs(1, &platform, nullptr);
    return clGetExtensionFunctionAddressForPlatform(platform, name);
  });
  return kCalls;
}

class Caller {
 public:
  explicit Caller(unsigned seed) : random_(seed) { renew(); }

  template <class Result, class... Parameters>
  void call(std::string_view name, Result (*function)(Parameters...)) {
    name_ = name;
    scratch_ = recordingParameters_ = 0;
    code_ = CL_SUCCESS;
    event_ = nullptr;
    const std::tuple<Parameters...> arguments{make<Parameters>()...};
    if constexpr (std::is_void_v<Result>) {
      std::apply(function, arguments);
    } else {
      take(std::apply(function, arguments));
    }
    if (event_) keep(event_);
    ++outcomes_[{name, code_}];
  }

  /// Releases all that is held, which turns it into stale handles, and starts again from working objects.
  void renew() {
    for (const auto& release : std::exchange(releases_, {})) release();
    for (auto& [type, handles] : live_) stale_[type] = std::exchange(handles, {});
    cl_platform_id platform = nullptr;
    clGetPlatformIDs(1, &platform, nullptr);
    keep(platform);
    cl_device_id device = nullptr;
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr);
    keep(device);
    cl_context context = keep(clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr));
    cl_command_queue queue = keep(clCreateCommandQueue(context, device, random_() % 4, nullptr));
    clEnqueueMarker(queue, &event_);
    keep(event_);
    keep(extensions().clCreateCommandBufferKHR(1, &queue, nullptr, nullptr));
    allocations_ = {extensions().clSharedMemAllocINTEL(context, device, nullptr, 4096, 0, nullptr)};
    cl_mem buffer = keep(clCreateBuffer(context, 0, 4096, nullptr, nullptr));
    const cl_image_format format{CL_RGBA, CL_UNORM_INT8};
    keep(clCreateImage3D(context, 0, &format, 8, 8, 8, 0, 0, nullptr, nullptr));
    keep(clCreateImage2D(context, 0, &format, 16, 16, 0, nullptr, nullptr));
    keep(clCreateSampler(context, CL_FALSE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST, nullptr));
    const char* source = kSource;
    cl_program program = keep(clCreateProgramWithSource(context, 1, &source, nullptr, nullptr));
    clBuildProgram(program, 0, nullptr, "", nullptr, nullptr);
    keep(clCreateKernel(program, "none", nullptr));
    keep(clCreateKernel(program, "pixels", nullptr));
    cl_kernel kernel = keep(clCreateKernel(program, "k", nullptr));
    const cl_int number = 1;
    clSetKernelArg(kernel, 0, sizeof buffer, static_cast<const void*>(&buffer));
    clSetKernelArg(kernel, 1, sizeof number, &number);
    clSetKernelArg(kernel, 2, sizeof number, nullptr);
  }

  size_t below(size_t end) { return random_() % end; }

  void print() const {
    for (const auto& [outcome, times] : outcomes_)
      std::cout << outcome.first << ' ' << outcome.second << ' ' << times << '\n';
  }

 private:
  bool isQuery() const { return name_.find("Info") != std::string_view::npos; }
  bool oneIn(size_t count) { return below(count) == 0; }
  template <class Value>
  Value oneOf(std::initializer_list<Value> values) {
    return values.begin()[below(values.size())];
  }

  template <class Handle>
  Handle keep(Handle handle) {
    live_[typeid(Handle)].push_back(handle);
    const auto releases =
        std::make_tuple(clReleaseContext, clReleaseCommandQueue, clReleaseMemObject, clReleaseSampler, clReleaseProgram,
                        clReleaseKernel, clReleaseEvent, clReleaseDevice, extensions().clReleaseCommandBufferKHR);
    if constexpr (!std::is_same_v<Handle, cl_platform_id>)
      releases_.emplace_back([handle, release = std::get<cl_int (*)(Handle)>(releases)] { release(handle); });
    return handle;
  }

  template <class Result>
  void take(Result result) {
    if constexpr (std::is_same_v<Result, cl_int>) code_ = result;
    if constexpr (kIsHandle<Result>) {
      if (result) keep(result);
    }
    if constexpr (std::is_same_v<Result, void*>) {
      if (result && name_.ends_with("AllocINTEL")) allocations_.push_back(result);
    }
    // A wait for one that is never set would rightly last for ever.
    if constexpr (std::is_same_v<Result, cl_event>) {
      if (result) clSetUserEventStatus(result, oneOf({CL_COMPLETE, -1}));
    }
  }

  void* anyOf(const std::vector<void*>& handles) { return handles.empty() ? nullptr : handles[below(handles.size())]; }

  void* handle(std::type_index type) {
    if (!oneIn(12)) return oneIn(2) ? live_[type].front() : anyOf(live_[type]);
    void* otherKind = anyOf(std::next(live_.begin(), below(live_.size()))->second);
    return oneOf<void*>({nullptr, anyOf(stale_[type]), otherKind, reinterpret_cast<void*>(random_()),
                         static_cast<char*>(otherKind) + 4});
  }

  /// Small, or beyond any memory.
  size_t size() {
    if (!oneIn(10)) return oneOf<size_t>({0, 0, 0, 1, 1, 1, 2, 4, 4, 8, 8, 16, 64, below(100)});
    return oneOf<size_t>(
        {SIZE_MAX, SIZE_MAX - below(64), size_t{1} << 63, SIZE_MAX / 2 + below(3), size_t{1} << 62 | 4});
  }

  /// A count, an index, a flag or a constant.
  cl_uint word() {
    if (isQuery() && !oneIn(3))
      return oneOf<cl_uint>({0x900,  0x1000, 0x1020, 0x1040, 0x1060, 0x1080, 0x1090, 0x1100, 0x1110, 0x1150, 0x1160,
                             0x1180, 0x1190, 0x11b0, 0x11d0, 0x1280, 0x1294, 0x2030, 0x4190, 0x419a, 0x4200}) +
             below(oneOf({4, 32}));
    return oneIn(5) ? oneOf<cl_uint>({0x10f0, 0x1130, 0x1140, 0x11b6, 0x1220}) + below(7)
                    : oneOf<cl_uint>({0, 1, 1, 1, 2, 3});
  }

  /// A list that is as long as any count. Only its start is random, and the rest is zeros.
  template <class Value, class Make>
  Value* list(Make makeOne) {
    constexpr size_t kBytes = 0x2100 * sizeof(void*);
    static std::vector<std::byte> lists(16 * kBytes);
    auto* values = reinterpret_cast<Value*>(&lists[scratch_++ * kBytes]);
    std::memset(static_cast<void*>(values), 0, kBytes);
    std::generate_n(values, 3, makeOne);
    return values;
  }

  template <class Type>
  Type make() {
    using Pointee = std::remove_const_t<std::remove_pointer_t<Type>>;
    // A recorded command mostly has no queue and no properties.
    if constexpr (std::is_same_v<Type, cl_command_queue> || std::is_same_v<Type, const cl_properties*>) {
      if (name_.starts_with("clCommand") && ++recordingParameters_ <= 2 && !oneIn(10)) return nullptr;
    }
    if constexpr (kIsHandle<Type>) {
      return static_cast<Type>(handle(typeid(Type)));
    } else if constexpr (std::is_same_v<Type, cl_int*>) {
      return name_ == "clCreateProgramWithBinary" && scratch_++ < 4 ? list<cl_int>([] { return 0; }) : &code_;
    } else if constexpr (std::is_same_v<Type, cl_mutable_command_khr*>) {
      return oneIn(10) ? list<Pointee>([] { return nullptr; }) : nullptr;
    } else if constexpr (std::is_function_v<Pointee>) {
      return oneIn(3) ? nullptr : Callback<Pointee>::ignore;
    } else if constexpr (std::is_pointer_v<Type>) {
      return isNull() ? nullptr : pointerTo<Type, Pointee>();
    } else if constexpr (sizeof(Type) == sizeof(size_t)) {
      return lastNumber_ = size();
    } else {
      return lastNumber_ = word();
    }
  }

  /// Most calls want a list to be null just when its count is zero.
  bool isNull() { return std::exchange(lastNumber_, 1) == 0 ? !oneIn(4) : oneIn(8); }

  template <class Type, class Pointee>
  Type pointerTo() {
    if constexpr (std::is_same_v<Type, cl_event*>) {
      return &event_;
    } else if constexpr (std::is_void_v<Pointee>) {
      return untyped();
    } else if constexpr (std::is_same_v<Pointee, char>) {
      return oneOf<const char*>({"", "", "k", "none", "-w", "-create-library", "-D", "\"", "\x1b\xff"});
    } else if constexpr (std::is_same_v<Pointee, const char*>) {
      return list<Pointee>([&] { return oneIn(100) ? "kernel" : oneOf<const char*>({"", "\n", nullptr}); });
    } else if constexpr (kIsHandle<Pointee> || std::is_integral_v<Pointee>) {
      return list<Pointee>([&] { return element<Pointee>(); });
    } else if constexpr (std::is_same_v<Pointee, cl_image_format>) {
      return list<Pointee>([&] {
        return Pointee{oneOf<cl_uint>({CL_RGBA, CL_R, word()}), static_cast<cl_uint>(CL_SNORM_INT8 + below(18))};
      });
    } else if constexpr (std::is_same_v<Pointee, cl_image_desc>) {
      return list<Pointee>([&] {
        return Pointee{static_cast<cl_uint>(CL_MEM_OBJECT_BUFFER + below(8)),
                       size(),
                       size(),
                       size(),
                       size(),
                       size(),
                       size(),
                       oneIn(20),
                       oneIn(20),
                       {oneIn(4) ? make<cl_mem>() : nullptr}};
      });
    } else if constexpr (!std::is_pointer_v<Pointee>) {
      return static_cast<Type>(untyped());
    } else {
      return list<Pointee>([&] { return oneIn(8) ? nullptr : static_cast<Pointee>(untyped()); });
    }
  }

  template <class Value>
  Value element() {
    if constexpr (std::is_integral_v<Value>) {
      // No driver can check the length of a binary or of a source string.
      if (name_ == "clCreateProgramWithBinary") return below(100);
      if (name_ == "clCreateProgramWithSource") return below(2);
      if (name_.starts_with("clCreate") && oneIn(2))
        return oneOf<Value>({CL_CONTEXT_PLATFORM, CL_QUEUE_PROPERTIES, CL_DEVICE_PARTITION_EQUALLY,
                             CL_DEVICE_PARTITION_BY_COUNTS, CL_SAMPLER_FILTER_MODE});
      // A range below 2^63 is valid, however long it takes.
      const size_t value = size();
      return name_.find("NDRange") != std::string_view::npos && value > 100 ? value | size_t{1} << 63 : value;
    } else {
      return make<Value>();
    }
  }

  /// What a call reads at once gets handles and sizes. CL_PROGRAM_BINARIES follows the pointers there, so it gets
  /// zeros.
  void* untyped() {
    if (name_ == "clSetKernelArg")
      return list<void*>([&] { return handle(oneIn(4) ? typeid(cl_sampler) : typeid(cl_mem)); });
    if (name_ == "clCreateSubBuffer") return list<size_t>([&] { return size() * oneOf({1, 128}); });
    // The address of freed memory may be anything's, so commands get only the first allocation, which is never freed.
    if (name_.ends_with("FreeINTEL") && allocations_.size() > 1)
      return allocations_[1 + below(allocations_.size() - 1)];
    if (name_.starts_with("clEnqueueMem") && oneIn(2)) return allocations_.front();
    const bool fillsAtPointer = name_.find("MemFill") != std::string_view::npos;
    if (isQuery() || (name_.find("Fill") != std::string_view::npos && !fillsAtPointer))
      return list<size_t>([] { return 0; });
    return &hostMemory[below(64) * 64];
  }

  std::mt19937_64 random_;
  std::map<std::type_index, std::vector<void*>> live_;
  std::map<std::type_index, std::vector<void*>> stale_;
  std::vector<std::function<void()>> releases_;
  std::map<std::pair<std::string_view, cl_int>, size_t> outcomes_;
  std::string_view name_;
  std::vector<void*> allocations_;
  size_t scratch_ = 0;
  size_t recordingParameters_ = 0;
  size_t lastNumber_ = 1;
  cl_int code_ = CL_SUCCESS;
  cl_event event_ = nullptr;
};

}  // namespace

int main(int argc, char** argv) {
  constexpr size_t kCallsForEachContext = 200;
  if (argc != 3) return 2;
  Caller caller(std::strtoul(argv[1], nullptr, 10));
  std::vector<void (*)(Caller&)> calls;
#define CLARIFY_CALL(name, ...) calls.push_back([](Caller& with) { with.call(#name, name); });
#include "rules/entry_points.inc"
#define CLARIFY_EXTENSION_CALL(name, ...) calls.push_back([](Caller& with) { with.call(#name, extensions().name); });
#include "rules/extension_calls.inc"
  for (size_t left = std::strtoul(argv[2], nullptr, 10); left > 0; --left) {
    calls[caller.below(calls.size())](caller);
    if (left % kCallsForEachContext == 0) caller.renew();
  }
  caller.print();
}
