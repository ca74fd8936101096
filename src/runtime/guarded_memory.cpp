#include "runtime/guarded_memory.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <memory>
#include <span>

#include "support/digest.hpp"
#include "support/system_copy.hpp"

namespace clarify {
namespace {

iovec vectorOf(size_t address, size_t bytes) { return {reinterpret_cast<void*>(address), bytes}; }

size_t pageSize() {
  static const size_t kSize = sysconf(_SC_PAGESIZE);
  return kSize;
}

bool areReadable(size_t first, size_t second) {
  std::array<char, 2> bytes{};
  const std::array from = {vectorOf(first, 1), vectorOf(second, 1)};
  return systemCopy(std::array{iovec{bytes.data(), bytes.size()}}, from) == bytes.size();
}

/// Walks ranges as if they lay end to end.
class Cursor {
 public:
  explicit Cursor(const Ranges& ranges) : left_(ranges) {}

  bool isAtEnd() const { return left_.empty(); }

  /// As much of what comes next as one system call can take.
  std::vector<iovec> peek(size_t mostBytes) const {
    std::vector<iovec> pieces;
    for (size_t i = 0; i < std::min<size_t>(left_.size(), IOV_MAX) && mostBytes != 0; ++i) {
      const size_t begin = left_[i].begin + (i == 0 ? done_ : 0);
      pieces.push_back(vectorOf(begin, std::min(left_[i].end - begin, mostBytes)));
      mostBytes -= pieces.back().iov_len;
    }
    return pieces;
  }

  void advance(size_t bytes) {
    for (done_ += bytes; !left_.empty() && done_ >= left_.front().size(); left_ = left_.subspan(1))
      done_ -= left_.front().size();
  }

 private:
  std::span<const Range> left_;
  size_t done_ = 0;  ///< Of the first range that is left.
};

}  // namespace

std::optional<size_t> firstUnreadable(Range range) {
  if (range.size() == 0) return std::nullopt;
  const size_t start = range.begin / pageSize() * pageSize();
  // With MS_ASYNC, msync does nothing but fail if there is a hole.
  const bool hasHole =
      range.end - start > 2 * pageSize() && msync(reinterpret_cast<void*>(start), range.end - start, MS_ASYNC) != 0;
  return !hasHole && areReadable(range.begin, range.end - 1) ? std::nullopt : searchUnreadable({range});
}

std::optional<size_t> searchUnreadable(const Ranges& ranges) {
  for (const Range& range : ranges) {
    for (size_t at = range.begin; at < range.end; at = (at / pageSize() + 1) * pageSize()) {
      if (!areReadable(at, at)) return at;
    }
  }
  return std::nullopt;
}

bool copyGuarded(const Ranges& to, const Ranges& from) {
  constexpr size_t kMostAtOnce = size_t{1} << 30;
  for (Cursor target(to), source(from); !target.isAtEnd();) {
    const size_t copied = systemCopy(target.peek(kMostAtOnce), source.peek(kMostAtOnce));
    if (copied == 0) return false;
    target.advance(copied);
    source.advance(copied);
  }
  return true;
}

Ranges sampleOf(const Ranges& ranges, size_t budget) {
  constexpr size_t kPiece = 4096;
  const size_t total = totalSize(ranges);
  if (total <= budget) return ranges;
  const size_t gaps = std::max<size_t>(budget / kPiece, 2) - 1;
  const size_t stride = (total - kPiece) / gaps;
  Ranges sample;
  Cursor cursor(ranges);
  for (size_t i = 0; i <= gaps; ++i) {
    if (i != 0) cursor.advance(i < gaps ? stride : total - kPiece - (gaps - 1) * stride);
    for (const auto& [start, bytes] : cursor.peek(kPiece)) append(sample, {addressOf(start), addressOf(start) + bytes});
  }
  return sample;
}

std::string digestOf(const Ranges& ranges) {
  constexpr size_t kStaysInCache = size_t{1} << 16;
  std::string result = "none";
  const size_t capacity = std::min(totalSize(ranges), kStaysInCache);
  const auto buffer = std::make_unique_for_overwrite<char[]>(capacity);  // NOLINT(*-avoid-c-arrays)
  for (Cursor cursor(ranges); !cursor.isAtEnd();) {
    const size_t copied = systemCopy(std::array{iovec{buffer.get(), capacity}}, cursor.peek(capacity));
    if (copied == 0) return {};
    result = digest({result, {buffer.get(), copied}});
    cursor.advance(copied);
  }
  return result;
}

}  // namespace clarify
