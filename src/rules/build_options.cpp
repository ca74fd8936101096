#include "rules/build_options.hpp"

#include "protocol/module.hpp"
#include "rules/versions.hpp"

#include <algorithm>
#include <array>
#include <cctype>

namespace clarify::rules {
namespace {

using namespace std::string_view_literals;

constexpr std::array kMathOptions = {"-cl-denorms-are-zero"sv,          "-cl-no-signed-zeros"sv,
                                     "-cl-unsafe-math-optimizations"sv, "-cl-finite-math-only"sv,
                                     "-cl-fast-relaxed-math"sv,         "-cl-no-subgroup-ifp"sv};
constexpr std::array kCompilerOptions = {"-cl-single-precision-constant"sv,
                                         "-cl-fp32-correctly-rounded-divide-sqrt"sv,
                                         "-cl-opt-disable"sv,
                                         "-cl-strict-aliasing"sv,
                                         "-cl-uniform-work-group-size"sv,
                                         "-cl-mad-enable"sv,
                                         "-cl-kernel-arg-info"sv,
                                         kRemarksOption,
                                         "-w"sv,
                                         "-Werror"sv,
                                         "-g"sv,
                                         "-O0"sv,
                                         "-O1"sv,
                                         "-O2"sv,
                                         "-O3"sv};
constexpr std::array kLinkerOptions = {"-create-library"sv, "-enable-link-options"sv};

cl_int codeFor(BuildStep step) {
  if (step == BuildStep::Build) return CL_INVALID_BUILD_OPTIONS;
  return step == BuildStep::Compile ? CL_INVALID_COMPILER_OPTIONS : CL_INVALID_LINKER_OPTIONS;
}

bool isSpace(char character) { return std::isspace(static_cast<unsigned char>(character)) != 0; }

/// Double quotes group words and are dropped, and a backslash protects a quote or a space. Single quotes do the same
/// around a path or a whole word, but in a macro's value they belong to a character constant.
std::vector<std::string> splitWords(std::string_view text, BuildStep step) {
  std::vector<std::string> words;
  for (size_t at = 0; at < text.size(); ++at) {
    if (isSpace(text[at])) continue;
    std::string& word = words.emplace_back();
    char quote = 0;
    bool keepsQuote = false;
    for (; at < text.size() && (quote || !isSpace(text[at])); ++at) {
      const char character = text[at];
      const bool escapes = character == '\\' && at + 1 < text.size() && (text[at + 1] == '"' || text[at + 1] == ' ');
      if (escapes && quote != '\'') {
        word += text[++at];
      } else if (quote ? character == quote : character == '"' || character == '\'') {
        if (!quote) keepsQuote = character == '\'' && !word.empty() && word != "-I" && word != "-D";
        quote = quote ? '\0' : character;
        if (keepsQuote) word += character;
      } else {
        word += character;
      }
    }
    if (quote)
      Refusal(Rule::BadBuildOption, codeFor(step), "a {} quote in the options is never closed", quote)
          .note("options: {}", text)
          .raise();
  }
  return words;
}

std::vector<std::string_view> fixedOptions(BuildStep step) {
  std::vector<std::string_view> options(kMathOptions.begin(), kMathOptions.end());
  const auto add = [&](const auto& more) { options.insert(options.end(), more.begin(), more.end()); };
  step == BuildStep::Link ? add(kLinkerOptions) : add(kCompilerOptions);
  if (step != BuildStep::Link) std::ranges::transform(kLanguages, std::back_inserter(options), &Language::option);
  return options;
}

bool takesValue(std::string_view word) {
  return word.starts_with("-D") || word.starts_with("-U") || word.starts_with("-I");
}

bool isVendorOption(const std::string& word, Devices devices) {
  return std::ranges::all_of(devices, [&](const DeviceFacts* device) {
    return std::ranges::any_of(device->optionPrefixes,
                               [&](const std::string& prefix) { return word.starts_with(prefix); });
  });
}

/// The option's words in lower case, without the `cl` or `f` that options of OpenCL and of GCC start with.
std::vector<std::string> wordsOf(std::string_view option) {
  std::string text(option);
  for (char& character : text) {
    const auto code = static_cast<unsigned char>(character);
    character = std::isalnum(code) ? static_cast<char>(std::tolower(code)) : '-';
  }
  const size_t start = std::min(text.find_first_not_of('-'), text.size());
  if (text.compare(start, 2, "cl") == 0) text.erase(start, 2);
  if (text.starts_with("-f") && !text.starts_with("-fast") && !text.starts_with("-finite")) text.erase(1, 1);
  return split(text, '-');
}

/// A word that differs from another by a prefix, as "safe" does from "unsafe", is no misspelling of it.
bool isSameWord(const std::string& typed, const std::string& known) {
  if (known.starts_with(typed)) return typed.size() > 2 || typed == known;
  return !known.ends_with(typed) && !typed.ends_with(known) && editDistance(typed, known) <= (known.size() > 3 ? 2 : 1);
}

/// A similar spelling is not enough for a suggestion, since one word can turn an option into its opposite. So the known
/// option must have each word that was typed, and must add no word that negates.
bool mayMean(std::string_view typed, std::string_view known) {
  const std::vector<std::string> typedWords = wordsOf(typed);
  const std::vector<std::string> knownWords = wordsOf(known);
  if (join(typedWords, "") == join(knownWords, "")) return true;
  const auto isKnown = [&](const std::string& word) {
    return std::ranges::any_of(knownWords, [&](const std::string& other) { return isSameWord(word, other); });
  };
  const auto addsNegation = [&](const std::string& word) {
    return (word == "no" || word == "disable" || word == "unsafe") &&
           std::ranges::none_of(typedWords, [&](const std::string& other) { return isSameWord(other, word); });
  };
  return std::ranges::all_of(typedWords, isKnown) && std::ranges::none_of(knownWords, addsNegation);
}

/// The option that was probably meant, or nothing.
std::string_view meantBy(const std::string& word, BuildStep step) {
  std::vector<std::string_view> candidates = fixedOptions(step);
  std::erase_if(candidates, [&](std::string_view known) { return !mayMean(word, known); });
  return word.size() > 3 ? nearestName(word, candidates) : std::string_view();
}

/// Only another driver knows all its options. It gets any that is no misspelling, and the word after one as its value.
bool isLeftToDriver(const std::string& word, bool followsVendorOption, BuildStep step, Devices devices) {
  return step != BuildStep::Link && std::ranges::all_of(devices, &DeviceFacts::isBridged) &&
         (word.starts_with('-') ? meantBy(word, step).empty() : followsVendorOption);
}

[[noreturn]] void unknownOption(const std::string& word, std::string_view text, BuildStep step) {
  Refusal refusal(Rule::BadBuildOption, codeFor(step), "'{}' is not a {} option", word,
                  step == BuildStep::Link ? "linker" : "compiler");
  refusal.note("options: {}", text);
  if (!word.starts_with('-')) refusal.help("put double quotes around a path or a macro value that has spaces").raise();
  if (const std::string_view meant = meantBy(word, step); !meant.empty())
    refusal.help("did you mean {}?", meant).raise();
  refusal.help("leave it out, or pass a vendor's option only on that vendor's devices").raise();
}

/// Whether only building can tell. Drivers compile more versions of OpenCL C than they list, and Intel's compiles C++
/// without the extension.
bool isLeftToBuild(const Language& language, const DeviceFacts& device) {
  return language.isCxx ? device.isBridged : language.version <= 300;
}

}  // namespace

void checkLanguage(const Language& language, const DeviceFacts& device, BuildStep step) {
  if (compiles(device, language)) return;
  Refusal refusal(Rule::BadBuildOption, codeFor(step), "{} asks for a language that {} does not compile",
                  language.option, device.name);
  const std::vector<unsigned> versions = languageVersions(device);
  refusal.note("the device has OpenCL {}, and compiles OpenCL C {}", versionName(device.version),
               join(versions, ", ", versionName));
  if (!language.isCxx)
    refusal
        .help("build with -cl-std=CL{}, and test the macro of each extension that the source uses",
              versionName(versions.back()))
        .raise();
  if (device.has("cl_ext_cxx_for_opencl")) refusal.help("build with -cl-std=CLC++, which is version 1.0").raise();
  refusal.help("choose a device that lists cl_ext_cxx_for_opencl, or write the kernel in OpenCL C").raise();
}

BuildOptions sortBuildOptions(std::string_view text) {
  const std::vector<std::string> words = splitWords(text, BuildStep::Build);
  const std::vector<std::string_view> fixed = fixedOptions(BuildStep::Build);
  BuildOptions options;
  for (auto word = words.begin(); word != words.end(); ++word) {
    const bool isStandard = takesValue(*word) || std::ranges::count(fixed, *word) != 0;
    std::string& option = (isStandard ? options.standard : options.vendor).emplace_back(*word);
    if (takesValue(option) && option.size() == 2 && word + 1 != words.end()) option += *++word;
  }
  return options;
}

BuildOptions parseBuildOptions(std::string_view text, BuildStep step, Devices devices) {
  const std::vector<std::string> words = splitWords(text, step);
  const std::vector<std::string_view> fixed = fixedOptions(step);
  std::vector<std::string> options;
  std::vector<std::string> vendorOptions;
  for (auto word = words.begin(); word != words.end(); ++word) {
    if (isVendorOption(*word, devices)) {
      vendorOptions.push_back(*word);
      continue;
    }
    std::string& option = options.emplace_back(*word);
    if (step != BuildStep::Link && takesValue(option)) {
      if (option.size() == 2 && word + 1 != words.end()) option += *++word;
      if (option.size() == 2)
        Refusal(Rule::BadBuildOption, codeFor(step), "{} needs a value after it", option)
            .note("options: {}", text)
            .raise();
      continue;
    }
    // Clang's warning switches, but not -Wl, and its kin, which pass on other options.
    const bool controlsWarning =
        step != BuildStep::Link && option.starts_with("-W") && option.find(',') == std::string::npos;
    if (controlsWarning || std::ranges::count(fixed, option) != 0) continue;
    const bool followsVendorOption = !vendorOptions.empty() && vendorOptions.back() == word[-1];
    if (!isLeftToDriver(option, followsVendorOption, step, devices)) unknownOption(option, text, step);
    vendorOptions.push_back(*word);
    options.pop_back();
  }
  const Language language = languageOf(options);
  for (const DeviceFacts* device : devices) {
    if (!isLeftToBuild(language, *device)) checkLanguage(language, *device, step);
  }
  if (std::ranges::count(options, "-enable-link-options") > std::ranges::count(options, "-create-library")) {
    Refusal(Rule::BadBuildOption, codeFor(step), "-enable-link-options needs -create-library").raise();
  }
  return {std::move(options), std::move(vendorOptions)};
}

}  // namespace clarify::rules
