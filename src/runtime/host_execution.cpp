#include "runtime/host_execution.hpp"

#include <bit>
#include <cstring>

#include "runtime/memory.hpp"
#include "support/range_claims.hpp"

namespace clarify {
namespace {

template <class Visit>
void forEachRow(const Size3& region, Visit visit) {
  for (size_t slice = 0; slice < region[2]; ++slice) {
    for (size_t row = 0; row < region[1]; ++row) {
      visit([&](const Box& box) { return box.offset + slice * box.slicePitch + row * box.rowPitch; });
    }
  }
}

void fillRow(std::byte* row, size_t bytes, const std::string& pattern) {
  if (pattern.find_first_not_of(pattern.front()) == std::string::npos) {
    std::memset(row, pattern.front(), bytes);
    return;
  }
  // Doubling up to a block that stays in the cache, and repeating that.
  constexpr size_t kBlock = 16384;
  size_t done = std::min(pattern.size(), bytes);
  std::memcpy(row, pattern.data(), done);
  while (done < bytes) {
    const size_t count = std::min({done, bytes - done, kBlock});
    std::memcpy(row + done, row, count);
    done += count;
  }
}

/// Shares a large range of bytes among the threads. One core cannot keep the memory busy, and a page should be touched
/// first by the thread whose part of a launch it is likely to be. Pieces are long, since those are copied fastest.
template <class Visit>
void forEachPiece(size_t bytes, Executor& executor, Visit visit) {
  constexpr size_t kPage = 4096;
  constexpr size_t kShortestPiece = size_t{1} << 19;
  const auto seats = static_cast<unsigned>(std::min<size_t>(bytes / kShortestPiece, executor.size()));
  if (seats <= 1) return visit(0, bytes);
  RangeClaims claims(divideRoundingUp(bytes, kPage), seats, seats, /*shortest=*/bytes / kPage);
  executor.runShared(seats - 1, [&](unsigned seat) {
    RangeClaims::Taker taker(claims, seat);
    for (auto pages = taker.next(); pages.size() != 0; pages = taker.next())
      visit(pages.begin * kPage, std::min(pages.end * kPage, bytes) - pages.begin * kPage);
  });
}

/// For a copy with a side in the memory of another driver's device. Between two such sides the bytes pass the host.
void copyInDrivers(const Copy& copy) {
  const bool hasTwoDrivers = copy.to.needsDriver() && copy.from.needsDriver();
  std::vector<std::byte> between(hasTwoDrivers ? copy.region[0] : 0);
  forEachRow(copy.region, [&](auto offsetIn) {
    std::byte* to = copy.to.start + offsetIn(copy.to.box);
    const std::byte* from = copy.from.start + offsetIn(copy.from.box);
    if (copy.from.needsDriver())
      copy.from.allocation->inDriver->copy(hasTwoDrivers ? between.data() : to, from, copy.region[0]);
    if (copy.to.needsDriver())
      copy.to.allocation->inDriver->copy(to, hasTwoDrivers ? between.data() : from, copy.region[0]);
  });
}

void run(const Copy& copy, Executor& executor) {
  const auto& [to, from, region] = copy;
  if (region[0] != 0 && (to.needsDriver() || from.needsDriver())) return copyInDrivers(copy);
  const auto address = [](const Location& side) { return reinterpret_cast<uintptr_t>(side.start) + side.box.offset; };
  const bool overlap = std::max(address(to), address(from)) - std::min(address(to), address(from)) < region[0];
  if (region[1] * region[2] != 1 || overlap) return copyBox(to.start, to.box, from.start, from.box, region);
  copyBytes(to.start + to.box.offset, from.start + from.box.offset, region[0], executor);
}

/// The size of a pattern is a power of two, except for a pixel's, so it divides a page.
void run(const Fill& fill, Executor& executor) {
  forEachRow(fill.region, [&](auto offsetIn) {
    std::byte* row = fill.to.start + offsetIn(fill.to.box);
    if (!std::has_single_bit(fill.pattern.size())) return fillRow(row, fill.region[0], fill.pattern);
    forEachPiece(fill.region[0], executor, [&](size_t at, size_t bytes) { fillRow(row + at, bytes, fill.pattern); });
  });
}

}  // namespace

void copyBox(void* to, const Box& toBox, const void* from, const Box& fromBox, const Size3& region) {
  forEachRow(region, [&](auto offsetIn) {
    // A buffer that uses a host pointer may be read into that very pointer.
    std::memmove(static_cast<std::byte*>(to) + offsetIn(toBox), static_cast<const std::byte*>(from) + offsetIn(fromBox),
                 region[0]);
  });
}

void copyBytes(std::byte* to, const std::byte* from, size_t bytes, Executor& executor) {
  forEachPiece(bytes, executor, [&](size_t at, size_t count) { std::memcpy(to + at, from + at, count); });
}

bool isBriefOnHost(const Operation& operation) {
  constexpr size_t kBriefBytes = 32768;
  if (operation.as<Copy>() || operation.as<Fill>()) return volumeOf(operation.accesses.front().region) <= kBriefBytes;
  if (operation.as<Map>() || operation.as<Migrate>()) {
    // The contents may have to be fetched from another driver's device first.
    return std::ranges::none_of(operation.accesses, [](const MemoryAccess& access) {
      return access.root->residency() &&
             (access.mode != MemoryAccess::Mode::Overwrite || access.root->facts().isImage());
    });
  }
  return !operation.as<HostTask>();
}

void runOnHost(const Operation& operation, Executor& executor) {
  if (const auto* copy = operation.as<Copy>()) run(*copy, executor);
  if (const auto* fill = operation.as<Fill>()) run(*fill, executor);
  if (const auto* task = operation.as<HostTask>()) task->function();
}

}  // namespace clarify
