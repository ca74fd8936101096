#include "runtime/operation.hpp"

#include "runtime/memory.hpp"

namespace clarify {
namespace {

using Mode = MemoryAccess::Mode;
using Accesses = std::vector<MemoryAccess>;

MemoryAccess accessInRoot(Mode mode, Memory& memory, const Box& box, const Size3& region) {
  return {mode, box, region, &memory.storage(), &memory.root()};
}

MemoryAccess accessToWhole(Mode mode, Memory& memory) {
  return accessInRoot(mode, memory, memory.inRoot(lineAt(0)), lineOf(memory.facts().size));
}

MemoryAccess accessAt(Mode mode, const Location& location, const Size3& region) {
  const auto& [start, box, owner, allocation] = location;
  if (owner) return accessInRoot(mode, *owner, owner->inRoot(box), region);
  return {mode, {reinterpret_cast<uintptr_t>(start) + box.offset, box.rowPitch, box.slicePitch}, region};
}

Accesses accessesToWhole(Mode mode, const std::vector<std::shared_ptr<Memory>>& objects) {
  Accesses accesses;
  for (const auto& memory : objects) accesses.push_back(accessToWhole(mode, *memory));
  return accesses;
}

Accesses accessesOfKind(const NoAction& /*action*/) { return {}; }

Accesses accessesOfKind(const Launch& launch) {
  Accesses accesses;
  accesses.reserve(launch.arguments.size());
  for (size_t i = 0; i < launch.arguments.size(); ++i) {
    const Memory* memory = launch.arguments[i].memory.get();
    if (!memory) continue;
    // Made in place, since copying what was just written stalls the processor.
    MemoryAccess& access = accesses.emplace_back();
    access.mode = launch.kernel.parameters[i].mayBeWritten ? Mode::Modify : Mode::Read;
    access.box.offset = memory->facts().rootOffset;
    access.region = lineOf(memory->facts().size);
    access.storage = &memory->storage();
    access.root = &memory->root();
  }
  return accesses;
}

Accesses accessesOfKind(const Copy& copy) {
  return {accessAt(Mode::Overwrite, copy.to, copy.region), accessAt(Mode::Read, copy.from, copy.region)};
}

Accesses accessesOfKind(const Fill& fill) { return {accessAt(Mode::Overwrite, fill.to, fill.region)}; }

Accesses accessesOfKind(const Map& map) {
  const Mode writing = map.keepsContents ? Mode::Modify : Mode::Overwrite;
  return {accessInRoot(map.mapping.writes ? writing : Mode::Read, *map.memory, map.mapping.box, map.mapping.region)};
}

Accesses accessesOfKind(const Unmap& unmap) {
  const Mapping& mapping = unmap.mapping;
  return {accessInRoot(mapping.writes ? Mode::Overwrite : Mode::Read, *unmap.memory, mapping.box, mapping.region)};
}

Accesses accessesOfKind(const SvmMap& map) {
  const Mode writing = map.flags & CL_MAP_WRITE_INVALIDATE_REGION ? Mode::Overwrite : Mode::Modify;
  return {accessAt(rules::mapWrites(map.flags) ? writing : Mode::Read, {map.pointer, lineAt(0)}, lineOf(map.size))};
}

/// The call gives no size, so the first byte stands for the mapping.
Accesses accessesOfKind(const SvmUnmap& unmap) { return {accessAt(Mode::Read, {unmap.pointer, lineAt(0)}, lineOf(1))}; }

Accesses accessesOfKind(const Migrate& migrate) {
  if (migrate.flags & CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED) return {};
  return accessesToWhole(Mode::Read, migrate.objects);
}

Accesses accessesOfKind(const HostTask& task) { return accessesToWhole(Mode::Modify, task.buffers); }

}  // namespace

Location::Location(std::shared_ptr<Memory> memory, const Box& box)
    : start(memory->data()), box(box), owner(std::move(memory)) {}

rules::ArgumentFacts factsOf(const Argument& argument, const Parameter& parameter) {
  return {
      argument.memory ? std::optional(argument.memory->facts()) : std::nullopt, argument.localBytes,
      parameter.kind != ParameterKind::Value && parameter.kind != ParameterKind::Unknown && !argument.bytes.empty()};
}

std::vector<MemoryAccess> accessesOf(const Action& action) {
  return std::visit([](const auto& kind) { return accessesOfKind(kind); }, action);
}

Report asFindingOf(const Origin& launch, Report finding) {
  finding.site = launch.site.place();
  finding.notes.push_back(format("launched by {}", launch));
  return finding;
}

void forEachAllocation(const Operation& operation, const std::function<void(Allocation&)>& visit) {
  const auto visitIfAny = [&](const std::shared_ptr<Allocation>& allocation) {
    if (allocation) visit(*allocation);
  };
  if (const auto* launch = operation.as<Launch>()) {
    std::ranges::for_each(launch->arguments, visitIfAny, &Argument::svm);
    std::ranges::for_each(launch->declaredAllocations, visitIfAny);
  } else if (const auto* copy = operation.as<Copy>()) {
    visitIfAny(copy->to.allocation);
    visitIfAny(copy->from.allocation);
  } else if (const auto* fill = operation.as<Fill>()) {
    visitIfAny(fill->to.allocation);
  }
}

}  // namespace clarify
