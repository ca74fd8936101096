#include "devices/bridge/bridged_device.hpp"

#include <CL/cl_ext.h>

#include "devices/bridge/bridged_stream.hpp"
#include "devices/bridge/executable.hpp"
#include "devices/cpu/facts.hpp"
#include "protocol/spirv_features.hpp"
#include "report/publish.hpp"
#include "rules/other_drivers.hpp"
#include "support/activity.hpp"

namespace clarify::bridge {
namespace {

/// The driver answers these queries itself. They describe the hardware, and promise no feature that Clarify must
/// bridge.
bool isForwarded(cl_device_info query) {
  constexpr std::array<std::pair<cl_device_info, cl_device_info>, 15> kRanges = {{
      {CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR, CL_DEVICE_MAX_CLOCK_FREQUENCY},
      {CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE, CL_DEVICE_GLOBAL_MEM_CACHE_SIZE},
      {CL_DEVICE_ERROR_CORRECTION_SUPPORT, CL_DEVICE_ENDIAN_LITTLE},
      {CL_DEVICE_PROFILE, CL_DEVICE_PROFILE},
      {CL_DEVICE_DOUBLE_FP_CONFIG, CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF},
      {CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR, CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF},
      {CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE, CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE},
      {CL_DEVICE_MAX_NUM_SUB_GROUPS, CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS},
      {CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES, CL_DEVICE_ATOMIC_FENCE_CAPABILITIES},
      {CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES_KHR,
       CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_4x8BIT_PACKED_KHR},
      {kSpirvInstructionSetsQuery, kSpirvCapabilitiesQuery},
      // The three queries of float atomics follow this one.
      {CL_DEVICE_CXX_FOR_OPENCL_NUMERIC_VERSION_EXT, CL_DEVICE_CXX_FOR_OPENCL_NUMERIC_VERSION_EXT + 3},
      {CL_DEVICE_UUID_KHR, CL_DEVICE_NODE_MASK_KHR},
      {CL_DEVICE_IP_VERSION_INTEL, CL_DEVICE_FEATURE_CAPABILITIES_INTEL},
      {CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV, CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV + 0x10},
  }};
  return std::ranges::any_of(kRanges, [&](const auto& range) { return range.first <= query && query <= range.second; });
}

void keepDriversFormats(DeviceFacts& facts, const FoundDevice& device) {
  if (facts.images.formats.empty()) return;
  const Session session(device, facts.name);
  const auto known = vendor::enumerate<cl_image_format>(device.cl.clGetSupportedImageFormats, session.context(),
                                                        CL_MEM_READ_WRITE, CL_MEM_OBJECT_IMAGE2D);
  std::erase_if(facts.images.formats, [&](const cl_image_format& format) {
    return std::ranges::none_of(known, [&](const cl_image_format& other) {
      return format.image_channel_order == other.image_channel_order &&
             format.image_channel_data_type == other.image_channel_data_type;
    });
  });
}

/// The device's facts, without what does not work through Clarify.
DeviceFacts factsOf(const FoundDevice& device, const DeviceFacts& host) {
  const DeviceFacts own = vendor::describeDevice(device.cl, device.id);
  if (own.maxGroupSize == 0) throw std::runtime_error("a device does not answer its queries");
  DeviceFacts facts = own;
  // OpenCL 2 requires SVM and pipes, which the bridge lacks, so such a device is offered as OpenCL 1.2.
  if (facts.version < 300) {
    facts.version = std::min(facts.version, 120U);
    facts.features.clear();
    std::erase_if(facts.extensions, [](const std::string& name) { return name.find("subgroup") != std::string::npos; });
    facts.nonUniformGroups = false;
    facts.images.readWriteArguments = 0;
  }
  // Before OpenCL 2.1, a driver's dispatch table has no call for SPIR-V.
  if (own.version < 210) {
    facts.spirvVersion = 0;
    std::erase(facts.extensions, "cl_khr_il_program");
  }
  facts.languageVersion = std::min(facts.languageVersion, 120U);
  facts.version = std::min(facts.version, 300U);
  // Clarify provides these itself, whatever the driver has.
  for (const char* name : {"cl_khr_device_uuid", "cl_intel_create_buffer_with_properties", kCommandBufferExtension})
    facts.extensions.emplace_back(name);
  facts.usm = bridgedUsm(device, own.usm);
  if (facts.usm.device == 0) std::erase(facts.extensions, kUsmExtension);
  if (!device.extensions.clGetKernelSuggestedLocalWorkSizeKHR)
    std::erase(facts.extensions, "cl_khr_suggested_local_work_size");
  facts = cpu::limitedToHost(std::move(facts), !own.images.formats.empty(), host);
  keepDriversFormats(facts, device);
  facts.isBridged = true;
  facts.outOfOrderQueues = true;
  facts.nativeKernels = false;
  facts.svm = 0;
  for (const char* name : {"cl_nv_compiler_options", "cl_nv_device_attribute_query", "cl_nv_pragma_unroll",
                           "cl_intel_device_attribute_query"}) {
    if (own.has(name)) facts.extensions.emplace_back(name);
  }
  if (own.has("cl_khr_subgroups") && facts.has("__opencl_c_subgroups"))
    facts.extensions.emplace_back("cl_khr_subgroups");
  return facts;
}

/// Runs only if the stream does not take the launch, which happens when a repair leaves it to the CPU.
class FallbackLaunch final : public PreparedLaunch {
 public:
  explicit FallbackLaunch(const Launch& launch) : launch_(launch) {}

