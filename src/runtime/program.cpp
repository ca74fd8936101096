#include "runtime/program.hpp"

#include "rules/programs.hpp"

namespace clarify {

Program::Program(std::shared_ptr<Context> context, DeviceList devices, std::optional<std::string> source,
                 std::vector<Module> modules)
    : Object(kKind, std::move(context)),
      devices_(std::move(devices)),
      source_(std::move(source)),
      isFromBinaries_(!modules.empty()),
      builds_(devices_.size()) {
  for (size_t i = 0; i < modules.size(); ++i) builds_[i].module = std::make_shared<const Module>(std::move(modules[i]));
}

Program::Program(std::shared_ptr<Context> context, DeviceList devices, rules::JoinedSource source)
    : Program(std::move(context), std::move(devices), std::move(source.text)) {
  strings_ = std::move(source.strings);
}

Program::Program(std::shared_ptr<Context> context, DeviceList devices, rules::SpirvModule spirv)
    : Program(std::move(context), std::move(devices), std::nullopt) {
  spirv_ = std::move(spirv);
}

void Program::specialise(uint32_t id, std::string value) {
  const std::lock_guard lock(mutex_);
  specialisations_[id] = std::move(value);
}

std::map<uint32_t, std::string> Program::specialisations() const {
  const std::lock_guard lock(mutex_);
  return specialisations_;
}

std::vector<Program::Build> Program::builds() const {
  const std::lock_guard lock(mutex_);
  std::vector<Build> builds = builds_;
  for (size_t i = 0; i < builds.size(); ++i) {
    const auto isUnbuilt = [&] { return builds[i].status == CL_BUILD_NONE && !builds[i].module; };
    for (const Device* above = devices_[i]->parent().get(); above && isUnbuilt(); above = above->parent().get()) {
      if (const std::optional<size_t> index = indexOfDevice(devices_, *above)) builds[i] = builds_[*index];
    }
  }
  return builds;
}

void Program::setBuild(size_t device, Build build) {
  const std::lock_guard lock(mutex_);
  std::swap(builds_[device], build);
}

void Program::checkMayBuildLocked(const std::vector<size_t>& devices) const {
  const auto isBuilding = [&](size_t device) { return builds_[device].status == CL_BUILD_IN_PROGRESS; };
  rules::checkMayBuild(std::ranges::any_of(devices, isBuilding), attachments_);
}

void Program::checkMayBuild(const std::vector<size_t>& devices) const {
  const std::lock_guard lock(mutex_);
  checkMayBuildLocked(devices);
}

Program::Build Program::buildFor(size_t device, const Recipe& recipe, std::shared_ptr<const Module> module) {
  Build build{.status = CL_BUILD_ERROR, .module = isFromBinaries_ ? std::move(module) : nullptr};
  if (std::optional<BuildRequest> request = recipe(device)) {
    BuildReply reply = devices_[device]->build(std::move(*request));
    build.log = std::move(reply.log);
    if (!reply.module) return build;
    build.module = std::make_shared<const Module>(std::move(*reply.module));
  }
  if (build.module->kind == ModuleKind::Executable) build.executable = devices_[device]->load(build.module);
  build.status = CL_BUILD_SUCCESS;
  return build;
}

std::optional<Refusal> Program::build(BuildStep step, const std::vector<size_t>& devices, const std::string& options,
                                      const Recipe& recipe) {
  std::vector<Build> before;
  {
    const std::lock_guard lock(mutex_);
    checkMayBuildLocked(devices);
    before = builds_;
    for (const size_t device : devices)
      builds_[device] = {.status = CL_BUILD_IN_PROGRESS, .module = before[device].module};
  }
  std::optional<Refusal> failure;
  for (const size_t device : devices) {
    Build build;
    try {
      build = buildFor(device, recipe, before[device].module);
      if (build.status == CL_BUILD_ERROR && !failure) {
        failure = rules::buildFailed(step, devices_[device]->facts().name, build.log);
        if (source_) rules::explainFailedBuild(failure->about(*source_), *source_, strings_, options);
      }
    } catch (const std::exception&) {
      const Report report = reportOfCurrentException();
      build = {
          .status = CL_BUILD_ERROR, .log = toText(report), .module = isFromBinaries_ ? before[device].module : nullptr};
      if (!failure) failure = Refusal(report, rules::buildFailureCode(step));
    }
    build.options = options;
    setBuild(device, std::move(build));
  }
  return failure;
}

Program::Attachment::Attachment(std::shared_ptr<Program> program) : program_(std::move(program)) {
  const std::lock_guard lock(program_->mutex_);
  ++program_->attachments_;
}

Program::Attachment::~Attachment() {
  const std::lock_guard lock(program_->mutex_);
  --program_->attachments_;
}

}  // namespace clarify
