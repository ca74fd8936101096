#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace clarify {

/// A location in the application's source. If there is no debug information, `line` is 0 and `file` names a binary and
/// an offset in it.
struct HostFrame {
  std::string file;
  unsigned line = 0;
  std::string function;

  std::string text() const;
  auto operator<=>(const HostFrame&) const = default;
};

inline constexpr size_t kMostUserFrames = 3;

/// The frame that best explains an OpenCL call, which is the innermost of the user's own code.
struct HostPlace : HostFrame {
  /// From the caller of OpenCL outwards: the frames of wrappers, this one, and a few of the user's that called it.
  std::vector<HostFrame> stack;
  size_t depth = 0;  ///< The position of this frame in the stack.
  std::string test;  ///< That of pytest or GoogleTest which made the call, if any.
};

/// A return address in a form that another process can look up, also after this one has died.
struct CodeAddress {
  std::string binary;
  uint64_t address = 0;  ///< As the binary's own tables give it.
  HostFrame fallback;    ///< What the dynamic linker knows of it.
  bool isInExecutable = false;
};

/// What was captured at a call, without the frames of Clarify and of the loader.
struct StackTrace {
  std::vector<CodeAddress> native;
  std::vector<HostFrame> script;  ///< Python's frames, from the innermost outwards.

  std::optional<HostPlace> place() const;
};

/// Where the application made an OpenCL call. Capturing it only records return addresses or Python's lines. Addresses
/// are looked up in the debug information when a report needs them.
class CallSite {
 public:
  /// What a site is captured for. Each purpose has its own ration.
  enum class Purpose : uint8_t { History, Command, Wait };

  CallSite() = default;
  /// Always records the site. It takes a few microseconds, and does not wait for the application's other threads.
  static CallSite capture();
  /// Records the site, unless this is called so often that it would slow the program.
  static CallSite captureIfCheap(Purpose purpose = Purpose::History);
  /// From now on `captureIfCheap` always captures. This is for modes in which good reports matter more than speed.
  static void alwaysCapture();

  explicit operator bool() const { return trace_ != nullptr; }
  std::optional<HostPlace> place() const;
  StackTrace stackTrace() const;
  /// Equal for equal stacks.
  const void* identity() const { return trace_; }
  /// The test that pytest was running, or null. Equal names have one address.
  const std::string* test() const { return test_; }

 private:
  struct Trace;

  const Trace* trace_ = nullptr;
  const std::string* test_ = nullptr;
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