  std::shared_ptr<const checker::LaunchRecord> run() override {
    static_cast<BridgedExecutable&>(*launch_.executable).runOnCpu(launch_);
    return nullptr;
  }

 private:
  const Launch& launch_;
};

class BridgedDevice final : public Device {
 public:
  BridgedDevice(FoundDevice device, const cpu::Options& options)
      : Device(factsOf(device, options.hostFacts), options.device),
        device_(std::move(device)),
        fallback_(facts(), options),
        launchLimits_(facts()) {
    launchLimits_.constantBuffer = launchLimits_.maxAllocation;
    launchLimits_.constantArguments = launchLimits_.parameterBytes;
  }

  std::optional<std::string> ownAnswer(cl_device_info query) const override {
    if (!isForwarded(query) || (query == CL_DEVICE_MAX_NUM_SUB_GROUPS && !facts().has("__opencl_c_subgroups")))
      return std::nullopt;
    const std::vector<char> bytes = vendor::askList<char>(device_.cl.clGetDeviceInfo, device_.id, query);
    return bytes.empty() ? std::nullopt : std::optional(std::string(bytes.begin(), bytes.end()));
  }

  /// Drivers accept more constant memory and larger groups than they report, so those two limits are left to the
  /// driver.
  const DeviceFacts& launchLimits() const override { return launchLimits_; }
  const DeviceFacts& repairLimits() const override { return fallback_.repairLimits(); }
  KernelLimit limitOf(Executable& executable, const KernelInfo& kernel) override {
    return {facts().maxGroupSize, static_cast<BridgedExecutable&>(executable).reportedLimit(kernel)};
  }

  std::optional<Size3> ownSubGroupAnswer(Executable& executable, const KernelInfo& kernel, cl_uint query,
                                         const Size3& given) override {
    return static_cast<BridgedExecutable&>(executable).askAboutSubGroups(kernel, query, given);
  }

  /// The driver decides whether the build succeeds. Clarify's compiler adds what the rules and the repairs need to
  /// know.
  BuildReply build(BuildRequest request) override {
    Module module{.kind = request.output, .units = request.units};
    for (const Module& input : request.inputs)
      module.units.insert(module.units.end(), input.units.begin(), input.units.end());
    const std::shared_ptr<Session> session = currentSession();
    const DriverBuild built = buildInDriver(*session, module.kind, module.units);
    if (!built.program) return {.log = built.log};
    const auto lacksCode = [](const Module& input) { return input.bitcode.empty(); };
    if (std::ranges::none_of(request.inputs, lacksCode))
      module = fallback_.device().build(std::move(request)).module.value_or(module);
    if (module.kind == ModuleKind::Executable) {
      adoptKernels(module, *session, built.program.get());
      module.vendorProgram = built.program;
    }
    return {.module = std::move(module), .log = built.log};
  }

  std::string toBinary(const Module& module) const override { return fallback_.device().toBinary(module); }
  Module fromBinary(std::string_view binary) override { return cpu::rebuildBinary(binary, *this); }
  std::shared_ptr<Executable> load(std::shared_ptr<const Module> module) override {
    return std::make_shared<BridgedExecutable>(std::move(module), currentSession(), fallback_);
  }

  std::unique_ptr<PreparedLaunch> prepareLaunch(const Launch& launch) override {
    return std::make_unique<FallbackLaunch>(launch);
  }

  Size3 suggestGroupSize(const Launch& launch) override {
    return static_cast<BridgedExecutable&>(*launch.executable).suggestGroupSize(launch);
  }

  std::unique_ptr<DriverMemory> allocateInDriver(AllocationKind kind, size_t size, size_t alignment,
                                                 cl_bitfield flags) override {
    return allocateUsm(currentSession(), kind, size, alignment, flags);
  }

  Executor& executor() override { return fallback_.device().executor(); }
  std::shared_ptr<Stream> openStream(bool isTimed, std::span<const cl_queue_properties> properties) override {
    return bridge::openStream(currentSession(), isTimed, properties);
  }

 private:
  std::shared_ptr<Session> currentSession() {
    const std::lock_guard lock(mutex_);
    std::shared_ptr<Session> session = session_.lock();
    if (!session) session_ = session = std::make_shared<Session>(device_, facts().name);
    return session;
  }

  FoundDevice device_;
  cpu::Backend fallback_;
  DeviceFacts launchLimits_;
  std::mutex mutex_;
  std::weak_ptr<Session> session_;
};

}  // namespace

DeviceList createDevices(const Places& places, const cpu::Options& options) {
  std::vector<FoundDevice> found;
  for (const std::string& place : places.forGpus) addDevicesAt(place, CL_DEVICE_TYPE_GPU, found);
  if (found.empty() && !places.forGpus.empty())
    publish(rules::driverUnavailable("--gpus", format("no driver in {} has a GPU", join(places.forGpus, " or "))));
  for (const std::string& place : places.forAllDevices) addDevicesAt(place, CL_DEVICE_TYPE_ALL, found);
  if (!found.empty()) Activity::forbidForks();
  DeviceList devices;
  for (const FoundDevice& device : found) {
    try {
      if (devices.size() == Residency::kMostReplicas)
        throw std::runtime_error(format("Clarify joins at most {}", devices.size()));
      devices.push_back(std::make_shared<BridgedDevice>(device, options));
    } catch (const std::exception& error) {
      publish(rules::driverUnavailable(device.cl.path, error.what()));
    }
  }
  return devices;
}

}  // namespace clarify::bridge
