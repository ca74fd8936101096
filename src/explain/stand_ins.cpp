#include "explain/stand_ins.hpp"

#include <link.h>

#include <fcntl.h>
#include <unistd.h>

#include <cstring>
#include <set>

#include "api/boundary.hpp"
#include "api/platform.hpp"
#include "devices/vendor/signatures.hpp"
#include "explain/layer.hpp"
#include "explain/program_repairs.hpp"
#include "explain/program_sources.hpp"
#include "explain/watched_device.hpp"
#include "report/publish.hpp"
#include "rules/image_formats.hpp"
#include "runtime/kernel.hpp"
#include "runtime/memory.hpp"
#include "runtime/queue.hpp"
#include "runtime/sampler.hpp"
#include "support/file.hpp"
#include "support/immortal.hpp"
#include "support/settings.hpp"

namespace clarify::explain {
namespace {

using vendor::ask;
using vendor::askList;
using vendor::askText;

struct Records {
  /// Recursive, since adopting an object adopts what it belongs to.
  std::recursive_mutex mutex;
  std::set<uintptr_t> dispatchPointers;
  std::set<cl_program> stalePrograms;
};

Records& records() {
  static const Immortal<Records> instance;
  return *instance;
}

/// Reads through a pipe, since write() fails on an unreadable address where a plain load would crash the process.
std::optional<uintptr_t> firstWordAt(const void* address) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) cannotJudge();
  const FileDescriptor out(ends[0]);
  const FileDescriptor in(ends[1]);
  uintptr_t word = 0;
  const bool isRead =
      write(in.get(), address, sizeof word) == sizeof word && read(out.get(), &word, sizeof word) == sizeof word;
  return isRead ? std::optional(word) : std::nullopt;
}

template <class Class>
std::shared_ptr<Class> require(const void* handle) {
  auto object = standInFor<Class>(handle);
  if (!object) cannotJudge();
  return object;
}

DeviceList requireDevices(const std::vector<cl_device_id>& handles) {
  DeviceList devices;
  for (cl_device_id handle : handles) devices.push_back(require<Device>(handle));
  if (devices.empty()) cannotJudge();
  return devices;
}

/// A stand-in, and the real object's reference count. The count is zero for an object that is never released.
using Adopted = std::pair<std::shared_ptr<Object>, cl_uint>;

Adopted adoptDevice(cl_device_id handle) {
  auto* parent = ask<cl_device_id>(real().clGetDeviceInfo, handle, CL_DEVICE_PARENT_DEVICE);
  if (ask<cl_device_type>(real().clGetDeviceInfo, handle, CL_DEVICE_TYPE) == 0) cannotJudge();
  return {std::make_shared<WatchedDevice>(handle, parent ? require<Device>(parent) : nullptr), 0};
}

Adopted adoptContext(cl_context handle) {
  const auto query = real().clGetContextInfo;
  return {std::make_shared<Context>(requireDevices(askList<cl_device_id>(query, handle, CL_CONTEXT_DEVICES)),
                                    std::vector<cl_context_properties>(), nullptr),
          ask<cl_uint>(query, handle, CL_CONTEXT_REFERENCE_COUNT)};
}

Adopted adoptQueue(cl_command_queue handle) {
  const auto query = real().clGetCommandQueueInfo;
  return {
      std::make_shared<Queue>(require<Context>(ask<cl_context>(query, handle, CL_QUEUE_CONTEXT)),
                              require<Device>(ask<cl_device_id>(query, handle, CL_QUEUE_DEVICE)),
                              ask<cl_bitfield>(query, handle, CL_QUEUE_PROPERTIES), std::vector<cl_queue_properties>()),
      ask<cl_uint>(query, handle, CL_QUEUE_REFERENCE_COUNT)};
}

ImageFacts describeImage(cl_mem handle) {
  const auto size = [&](cl_image_info name) { return ask<size_t>(real().clGetImageInfo, handle, name); };
  ImageFacts image{.format = ask<cl_image_format>(real().clGetImageInfo, handle, CL_IMAGE_FORMAT),
                   .size = {size(CL_IMAGE_WIDTH), std::max<size_t>(size(CL_IMAGE_HEIGHT), 1),
                            std::max<size_t>({size(CL_IMAGE_DEPTH), size(CL_IMAGE_ARRAY_SIZE), 1})}};
  image.pixelBytes = pixelBytes(image.format);
  if (image.pixelBytes == 0) cannotJudge();
  image.rowPitch = image.size[0] * image.pixelBytes;
  image.slicePitch = image.rowPitch * image.size[1];
  return image;
}

