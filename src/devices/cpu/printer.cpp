#include "devices/cpu/printer.hpp"

#include <cstdio>

#include "devices/cpu/printf_format.hpp"
#include "support/signals.hpp"

namespace clarify::cpu {

int Printer::print(void* sink, const char* format, const PrintArgument* arguments, uint32_t count,
                   const std::byte* values) {
  const std::optional<std::string> text = formatPrintf(format, {arguments, count}, values);
  static_cast<Printer*>(sink)->hasPrinted_ = true;
  if (!text) return -1;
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

}  // namespace clarify::cpu
