#include "report/python_frames.hpp"

#include <algorithm>
#include <array>
#include <filesystem>

#include "report/python_stack.hpp"

namespace clarify {
namespace {

/// Whose code a frame runs, from the least to the most useful in a report.
enum class Author : uint8_t { Generated, StandardLibrary, Binding, Package, User };

/// What Python and its shells call code that was typed in or given as a string. Other names in angle brackets belong
/// to frozen or generated code.
constexpr std::array<std::string_view, 10> kTypedCode = {"<string>",       "<script>", "<stdin",   "<python-input",
                                                         "<console",       "<input>",  "<doctest", "<pyshell",
                                                         "<ipython-input", "<cell"};

Author authorOf(std::string_view file) {
  const auto has = [&](std::string_view part) { return file.find(part) != std::string_view::npos; };
  if (file.starts_with('<')) {
    const bool isTyped = std::ranges::any_of(kTypedCode, [&](std::string_view name) { return file.starts_with(name); });
    return isTyped ? Author::User : Author::Generated;
  }
  if (has("-packages/pyopencl/") || has("-packages/pytools/")) return Author::Binding;
  if (has("/site-packages/") || has("/dist-packages/")) return Author::Package;
  return has("/lib/python3.") || has("/lib64/python3.") ? Author::StandardLibrary : Author::User;
}

}  // namespace

std::vector<HostFrame> currentPythonFrames() {
  std::vector<HostFrame> frames;
  size_t userFrames = 0;
  visitPythonStack([&](HostFrame frame) {
    if (frame.line == 0) return true;
    // Beyond a test lies only the script that started pytest, which would outrank a test in an installed package.
    if (!frames.empty() && frame.file.find("-packages/_pytest/") != std::string::npos) return false;
    const bool isUsers = authorOf(frame.file) == Author::User;
    if (userFrames != 0 && !isUsers) return false;
    frames.push_back(std::move(frame));
    userFrames += isUsers;
    return userFrames < kMostUserFrames;
  });
  return frames;
}

HostPlace pythonPlaceIn(const std::vector<HostFrame>& frames) {
  const auto best = std::ranges::max_element(frames, {}, [](const HostFrame& frame) { return authorOf(frame.file); });
  return {*best,
          {frames.begin(), std::min<size_t>(frames.end() - best, kMostUserFrames) + best},
          static_cast<size_t>(best - frames.begin())};
}

bool isPythonProgram() {
  static const bool kIsPython = [] {
    std::error_code ignored;
    return std::filesystem::read_symlink("/proc/self/exe", ignored).filename().native().starts_with("python");
  }();
  return kIsPython;
}

}  // namespace clarify
