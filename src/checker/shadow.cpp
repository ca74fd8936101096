#include "checker/shadow.hpp"

#include "support/immortal.hpp"

namespace clarify::checker {
namespace {

/// The unwritten bytes, numbered as if the accessed ones lay end to end.
Ranges packedUnwritten(const ShadowAccess& access) {
  Ranges packed;
  size_t done = 0;
  for (const Range& range : access.ranges) {
    for (const Range& gap : access.shadow->unwritten.rangesIn(range))
      packed.push_back({done + gap.begin - range.begin, done + gap.end - range.begin});
    done += range.size();
  }
  return packed;
}

}  // namespace

std::mutex& shadowMutex() {
  static const Immortal<std::mutex> mutex;
  return *mutex;
}

void propagateUnwritten(const ShadowAccess& target, const ShadowAccess* source) {
  if (!target.shadow) return;
  const Ranges gaps = source && source->shadow ? packedUnwritten(*source) : Ranges();
  ByteSet& unwritten = target.shadow->unwritten;
  auto gap = gaps.begin();
  size_t done = 0;
  for (const Range& range : target.ranges) {
    unwritten.assign(range, false);
    const size_t end = done + range.size();
    for (; gap != gaps.end() && gap->begin < end; ++gap) {
      unwritten.assign({range.begin + std::max(gap->begin, done) - done, range.begin + std::min(gap->end, end) - done},
                       true);
      if (gap->end > end) break;
    }
    done = end;
  }
}

}  // namespace clarify::checker
