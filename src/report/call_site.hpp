#pragma once

#include <fmt/core.h>

#include <optional>
#include <string>

namespace clarify {

/// A location in the application's source. If there is no debug information, `line` is 0 and `file` names a binary and
/// an offset in it.
struct HostPlace {
  std::string file;
  unsigned line = 0;
  std::string function;

  std::string text() const;
};

/// Where the application made an OpenCL call. Capturing it only records return addresses or a Python line. Addresses
/// are looked up in the debug information when a report needs them.
class CallSite {
 public:
  CallSite() = default;
  /// Always records the site. It takes a few microseconds, and does not wait for the application's other threads.
  static CallSite capture();
  /// Records the site for an object's history, unless this is called so often that it would slow the program.
  static CallSite captureIfCheap();
  /// From now on `captureIfCheap` always captures. This is for modes in which good reports matter more than speed.
  static void alwaysCapture();

  std::optional<HostPlace> place() const;

 private:
  struct Trace;
  explicit CallSite(const Trace* trace) : trace_(trace) {}

  const Trace* trace_ = nullptr;
};

/// The OpenCL call that made, set or released something, and where the application made it.
struct Origin {
  const char* call = "";
  CallSite site;

  /// Returns a text such as `clCreateBuffer at main.c:12`.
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
