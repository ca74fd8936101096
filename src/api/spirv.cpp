// Programs from SPIR-V, and what a device says about it.

#include "api/spirv.hpp"

#include "api/platform.hpp"
#include "protocol/spirv_features.hpp"
#include "rules/versions.hpp"
#include "runtime/program.hpp"

namespace clarify::api {
namespace {

std::vector<const DeviceFacts*> factsOfAll(const DeviceList& devices) {
  std::vector<const DeviceFacts*> facts;
  facts.reserve(devices.size());
  for (const auto& device : devices) facts.push_back(&device->facts());
  return facts;
}

CreateObject createWithIl(cl_context handle, const void* il, size_t length) {
  const auto context = resolve<Context>(handle, "context");
  const Devices devices = context->deviceFacts();
  rules::checkSomeTakeSpirv(devices);
  rules::requirePointer("il", il != nullptr);
  rules::checkNotZero("length", length);
  return CreateObject::of(std::make_shared<Program>(
      context, context->devices(), rules::checkSpirv({static_cast<const char*>(il), length}, devices)));
}

auto setSpecialisation(cl_program handle, cl_uint id, size_t size, const void* value) {
  const auto program = resolve<Program>(handle, "program");
  rules::checkSomeTakeSpirv(factsOfAll(program->devices()));
  rules::checkSpecialisation(program->spirv(), factsOf(*program).madeBy, id, size);
  rules::requirePointer("spec_value", value != nullptr);
  return [=] { program->specialise(id, {static_cast<const char*>(value), size}); };
}

std::vector<unsigned> versionsOf(const DeviceFacts& device) {
  std::vector<unsigned> versions;
  for (unsigned version = 100; version <= device.spirvVersion; version += 10) versions.push_back(version);
  return versions;
}

/// The strings of the tables last as long as the driver, as the specification demands.
template <class Row, size_t kCount>
Info offered(const DeviceFacts& device, const std::array<Row, kCount>& table) {
  std::vector<decltype(Row::value)> values;
  for (const Row& row : table) {
    const bool isOffered = device.spirvVersion != 0 && (!row.needs || device.has(row.needs));
    if (isOffered && std::ranges::count(values, row.value) == 0) values.push_back(row.value);
  }
  return Info::list(values);
}

}  // namespace

std::optional<Info> spirvInfo(const DeviceFacts& device, cl_uint query) {
  if (query == CL_DEVICE_IL_VERSION && (device.version >= 210 || device.has("cl_khr_il_program"))) {
    return Info::text(
        join(versionsOf(device), " ", [](unsigned version) { return "SPIR-V_" + rules::versionName(version); }));
  }
  if (query == CL_DEVICE_ILS_WITH_VERSION && device.version >= 300) {
    std::vector<cl_name_version> versions;
    for (const unsigned version : versionsOf(device)) versions.push_back({numericVersion(version), "SPIR-V"});
    return Info::list(versions);
  }
  if (!device.has("cl_khr_spirv_queries")) return std::nullopt;
  switch (query) {
    case kSpirvInstructionSetsQuery: return offered(device, kSpirvInstructionSets);
    case kSpirvExtensionsQuery: return offered(device, kSpirvExtensions);
    case kSpirvCapabilitiesQuery: return offered(device, kSpirvCapabilities);
    default: return std::nullopt;
  }
}

void addSpirvCalls(cl_icd_dispatch& table) {
  CLARIFY_ENTRY(clCreateProgramWithIL, createWithIl);
  CLARIFY_EXTENSION_ENTRY(clCreateProgramWithILKHR, createWithIl);
  CLARIFY_ENTRY(clSetProgramSpecializationConstant, setSpecialisation);
}

}  // namespace clarify::api
