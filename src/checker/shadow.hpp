#pragma once

#include <atomic>
#include <memory>
#include <mutex>

#include "checker/byte_set.hpp"
#include "report/report.hpp"

namespace clarify::checker {

struct JournalPage;
struct MemoryHistory;

/// Says that some bytes count as unwritten because an uninitialised value was copied there.
struct Inheritance {
  Range bytes;          ///< From the first to the last of them.
  std::string origin;   ///< Such as `global argument 'keys' of kernel 'sort'`.
  std::string carrier;  ///< The kernel or the command that copied it.
};

/// The latest that covers the byte, or null.
const Inheritance* findInheritance(std::span<const Inheritance> inheritances, size_t byte);

/// Shadow memory: what the checker knows about one block of memory. Sub-buffers and images share the shadow of the
/// buffer that they lie in.
struct Shadow {
  Shadow(std::byte* base, size_t size, bool isWritten) : base(base), size(size), unwritten(size) {
    if (!isWritten) unwritten.assign({0, size}, true);
  }

  /// Only the latest few are kept.
  void inherit(Inheritance inheritance);
  bool isMapped() const { return liveMappings != 0; }

  std::byte* base;
  size_t size;
  ByteSet unwritten;
  std::vector<Inheritance> inheritances;
  bool hasReportedNumbers = false;  ///< A launch that wrote it has been reported for a NaN or an infinity.
  bool holdsGarbage = false;        ///< It has results that come from an uninitialised value which has been reported.
  bool isFilledInPart = false;  ///< A kernel has appended to it or packed a record into it, so it may well have a rest.
  /// Leads to what the running launch has done to each part of the memory. Between launches all entries are null.
  std::vector<std::atomic<JournalPage*>> pages;
  // The host checker keeps these two.
  std::shared_ptr<MemoryHistory> history;
  size_t liveMappings = 0;
};

/// Guards all shadows. A checked launch holds it throughout, so checked launches run one at a time.
std::mutex& shadowMutex();

/// The exact bytes that one command has read or written.
struct ShadowAccess {
  std::shared_ptr<Shadow> shadow;  ///< Null for the application's memory, whose ranges are addresses.
  Ranges ranges;
  bool writes = false;
  std::string parameter;  ///< The kernel's name for the memory, in a launch.
};

/// What a checked launch did.
struct LaunchRecord {
  std::vector<ShadowAccess> accesses;  ///< Left out where they cannot conflict with another command's.
  std::vector<Report> findings;
  std::vector<std::shared_ptr<Shadow>> blamed;  ///< The findings are about their unwritten bytes.
};

/// Gives the target of a copy the source's record of unwritten bytes. Both have a shadow. `command` names the copy.
void propagateUnwritten(const ShadowAccess& target, const ShadowAccess& source, const std::string& command);

}  // namespace clarify::checker
