#include "runtime/kernel.hpp"

#include <unistd.h>

#include <set>

#include "rules/programs.hpp"
#include "runtime/handle_table.hpp"
#include "runtime/memory.hpp"
#include "support/thread_id.hpp"

namespace clarify {
namespace {

int thisThread() {
  static thread_local const int kId = threadId();
  return kId;
}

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

std::vector<Report> Kernel::leftOutOf(const std::shared_ptr<Program>& program) {
  std::set<std::string> names;
  for (const Program::Build& build : program->builds()) {
    for (size_t i = 0; build.executable && i < build.module->kernels.size(); ++i)
      names.insert(build.module->kernels[i].name);
  }
  for (const std::string& name : namesIn(*program)) names.erase(name);
  std::vector<Report> warnings;
  for (const std::string& name : names) {
    try {
      const Kernel kernel(program, name);
    } catch (const Refusal& refusal) {
      warnings.push_back(rules::kernelLeftOut(name, refusal.report()));
    }
  }
  return warnings;
}

Kernel::Kernel(std::shared_ptr<Program> program, const std::string& name)
    : Object(kKind, program->context()), attachment_(program), builds_(program->builds()) {
  for (const Program::Build& build : builds_)
    definitions_.push_back({findKernel(build, name), build.executable, build.module.get()});
  const auto first =
      std::ranges::find_if(definitions_, [](const Definition& definition) { return definition.info != nullptr; });
  if (first == definitions_.end()) {
    Refusal refusal = rules::kernelNotFound(name, namesIn(*program));
    if (const auto& source = program->source()) rules::explainMissingKernel(refusal, *source, program->strings(), name);
    refusal.raise();
  }
  info_ = first->info;
  const auto nameOfDevice = [&](size_t index) -> std::string_view { return program->devices()[index]->facts().name; };
  for (size_t i = 0; i < definitions_.size(); ++i) {
    if (!definitions_[i].executable) continue;
    rules::checkSameSignature(name, {nameOfDevice(first - definitions_.begin()), info_},
                              {nameOfDevice(i), definitions_[i].info});
  }
  arguments_.resize(info_->parameters.size());
  facts_.resize(arguments_.size());
  history_.resize(arguments_.size());
}

Kernel::Kernel(const Kernel& original, std::in_place_t)
    : Object(kKind, original.context()),
      attachment_(original.attachment_),
      builds_(original.builds_),
      definitions_(original.definitions_),
      info_(original.info_) {
  const std::lock_guard lock(original.mutex_);
  arguments_ = original.arguments_;
  facts_ = original.facts_;
  history_ = original.history_;
  declared_ = original.declared_;
  hasDeclared_ = original.hasDeclared_.load();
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
  const std::shared_ptr<Memory> memory = std::move(value.memory);
  const void* handle = memory ? memory->handle() : nullptr;
  const std::lock_guard lock(mutex_);
  StoredArgument& stored = arguments_[index];
  if (context()->isObserved()) {
    const bool isSame = stored.value && stored.handle == handle && stored.value->bytes == value.bytes &&
                        stored.value->localBytes == value.localBytes && stored.value->samplerBits == value.samplerBits;
    turns_.noteSet(index, thisThread(), /*changesValue=*/!isSame);
  }
  // Many programs set the same buffers before each launch.
  const bool hasThatMemory =
      memory && stored.memory && !stored.memory->owner_before(memory) && !memory.owner_before(*stored.memory);
  if (!hasThatMemory) {
    if (info_->parameters[index].kind != ParameterKind::Value) {
      facts_[index] = factsOf(value, info_->parameters[index]);
      if (memory) facts_[index].memory = memory->facts();
      memory ? static_cast<void>(stored.memory.emplace(memory)) : stored.memory.reset();
      stored.handle = handle;
    }
    stored.value = std::move(value);
  }
  history_[index].thread = thisThread();
}

void Kernel::noteFailure(cl_uint index, std::string message, Origin call) {
  const std::lock_guard lock(mutex_);
  if (index < history_.size()) history_[index] = {thisThread(), std::move(message), call};
}

std::vector<Argument> Kernel::argumentsFor(const KernelInfo& built, const DeviceFacts& device) const {
  std::vector<Argument> values;  // Declared first, since it may come to hold the last reference to a memory object.
  const std::lock_guard lock(mutex_);
  values.reserve(arguments_.size());
  for (size_t i = 0; i < arguments_.size(); ++i) {
    const StoredArgument& stored = arguments_[i];
    if (!stored.value) rules::argumentNotSet(*info_, i, history_, thisThread()).raise();
    if (!stored.memory) {
      values.push_back(*stored.value);
      continue;
    }
    values.emplace_back().memory = stored.memory->lock();
    if (values.back().memory) continue;
    rules::argumentReleased(*info_, i, HandleTable::instance().factsOf(stored.handle), history_[i].thread, thisThread())
        .raise();
  }
  rules::checkResources(built, device, facts_);
  return values;
}

size_t Kernel::localMemoryUse(const Device& device) const {
  const std::lock_guard lock(mutex_);
  return rules::localMemoryUse(*definitionOn(device).info, facts_);
}

std::optional<ContestedArgument> Kernel::noteLaunch() {
  const std::lock_guard lock(mutex_);
  return turns_.noteLaunch(thisThread());
}

void Kernel::declare(const std::function<void(DeclaredMemory&)>& change) {
  const std::lock_guard lock(mutex_);
  change(declared_);
  hasDeclared_ = true;
}

}  // namespace clarify