Adopted adoptMemory(cl_mem handle) {
  const auto query = real().clGetMemObjectInfo;
  const auto context = require<Context>(ask<cl_context>(query, handle, CL_MEM_CONTEXT));
  MemoryFacts facts{.type = ask<cl_mem_object_type>(query, handle, CL_MEM_TYPE),
                    .flags = ask<cl_mem_flags>(query, handle, CL_MEM_FLAGS),
                    .size = ask<size_t>(query, handle, CL_MEM_SIZE)};
  if (facts.isImage()) facts.image = describeImage(handle);
  return {std::make_shared<Memory>(context, Memory::Description{.facts = facts, .isStandIn = true}),
          ask<cl_uint>(query, handle, CL_MEM_REFERENCE_COUNT)};
}

Adopted adoptSampler(cl_sampler handle) {
  const auto query = real().clGetSamplerInfo;
  return {std::make_shared<Sampler>(require<Context>(ask<cl_context>(query, handle, CL_SAMPLER_CONTEXT)),
                                    Sampler::Description{CL_FALSE, CL_ADDRESS_NONE, CL_FILTER_NEAREST}),
          ask<cl_uint>(query, handle, CL_SAMPLER_REFERENCE_COUNT)};
}

Adopted adoptProgram(cl_program handle) {
  const auto query = real().clGetProgramInfo;
  const DeviceList devices = requireDevices(askList<cl_device_id>(query, handle, CL_PROGRAM_DEVICES));
  markBuildsStale(handle);
  return {std::make_shared<Program>(require<Context>(ask<cl_context>(query, handle, CL_PROGRAM_CONTEXT)), devices,
                                    askText(query, handle, CL_PROGRAM_SOURCE)),
          ask<cl_uint>(query, handle, CL_PROGRAM_REFERENCE_COUNT)};
}

Adopted adoptKernel(cl_kernel handle) {
  const auto query = real().clGetKernelInfo;
  auto* program = ask<cl_program>(query, handle, CL_KERNEL_PROGRAM);
  refreshBuilds(program);
  try {
    return {std::make_shared<Kernel>(require<Program>(program), askText(query, handle, CL_KERNEL_FUNCTION_NAME)),
            ask<cl_uint>(query, handle, CL_KERNEL_REFERENCE_COUNT)};
  } catch (const Refusal&) {
    cannotJudge();
  }
}

Adopted adoptEvent(cl_event handle) {
  const auto query = real().clGetEventInfo;
  const auto references = ask<cl_uint>(query, handle, CL_EVENT_REFERENCE_COUNT);
  if (auto* queue = ask<cl_command_queue>(query, handle, CL_EVENT_COMMAND_QUEUE)) {
    return {
        std::make_shared<Command>(require<Queue>(queue), ask<cl_command_type>(query, handle, CL_EVENT_COMMAND_TYPE)),
        references};
  }
  return {std::make_shared<Event>(require<Context>(ask<cl_context>(query, handle, CL_EVENT_CONTEXT))), references};
}

Adopted describe(void* handle, ObjectKind kind) {
  switch (kind) {
    case ObjectKind::Platform: return {std::make_shared<api::Platform>(), 0};
    case ObjectKind::Device: return adoptDevice(static_cast<cl_device_id>(handle));
    case ObjectKind::Context: return adoptContext(static_cast<cl_context>(handle));
    case ObjectKind::Queue: return adoptQueue(static_cast<cl_command_queue>(handle));
    case ObjectKind::Memory: return adoptMemory(static_cast<cl_mem>(handle));
    case ObjectKind::Sampler: return adoptSampler(static_cast<cl_sampler>(handle));
    case ObjectKind::Program: return adoptProgram(static_cast<cl_program>(handle));
    case ObjectKind::Kernel: return adoptKernel(static_cast<cl_kernel>(handle));
    case ObjectKind::Event: return adoptEvent(static_cast<cl_event>(handle));
    case ObjectKind::CommandBuffer: break;  // No query gives its sync points.
  }
  cannotJudge();
}

std::shared_ptr<Object> adopt(const void* handle, ObjectKind kind) {
  HandleTable& table = HandleTable::instance();
  const std::lock_guard lock(records().mutex);
  if (table.contains(handle)) return table.find(handle, kind);
  // No loader reads through a command buffer, so it may start with anything.
  if (kind == ObjectKind::CommandBuffer ? !firstWordAt(handle) : !isPlausible(handle)) return nullptr;
  const auto [object, references] = describe(const_cast<void*>(handle), kind);
  using Lifetime = HandleTable::Lifetime;
  table.setAlias(handle, table.add(object, "the driver", references == 0 ? Lifetime::Permanent : Lifetime::Counted));
  for (cl_uint i = 1; i < references; ++i) table.retain(object);
  return object;
}

