#pragma once

#include <array>

#include "fixture.hpp"

/// The call fails with CL_<code>, and its one report names the rule. An empty rule stands for no report.
#define REFUSED(code, rule, ...) expectRefusal(CL_##code, rule, #__VA_ARGS__, [&] { return codeOf(__VA_ARGS__); })
#define NO_EVENTS 0, nullptr, nullptr

/// Objects that the calls under test can use. A call that creates something is given `&error`.
class Refusals : public OpenClTest {
 protected:
  void expectRefusal(cl_int code, const std::string& rule, const char* text, const std::function<cl_int()>& call) {
    testing::internal::CaptureStderr();
    const cl_int actual = call();
    const std::string said = testing::internal::GetCapturedStderr();
    takeReports();
    EXPECT_EQ(actual, code) << text << '\n' << said;
    EXPECT_EQ(said.substr(0, said.find(']') + 1), rule.empty() ? "" : "error[" + rule + ']') << text << '\n' << said;
  }

  static cl_int codeOf(cl_int code) { return code; }
  cl_int codeOf(const void* made) { return made ? CL_SUCCESS : std::exchange(error, kNoCode); }

  /// A pointer to values that last until the end of the statement.
  template <class Value = size_t>
  static Value* list(std::vector<std::type_identity_t<Value>>&& values) {
    return values.data();
  }

  /// For a call that can only return null.
  static constexpr cl_int kNoCode = 1;

  cl_int error = kNoCode;
  std::array<char, 4096> host{};
  void* data = host.data();
  size_t size = 0;
  const std::array<size_t, 3> zeros{};
  const std::array<size_t, 3> ones = {1, 1, 1};
  const cl_image_format rgba{CL_RGBA, CL_UNORM_INT8};
  cl_mem buffer = newBuffer(1024);
  cl_mem image = newImage(rgba, {CL_MEM_OBJECT_IMAGE2D, 8, 8});
};

#define CL_NO_CODE kNoCode
