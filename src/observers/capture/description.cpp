#include "observers/capture/description.hpp"

#include <bit>

#include "rules/image_formats.hpp"
#include "support/message_pack.hpp"

namespace clarify::capture {
namespace {

using nlohmann::json;

// Each of these lists the stored members of one type, for writing and for reading alike.

template <class Type, class Record>
concept Is = std::same_as<std::remove_const_t<Type>, Record>;

void visitFields(auto& visit, Is<LineMap::Line> auto& line) {
  visit("file", line.file);
  visit("line", line.line);
  visit("columnShift", line.columnShift);
}

void visitFields(auto& visit, Is<Unit> auto& unit) {
  visit("source", unit.source);
  visit("spirv", unit.spirv);
  visit("specialisations", unit.specialisations);
  visit("options", unit.options);
  visit("vendorOptions", unit.vendorOptions);
  visit("embeddedHeaders", unit.embeddedHeaders);
  visit("includedFiles", unit.includedFiles);
  visit("lines", unit.lines);
}

void visitFields(auto& visit, Is<MemoryFacts> auto& facts) {
  visit("type", facts.type);
  visit("flags", facts.flags);
  visit("size", facts.size);
  visit("offset", facts.rootOffset);
  visit("channelOrder", facts.image.format.image_channel_order);
  visit("channelType", facts.image.format.image_channel_data_type);
  visit("pixelBytes", facts.image.pixelBytes);
  visit("pixels", facts.image.size);
  visit("rowPitch", facts.image.rowPitch);
}

void visitFields(auto& visit, Is<Block> auto& block) {
  visitFields(visit, block.facts);
  visit("address", block.address);
  visit("kind", block.kind);
  visit("isDeclared", block.isDeclared);
  visit("isPointedTo", block.isPointedTo);
}

void visitFields(auto& visit, Is<View> auto& view) {
  visitFields(visit, view.facts);
  visit("block", view.block);
}

void visitFields(auto& visit, Is<rules::ElementLayout::Scalar> auto& scalar) {
  visit("name", scalar.name);
  visit("offset", scalar.offset);
  visit("kind", scalar.type.kind);
  visit("bytes", scalar.type.bytes);
  visit("isSigned", scalar.type.isSigned);
}

void visitFields(auto& visit, Is<rules::ElementLayout> auto& element) {
  visit("type", element.type);
  visit("size", element.size);
  visit("scalars", element.scalars);
}

void visitFields(auto& visit, Is<Argument> auto& argument) {
  visit("kind", argument.kind);
  visit("name", argument.name);
  visit("element", argument.element);
  visit("bytes", argument.bytes);
  visit("index", argument.index);
  visit("number", argument.number);
}

void visitFields(auto& visit, Is<Description> auto& description) {
  visit("kernel", description.kernel);
  visit("number", description.number);
  visit("origin", description.origin);
  visit("dimensions", description.range.dimensions);
  visit("globalOffset", description.range.offset);
  visit("globalSize", description.range.global);
  visit("localSize", description.range.local);
  visit("deviceName", description.deviceName);
  visit("vendorId", description.vendorId);
  visit("profile", description.profile);
  visit("isPlainCpu", description.isPlainCpu);
  visit("wasRepaired", description.wasRepaired);
  visit("groupLimit", description.groupLimit);
  visit("units", description.units);
  visit("binary", description.binary);
  visit("workingFolder", description.workingFolder);
  visit("arguments", description.arguments);
  visit("blocks", description.blocks);
  visit("views", description.views);
  visit("indirectKinds", description.indirectKinds);
  visit("caveats", description.caveats);
}

void visitFields(auto& visit, Is<Ending> auto& ending) {
  visit("status", ending.status);
  visit("wasRefused", ending.wasRefused);
  visit("findings", ending.findings);
}

template <class Type>
concept IsPlain = std::is_arithmetic_v<Type> || std::is_enum_v<Type> || Is<Type, std::string> || Is<Type, Size3>;

template <class Type>
json toJson(const Type& value) {
  json result = json::array();
  if constexpr (IsPlain<Type>) {
    result = value;
  } else if constexpr (requires { value.has_value(); }) {
    result = value ? json(*value) : json();
  } else if constexpr (requires { typename Type::mapped_type; }) {
    for (const auto& [key, mapped] : value) result.push_back(json::array({key, toJson(mapped)}));
  } else if constexpr (std::ranges::range<Type>) {
    for (const auto& element : value) result.push_back(toJson(element));
  } else {
    result = json::object();
    const auto put = [&](const char* name, const auto& member) { result[name] = toJson(member); };
    visitFields(put, value);
  }
  return result;
}

/// A member that is absent keeps its default, so a capture from before it was added still opens.
template <class Type>
void fromJson(const json& from, Type& value) {
  if constexpr (IsPlain<Type>) {
    if (from.is_number_float()) throw std::runtime_error("it has a fraction in place of a whole number");
    from.get_to(value);
  } else if constexpr (requires { value.has_value(); }) {
    if (!from.is_null()) fromJson(from, value.emplace());
  } else if constexpr (requires { typename Type::mapped_type; }) {
    for (const json& pair : from.get_ref<const json::array_t&>()) {
      typename Type::key_type key{};
      fromJson(pair.at(0), key);
      fromJson(pair.at(1), value[key]);
    }
  } else if constexpr (std::ranges::range<Type>) {
    for (const json& element : from.get_ref<const json::array_t&>()) fromJson(element, value.emplace_back());
  } else {
    const auto& members = from.get_ref<const json::object_t&>();
    const auto take = [&](const char* name, auto& member) {
      if (const auto found = members.find(name); found != members.end()) fromJson(found->second, member);
    };
    visitFields(take, value);
  }
}

template <class Record>
std::string pack(const Record& record) {
  std::string bytes;
  json::to_msgpack(toJson(record), bytes);
  return bytes;
}

template <class Record>
Record unpack(std::string_view bytes) {
  try {
    Record record;
    fromJson(parseMessagePack(bytes), record);
    return record;
  } catch (const json::exception& error) {
    throw std::runtime_error(error.what());
  }
}

void require(bool holds, std::string_view fault) {
  if (!holds) throw std::runtime_error(std::string(fault));
}

bool isSound(const MemoryFacts& facts, bool mayHavePadding) {
  constexpr size_t kLargest = size_t{1} << 56;
  if (facts.size == 0 || facts.size > kLargest) return false;
  if (!facts.isImage()) return true;
  const ImageFacts& image = facts.image;
  const size_t rowBytes = saturatingMultiply(image.size[0], image.pixelBytes);
  return facts.type >= CL_MEM_OBJECT_IMAGE2D && facts.type <= CL_MEM_OBJECT_IMAGE1D_BUFFER && rowBytes != 0 &&
         image.pixelBytes == pixelBytes(image.format) && (hasRows(facts.type) || image.size[1] == 1) &&
         (hasSlices(facts.type) || image.size[2] == 1) &&
         (mayHavePadding ? image.rowPitch >= rowBytes : image.rowPitch == rowBytes) &&
         facts.size == volumeOf({image.rowPitch, image.size[1], image.size[2]});
}

bool isSound(const Block& block) {
  if (!isSound(block.facts, /*mayHavePadding=*/false) || block.kind > AllocationKind::Shared) return false;
  return !block.isAllocation() || (!block.facts.isImage() && block.address <= UINT64_MAX - block.facts.size);
}

bool isSound(const View& view, const std::vector<Block>& blocks) {
  if (view.block >= blocks.size() || !isSound(view.facts, /*mayHavePadding=*/true)) return false;
  const Block& block = blocks[view.block];
  return !block.isAllocation() && view.facts.size <= block.facts.size &&
         view.facts.rootOffset <= block.facts.size - view.facts.size;
}

bool isSound(const rules::ElementLayout& element) {
  constexpr size_t kLargest = 1 << 20;
  const auto fits = [&](const rules::ElementLayout::Scalar& scalar) {
    const rules::ScalarType& type = scalar.type;
    return type.kind <= NumberKind::Floating && std::has_single_bit(type.bytes) && type.bytes <= sizeof(uint64_t) &&
           (type.kind != NumberKind::Floating || type.bytes > 1) && scalar.offset < element.size;
  };
  return element.size != 0 && element.size <= kLargest && std::ranges::all_of(element.scalars, fits);
}

bool isSound(const Argument& argument, const Description& description) {
  using enum Argument::Kind;
  const auto* block = argument.index < description.blocks.size() ? &description.blocks[argument.index] : nullptr;
  switch (argument.kind) {
    case Block: return block && !block->isAllocation();
    case Pointer: return block && block->isAllocation() && argument.number <= block->facts.size;
    case View: return argument.index < description.views.size();
    default: return argument.kind <= StrayPointer;
  }
}

}  // namespace

std::string toRecord(const Description& description) { return pack(description); }
std::string toRecord(const Ending& ending) { return pack(ending); }

Description descriptionFrom(std::string_view record) {
  auto description = unpack<Description>(record);
  require(!description.kernel.empty(), "it names no kernel");
  require(description.range.dimensions >= 1 && description.range.dimensions <= 3, "its range has no 1 to 3 dimensions");
  for (const Block& block : description.blocks) require(isSound(block), "the sizes of a block of memory disagree");
  for (const View& view : description.views)
    require(isSound(view, description.blocks), "a sub-buffer or an image lies outside its memory");
  for (const Argument& argument : description.arguments) {
    require(isSound(argument, description), "an argument names memory that is not there");
    require(isSound(argument.element), "an argument has an impossible type");
  }
  for (const AllocationKind kind : description.indirectKinds)
    require(std::ranges::count(kUsmKinds, kind) != 0, "it names an unknown kind of USM");
  return description;
}

Ending endingFrom(std::string_view record) { return unpack<Ending>(record); }

}  // namespace clarify::capture
