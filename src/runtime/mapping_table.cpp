#include "runtime/mapping_table.hpp"

namespace clarify {
namespace {

Ranges writtenRanges(const Mapping& mapping) {
  return mapping.writes ? rangesOf(mapping.box, mapping.region) : Ranges();
}

rules::MappedBytes bytesOf(const Mapping& mapping) {
  return {mapping.pointer, mapping.box.offset, mapping.box.end(mapping.region)};
}

}  // namespace

void MappingTable::checkNoOverlap(const Mapping& mapping) const {
  for (const Range& range : writtenRanges(mapping)) {
    const auto after = written_.lower_bound(range.end);
    if (after == written_.begin() || std::prev(after)->second.end <= range.begin) continue;
    const Mapping& other = *std::prev(after)->second.mapping;
    rules::overlappingMaps(bytesOf(mapping), bytesOf(other), other.object == mapping.object).raise();
  }
}

void MappingTable::checkNew(const Mapping& mapping) const {
  const std::lock_guard lock(mutex_);
  checkNoOverlap(mapping);
}

void MappingTable::add(const Mapping& mapping) {
  const std::lock_guard lock(mutex_);
  checkNoOverlap(mapping);
  const Mapping& kept = byObject_[mapping.object].emplace(mapping.pointer, mapping)->second;
  for (const Range& range : writtenRanges(kept)) written_.emplace(range.begin, WrittenRange{range.end, &kept});
}

MappingTable::ByPointer::const_iterator MappingTable::locate(const void* object, const void* pointer) const {
  const auto mappings = byObject_.find(object);
  if (mappings == byObject_.end()) rules::pointerNotMapped(pointer, {}).raise();
  const auto found = mappings->second.lower_bound(pointer);
  if (found != mappings->second.end() && found->first == pointer) return found;
  std::vector<const void*> pointers;
  for (const auto& entry : mappings->second) pointers.push_back(entry.first);
  rules::pointerNotMapped(pointer, pointers).raise();
}

Mapping MappingTable::find(const void* object, const void* pointer) const {
  const std::lock_guard lock(mutex_);
  return locate(object, pointer)->second;
}

void MappingTable::forgetWrittenRanges(const Mapping& mapping) {
  for (const Range& range : writtenRanges(mapping)) written_.erase(range.begin);
}

Mapping MappingTable::remove(const void* object, const void* pointer) {
  const std::lock_guard lock(mutex_);
  const auto found = locate(object, pointer);
  const Mapping mapping = found->second;
  forgetWrittenRanges(mapping);
  byObject_.at(object).erase(found);
  return mapping;
}

void MappingTable::removeAllOf(const void* object) {
  const std::lock_guard lock(mutex_);
  const auto mappings = byObject_.extract(object);
  if (!mappings) return;
  for (const auto& entry : mappings.mapped()) forgetWrittenRanges(entry.second);
}

size_t MappingTable::countOf(const void* object) const {
  const std::lock_guard lock(mutex_);
  const auto mappings = byObject_.find(object);
  return mappings == byObject_.end() ? 0 : mappings->second.size();
}

}  // namespace clarify
