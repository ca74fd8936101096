#pragma once

#include <CL/cl.h>

#include <exception>
#include <memory>
#include <set>
#include <vector>

#include "report/call_site.hpp"
#include "report/rule.hpp"
#include "support/text.hpp"

namespace clarify {

/// What compilers call the text that a program was made from.
inline constexpr std::string_view kProgramTextName = "<source>";
using ProgramText = std::shared_ptr<const std::string>;

struct FilePlace {
  std::string file;
  unsigned line = 0;
  unsigned column = 0;
};

/// A place in a kernel's source.
struct SourcePlace {
  FilePlace shown() const { return own.line != 0 ? own : FilePlace{file, line, column}; }

  std::string file;
  unsigned line = 0;
  unsigned column = 0;
  std::string text;     ///< The whole line, if it is known.
  std::string label;    ///< What happens there.
  ProgramText program;  ///< What the line is counted in, unless that is a header or the report's `program`.
  FilePlace own;        ///< The same place in the user's own file, once that has been found.
};

/// A message to the user about one mistake. `message` must make sense on its own, `notes` give the values involved, and
/// `helps` give fixes.
struct Report {
  Rule rule;
  std::string message;
  std::string call;  ///< The entry point, if the finding belongs to one.
  cl_int code = CL_SUCCESS;
  bool isTolerated = false;  ///< Another driver accepted the call all the same.
  std::optional<HostPlace> site;
  std::string kernel;
  std::vector<SourcePlace> places;
  std::vector<std::string> notes;
  std::string excerpt;  ///< Lines that are shown as they are, such as a build log.
  std::vector<std::string> helps;
  size_t occurrences = 1;
  /// If it is not empty, reports of this rule and kernel with the same text here are repeats, wherever they show.
  std::string cause;
  ProgramText program;  ///< What the excerpt and the places mean by kProgramTextName.
  std::optional<unsigned> rank;

  bool isError() const { return infoOf(rule).severity == Severity::Error && !isTolerated; }
  bool isProbe() const { return infoOf(rule).severity == Severity::Probe; }
};

/// The exception that makes an OpenCL call fail. It needs a rule and a message, so no call can fail without an
/// explanation.
class Refusal : public std::exception {
 public:
  template <class... Arguments>
  Refusal(Rule rule, cl_int code, fmt::format_string<Arguments...> message, Arguments&&... arguments)
      : report_{
            .rule = rule, .message = clarify::format(message, std::forward<Arguments>(arguments)...), .code = code} {}

  /// Makes an existing report fail a call with another error code.
  Refusal(Report report, cl_int code) : report_(std::move(report)) { report_.code = code; }

  template <class... Arguments>
  Refusal& note(fmt::format_string<Arguments...> text, Arguments&&... arguments) {
    report_.notes.push_back(clarify::format(text, std::forward<Arguments>(arguments)...));
    return *this;
  }

  template <class... Arguments>
  Refusal& help(fmt::format_string<Arguments...> text, Arguments&&... arguments) {
    report_.helps.push_back(clarify::format(text, std::forward<Arguments>(arguments)...));
    return *this;
  }

  Refusal& excerpt(std::string text) {
    report_.excerpt = std::move(text);
    return *this;
  }

  Refusal& at(SourcePlace place) {
    report_.places.push_back(std::move(place));
    return *this;
  }

  Refusal& about(std::string program) {
    report_.program = std::make_shared<const std::string>(std::move(program));
    return *this;
  }

  [[noreturn]] void raise() const { throw *this; }

  const Report& report() const { return report_; }
  const char* what() const noexcept override { return report_.message.c_str(); }

 private:
  Report report_;
};

/// Formats the report for a terminal, ending with a line break.
std::string toText(const Report& report, bool inColour = false);
/// Formats a report that has occurred `count` times, in those tests, as one line of JSON.
std::string toReportLine(const Report& report, size_t count, const std::set<std::string>& tests = {});
/// Escapes control characters, since names and logs come from the program and could hold terminal commands.
std::string printable(std::string_view text);

}  // namespace clarify
