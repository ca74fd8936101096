#include "checker/object_table.hpp"

#include <cstring>

namespace clarify::checker {
namespace {

ObjectUse useOf(const CheckTables& tables, size_t object) {
  return tables.followsUnknownPointers ? ObjectUse{true, true, 1} : tables.uses[object];
}

}  // namespace

void ObjectTable::declareUses(const LaunchContext& context, Journal& journal) {
  const CheckTables& tables = context.tables;
  for (size_t i = 0; i < context.parameters.size(); ++i) {
    const KernelObject& object = context.parameters[i];
    ObjectUse use = object.isImage ? tables.uses[i] : useOf(tables, i);
    use.isWritten &= !object.isReadOnly;
    // A pointer into SVM, or memory of the host, may start anywhere.
    if (const size_t start = object.shadow ? object.base - object.shadow->base : 0; start != 0)
      use.granule = std::min<size_t>(use.granule, start & -start);
    if (object.shadow) journal.declare(object.shadow, use, object.name);
  }
  for (size_t i = 0; i < tables.variables.size(); ++i) {
    if (tables.variables[i].space == MemorySpace::Global)
      journal.declare(context.programVariables, useOf(tables, context.parameters.size() + i), "");
  }
}

ObjectTable::ObjectTable(const LaunchContext& context, Journal& journal) : context_(context), journal_(journal) {
  for (size_t i = 0; i < context.parameters.size(); ++i) {
    TrackedObject& object = add(context.parameters[i]);
    const std::byte* argument = context.launch.arguments + context.kernel.parameters[i].offset;
    if (object.space == MemorySpace::Private) object.base = const_cast<std::byte*>(argument);
    if (object.space != MemorySpace::Local) continue;
    uint64_t offset = 0;
    std::memcpy(&offset, argument, sizeof offset);
    object.base = context.localMemory + offset;
  }
  for (const CheckedVariable& variable : context.tables.variables) {
    KernelObject object{.name = variable.name,
                        .space = variable.space,
                        .size = variable.size,
                        .isReadOnly = variable.space == MemorySpace::Constant};
    if (variable.space == MemorySpace::Local && variable.offset != kNotPlaced)
      object.base = context.localMemory + variable.offset;
    if (variable.space == MemorySpace::Global) {
      object.shadow = context.programVariables;
      object.base = object.shadow->base + variable.offset;
    }
    add(std::move(object)).variable = &variable;
  }
}

TrackedObject& ObjectTable::add(KernelObject description) {
  description.number = objects_.size();
  TrackedObject& object =
      *objects_.emplace_back(std::make_unique<TrackedObject>(TrackedObject{std::move(description)}));
  if (object.shadow) {
    object.area = &journal_.areaOf(object.shadow);
    object.start = object.base - object.shadow->base;
    object.granules = object.area->granules;
  } else if (object.number < namedCount()) {
    object.granules = Granules::of(0, useOf(context_.tables, object.number).granule);
  }
  return object;
}

/// Of a buffer and its sub-buffers, the one that allows the most.
std::optional<uint32_t> ObjectTable::findNamed(uintptr_t address, size_t slack) const {
  const TrackedObject* best = nullptr;
  for (const auto& object : std::span(objects_).first(namedCount())) {
    if (!object->base || object->isImage || address - reinterpret_cast<uintptr_t>(object->base) >= object->size + slack)
      continue;
    if (!best || best->size < object->size || best->isReadOnly) best = object.get();
  }
  return best ? std::optional(best->number) : std::nullopt;
}

uint32_t ObjectTable::locate(uintptr_t address, bool mayBeUnknown) {
  if (address == 0) return kNoObject;
  if (const std::optional<uint32_t> named = findNamed(address, 0)) return *named;
  if (const auto after = located_.upper_bound(address); after != located_.begin()) {
    const auto [base, number] = *std::prev(after);
    if (address - base < objects_[number]->size) return number;
  }
  // A pointer may also stand just past the end of its object.
  KernelObject object = context_.findSvm(reinterpret_cast<const void*>(address));
  const std::shared_ptr<Shadow>& variables = context_.programVariables;
  if (variables && address - reinterpret_cast<uintptr_t>(variables->base) < variables->size)
    object = {.base = variables->base, .size = variables->size, .shadow = variables};
  if (!object.base) {
    // Only the block functions of sub-groups make pointers into images.
    for (const auto& image : std::span(objects_).first(namedCount())) {
      if (image->isImage && address == reinterpret_cast<uintptr_t>(image->base)) return image->number;
    }
    return findNamed(address, 1).value_or(mayBeUnknown ? kIgnoredObject : kNoObject);
  }
  const auto [entry, isNew] = located_.try_emplace(reinterpret_cast<uintptr_t>(object.base), objects_.size());
  if (isNew) add(std::move(object));
  return entry->second;
}

}  // namespace clarify::checker
