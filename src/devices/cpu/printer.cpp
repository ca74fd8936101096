#include "devices/cpu/printer.hpp"

#include <cstdio>
#include <mutex>

#include "devices/cpu/printf_format.hpp"
#include "support/signals.hpp"

namespace clarify::cpu {

int Printer::print(void* sink, const char* format, const PrintArgument* arguments, uint32_t count,
                   const std::byte* values) {
  const std::optional<std::string> text = formatPrintf(format, {arguments, count}, values);
  Printer& printer = *static_cast<Printer*>(sink);
  if (text && format == kAssertionFormat) {
    if (printer.failedAssertions_++ == 0) printer.firstAssertion_ = *text;
    return 0;
  }
  printer.hasPrinted_ = true;
  if (!text) return -1;
  if (printer.held_) {
    static std::mutex mutex;
    const std::lock_guard lock(mutex);
    *printer.held_ += *text;
    return 0;
  }
  const WriteSignalGuard guard({SIGXFSZ});
  const bool isWritten = std::fwrite(text->data(), 1, text->size(), stdout) == text->size();
  if (!isWritten || std::ferror(stdout)) guard.discardRaised();
  return isWritten ? 0 : -1;
}

void Printer::flush() const {
  if (!hasPrinted_) return;
  const WriteSignalGuard guard({SIGXFSZ});
  if (std::fflush(stdout) != 0) guard.discardRaised();
}

std::optional<Refusal> Printer::failedAssertion(const std::string& kernel) const {
  if (failedAssertions_ == 0) return std::nullopt;
  std::vector<std::string> parts = split(firstAssertion_, '\x1f');
  parts.resize(3);
  Refusal refusal(Rule::AssertionFailed, CL_OUT_OF_RESOURCES, "kernel '{}' fails the assertion `{}`", kernel, parts[0]);
  refusal.note("at {}, in work-item {}", parts[1], parts[2]);
  if (failedAssertions_ > 1) refusal.note("assertions fail {} times in the launch", failedAssertions_.load());
  return refusal;
}

}  // namespace clarify::cpu
