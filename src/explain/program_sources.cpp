#include "explain/program_sources.hpp"

#include "explain/stand_ins.hpp"
#include "observers/capture/recording.hpp"
#include "rewrite/headers.hpp"
#include "support/digest.hpp"
#include "support/disk_cache.hpp"
#include "support/settings.hpp"

namespace clarify::explain {
namespace {

bool keepsSources() { return settings().explainRepairs || !settings().captureFolder.empty(); }

std::vector<SourceUnit> unitsOf(const Program& program, size_t device) {
  const std::shared_ptr<const Module> module = program.builds()[device].module;
  return module && !module->units.empty() ? module->units : std::vector<SourceUnit>(1);
}

/// The rest of the build is described when something depends on it.
void setUnits(cl_program handle, Program& program, size_t device, std::vector<SourceUnit> units) {
  program.setBuild(device, {.module = std::make_shared<const Module>(Module{.units = std::move(units)})});
  markBuildsStale(handle);
}

SourceUnit describe(const Program& program, const BuildCall& call) {
  SourceUnit unit{.source = program.source().value_or("")};
  if (program.spirv()) {
    unit.spirv = program.spirv()->bytes;
    unit.specialisations = program.specialisations();
  }
  try {
    auto [standard, vendor] = rules::sortBuildOptions(call.options ? call.options : "");
    unit.options = std::move(standard);
    unit.vendorOptions = std::move(vendor);
  } catch (const Refusal&) {
    return {};
  }
  for (size_t i = 0; i < call.headerCount && call.headers && call.headerNames; ++i) {
    const auto header = standInFor<Program>(call.headers[i]);
    if (!header || !header->source() || !call.headerNames[i]) return {};
    unit.embeddedHeaders.emplace(call.headerNames[i], *header->source());
  }
  rewrite::readIncludedFiles(unit);
  return unit;
}

DiskCache sourceCache() { return DiskCache(settings().cacheFolder, settings().cacheBytes); }
std::string keyOf(std::string_view binary) { return digest({"sources of a binary", binary}); }

bool isChosen(const Device& device, const BuildCall& call) {
  const auto* handle = realHandleOf<cl_device_id>(device);
  return !call.devices || std::count(call.devices, call.devices + call.deviceCount, handle) != 0;
}

}  // namespace

void noteSources(const BuildCall& call, bool isAccepted) {
  const auto program = keepsSources() ? standInFor<Program>(call.program) : nullptr;
  for (size_t i = 0; program && !program->isFromBinaries() && i < program->devices().size(); ++i) {
    if (!isChosen(*program->devices()[i], call)) continue;
    // Until the driver has answered, it is not known whether an earlier build or this one will count.
    const bool isInDoubt = !isAccepted && program->builds()[i].module;
    if (isAccepted && isKnown(unitsOf(*program, i).front())) continue;
    setUnits(call.program, *program, i, {isInDoubt ? SourceUnit() : describe(*program, call)});
  }
}

void noteLinkedSources(cl_program linked, cl_uint count, const cl_program* inputs) {
  const auto program = keepsSources() ? standInFor<Program>(linked) : nullptr;
  for (size_t i = 0; program && i < program->devices().size(); ++i) {
    std::vector<SourceUnit> units;
    for (cl_program handle : std::span(inputs, count)) {
      const auto input = standInFor<Program>(handle);
      const auto device = input ? indexOfDevice(input->devices(), *program->devices()[i]) : std::nullopt;
      std::ranges::move(device ? unitsOf(*input, *device) : std::vector<SourceUnit>(1), std::back_inserter(units));
    }
    setUnits(linked, *program, i, std::move(units));
  }
}

void noteBinariesTaken(cl_program program, const unsigned char* const* binaries) {
  const auto standIn = keepsSources() ? standInFor<Program>(program) : nullptr;
  if (!standIn) return;
  const auto sizes = vendor::askList<size_t>(real().clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES);
  const std::vector<Program::Build> builds = standIn->builds();
  for (size_t i = 0; i < std::min(sizes.size(), builds.size()); ++i) {
    if (!binaries[i] || sizes[i] == 0 || !builds[i].module || !hasSources(*builds[i].module)) continue;
    sourceCache().store(keyOf({reinterpret_cast<const char*>(binaries[i]), sizes[i]}),
                        capture::toRecord({.kernel = "any", .units = capture::unitsOf(*builds[i].module)}));
  }
}

std::optional<std::string> recordOfBinary(std::string_view binary) { return sourceCache().find(keyOf(binary)); }

void recallSources(cl_program program, std::span<const size_t> sizes, const unsigned char* const* binaries) {
  const auto standIn = settings().explainRepairs ? standInFor<Program>(program) : nullptr;
  for (size_t i = 0; standIn && standIn->devices().size() == sizes.size() && i < sizes.size(); ++i) {
    const std::optional<std::string> record = recordOfBinary({reinterpret_cast<const char*>(binaries[i]), sizes[i]});
    if (!record) continue;
    try {
      const std::vector<capture::Unit> units = capture::descriptionFrom(*record).units;
      setUnits(program, *standIn, i, {units.begin(), units.end()});
    } catch (const std::runtime_error&) {
      // Another release has stored it, so the source counts as unknown.
      continue;
    }
  }
}

}  // namespace clarify::explain
