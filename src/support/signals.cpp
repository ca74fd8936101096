#include "support/signals.hpp"

#include <algorithm>
#include <cerrno>

namespace clarify {
namespace {

sigset_t setOf(std::initializer_list<int> numbers) {
  sigset_t set;
  sigemptyset(&set);
  for (const int number : numbers) sigaddset(&set, number);
  return set;
}

}  // namespace

WriteSignalGuard::WriteSignalGuard(std::initializer_list<int> numbers) : ours_(setOf(numbers)), blocked_(ours_) {
  // A signal that the application has blocked may be pending already, and must stay so.
  if (std::ranges::none_of(numbers, [&](int number) { return blocked_.wasBlocked(number); })) return;
  sigset_t pending;
  sigpending(&pending);
  for (const int number : numbers) {
    if (sigismember(&pending, number) == 1) sigdelset(&ours_, number);
  }
}

void WriteSignalGuard::discardRaised() const {
  const int error = errno;
  const timespec noWait{};
  if (error == EFBIG || error == EPIPE) sigtimedwait(&ours_, nullptr, &noWait);
  errno = error;
}

}  // namespace clarify
