#include "rules/differences.hpp"

#include <CL/cl_half.h>

#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>

#include "rules/image_formats.hpp"
#include "support/text.hpp"

namespace clarify::rules {
namespace {

using enum NumberKind;

constexpr auto kScalarTypes = std::to_array<std::pair<std::string_view, ScalarType>>({
    {"char", {Integer, 1, true}},
    {"uchar", {Integer, 1, false}},
    {"short", {Integer, 2, true}},
    {"ushort", {Integer, 2, false}},
    {"int", {Integer, 4, true}},
    {"uint", {Integer, 4, false}},
    {"long", {Integer, 8, true}},
    {"ulong", {Integer, 8, false}},
    {"half", {Floating, 2, true}},
    {"float", {Floating, 4, true}},
    {"double", {Floating, 8, true}},
});

/// A vector of three takes the room of four.
void addVector(ElementLayout& layout, const std::string& name, size_t offset, ScalarType type, uint32_t lanes) {
  for (uint32_t lane = 0; lane < lanes; ++lane) {
    const std::string component = lanes == 1 ? "" : lanes <= 4 ? format(".{}", "xyzw"[lane]) : format(".s{:x}", lane);
    layout.scalars.push_back({name + component, offset + size_t{lane} * type.bytes, type});
  }
}

void addMember(ElementLayout& layout, const Member& member) {
  const Field& field = member.field;
  const bool isPointer = field.type.ends_with('*');
  const bool isNumber = member.kind != None;
  const ScalarType type{isNumber || isPointer ? member.kind : Integer, isNumber ? member.scalarBytes : 1,
                        isNumber && !field.type.starts_with('u')};
  const size_t step = size_t{type.bytes} * std::bit_ceil(member.lanes);
  std::string name = field.name.substr(0, field.name.ends_with(']') ? field.name.rfind('[') : std::string::npos);
  if (!name.empty() && !name.starts_with('[')) name.insert(name.begin(), '.');
  for (size_t at = 0; at < field.size; at += step) {
    addVector(layout, field.size == step ? name : format("{}[{}]", name, at / step), field.offset + at, type,
              member.lanes);
  }
}

uint64_t bitsOf(const std::byte* scalar, ScalarType type) {
  uint64_t bits = 0;
  std::memcpy(&bits, scalar, type.bytes);
  const unsigned unused = 64 - 8 * type.bytes;
  return type.kind == Integer && type.isSigned ? static_cast<int64_t>(bits << unused) >> unused : bits;
}

std::string textOf(const std::byte* scalar, ScalarType type) {
  const uint64_t bits = bitsOf(scalar, type);
  if (type.kind == Integer) return type.isSigned ? format("{}", static_cast<int64_t>(bits)) : format("{}", bits);
  const double value = valueOf(scalar, type);
  return type.bytes == sizeof(double) ? format("{}", value) : format("{}", static_cast<float>(value));
}

}  // namespace

ElementLayout layoutOf(ScalarType type) {
  const auto* known = std::ranges::find_if(kScalarTypes, [&](const auto& entry) {
    return entry.second.kind == type.kind && entry.second.bytes == type.bytes &&
           (type.kind == Floating || entry.second.isSigned == type.isSigned);
  });
  return {known == kScalarTypes.end() ? "" : std::string(known->first), type.bytes, {{"", 0, type}}};
}

ElementLayout layoutOf(const Parameter& parameter) {
  constexpr size_t kLargestElement = 1 << 16;
  if (const Pointee& pointee = parameter.pointee; !pointee.members.empty() && pointee.size - 1 < kLargestElement) {
    ElementLayout layout{pointee.type, pointee.size};
    for (const Member& member : pointee.members) addMember(layout, member);
    return layout;
  }
  const std::string_view spelling = parameter.baseType.empty() ? parameter.type : parameter.baseType;
  std::string name(spelling.substr(0, spelling.find_last_not_of("* ") + 1));
  for (const auto& [prefix, replacement] : {std::pair("unsigned ", "u"), std::pair("atomic_", "")}) {
    if (name.starts_with(prefix)) name.replace(0, std::strlen(prefix), replacement);
  }
  // Clang spells `float3` as `float __attribute__((ext_vector_type(3)))`.
  constexpr std::string_view kVector = " __attribute__((ext_vector_type(";
  if (const size_t at = name.find(kVector); at != std::string::npos && name.ends_with(")))"))
    name.erase(name.size() - std::strlen(")))")).erase(at, kVector.size());
  const size_t digits = name.find_last_not_of("0123456789") + 1;
  uint32_t lanes = 1;
  std::from_chars(name.data() + digits, name.data() + name.size(), lanes);
  const auto* known =
      std::ranges::find(kScalarTypes, name.substr(0, digits), [](const auto& row) { return row.first; });
  if (known == kScalarTypes.end() || lanes - 1 >= 16) return layoutOf(ScalarType());
  ElementLayout layout{name, size_t{known->second.bytes} * std::bit_ceil(lanes)};
  addVector(layout, "", 0, known->second, lanes);
  return layout;
}

ElementLayout layoutOf(const ImageFacts& image) {
  const cl_channel_type type = image.format.image_channel_data_type;
  const auto bytes = static_cast<uint32_t>(pixelBytes({CL_R, type}));
  const bool isSigned =
      type == CL_SNORM_INT8 || type == CL_SNORM_INT16 || (type >= CL_SIGNED_INT8 && type <= CL_SIGNED_INT32);
  // A packed format has no channels of whole bytes.
  const ScalarType channel{type == CL_FLOAT || type == CL_HALF_FLOAT ? Floating : Integer, std::max(bytes, 1U),
                           isSigned};
  ElementLayout layout{formatName(image.format), image.pixelBytes};
  addVector(layout, "", 0, channel, image.pixelBytes / channel.bytes);
  return layout;
}

double valueOf(const std::byte* scalar, ScalarType type) {
  const uint64_t bits = bitsOf(scalar, type);
  if (type.kind != Floating)
    return type.isSigned ? static_cast<double>(static_cast<int64_t>(bits)) : static_cast<double>(bits);
  if (type.bytes == sizeof(cl_half)) return cl_half_to_float(bits);
  return type.bytes == sizeof(float) ? std::bit_cast<float>(static_cast<uint32_t>(bits)) : std::bit_cast<double>(bits);
}

bool Differences::agree(const std::byte* first, const std::byte* second, ScalarType type) const {
  if (type.kind == None || std::memcmp(first, second, type.bytes) == 0) return true;
  if (type.kind == Integer) {
    // The distance wraps around, so that it does not matter whether the type is signed.
    const unsigned unused = 64 - 8 * type.bytes;
    const uint64_t distance = (bitsOf(first, type) - bitsOf(second, type)) << unused;
    return std::min(distance, -distance) >> unused <= tolerance_.integerSteps;
  }
  const double a = valueOf(first, type);
  const double b = valueOf(second, type);
  if (!std::isfinite(a) || !std::isfinite(b)) return std::isnan(a) && std::isnan(b);
  return (tolerance_.relative != 0 || tolerance_.absolute != 0) &&
         std::abs(a - b) <= tolerance_.absolute + tolerance_.relative * std::max(std::abs(a), std::abs(b));
}

void Differences::compare(size_t offset, std::span<const std::byte> first, std::span<const std::byte> second) {
  for (size_t at = 0; at < first.size();) {
    at = std::mismatch(first.begin() + static_cast<ptrdiff_t>(at), first.end(), second.data() + at).first -
         first.begin();
    if (at == first.size()) return;
    const size_t index = (offset + at) / layout_.size;
    for (const auto& [name, inElement, type] : layout_.scalars) {
      const size_t start = index * layout_.size + inElement - offset;
      if (start >= first.size() || type.bytes > first.size() - start || agree(&first[start], &second[start], type))
        continue;
      if (++count_ <= mostExamples_)
        examples_.push_back({index, name, textOf(&first[start], type), textOf(&second[start], type)});
      break;
    }
    at = (index + 1) * layout_.size - offset;
  }
}

}  // namespace clarify::rules
