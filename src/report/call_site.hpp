#pragma once

#include <fmt/core.h>

#include <optional>
#include <string>

namespace clarify {

/// A place in the application's source. With line 0 there was no debug information, and `file` describes the code.
struct HostPlace {
  std::string file;
  unsigned line = 0;
  std::string function;

  std::string text() const;
};

/// Where the application made an OpenCL call. Capturing one records addresses; only a report pays for their names.
class CallSite {
 public:
  CallSite() = default;
  /// For a report. No lock may be held.
  static CallSite capture();
  /// For an object's history. Unknown while sites are asked for so often that capturing them would slow the program.
  static CallSite captureIfCheap();

  std::optional<HostPlace> place() const;

 private:
  struct Trace;
  explicit CallSite(const Trace* trace) : trace_(trace) {}
  static CallSite capture(bool mayWait);

  const Trace* trace_ = nullptr;
};

/// The call that made, set or released something.
struct Origin {
  const char* call = "";
  CallSite site;

  /// Such as `clCreateBuffer at main.c:12`.
  std::string text() const;
};

}  // namespace clarify

template <>
struct fmt::formatter<clarify::Origin> {
  static constexpr auto parse(format_parse_context& context) { return context.begin(); }
  static auto format(const clarify::Origin& origin, format_context& context) {
    auto out = context.out();
    for (const char character : origin.text()) *out++ = character;
    return out;
  }
};
