#include "explain/capture_hooks.hpp"

#include <cstring>
#include <set>
#include <thread>

#include "api/exec_info.hpp"
#include "devices/profile/profile.hpp"
#include "devices/vendor/health.hpp"
#include "explain/attached.hpp"
#include "explain/driver_reader.hpp"
#include "explain/program_sources.hpp"
#include "explain/stand_ins.hpp"
#include "observers/capture/recording.hpp"
#include "report/publish.hpp"
#include "runtime/kernel.hpp"
#include "runtime/sampler.hpp"
#include "support/immortal.hpp"
#include "support/settings.hpp"

namespace clarify::explain {
namespace {

using vendor::ask;

/// A driver does not tell the kinds of a binary's parameters, so the kind is that of what was given.
struct GivenArgument {
  ParameterKind kind = ParameterKind::Unknown;
  Argument value;
  std::optional<std::weak_ptr<Memory>> memory;
};

struct Noted {
  std::mutex mutex;
  Attached<std::map<cl_uint, GivenArgument>> arguments;
  Attached<std::map<cl_device_id, std::string>> binaries;
  std::set<cl_event> unsetEvents;
};

Noted& noted() {
  static const Immortal<Noted> instance;
  return *instance;
}

void keep(const std::shared_ptr<Kernel>& kernel, cl_uint index, GivenArgument argument) {
  const std::lock_guard lock(noted().mutex);
  noted().arguments[kernel][index] = std::move(argument);
}

/// The stand-in of an adopted sampler does not know these.
uint32_t bitsOf(cl_sampler sampler) {
  const auto query = real().clGetSamplerInfo;
  return Sampler(nullptr, {ask<cl_bool>(query, sampler, CL_SAMPLER_NORMALIZED_COORDS),
                           ask<cl_addressing_mode>(query, sampler, CL_SAMPLER_ADDRESSING_MODE),
                           ask<cl_filter_mode>(query, sampler, CL_SAMPLER_FILTER_MODE)})
      .bits();
}

GivenArgument interpret(ParameterKind kind, size_t size, const void* value) {
  if (!value) return {ParameterKind::LocalPointer, {.localBytes = size}};
  void* handle = nullptr;
  if (size == sizeof handle) std::memcpy(static_cast<void*>(&handle), value, size);
  if (kind == ParameterKind::Unknown ? HandleTable::instance().contains(handle) : kind != ParameterKind::Value) {
    if (const auto memory = standInFor<Memory>(handle)) return {ParameterKind::GlobalPointer, {}, memory};
    if (standInFor<Sampler>(handle))
      return {ParameterKind::Sampler, {.samplerBits = bitsOf(static_cast<cl_sampler>(handle))}};
    if (kind != ParameterKind::Unknown) return {handle ? ParameterKind::Unknown : kind};
  }
  return {ParameterKind::Value, {.bytes = {static_cast<const char*>(value), size}}};
}

void findSourcesOfBinary(const std::shared_ptr<Program>& program, cl_device_id device,
                         capture::Description& description) {
  description.units.clear();
  {
    const std::lock_guard lock(noted().mutex);
    description.binary = noted().binaries[program][device];
  }
  if (const std::optional<std::string> record = recordOfBinary(description.binary)) {
    description.units = capture::descriptionFrom(*record).units;
    description.binary.clear();
  }
}

/// An event that only the application can set may hold these commands up, and then it must get the chance.
void awaitEarlierCommands(const LaunchCall& call, const DeviceFacts& device) {
  constexpr std::chrono::seconds kPatience{2};
  const vendor::OpenCl& cl = real();
  const auto mayBeHeldUp = [] {
    const std::lock_guard lock(noted().mutex);
    return !noted().unsetEvents.empty();
  };
  const std::span awaited(call.waitList, call.waitList ? call.waitCount : 0);
  if (mayBeHeldUp()) {
    cl_event marker = nullptr;
    vendor::checkCall("a marker", device.version < 120
                                      ? cl.clEnqueueMarker(call.queue, &marker)
                                      : cl.clEnqueueMarkerWithWaitList(call.queue, 0, nullptr, &marker));
    const vendor::Owned<cl_event> owner(marker, cl.clReleaseEvent);
    const auto isPending = [&](cl_event event) {
      if (auto* queue = ask<cl_command_queue>(cl.clGetEventInfo, event, CL_EVENT_COMMAND_QUEUE)) cl.clFlush(queue);
      return ask<cl_int>(cl.clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS) > CL_COMPLETE;
    };
    const auto deadline = std::chrono::steady_clock::now() + kPatience;
    while (mayBeHeldUp() && (std::ranges::any_of(awaited, isPending) || isPending(marker))) {
      if (std::chrono::steady_clock::now() > deadline)
        throw std::runtime_error("the commands before it seem to wait for a user event that is not set yet");
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
  }
  if (!awaited.empty()) vendor::checkCall("its wait list", cl.clWaitForEvents(call.waitCount, call.waitList));
  vendor::checkCall("a command before it", cl.clFinish(call.queue));
}

NDRange rangeOf(const LaunchCall& call) {
  NDRange range{.dimensions = call.dimensions};
  std::copy_n(call.global, call.dimensions, range.global.begin());
  if (call.offset) std::copy_n(call.offset, call.dimensions, range.offset.begin());
  if (call.local) std::copy_n(call.local, call.dimensions, range.local.emplace(Size3{1, 1, 1}).begin());
  return range;
}

/// One launch, from before the driver gets it until it has ended.
class LaunchCapture {
 public:
  LaunchCapture(const LaunchCall& call, const std::shared_ptr<Kernel>& kernel, Device& device)
      : queue_(call.queue),
        info_(*kernel->definitionOn(device).info),
        launch_{.kernel = info_,
                .range = rangeOf(call),
                .largestGroup = ask<size_t>(real().clGetKernelWorkGroupInfo, call.kernel,
                                            realHandleOf<cl_device_id>(device), CL_KERNEL_WORK_GROUP_SIZE),
                .svm = &kernel->context()->svm(),
                .module = kernel->definitionOn(device).module} {
    takeArguments(kernel);
    kernel->visitDeclared([&](const DeclaredMemory& declared) {
      launch_.indirectKinds = declared.kinds;
      for (const auto* pointers : {&declared.svm, &declared.usm}) {
        for (const void* pointer : *pointers) {
          if (auto allocation = launch_.svm->find(pointer))
            launch_.declaredAllocations.push_back(std::move(allocation));
        }
      }
    });
  }

  const Launch& launch() const { return launch_; }

  void begin(const std::filesystem::path& folder, capture::Description description) {
    recording_.emplace(folder, launch_, std::move(description), reader_.emplace(queue_, launch_));
  }

  void finish(cl_int code) {
    if (!recording_ || !reader_) return;
    if (code != CL_SUCCESS) return recording_->finish({.status = code, .wasRefused = true}, *reader_);
    const auto isChannel = [](const capture::Block& block) {
      return block.isAllocation() && (block.facts.flags & CL_MEM_SVM_ATOMICS) != 0;
    };
    if (std::ranges::any_of(recording_->description().blocks, isChannel))
      throw std::runtime_error("it may be waiting for the host through SVM atomics, so only its inputs are kept");
    recording_->finish({.status = real().clFinish(queue_)}, *reader_);
  }

 private:
  void takeArguments(const std::shared_ptr<Kernel>& kernel) {
    std::unique_lock lock(noted().mutex);
    std::map<cl_uint, GivenArgument> given = noted().arguments[kernel];
    lock.unlock();
    for (cl_uint i = 0; i < info_.parameters.size(); ++i) {
      auto& [kind, value, memory] = given[i];
      if (memory) value.memory = memory->lock();
      if (kind == ParameterKind::Unknown || (memory && !value.memory))
        throw std::runtime_error(format("argument {} is not set, or is released, or is of a vendor's own kind", i));
      info_.parameters[i].kind = kind;
      const void* pointer = nullptr;
      if (kind != ParameterKind::Value && value.bytes.copy(reinterpret_cast<char*>(&pointer), sizeof pointer) != 0)
        value.svm = launch_.svm->find(pointer);
      launch_.arguments.push_back(std::move(value));
    }
  }

  cl_command_queue queue_;
  KernelInfo info_;
  Launch launch_;
  std::optional<DriverReader> reader_;
  std::optional<capture::Recording> recording_;
};

capture::Selection& selection() {
  static const Immortal<capture::Selection> instance(settings(), /*mayKeepFindings=*/false);
  return *instance;
}

std::shared_ptr<LaunchCapture> writeInputs(const LaunchCall& call, const Origin& origin, uint64_t number) {
  selection().checkHasRoom();
  const auto kernel = standInFor<Kernel>(call.kernel);
  const auto queue = standInFor<Queue>(call.queue);
  if (!kernel || !queue) throw std::runtime_error("the driver does not describe its kernel or its queue");
  Device& device = *queue->device();
  auto* deviceHandle = realHandleOf<cl_device_id>(device);
  auto capture = std::make_shared<LaunchCapture>(call, kernel, device);
  capture::Description description = capture::describeLaunch(capture->launch(), device.facts(), origin, number);
  description.profile =
      profile::toToml({.device = device.facts(), .hasImages = !device.facts().images.formats.empty()});
  description.wasRepaired = settings().explainRepairs;
  if (!hasSources(*capture->launch().module)) findSourcesOfBinary(kernel->program(), deviceHandle, description);
  auto* program = ask<cl_program>(real().clGetKernelInfo, call.kernel, CL_KERNEL_PROGRAM);
  if (device.facts().has("__opencl_c_program_scope_global_variables") &&
      ask<size_t>(real().clGetProgramBuildInfo, program, deviceHandle, CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE) !=
          0)
    description.caveats.emplace_back(capture::kVariablesCaveat);
  awaitEarlierCommands(call, device.facts());
  capture->begin(selection().folder(), std::move(description));
  selection().countFile();
  return capture;
}

}  // namespace

bool isCapturing() {
  static const bool kIsOn = [] {
    if (!settings().captureFolder.empty()) CallSite::alwaysCapture();
    return !settings().captureFolder.empty();
  }();
  return kIsOn;
}

void noteArgument(cl_kernel kernel, cl_uint index, size_t size, const void* value) {
  const auto standIn = standInFor<Kernel>(kernel);
  if (standIn && index < standIn->info().parameters.size())
    keep(standIn, index, interpret(standIn->info().parameters[index].kind, size, value));
}

void notePointerArgument(cl_kernel kernel, cl_uint index, const void* pointer) {
  const std::string bytes(reinterpret_cast<const char*>(&pointer), pointer ? sizeof pointer : 0);
  if (const auto standIn = standInFor<Kernel>(kernel)) keep(standIn, index, {ParameterKind::GlobalPointer, {bytes}});
}

void noteExecInfo(cl_kernel kernel, cl_kernel_exec_info name, size_t size, const void* value) {
  if (const auto standIn = value ? standInFor<Kernel>(kernel) : nullptr)
    api::applyExecInfo(*standIn, name, size, value);
}

void noteClone(cl_kernel original, cl_kernel clone) {
  const auto from = standInFor<Kernel>(original);
  const auto to = standInFor<Kernel>(clone);
  const std::lock_guard lock(noted().mutex);
  if (from && to) noted().arguments[to] = noted().arguments[from];
}

void noteSpecialisation(cl_program program, cl_uint id, size_t size, const void* value) {
  if (const auto standIn = standInFor<Program>(program))
    standIn->specialise(id, {static_cast<const char*>(value), size});
}

void noteUserEvent(cl_event event, bool isSet) {
  const std::lock_guard lock(noted().mutex);
  if (isSet) {
    noted().unsetEvents.erase(event);
  } else {
    noted().unsetEvents.insert(event);
  }
}

void noteBinaries(cl_program program, std::span<const cl_device_id> devices, const size_t* sizes,
                  const unsigned char* const* binaries) {
  const auto standIn = standInFor<Program>(program);
  const std::lock_guard lock(noted().mutex);
  for (size_t i = 0; standIn && i < devices.size(); ++i)
    noted().binaries[standIn][devices[i]].assign(reinterpret_cast<const char*>(binaries[i]), sizes[i]);
}

std::function<void(cl_int)> beginCapture(const LaunchCall& call) {
  if (call.dimensions < 1 || call.dimensions > 3 || !call.global || rangeOf(call).isEmpty()) return nullptr;
  const std::string kernel = vendor::askText(real().clGetKernelInfo, call.kernel, CL_KERNEL_FUNCTION_NAME);
  const uint64_t number = selection().choose(kernel);
  if (number == 0) return nullptr;
  const Origin origin{call.name, CallSite::capture()};
  const auto attempt = [kernel, origin](const std::function<void()>& step) {
    try {
      step();
    } catch (const std::exception& error) {
      publish(capture::captureFailed(kernel, origin, error.what()));
    }
  };
  std::shared_ptr<LaunchCapture> capture;
  attempt([&] { capture = writeInputs(call, origin, number); });
  if (!capture) return nullptr;
  return [capture, attempt](cl_int code) { attempt([&] { capture->finish(code); }); };
}

}  // namespace clarify::explain
