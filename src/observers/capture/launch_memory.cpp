#include "observers/capture/launch_memory.hpp"

#include <cstring>

#include "observers/capture/capture_file.hpp"
#include "runtime/argument_kind.hpp"

namespace clarify::capture {
namespace {

/// Only what a kernel can notice. The other flags would keep a replay from reading and writing the object.
MemoryFacts storedFacts(MemoryFacts facts, bool keepsPadding) {
  facts.flags &= CL_MEM_READ_WRITE | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY;
  if (!facts.isImage()) return facts;
  ImageFacts& image = facts.image;
  if (!keepsPadding) image.rowPitch = image.size[0] * image.pixelBytes;
  facts.size = image.rowPitch * image.size[1] * image.size[2];
  return facts;
}

MemoryFacts factsOfRoot(const Memory& root) { return storedFacts(root.facts(), /*keepsPadding=*/false); }

Range extentOf(const Memory& memory) {
  if (memory.root().facts().isImage()) return {0, factsOfRoot(memory.root()).size};
  return {memory.facts().rootOffset, memory.facts().rootOffset + memory.facts().size};
}

}  // namespace

LaunchMemory::LaunchMemory(const Launch& launch, MemoryReader& reader, Description& description) {
  addObjects(launch, description);
  for (size_t i = 0; i < launch.arguments.size(); ++i)
    description.arguments.push_back(describe(launch.arguments[i], launch.kernel.parameters[i], description));
  for (const std::shared_ptr<Allocation>& allocation : launch.declaredAllocations) {
    const uint32_t block = blockOf(allocation, description);
    description.blocks[block].isDeclared = true;
  }
  if (!launch.svm || launch.svm->isUnused()) return;
  for (const Argument& argument : description.arguments) followPointers(argument.bytes, *launch.svm, description);
  // The list grows meanwhile.
  for (size_t index = 0; index < description.blocks.size(); ++index) {
    const Block block = description.blocks[index];
    for (size_t piece = 0; !block.facts.isImage() && piece < pieceCount(block); ++piece)
      followPointers(read(index, pieceRange(block, piece), reader), *launch.svm, description);
  }
}

/// Objects that overlap share a block. The rest of their buffer is left out, since it may be a large pool.
void LaunchMemory::addObjects(const Launch& launch, Description& description) {
  std::vector<Memory*> roots;
  std::vector<std::tuple<size_t, size_t, size_t>> order;  // By root, by offset, and by argument.
  for (size_t i = 0; i < launch.arguments.size(); ++i) {
    const Memory* memory = launch.arguments[i].memory.get();
    if (!memory) continue;
    const size_t root = std::ranges::find(roots, &memory->root()) - roots.begin();
    if (root == roots.size()) roots.push_back(&memory->root());
    order.emplace_back(root, extentOf(*memory).begin, i);
  }
  std::ranges::sort(order);
  size_t end = 0;
  for (const auto& [root, begin, argument] : order) {
    const Memory& memory = *launch.arguments[argument].memory;
    if (places_.empty() || places_.back().root != roots[root] || begin >= end) {
      places_.push_back({.root = roots[root], .offset = end = begin});
      description.blocks.push_back({factsOfRoot(memory.root())});
    }
    Place& place = places_.back();
    place.mayBeWritten |= launch.kernel.parameters[argument].mayBeWritten;
    end = std::max(end, extentOf(memory).end);
    description.blocks.back().facts.size = end - place.offset;
    const auto block = static_cast<uint32_t>(places_.size() - 1);
    if (!memory.parent()) {
      objects_[&memory] = {Argument::Kind::Block, block};
    } else if (objects_.try_emplace(&memory, Argument::Kind::View, description.views.size()).second) {
      description.views.push_back({block, storedFacts(memory.facts(), !memory.root().facts().isImage())});
      description.views.back().facts.rootOffset = begin - place.offset;
    }
  }
}

Argument LaunchMemory::describe(const clarify::Argument& argument, const Parameter& parameter,
                                Description& description) {
  using enum Argument::Kind;
  const ParameterKind kind = kindOf(parameter.kind, argument);
  Argument stored{.name = parameter.name};
  if (kind == ParameterKind::Value) {
    stored.bytes = argument.bytes;
  } else if (kind == ParameterKind::Sampler) {
    stored.kind = Sampler;
    stored.number = argument.samplerBits;
  } else if (argument.memory) {
    std::tie(stored.kind, stored.index) = objects_.at(argument.memory.get());
    const MemoryFacts& facts = argument.memory->facts();
    stored.element = facts.isImage() ? rules::layoutOf(facts.image) : rules::layoutOf(parameter);
  } else if (argument.bytes.empty()) {
    stored.kind = NoValue;
    stored.number = kind == ParameterKind::LocalPointer ? argument.localBytes : sizeof(cl_mem);
  } else {
    stored.kind = argument.svm ? Pointer : StrayPointer;
    argument.bytes.copy(reinterpret_cast<char*>(&stored.number), sizeof stored.number);
  }
  if (stored.kind == Pointer) {
    stored.index = blockOf(argument.svm, description);
    stored.element = rules::layoutOf(parameter);
    stored.number -= description.blocks[stored.index].address;
  }
  if (stored.kind == StrayPointer) {
    description.caveats.push_back(format(
        "argument '{}' points to memory that OpenCL has not allocated, so those bytes are not kept", parameter.name));
  }
  return stored;
}

uint32_t LaunchMemory::blockOf(const std::shared_ptr<Allocation>& allocation, Description& description) {
  const auto [entry, isNew] = allocations_.try_emplace(allocation.get(), places_.size());
  if (isNew) {
    places_.push_back({.allocation = allocation, .mayBeWritten = true});
    description.blocks.push_back({.facts = {.flags = allocation->flags, .size = allocation->size},
                                  .address = reinterpret_cast<uintptr_t>(allocation->data),
                                  .kind = allocation->facts.kind});
  }
  return entry->second;
}

/// Types do not tell where pointers are, so any aligned word that holds an address in an allocation counts as one.
void LaunchMemory::followPointers(std::string_view bytes, const SvmHeap& heap, Description& description) {
  constexpr uintptr_t kLowestAddress = 1 << 16;
  for (size_t at = 0; at + sizeof(void*) <= bytes.size(); at += sizeof(void*)) {
    const void* pointer = nullptr;
    std::memcpy(static_cast<void*>(&pointer), bytes.data() + at, sizeof pointer);
    if (reinterpret_cast<uintptr_t>(pointer) < kLowestAddress) continue;
    if (const std::shared_ptr<Allocation> allocation = heap.find(pointer)) {
      const uint32_t block = blockOf(allocation, description);
      description.blocks[block].isPointedTo = true;
    }
  }
}

std::string LaunchMemory::read(size_t block, Range range, MemoryReader& reader) const {
  const Place& place = places_[block];
  std::string bytes(range.size(), '\0');
  if (place.root) {
    reader.readObject(*place.root, {place.offset + range.begin, place.offset + range.end}, bytes.data());
  } else {
    reader.readAllocation(*place.allocation, range, bytes.data());
  }
  return bytes;
}

Ranges LaunchMemory::unwrittenIn(size_t block, Range range, MemoryReader& reader) const {
  const Place& place = places_[block];
  const size_t start = place.offset + range.begin;
  Ranges ranges =
      reader.unwrittenIn(place.root ? place.root->storage() : *place.allocation, {start, start + range.size()});
  for (Range& each : ranges) each = {each.begin - start, each.end - start};
  return ranges;
}

}  // namespace clarify::capture
