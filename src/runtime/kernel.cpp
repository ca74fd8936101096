#include "runtime/kernel.hpp"

#include "rules/arguments.hpp"
#include "rules/programs.hpp"

namespace clarify {
namespace {

const KernelInfo* findKernel(const Program::Build& build, const std::string& name) {
  if (!build.executable) return nullptr;
  const auto found = std::ranges::find(build.module->kernels, name, &KernelInfo::name);
  return found == build.module->kernels.end() ? nullptr : &*found;
}

size_t firstBuilt(const std::vector<Program::Build>& builds) {
  const auto found =
      std::ranges::find_if(builds, [](const Program::Build& build) { return build.executable != nullptr; });
  if (found == builds.end()) rules::programNotBuilt("any device", builds.front().status).raise();
  return found - builds.begin();
}

}  // namespace

std::vector<std::string> Kernel::namesIn(const Program& program) {
  const std::vector<Program::Build> builds = program.builds();
  std::vector<std::string> names;
  for (const KernelInfo& kernel : builds[firstBuilt(builds)].module->kernels) {
    const auto agrees = [&](const Program::Build& build) {
      return !build.executable || rules::haveSameSignature(&kernel, findKernel(build, kernel.name));
    };
    if (std::ranges::all_of(builds, agrees)) names.push_back(kernel.name);
  }
  return names;
}

Kernel::Kernel(std::shared_ptr<Program> program, const std::string& name)
    : Object(kKind, program->context()), attachment_(program), builds_(program->builds()) {
  for (const Program::Build& build : builds_) definitions_.push_back({findKernel(build, name), build.executable});
  const auto first =
      std::ranges::find_if(definitions_, [](const Definition& definition) { return definition.info != nullptr; });
  if (first == definitions_.end()) rules::kernelNotFound(name, namesIn(*program)).raise();
  info_ = first->info;
  const auto nameOfDevice = [&](size_t index) -> std::string_view { return program->devices()[index]->facts().name; };
  for (size_t i = 0; i < definitions_.size(); ++i) {
    if (!definitions_[i].executable) continue;
    rules::checkSameSignature(name, {nameOfDevice(first - definitions_.begin()), info_},
                              {nameOfDevice(i), definitions_[i].info});
  }
  arguments_.resize(info_->parameters.size());
}

Kernel::Kernel(const Kernel& original, std::in_place_t)
    : Object(kKind, original.context()),
      attachment_(original.attachment_),
      builds_(original.builds_),
      definitions_(original.definitions_),
      info_(original.info_) {
  const std::lock_guard lock(original.mutex_);
  arguments_ = original.arguments_;
}

bool Kernel::isCompiledWith(std::string_view option) const {
  return builds_[firstBuilt(builds_)].module->isCompiledWith(option);
}

const Kernel::Definition& Kernel::definitionOn(const Device& device) const {
  const std::optional<size_t> index = indexOfDevice(program()->devices(), device);
  if (index && definitions_[*index].info) return definitions_[*index];
  rules::programNotBuilt(device.facts().name, index ? builds_[*index].status : CL_BUILD_NONE).raise();
}

void Kernel::setArgument(cl_uint index, Argument value) {
  StoredArgument stored;
  if (const std::shared_ptr<Memory> memory = std::move(value.memory)) stored.memory = memory;
  stored.value = std::move(value);
  const std::lock_guard lock(mutex_);
  arguments_[index] = std::move(stored);
}

void Kernel::noteFailure(cl_uint index, std::string message) {
  const std::lock_guard lock(mutex_);
  if (index < arguments_.size()) arguments_[index].failure = std::move(message);
}

std::vector<Argument> Kernel::arguments() const {
  std::vector<Argument> values;
  const std::lock_guard lock(mutex_);
  values.reserve(arguments_.size());
  for (const StoredArgument& stored : arguments_) {
    if (!stored.value) rules::argumentNotSet(*info_, values.size(), stored.failure).raise();
    Argument& value = values.emplace_back(*stored.value);
    if (stored.memory) value.memory = stored.memory->lock();
    if (stored.memory && !value.memory) rules::argumentReleased(*info_, values.size() - 1).raise();
  }
  return values;
}

size_t Kernel::localMemoryUse(const Device& device) const {
  std::vector<rules::ArgumentFacts> facts;
  const std::lock_guard lock(mutex_);
  facts.reserve(arguments_.size());
  for (const StoredArgument& stored : arguments_)
    facts.push_back({.localBytes = stored.value ? stored.value->localBytes : 0});
  return rules::localMemoryUse(*definitionOn(device).info, facts);
}

}  // namespace clarify