Program::Build describeBuild(cl_program program, cl_device_id device, const Module* noted) {
  const auto query = real().clGetProgramBuildInfo;
  Program::Build build{.status = ask<cl_build_status>(query, program, device, CL_PROGRAM_BUILD_STATUS),
                       .options = askText(query, program, device, CL_PROGRAM_BUILD_OPTIONS)};
  const auto type = ask<cl_program_binary_type>(query, program, device, CL_PROGRAM_BINARY_TYPE);
  const bool isLinkable = type == CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT || type == CL_PROGRAM_BINARY_TYPE_LIBRARY;
  Module module{.kind = isLinkable ? ModuleKind::Object : ModuleKind::Executable,
                .units = {{.options = split(build.options, ' ')}}};
  if (noted && std::ranges::any_of(noted->units, isKnown)) module.units = noted->units;
  if (build.status == CL_BUILD_SUCCESS && !isLinkable) {
    const auto executable = std::make_shared<WatchedExecutable>();
    if (settings().explainRepairs) executable->repairs = std::make_shared<ProgramRepairs>();
    for (auto& [info, groupLimit] : vendor::describeKernels(real(), program, device)) {
      executable->groupLimits[info.name] = groupLimit;
      module.kernels.push_back(std::move(info));
    }
    build.executable = executable;
  }
  build.module = std::make_shared<const Module>(std::move(module));
  return build;
}

/// A wheel renames the loader that it brings, as in libOpenCL-a5a9c2e2.so.1. That one may know of more drivers.
std::string loaderOfWheel() {
  std::string path;
  const auto visit = [](dl_phdr_info* library, size_t /*size*/, void* found) {
    if (!std::filesystem::path(library->dlpi_name).filename().native().starts_with("libOpenCL-")) return 0;
    *static_cast<std::string*>(found) = library->dlpi_name;
    return 1;
  };
  dl_iterate_phdr(visit, &path);
  return path;
}

vendor::OpenCl start(const Settings& chosen) {
  publishSettingProblems(chosen);
  api::dispatchTable();  // This also sets the validators.
  HandleTable::instance().setAdopter(adopt);
  if (std::optional<vendor::OpenCl> next = takeLayerTarget()) return std::move(*next);
  try {
    if (chosen.loader.empty())
      throw std::runtime_error("CLARIFY_LOADER must name the real libOpenCL; 'clarify explain' sets it");
    const std::string own = chosen.prefersOwnLoader ? loaderOfWheel() : "";
    return vendor::openLoader(own.empty() ? chosen.loader : own);
  } catch (const std::runtime_error& error) {
    publish({.rule = Rule::SystemFailure, .message = error.what()});
    return {};
  }
}

}  // namespace

const vendor::OpenCl& real() {
  static const Immortal<vendor::OpenCl> library(settings().explainRepairs ? withRepairs(start(settings()))
                                                                          : start(settings()));
  return *library;
}

void cannotJudge() { throw std::runtime_error("only the driver knows"); }

std::shared_ptr<Object> findStandIn(const void* handle, ObjectKind kind) noexcept {
  try {
    return HandleTable::instance().find(handle, kind);
  } catch (const std::exception&) {
    return nullptr;
  }
}

void learnFrom(const void* handle) {
  uintptr_t word = 0;
  std::memcpy(&word, handle, sizeof word);
  const std::lock_guard lock(records().mutex);
  // A driver that is no ICD may start each object with something else.
  constexpr size_t kMostKept = 1024;
  if (records().dispatchPointers.size() < kMostKept) records().dispatchPointers.insert(word);
}

bool isPlausible(const void* handle) {
  const std::optional<uintptr_t> word = firstWordAt(handle);
  const std::lock_guard lock(records().mutex);
  if (!word || records().dispatchPointers.contains(*word)) return word.has_value();
  for (cl_platform_id platform : vendor::enumerate<cl_platform_id>(real().clGetPlatformIDs)) learnFrom(platform);
  return records().dispatchPointers.contains(*word);
}

void markBuildsStale(cl_program program) {
  const std::lock_guard lock(records().mutex);
  records().stalePrograms.insert(program);
}

void refreshBuilds(cl_program program) {
  const std::lock_guard lock(records().mutex);
  const auto standIn = standInFor<Program>(program);
  if (!standIn || records().stalePrograms.erase(program) == 0) return;
  for (size_t i = 0; i < standIn->devices().size(); ++i) {
    Program::Build build =
        describeBuild(program, realHandleOf<cl_device_id>(*standIn->devices()[i]), standIn->builds()[i].module.get());
    if (build.status == CL_BUILD_IN_PROGRESS) markBuildsStale(program);
    standIn->setBuild(i, std::move(build));
  }
}

void refreshStatus(cl_event event) {
  if (const auto standIn = standInFor<Event>(event))
    standIn->advance(ask<cl_int>(real().clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS));
}

}  // namespace clarify::explain

clarify::DeviceList clarify::api::findDevices() { explain::cannotJudge(); }
