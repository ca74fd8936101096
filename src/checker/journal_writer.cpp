#include "checker/journal_writer.hpp"

#include <thread>

namespace clarify::checker {
namespace {

constexpr size_t kSettledWordBytes = JournalBlock::kBytes / kWordBits;

/// Where the bits do not suffice, epochs wrap around, which can only cause a false notice. Groups may share a number.
StampLayout layoutFor(const LaunchBlock& launch, bool hasGlobalBarriers) {
  constexpr int kFewestEpochBits = 6;
  const int itemBits = std::bit_width(volumeOf(launch.groupSize));
  const int groupBits = std::bit_width(launch.groupCount[0] * launch.groupCount[1] * launch.groupCount[2]);
  const int spareBits = static_cast<int>(StampLayout::kIdentityBits) - itemBits - groupBits;
  return StampLayout(itemBits, hasGlobalBarriers ? std::max(spareBits, kFewestEpochBits) : 0);
}

class BlockLock {
 public:
  explicit BlockLock(JournalBlock& block) : block_(block) {
    constexpr unsigned kSpins = 256;
    for (unsigned tries = 1; block.isLocked.exchange(true, std::memory_order_acquire);) {
      while (block.isLocked.load(std::memory_order_relaxed)) {
        if (++tries % kSpins == 0) std::this_thread::yield();
      }
    }
  }
  BlockLock(const BlockLock&) = delete;
  BlockLock& operator=(const BlockLock&) = delete;
  ~BlockLock() { block_.isLocked.store(false, std::memory_order_release); }

 private:
  JournalBlock& block_;
};

template <class Part>
Part* behind(JournalBlock& block, uint32_t offset) {
  return offset == 0 ? nullptr : reinterpret_cast<Part*>(reinterpret_cast<std::byte*>(&block) + offset);
}

/// A bit for each word from `first` up to `end`, which lies after it.
uint64_t wordsBetween(size_t first, size_t end) { return ~uint64_t{0} >> (kWordBits - (end - first)) << first; }

/// Whether every stamp of the bytes stands for many groups.
bool isSharedByGroups(const StampSheet& sheet, Range bytes, const StampLayout& layout) {
  const uint32_t wanted = layout.groupMask | StampLayout::kParts;
  const auto isShared = [&](uint32_t stamp) { return (stamp & wanted) == wanted; };
  return std::all_of(sheet.others + (bytes.begin >> sheet.granules.shift),
                     sheet.others + sheet.granules.countIn(bytes.end), isShared);
}

}  // namespace

JournalWriter::JournalWriter(Journal& journal, const LaunchBlock& launch, bool hasGlobalBarriers)
    : journal_(journal),
      arena_(journal.addArena()),
      layout_(layoutFor(launch, hasGlobalBarriers)),
      checksUnwritten_(journal.options().checks.has(Check::Uninitialised)) {}

template <AccessMode kMode>
Noticed JournalWriter::record(JournalArea& area, const LaneRun& run) {
  const Range range = run.range();
  Noticed noticed;
  if (!(isWrite(kMode) ? area.followsWrites : area.followsReads)) {
    noticed.readsUnwritten = !isWrite(kMode) && checksUnwritten_ && area.shadow->unwritten.intersects(range);
    return noticed;
  }
  for (size_t at = range.begin, end = 0; at < range.end; at = end) {
    const size_t origin = at - at % JournalBlock::kBytes;
    end = std::min(origin + JournalBlock::kBytes, range.end);
    const Range bytes{at - origin, end - origin};
    JournalBlock& block = journal_.blockAt(area, at, arena_);
    std::atomic<uint64_t>& settled = block.settledWords[isWrite(kMode)];
    const uint64_t words =
        wordsBetween(bytes.begin / kSettledWordBytes, (bytes.end + kSettledWordBytes - 1) / kSettledWordBytes);
    // An atomic update that skips the lock must still come after the thread that settled the word has saved its bytes.
    if (kMode != AccessMode::Write && (settled.load(std::memory_order_acquire) & words) == words) continue;

    const BlockLock lock(block);
    if (isWrite(kMode) && area.savedAt != 0 && !std::exchange(block.isSaved, true)) {
      std::memcpy(behind<std::byte>(block, area.savedAt), area.shadow->base + origin,
                  std::min(JournalBlock::kBytes, area.shadow->size - origin));
    }
    uint64_t unwritten = 0;
    forEachWord(bytes, [&](size_t index, uint64_t mask) {
      unwritten |= block.unwritten[index] & mask;
      if (isWrite(kMode) && area.expectsSingleWrites && (block.written[index] & mask) != 0) arena_.hasRewritten = true;
      (isWrite(kMode) ? block.written : block.read)[index] |= mask;
      if (isWrite(kMode)) block.unwritten[index] &= ~mask;
    });
    noticed.readsUnwritten |= kMode != AccessMode::Write && checksUnwritten_ && unwritten != 0;
    const StampSheet sheet{behind<uint32_t>(block, area.writersAt), behind<uint32_t>(block, area.othersAt), origin,
                           area.granules};
    if (sheet.writers) stampRun<kMode>(layout_, sheet, run, {at, end}, noticed);
    const bool maySettle = (kMode == AccessMode::Read || kMode == AccessMode::AtomicWrite) && unwritten == 0 &&
                           (bytes.begin | bytes.end) % kSettledWordBytes == 0;
    if (maySettle && (sheet.writers ? isSharedByGroups(sheet, bytes, layout_) : !journal_.options().isInOrder))
      settled.store(settled.load(std::memory_order_relaxed) | words, std::memory_order_release);
  }
  return noticed;
}

template Noticed JournalWriter::record<AccessMode::Read>(JournalArea&, const LaneRun&);
template Noticed JournalWriter::record<AccessMode::Write>(JournalArea&, const LaneRun&);
template Noticed JournalWriter::record<AccessMode::AtomicRead>(JournalArea&, const LaneRun&);
template Noticed JournalWriter::record<AccessMode::AtomicWrite>(JournalArea&, const LaneRun&);

Noticed JournalWriter::record(JournalArea& area, const LaneRun& run, AccessMode mode) {
  return withMode(mode, [&]<AccessMode kMode>() { return record<kMode>(area, run); });
}

bool JournalWriter::isUnwritten(JournalArea& area, size_t byte) {
  if (!area.followsReads) return area.shadow->unwritten.intersects({byte, byte + 1});
  JournalBlock& block = journal_.blockAt(area, byte, arena_);
  const BlockLock lock(block);
  return (block.unwritten[byte % JournalBlock::kBytes / kWordBits] >> byte % kWordBits & 1) != 0;
}

void JournalWriter::markUnwritten(JournalArea& area, size_t byte) {
  if (!checksUnwritten_) return;
  JournalBlock& block = journal_.blockAt(area, byte, arena_);
  const BlockLock lock(block);
  block.unwritten[byte % JournalBlock::kBytes / kWordBits] |= uint64_t{1} << byte % kWordBits;
  arena_.hasPoisoned.store(true, std::memory_order_relaxed);
}

}  // namespace clarify::checker
