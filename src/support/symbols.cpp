#include "support/symbols.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <array>
#include <memory>

namespace clarify {
namespace {

void eraseAll(std::string& text, std::string_view part) {
  for (size_t at = 0; (at = text.find(part, at)) != std::string::npos;) text.erase(at, part.size());
}

/// Drops all lists of parameters, and the template arguments that are nested more deeply than `levels`.
std::string shortened(std::string_view name, size_t levels) {
  std::string kept;
  size_t parentheses = 0;
  size_t brackets = 0;
  for (const char character : name) {
    if (character == '(' || (character == ')' && parentheses != 0)) {
      character == '(' ? ++parentheses : --parentheses;
    } else if (parentheses == 0) {
      if (character == '>' && brackets != 0) --brackets;
      if (brackets <= levels) kept += character;
      if (character == '<' && brackets++ == levels) kept += "...";
    }
  }
  eraseAll(kept, "::operator const");
  return kept;
}

}  // namespace

std::string demangled(const std::string& symbol) {
  if (!symbol.starts_with("_Z")) return symbol;
  const std::unique_ptr<char, void (*)(void*)> text(abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr),
                                                    std::free);
  std::string name = text ? text.get() : symbol;
  eraseAll(name, "(anonymous namespace)::");
  return name;
}

std::string readableKernelName(const std::string& symbol) {
  constexpr size_t kLongest = 80;
  if (!symbol.starts_with("_Z")) return symbol;
  std::string name = demangled(symbol);
  for (const std::string_view noise : {"typeinfo name for ", "_V1::"}) eraseAll(name, noise);
  for (size_t levels = 3; levels != 0; --levels) {
    if (std::string text = shortened(name, levels); text.size() <= kLongest) return text;
  }
  return shortened(name, 0);
}

void makeKernelNamesReadable(std::string& text) {
  for (size_t start = 0; (start = text.find("'_Z", start)) != std::string::npos;) {
    ++start;
    const size_t length = text.find('\'', start) - start;
    text.replace(start, length, readableKernelName(text.substr(start, length)));
  }
}

bool isLibraryHeader(std::string_view path) {
  constexpr std::array kFolders = {"/CL/", "/include/c++/", "/include/sycl/", "/include/oneapi/", "/include/hip/"};
  return path.starts_with("/usr/include/") ||
         std::ranges::any_of(kFolders, [&](const char* folder) { return path.find(folder) != std::string_view::npos; });
}

}  // namespace clarify
