#include "checker/journal.hpp"

#include <cstring>

#include "support/immortal.hpp"

namespace clarify::checker {
namespace {

constexpr size_t kChunkBytes = size_t{256} << 10;
constexpr size_t kPagesInSlice = 32;
/// The host checker gets at most about this many ranges of one object. Leaving some out can hide a mistake, but cannot
/// cause a false alarm.
constexpr size_t kMostRanges = size_t{1} << 16;
/// Room for a block with the finest stamps of both kinds, and the saved bytes.
constexpr size_t kLargestBlock = sizeof(JournalBlock) + 9 * JournalBlock::kBytes;

/// Fresh pages cost more than all the checking of them, so chunks are kept as long as recent launches need them.
class SpareChunks {
 public:
  static SpareChunks& instance() {
    static const Immortal<SpareChunks> spares;
    return *spares;
  }

  uint64_t taken() const { return taken_; }

  AlignedMemory take() {
    ++taken_;
    if (const std::lock_guard lock(mutex_); !chunks_.empty()) {
      AlignedMemory chunk = std::move(chunks_.back());
      chunks_.pop_back();
      fewest_ = std::min(fewest_, chunks_.size());
      return chunk;
    }
    return {kChunkBytes, kFrameAlignment};
  }

  void giveBack(std::vector<AlignedMemory>& chunks) {
    const std::lock_guard lock(mutex_);
    std::ranges::move(chunks, std::back_inserter(chunks_));
  }

  void endLaunch() {
    constexpr unsigned kLaunchesRemembered = 256;
    const std::lock_guard lock(mutex_);
    if (++launches_ % kLaunchesRemembered != 0) return;
    chunks_.erase(chunks_.begin(), chunks_.begin() + static_cast<ptrdiff_t>(std::min(fewest_, chunks_.size())));
    fewest_ = chunks_.size();
  }

  void release() {
    const std::lock_guard lock(mutex_);
    chunks_.clear();
    fewest_ = 0;
  }

 private:
  std::mutex mutex_;
  std::vector<AlignedMemory> chunks_;
  size_t fewest_ = 0;  ///< This many were never needed since the last trimming.
  unsigned launches_ = 0;
  std::atomic<uint64_t> taken_ = 0;
};

/// Gives zeros. They stay the arena's next bytes until `keep` is called.
std::byte* prepare(Journal::Arena& arena, size_t bytes, size_t zeros) {
  if (arena.free.size() < bytes)
    arena.free = {arena.chunks.emplace_back(SpareChunks::instance().take()).data(), kChunkBytes};
  std::memset(arena.free.data(), 0, zeros);
  return arena.free.data();
}

/// Enters what was prepared, unless another thread was first. Returns what the entry then holds.
template <class Part>
Part* publish(std::atomic<Part*>& entry, Part* fresh, Journal::Arena& arena, size_t bytes) {
  Part* known = nullptr;
  if (!entry.compare_exchange_strong(known, fresh, std::memory_order_acq_rel)) return known;
  arena.free = arena.free.subspan(bytes);
  return fresh;
}

void appendBytes(Ranges& ranges, const JournalBlock::ByteMask& mask, size_t first) {
  if (std::ranges::all_of(mask, [](uint64_t word) { return word == ~uint64_t{0}; }))
    return append(ranges, {first, first + JournalBlock::kBytes});
  for (size_t i = 0; i < mask.size(); ++i) {
    if (mask[i] != 0) appendRuns(ranges, mask[i], first + i * kWordBits);
  }
}

template <class Slices, class Work>
void forEachInParallel(Slices& slices, Executor& threads, unsigned helpers, Work work) {
  std::atomic<size_t> next = 0;
  threads.runShared(std::min<size_t>(helpers, slices.size() / 4), [&](unsigned /*seat*/) {
    for (size_t i = next++; i < slices.size(); i = next++) work(slices[i]);
  });
}

}  // namespace

/// Some neighbouring pages of one area.
struct Journal::Slice {
  /// `visit` gets each block and the offset of its first byte.
  template <class Visit>
  void forEachBlock(Visit visit) const {
    for (const size_t page : pages) {
      size_t first = page * JournalPage::kBytes;
      for (const std::atomic<JournalBlock*>& entry : area->shadow->pages[page].load()->blocks) {
        if (const JournalBlock* block = entry.load(std::memory_order_relaxed)) visit(*block, first);
        first += JournalBlock::kBytes;
      }
    }
  }

