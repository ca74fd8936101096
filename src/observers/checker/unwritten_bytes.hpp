#pragma once

#include <unordered_set>

#include "observers/checker/accesses.hpp"

// Keeping Shadow::unwritten for all commands but checked launches. The caller holds shadowMutex.

namespace clarify::checker {

/// Whether the command maps for reading only what nothing has written. A program does so in order to fill it.
bool mapsFreshBytes(const Operation& operation, const Accesses& possible);

/// Reports a command that gives the host bytes that nothing wrote. Call it before `recordWrites`.
void checkReadBack(const Operation& operation, const Accesses& possible, Reports& reports);

/// A launch that only turns an SVM allocation's unwritten bytes into others does no harm until something reads them.
/// So its finding, which is the first of the reports, is held back until then.
void holdFindingsOnScratchSvm(const LaunchRecord& launch, Reports& reports);
void releaseHeldFindings(const FinishedCommand& command, const Accesses& possible, Reports& reports);

void recordWrites(const FinishedCommand& command, const Accesses& possible);

void markWritten(Shadow& shadow, const Ranges& ranges);

/// The device USM that may have unwritten bytes. A launch that runs without checks may write all of it, if it may
/// follow any pointer. Only `noteFinished` needs shadowMutex.
class UnwrittenUsm {
 public:
  /// Other memory is ignored.
  void add(const std::shared_ptr<Shadow>& shadow);
  void remove(const std::shared_ptr<Shadow>& shadow) { shadows_.erase(shadow); }
  void noteFinished(const FinishedCommand& command, const Accesses& possible);

 private:
  std::unordered_set<std::shared_ptr<Shadow>> shadows_;
};

/// On a device with a memory of its own, libraries such as OpenCV imitate a map: they read a fresh buffer, fill in
/// their copy and write that back. So the report of such a read waits until it is clear that no such write follows.
class FreshReads {
 public:
  /// For a finished command. It may take the report of that command out of `found`, and add earlier ones.
  void sift(const Operation& operation, const Accesses& possible, Reports& found);
  /// Gives the reports that wait on that memory, or without one all of them.
  Reports release(const Shadow* shadow = nullptr);

 private:
  std::vector<std::pair<const Shadow*, Report>> held_;
};

}  // namespace clarify::checker
