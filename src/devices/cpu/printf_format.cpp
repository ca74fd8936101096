#include "devices/cpu/printf_format.hpp"

#include <CL/cl_half.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdio>
#include <cstring>

namespace clarify::cpu {
namespace {

using Kind = PrintArgument::Kind;

/// %[flags][width][.precision][vector][length]conversion
struct Conversion {
  std::string prefix;  ///< Up to the precision, which C understands as it is.
  unsigned elements = 1;
  std::string_view length;
  char letter = 0;
};

std::string_view takeWhile(std::string_view& text, std::string_view characters) {
  const std::string_view taken = text.substr(0, text.find_first_not_of(characters));
  text.remove_prefix(taken.size());
  return taken;
}

std::optional<Conversion> takeConversion(std::string_view& text) {
  constexpr std::string_view kDigits = "0123456789";
  constexpr size_t kMostDigits = 5;
  Conversion conversion{.prefix = '%' + std::string(takeWhile(text, "-+ #0"))};
  const std::string_view width = takeWhile(text, kDigits);
  const std::string_view point = takeWhile(text, ".");
  const std::string_view precision = takeWhile(text, kDigits);
  if (width.size() > kMostDigits || point.size() > 1 || precision.size() > kMostDigits) return std::nullopt;
  conversion.prefix.append(width).append(point).append(precision);
  if (!takeWhile(text, "v").empty()) {
    const std::string_view count = takeWhile(text, kDigits);
    if (std::from_chars(count.data(), count.data() + count.size(), conversion.elements).ec != std::errc())
      return std::nullopt;
  }
  conversion.length = takeWhile(text, "hlzt");
  if (text.empty()) return std::nullopt;
  conversion.letter = text.front();
  text.remove_prefix(1);
  return conversion;
}

template <class Value>
std::string print(const Conversion& conversion, const char* length, Value value) {
  const std::string format = conversion.prefix + length + conversion.letter;
  std::string text(std::snprintf(nullptr, 0, format.c_str(), value), '\0');
  std::snprintf(text.data(), text.size() + 1, format.c_str(), value);
  return text;
}

template <class Value>
Value read(const std::byte* bytes, size_t count = sizeof(Value)) {
  Value value{};
  std::memcpy(static_cast<void*>(&value), bytes, std::min(count, sizeof value));
  return value;
}

std::string printFloat(const Conversion& conversion, const std::byte* bytes, size_t size) {
  double value = read<double>(bytes, size);
  if (size == sizeof(float)) value = read<float>(bytes);
  if (size == sizeof(cl_half)) value = cl_half_to_float(read<cl_half>(bytes));
  return print(conversion, "", std::isnan(value) ? std::fabs(value) : value);
}

std::string printInteger(const Conversion& conversion, const std::byte* bytes, size_t size) {
  // A scalar was promoted to int, and the length says what it was before.
  if (conversion.length == "hh" || conversion.length == "h") size = std::min(size, 3 - conversion.length.size());
  const auto bits = read<uint64_t>(bytes, size);
  if (conversion.letter != 'd' && conversion.letter != 'i') return print(conversion, "l", bits);
  const size_t unused = 64 - 8 * std::min(size, sizeof bits);
  return print(conversion, "l", static_cast<int64_t>(bits << unused) >> unused);
}

std::optional<std::string> printElement(const Conversion& conversion, const PrintArgument& argument,
                                        const std::byte* bytes) {
  const auto isOneOf = [&](std::string_view letters) {
    return letters.find(conversion.letter) != std::string_view::npos;
  };
  const bool isWord = argument.kind == Kind::Integer || argument.kind == Kind::Pointer;
  if (isOneOf("fFeEgGaA") && argument.kind == Kind::Float) return printFloat(conversion, bytes, argument.elementBytes);
  if (isOneOf("diouxX") && isWord) return printInteger(conversion, bytes, argument.elementBytes);
  if (isOneOf("c") && isWord) return print(conversion, "", int{read<unsigned char>(bytes)});
  if (isOneOf("p") && isWord) return print(conversion, "", read<const void*>(bytes, argument.elementBytes));
  if (isOneOf("s") && argument.kind == Kind::Pointer) return print(conversion, "", read<const char*>(bytes));
  return std::nullopt;
}

}  // namespace

std::optional<std::string> formatPrintf(std::string_view format, std::span<const PrintArgument> arguments,
                                        const std::byte* values) {
  std::string text;
  for (size_t percent = 0; (percent = format.find('%')) != std::string_view::npos;) {
    text += format.substr(0, percent);
    format.remove_prefix(percent + 1);
    const std::optional<Conversion> conversion = takeConversion(format);
    if (conversion && conversion->letter == '%') {
      text += '%';
      continue;
    }
    if (!conversion || arguments.empty() || conversion->elements > arguments.front().elements) return std::nullopt;
    const PrintArgument& argument = arguments.front();
    arguments = arguments.subspan(1);
    for (size_t i = 0; i < conversion->elements; ++i) {
      const auto element = printElement(*conversion, argument, values + argument.offset + i * argument.elementBytes);
      if (!element) return std::nullopt;
      text += (i == 0 ? "" : ",") + *element;
    }
  }
  return text.append(format);
}

}  // namespace clarify::cpu
