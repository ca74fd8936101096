#include "checker/shadow.hpp"

#include <algorithm>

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

const Inheritance* findInheritance(std::span<const Inheritance> inheritances, size_t byte) {
  const auto found = std::find_if(inheritances.rbegin(), inheritances.rend(), [&](const Inheritance& inheritance) {
    return byte - inheritance.bytes.begin < inheritance.bytes.size();
  });
  return found == inheritances.rend() ? nullptr : &*found;
}

void Shadow::inherit(Inheritance inheritance) {
  constexpr size_t kMostKept = 8;
  if (inheritances.size() == kMostKept) inheritances.erase(inheritances.begin());
  inheritances.push_back(std::move(inheritance));
}

std::mutex& shadowMutex() {
  static const Immortal<std::mutex> mutex;
  return *mutex;
}

void propagateUnwritten(const ShadowAccess& target, const ShadowAccess& source, const std::string& command) {
  const Ranges gaps = packedUnwritten(source);
  if (!gaps.empty()) {
    const Range from = boundsOf(source.ranges);
    const Inheritance* earlier =
        findInheritance(source.shadow->inheritances, source.shadow->unwritten.rangesIn(from).front().begin);
    target.shadow->inherit({boundsOf(target.ranges), earlier ? earlier->origin : "the source of " + command, command});
  }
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
