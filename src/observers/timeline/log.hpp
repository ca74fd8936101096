#pragma once

#include <filesystem>
#include <mutex>
#include <unordered_map>

#include "observers/timeline/log_layout.hpp"
#include "report/site_cache.hpp"
#include "runtime/command.hpp"

namespace clarify::timeline {

/// Writes the files of one process. Only the parts that unfinished entries lie in stay mapped, so its memory does not
/// grow with the number of commands.
class Log {
 public:
  /// Entries are numbered from `firstNumber`, which is not zero.
  Log(const std::filesystem::path& folder, uint64_t firstNumber);

  /// A new entry of zeros. The ticket is empty once the file can grow no more.
  TimelineTicket add();
  /// The number for this call, with that subject, from where this thread is in the application.
  uint32_t labelOf(const char* call, std::string_view subject);
  uint16_t numberOf(const Device& device);

 private:
  struct Label {
    const void* site;
    const char* call;
    size_t subject;  ///< A hash of it.

    bool operator==(const Label&) const = default;
  };
  struct HashOfLabel {
    size_t operator()(const Label& label) const;
  };

  void mapNextPart();
  void stop(const char* reason);
  void addLine(const std::string& line) const;

  std::string stem_;
  uint64_t firstNumber_;
  SiteCache sites_;

  std::mutex mutex_;  ///< Guards the rest.
  bool hasStopped_ = false;
  uint64_t count_ = 0;
  std::shared_ptr<Entry> part_;
  std::unordered_map<Label, uint32_t, HashOfLabel> labels_;
  uint32_t labelCount_ = 0;
  std::unordered_map<const Device*, uint16_t> devices_;
};

}  // namespace clarify::timeline
