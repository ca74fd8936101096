#pragma once

#include <algorithm>
#include <array>
#include <span>
#include <string>
#include <string_view>

namespace clarify {

/// A language that the build option `-cl-std` can name.
struct Language {
  std::string_view option;
  unsigned version;    ///< The version of OpenCL C that it is or builds on, such as 120.
  bool isCxx = false;  ///< It is C++ for OpenCL.
};

inline constexpr Language kDefaultLanguage{"-cl-std=CL1.2", 120};

inline constexpr auto kLanguages = std::to_array<Language>({
    {"-cl-std=CL1.0", 100},
    {"-cl-std=CL1.1", 110},
    kDefaultLanguage,
    {"-cl-std=CL2.0", 200},
    {"-cl-std=CL3.0", 300},
    {"-cl-std=CL3.1", 310},
    {"-cl-std=CLC++", 200, true},
    {"-cl-std=CLC++1.0", 200, true},
    {"-cl-std=CLC++2021", 300, true},
});

/// Null for any other option.
constexpr const Language* languageNamedBy(std::string_view option) {
  const auto* found = std::ranges::find(kLanguages, option, &Language::option);
  return found == kLanguages.end() ? nullptr : found;
}

/// The last option that names a language decides.
inline Language languageOf(std::span<const std::string> options) {
  Language chosen = kDefaultLanguage;
  for (const std::string& option : options) {
    if (const Language* named = languageNamedBy(option)) chosen = *named;
  }
  return chosen;
}

}  // namespace clarify