  JournalArea* area;
  std::vector<size_t> pages;
  std::array<Ranges, 2> accessed;
  ptrdiff_t unwrittenChange = 0;
};

Journal::~Journal() {
  for (Arena& arena : arenas_) {
    for (const auto& [area, page] : arena.pages) area->shadow->pages[page].store(nullptr, std::memory_order_relaxed);
    SpareChunks::instance().giveBack(arena.chunks);
  }
  SpareChunks::instance().endLaunch();
}

void Journal::declare(const std::shared_ptr<Shadow>& shadow, const ObjectUse& use, std::string_view name) {
  JournalArea*& area = byShadow_[shadow.get()];
  if (!area) area = &areas_.emplace_back(JournalArea{shadow});
  area->use = {area->use.isRead || use.isRead, area->use.isWritten || use.isWritten,
               std::min(area->use.granule, use.granule)};
  if (use.isRead && area->names[0].empty()) area->names[0] = name;
  if (use.isWritten && area->names[1].empty()) area->names[1] = name;
}

JournalArea& Journal::areaOf(const std::shared_ptr<Shadow>& shadow) {
  const std::lock_guard lock(mutex_);
  if (!byShadow_.contains(shadow.get())) declare(shadow, {true, true, 1}, "");
  JournalArea& area = *byShadow_[shadow.get()];
  if (area.blockBytes == 0) layOut(area);
  return area;
}

Journal::Arena& Journal::addArena() {
  const std::lock_guard lock(mutex_);
  return arenas_.emplace_back();
}

void Journal::layOut(JournalArea& area) const {
  Shadow& shadow = *area.shadow;
  const bool isRead = area.use.isRead;
  const bool isWritten = area.use.isWritten;
  const CheckSet checks = options_.checks;
  const bool mayRace = isWritten && checks.has(Check::Races) && !options_.isInOrder;
  area.expectsSingleWrites = mayRace && !isRead && !options_.stampsAllWrites;
  const bool stamps = mayRace && !area.expectsSingleWrites;
  // A second pass writes the same bytes again, so old ones matter only if the kernel reads them.
  const bool saves = isWritten && !options_.isFinal && (isRead || options_.savesAllWrites);
  area.granules = Granules::of(shadow.size, area.use.granule);
  area.followsWrites = mayRace || saves || (isWritten && (checks.has(Check::Uninitialised) || checks.has(Check::Host)));
  area.followsReads = stamps || (isWritten && checks.has(Check::Uninitialised)) ||
                      (checks.has(Check::Host) && (options_.recordsReads || shadow.isMapped()));
  area.blockBytes = sizeof(JournalBlock);
  const auto add = [&](bool isNeeded, size_t bytes) {
    return isNeeded ? std::exchange(area.blockBytes, area.blockBytes + bytes) : 0;
  };
  const size_t stampBytes = area.granules.countIn(JournalBlock::kBytes) * sizeof(uint32_t);
  area.writersAt = add(stamps, stampBytes);
  area.othersAt = add(stamps && isRead, stampBytes);
  area.savedAt = add(saves, JournalBlock::kBytes);
  if (shadow.pages.empty() && (area.followsReads || area.followsWrites))
    shadow.pages = std::vector<std::atomic<JournalPage*>>(shadow.size / JournalPage::kBytes + 1);
}

JournalBlock& Journal::addBlock(JournalArea& area, size_t byte, Arena& arena) {
  try {
    std::atomic<JournalPage*>& pageEntry = area.shadow->pages[byte / JournalPage::kBytes];
    JournalPage* page = pageEntry.load(std::memory_order_acquire);
    if (!page) {
      if (arena.pages.size() == arena.pages.capacity()) arena.pages.reserve(2 * arena.pages.size() + 8);
      auto* fresh = reinterpret_cast<JournalPage*>(prepare(arena, sizeof(JournalPage), sizeof(JournalPage)));
      page = publish(pageEntry, fresh, arena, sizeof(JournalPage));
      if (page == fresh) arena.pages.emplace_back(&area, byte / JournalPage::kBytes);
    }
    auto* block =
        reinterpret_cast<JournalBlock*>(prepare(arena, area.blockBytes, area.savedAt ? area.savedAt : area.blockBytes));
    const size_t index = byte / JournalBlock::kBytes;
    if (const ByteSet& unwritten = area.shadow->unwritten; !unwritten.isEmpty()) {
      for (size_t i = 0; i < block->unwritten.size(); ++i)
        block->unwritten[i] = unwritten.word(index * block->unwritten.size() + i);
    }
    return *publish(page->blocks[index % JournalPage::kBlocks], block, arena, area.blockBytes);
  } catch (const std::bad_alloc&) {
    // No exception can pass through a kernel, so it runs on with a block that nothing keeps.
    isIncomplete_ = true;
    alignas(JournalBlock) thread_local std::array<std::byte, kLargestBlock> standIn;
    standIn.fill({});
    return *reinterpret_cast<JournalBlock*>(standIn.data());
  }
}

uint64_t Journal::bytesOnOneThread() const { return arenas_.front().chunks.size() * kChunkBytes; }

std::vector<Journal::Slice> Journal::slices() {
  if (isIncomplete_) throw std::bad_alloc();
  std::unordered_map<const JournalArea*, std::vector<size_t>> pagesOf;
  for (const Arena& arena : arenas_) {
    for (const auto& [area, page] : arena.pages) pagesOf[area].push_back(page);
  }
  std::vector<Slice> all;
  for (JournalArea& area : areas_) {
    std::vector<size_t>& pages = pagesOf[&area];
    std::ranges::sort(pages);
    for (size_t i = 0; i < pages.size(); ++i) {
      if (i % kPagesInSlice == 0) all.push_back({&area});
      all.back().pages.push_back(pages[i]);
    }
  }
  return all;
}

void Journal::rollBack(Executor& threads, unsigned helpers) {
  std::vector<Slice> all = slices();
  std::erase_if(all, [](const Slice& slice) { return slice.area->savedAt == 0; });
  forEachInParallel(all, threads, helpers, [](const Slice& slice) {
    Ranges written;
    slice.forEachBlock([&](const JournalBlock& block, size_t first) {
      // The other bytes of the block may belong to another command, or to the host.
      written.clear();
      appendBytes(written, block.written, 0);
      const std::byte* saved = reinterpret_cast<const std::byte*>(&block) + slice.area->savedAt;
      for (const Range& range : written)
        std::memcpy(slice.area->shadow->base + first + range.begin, saved + range.begin, range.size());
    });
  });
}

void Journal::commit(Executor& threads, unsigned helpers, LaunchRecord& record) {
  std::vector<Slice> all = slices();
  const bool hasPoisoned = std::ranges::any_of(arenas_, [](const Arena& arena) { return arena.hasPoisoned.load(); });
  for (JournalArea& area : areas_) {
    if (hasPoisoned && area.followsWrites) area.shadow->unwritten.allocate();
  }
  const size_t mostInSlice = kMostRanges / std::max<size_t>(all.size(), 1) + 1;
  forEachInParallel(all, threads, helpers, [&](Slice& slice) {
    ByteSet& unwritten = slice.area->shadow->unwritten;
    const bool mayChange = hasPoisoned || !unwritten.isEmpty();
    slice.forEachBlock([&](const JournalBlock& block, size_t first) {
      if (slice.accessed[0].size() <= mostInSlice) appendBytes(slice.accessed[0], block.read, first);
      if (slice.accessed[1].size() <= mostInSlice) appendBytes(slice.accessed[1], block.written, first);
      for (size_t i = 0; mayChange && i < block.unwritten.size(); ++i)
        slice.unwrittenChange += unwritten.replaceWord(first / kWordBits + i, block.unwritten[i]);
    });
  });
  for (auto slice = all.begin(); slice != all.end();) {
    JournalArea& area = *slice->area;
    std::array<Ranges, 2> accessed;
    for (; slice != all.end() && slice->area == &area; ++slice) {
      area.shadow->unwritten.recount(slice->unwrittenChange);
      for (const bool writes : {false, true}) {
        for (const Range& range : slice->accessed[writes]) append(accessed[writes], range);
      }
    }
    if (area.shadow->unwritten.isEmpty()) area.shadow->inheritances.clear();
    for (const bool writes : {false, true}) {
      if (!accessed[writes].empty())
        record.accesses.push_back({area.shadow, std::move(accessed[writes]), writes, std::string(area.names[writes])});
    }
  }
}

uint64_t journalGrowth() { return SpareChunks::instance().taken(); }

void releaseJournalMemory() { SpareChunks::instance().release(); }

}  // namespace clarify::checker
