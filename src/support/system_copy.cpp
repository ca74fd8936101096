#include "support/system_copy.hpp"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>

#include "support/file.hpp"
#include "support/thread_id.hpp"

namespace clarify {
namespace {

/// Takes the next bytes of some pieces, never across the end of a page.
class Pieces {
 public:
  explicit Pieces(std::span<const iovec> pieces) : left_(pieces) { advance(0); }

  char* start() const { return static_cast<char*>(left_.front().iov_base) + done_; }
  size_t size() const {
    constexpr size_t kSmallestPage = 4096;
    if (left_.empty()) return 0;
    return std::min(left_.front().iov_len - done_,
                    kSmallestPage - reinterpret_cast<uintptr_t>(start()) % kSmallestPage);
  }
  void advance(size_t bytes) {
    for (done_ += bytes; !left_.empty() && done_ == left_.front().iov_len; left_ = left_.subspan(1)) done_ = 0;
  }

 private:
  std::span<const iovec> left_;
  size_t done_ = 0;
};

size_t copyThroughPipe(Pieces to, Pieces from) {
  std::array<int, 2> ends = {-1, -1};
  const bool hasPipe = pipe2(ends.data(), O_CLOEXEC) == 0;
  const FileDescriptor out(ends[0]);
  const FileDescriptor in(ends[1]);
  size_t copied = 0;
  while (const size_t bytes = std::min(to.size(), from.size())) {
    // Without a descriptor to spare, a valid address must still not be called bad.
    if (!hasPipe) {
      std::memmove(to.start(), from.start(), bytes);
    } else if (write(in.get(), from.start(), bytes) < 0 || read(out.get(), to.start(), bytes) < 0) {
      break;
    }
    to.advance(bytes);
    from.advance(bytes);
    copied += bytes;
  }
  return copied;
}

}  // namespace

size_t systemCopy(std::span<const iovec> to, std::span<const iovec> from) {
  // The thread's id stands for the process even after the main thread has ended.
  const ssize_t copied = process_vm_readv(threadId(), to.data(), to.size(), from.data(), from.size(), 0);
  // qemu and some boards' kernels lack that call, and some containers forbid it.
  if (copied < 0 && errno != EFAULT) return copyThroughPipe(Pieces(to), Pieces(from));
  return std::max<ssize_t>(copied, 0);
}

}  // namespace clarify
