#pragma once

#include <span>

#include "report/report.hpp"

// Mistakes in how a program's text was handed over: a missing terminator, a wrong length, lines without their ends.

namespace clarify::rules {

/// One of the strings that clCreateProgramWithSource was given. Positions are in the joined text.
struct SourceString {
  size_t begin = 0;
  size_t end = 0;
  size_t statedLength = 0;         ///< Zero if its first NUL ended it.
  std::optional<size_t> innerNul;  ///< Where its first NUL was, if more than NULs followed that.
};
using SourceStrings = std::span<const SourceString>;

struct JoinedSource {
  /// A length of zero means that a NUL ends the string.
  void append(const char* string, size_t length);

  std::string text;
  std::vector<SourceString> strings;
};

/// If the handing over of the text, or a decimal comma in the options, explains the build log that is the refusal's
/// excerpt, this says so in the refusal.
void explainFailedBuild(Refusal& refusal, std::string_view text, SourceStrings strings, std::string_view options);
void explainMissingKernel(Refusal& refusal, std::string_view text, SourceStrings strings, std::string_view kernel);
/// A warning for a program that builds although a comment or a directive has swallowed one of its strings.
std::optional<Report> findSwallowedCode(std::string_view text, SourceStrings strings);

}  // namespace clarify::rules
