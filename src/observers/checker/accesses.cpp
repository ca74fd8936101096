#include "observers/checker/accesses.hpp"

#include "runtime/memory.hpp"

namespace clarify::checker {
namespace {

Accesses accessesOfLaunch(const Launch& launch) {
  Accesses accesses;
  const auto add = [&](const Storage& storage, Range bytes, bool writes, const std::string& parameter) {
    if (storage.shadow)
      accesses.push_back({.shadow = storage.shadow, .ranges = {bytes}, .writes = writes, .parameter = parameter});
  };
  for (size_t i = 0; i < launch.arguments.size(); ++i) {
    const Argument& argument = launch.arguments[i];
    const Parameter& parameter = launch.kernel.parameters[i];
    if (argument.svm) add(*argument.svm, {0, argument.svm->size}, parameter.mayBeWritten, parameter.name);
    if (!argument.memory) continue;
    const MemoryFacts& facts = argument.memory->facts();
    const Storage& storage = argument.memory->storage();
    add(storage, {facts.rootOffset, std::min(facts.rootOffset + facts.size, storage.size)}, parameter.mayBeWritten,
        parameter.name);
  }
  for (const std::shared_ptr<Allocation>& allocation : launch.declaredAllocations)
    add(*allocation, {0, allocation->size}, /*writes=*/true, "");
  return accesses;
}

ShadowAccess inShadow(const MemoryAccess& access, const SvmAllocations& allocations) {
  ShadowAccess result{.ranges = access.ranges(), .writes = access.writes()};
  if (access.storage) {
    result.shadow = access.storage->shadow;
  } else if (const std::shared_ptr<Storage> allocation = allocations.find(boundsOf(result.ranges))) {
    result.shadow = allocation->shadow;
    const size_t base = addressOf(allocation->data);
    for (Range& range : result.ranges) range = {range.begin - base, range.end - base};
  }
  return result;
}

}  // namespace

void SvmAllocations::add(const std::shared_ptr<Storage>& allocation) {
  const size_t start = addressOf(allocation->data);
  byAddress_.erase(byAddress_.lower_bound(start), byAddress_.lower_bound(start + allocation->size));
  byAddress_.emplace(start, allocation);
}

std::shared_ptr<Storage> SvmAllocations::find(Range addresses) const {
  const auto after = byAddress_.upper_bound(addresses.begin);
  if (after == byAddress_.begin()) return nullptr;
  const auto& [start, known] = *std::prev(after);
  const std::shared_ptr<Storage> allocation = known.lock();
  return allocation && addresses.end - start <= allocation->size ? allocation : nullptr;
}

Accesses possibleAccessesOf(const Operation& operation, const SvmAllocations& allocations) {
  if (const auto* launch = operation.as<Launch>()) return accessesOfLaunch(*launch);
  Accesses accesses;
  if (operation.as<Migrate>()) return accesses;
  accesses.reserve(operation.accesses.size());
  for (const MemoryAccess& access : operation.accesses) accesses.push_back(inShadow(access, allocations));
  return accesses;
}

std::span<const ShadowAccess> exactAccessesOf(const FinishedCommand& command, const Accesses& possible) {
  if (command.record) return command.record->accesses;
  if (command.operation.as<Launch>() || command.operation.as<HostTask>()) return {};
  return possible;
}

bool discardsContents(const Operation& operation, const ShadowAccess& access) {
  if (isMap(operation)) return operation.accesses.front().mode == MemoryAccess::Mode::Overwrite;
  return isTransfer(operation) && access.writes;
}

}  // namespace clarify::checker
