#include "runtime/host_execution.hpp"

#include <atomic>
#include <cstring>

#include "runtime/memory.hpp"
#include "support/arithmetic.hpp"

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

/// One core cannot keep the memory busy. Pieces are few and long, since those are what the C library copies fastest.
size_t piecesOf(const Copy& copy) {
  constexpr size_t kShortestPiece = size_t{1} << 20;
  constexpr size_t kMostPieces = 8;
  const auto& [to, from, region] = copy;
  const auto address = [](const Location& side) { return reinterpret_cast<uintptr_t>(side.start) + side.box.offset; };
  const bool overlap = std::max(address(to), address(from)) - std::min(address(to), address(from)) < region[0];
  return region[1] * region[2] != 1 || overlap ? 1 : std::min(region[0] / kShortestPiece, kMostPieces);
}

void run(const Copy& copy, Executor& executor) {
  const size_t pieces = piecesOf(copy);
  if (pieces <= 1) return copyBox(copy.to.start, copy.to.box, copy.from.start, copy.from.box, copy.region);
  const size_t bytes = copy.region[0];
  const size_t length = roundUp(divideRoundingUp(bytes, pieces), size_t{4096});
  std::atomic<size_t> next = 0;
  executor.runShared(pieces - 1, [&] {
    for (size_t at = next.fetch_add(length); at < bytes; at = next.fetch_add(length)) {
      std::memcpy(copy.to.start + copy.to.box.offset + at, copy.from.start + copy.from.box.offset + at,
                  std::min(length, bytes - at));
    }
  });
}

void run(const Fill& fill) {
  forEachRow(fill.region,
             [&](auto offsetIn) { fillRow(fill.to.start + offsetIn(fill.to.box), fill.region[0], fill.pattern); });
}

}  // namespace

void copyBox(void* to, const Box& toBox, const void* from, const Box& fromBox, const Size3& region) {
  forEachRow(region, [&](auto offsetIn) {
    // A buffer that uses a host pointer may be read into that very pointer.
    std::memmove(static_cast<std::byte*>(to) + offsetIn(toBox), static_cast<const std::byte*>(from) + offsetIn(fromBox),
                 region[0]);
  });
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
  if (const auto* fill = operation.as<Fill>()) run(*fill);
  if (const auto* task = operation.as<HostTask>()) task->function();
}

}  // namespace clarify
