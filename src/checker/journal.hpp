#pragma once

#include <deque>
#include <unordered_map>

#include "checker/granules.hpp"
#include "checker/shadow.hpp"
#include "protocol/check_abi.hpp"
#include "support/aligned_memory.hpp"
#include "support/check_set.hpp"
#include "support/executor.hpp"

namespace clarify::checker {

/// What a launch has done to 256 bytes of global memory. Its stamps and the saved bytes lie behind it.
struct alignas(16) JournalBlock {
  static constexpr size_t kBytes = 256;
  using ByteMask = std::array<uint64_t, kBytes / kWordBits>;

  std::atomic<bool> isLocked;
  bool isSaved;
  /// The words that many groups have read, and those that many have updated with atomics. Doing so again changes
  /// nothing, so it needs no lock.
  std::array<std::atomic<uint64_t>, 2> settledWords;
  ByteMask unwritten;
  ByteMask written;
  ByteMask read;
};

struct JournalPage {
  static constexpr size_t kBlocks = 64;
  static constexpr size_t kBytes = kBlocks * JournalBlock::kBytes;

  std::array<std::atomic<JournalBlock*>, kBlocks> blocks;
};

/// What the journal keeps about one buffer, image or allocation.
struct JournalArea {
  std::shared_ptr<Shadow> shadow;
  ObjectUse use;
  std::array<std::string_view, 2> names;  ///< Of a parameter that reads it, and of one that writes it.
  Granules granules;
  bool followsReads = false;  ///< Reads need a block, and not only a look at the shadow.
  bool followsWrites = false;
  bool expectsSingleWrites = false;  ///< It has no stamps, since nothing can race unless a byte is written twice.
  // Offsets from the start of a block. Zero stands for a part that is left out.
  uint32_t writersAt = 0;
  uint32_t othersAt = 0;
  uint32_t savedAt = 0;
  uint32_t blockBytes = 0;
};

/// What one pass over a launch's groups does to global memory. It has blocks only for the bytes that are accessed, so
/// its cost does not depend on the size of the buffers. The shadows do not change unless it is committed.
class Journal {
 public:
  struct Options {
    CheckSet checks;
    bool recordsReads = false;  ///< The host checker wants them even for memory that is not mapped.
    bool isInOrder = false;     ///< All groups run in order as exact code, and the RaceDetector follows global memory.
    bool isFinal = false;       ///< The pass will not be rolled back.
    /// Where the kernel writes may depend on the order of its groups, so a second pass may not cover the first.
    bool savesAllWrites = false;
    bool stampsAllWrites = false;  ///< Also those of memory that the kernel does not read.
  };

  /// The memory that one thread takes its blocks from.
  struct Arena {
    std::vector<AlignedMemory> chunks;
    std::span<std::byte> free;
    std::vector<std::pair<JournalArea*, size_t>> pages;  ///< Those that this thread has added.
    std::atomic<bool> hasPoisoned = false;               ///< It has made written bytes unwritten.
    bool hasRewritten = false;  ///< It has written bytes again that were expected to be written once.
  };

  explicit Journal(const Options& options) : options_(options) {}
  Journal(const Journal&) = delete;
  Journal& operator=(const Journal&) = delete;
  ~Journal();

  const Options& options() const { return options_; }

  /// Adds to what the launch may do to the memory. All that comes before the first call of `areaOf`.
  void declare(const std::shared_ptr<Shadow>& shadow, const ObjectUse& use, std::string_view name);
  /// Memory that was not declared may be read and written in any way. Any thread may call these two.
  JournalArea& areaOf(const std::shared_ptr<Shadow>& shadow);
  Arena& addArena();

  [[gnu::always_inline]] JournalBlock& blockAt(JournalArea& area, size_t byte, Arena& arena) {
    JournalPage* page = area.shadow->pages[byte / JournalPage::kBytes].load(std::memory_order_acquire);
    JournalBlock* block =
        page ? page->blocks[byte / JournalBlock::kBytes % JournalPage::kBlocks].load(std::memory_order_acquire)
             : nullptr;
    return block ? *block : addBlock(area, byte, arena);
  }

  /// Whether the pass must be repeated with `stampsAllWrites`.
  bool lacksStamps() const { return std::ranges::any_of(arenas_, &Arena::hasRewritten); }
  uint64_t bytesOnOneThread() const;
  /// Puts the saved bytes back.
  void rollBack(Executor& threads, unsigned helpers);
  /// Updates the shadows, and adds the accesses to the record. Throws std::bad_alloc if the journal is incomplete.
  void commit(Executor& threads, unsigned helpers, LaunchRecord& record);

 private:
  struct Slice;

  void layOut(JournalArea& area) const;
  JournalBlock& addBlock(JournalArea& area, size_t byte, Arena& arena);
  std::vector<Slice> slices();

  const Options options_;
  std::mutex mutex_;
  std::deque<JournalArea> areas_;
  std::unordered_map<const Shadow*, JournalArea*> byShadow_;
  std::deque<Arena> arenas_;
  std::atomic<bool> isIncomplete_ = false;
};

/// Grows as long as launches reach memory that they have not used before.
uint64_t journalGrowth();
/// Frees the memory that journals keep for later launches.
void releaseJournalMemory();

}  // namespace clarify::checker
