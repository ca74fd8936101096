#include "support/symbols.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <array>
#include <charconv>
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

/// SYCL's headers may wrap a kernel in a template of their own, whose last argument is then the user's.
std::string withoutWrapper(const std::string& name) {
  const size_t open = name.find('<');
  if (!name.starts_with("sycl::detail::") || name.ends_with("<...>") ||
      shortened(name, 0) != name.substr(0, open) + "<...>")
    return name;
  const std::vector<std::string> arguments =
      splitNames(std::string_view(name).substr(open + 1, name.size() - open - 2));
  const bool isUsers = !arguments.empty() && !arguments.back().starts_with("sycl::") && arguments.back().front() > '9';
  return isUsers ? arguments.back() : name;
}

/// The demangler gives up on some types of lambdas. This reads the names up to the first template.
std::string startOf(const std::string& symbol) {
  std::string name;
  const char* end = symbol.data() + symbol.size();
  for (const char* at = std::find_if(symbol.data(), end, [](char c) { return c >= '0' && c <= '9'; }); at != end;) {
    size_t length = 0;
    at = std::from_chars(at, end, length).ptr;
    if (length == 0 || length > static_cast<size_t>(end - at)) break;
    name.append(name.empty() ? "" : "::").append(at, length);
    at += length;
  }
  return name.empty() ? symbol : name + "<...>";
}

}  // namespace

std::vector<std::string> splitNames(std::string_view list) {
  std::vector<std::string> names(1);
  int depth = 0;
  for (const char character : list) {
    depth += (character == '<' || character == '(') - (character == '>' || character == ')');
    if (character == ',' && depth <= 0) {
      names.emplace_back();
    } else if (character != ' ' || depth > 0 || !names.back().empty()) {
      names.back() += character;
    }
  }
  for (std::string& name : names) name.erase(name.find_last_not_of(' ') + 1);
  std::erase(names, "");
  return names;
}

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
  if (name == symbol && symbol.size() > kLongest) name = startOf(symbol);
  for (const std::string_view noise : {"typeinfo name for ", "_V1::"}) eraseAll(name, noise);
  name = withoutWrapper(name);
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
