#include "report/publish.hpp"

#include <unistd.h>

#include <cstdlib>
#include <map>
#include <mutex>

#include "support/file.hpp"
#include "support/immortal.hpp"

namespace clarify {
namespace {

class Journal {
 public:
  static Journal& instance() {
    static const Immortal<Journal> journal;
    return *journal;
  }

  void add(const Report& report) {
    const std::lock_guard lock(mutex_);
    if (seen_.empty()) std::atexit([] { instance().printRepeats(); });
    // A program that fails in ever new ways must not fill its memory with our records.
    if (seen_.size() == kMostRemembered) forget();
    const auto [entry, isNew] = seen_.try_emplace(toText(report), 0);
    if (isNew) writeAll(STDERR_FILENO, entry->first);
    entry->second += isNew ? 0 : 1;
  }

 private:
  static constexpr size_t kMostRemembered = 4096;

  void printRepeats() {
    const std::lock_guard lock(mutex_);
    writeRepeats();
  }

  void writeRepeats() {
    for (auto& [text, repeats] : seen_) {
      if (repeats == 0) continue;
      writeAll(STDERR_FILENO,
               format("{}\n  note: this happened {} times in all\n", text.substr(0, text.find('\n')), repeats + 1));
      repeats = 0;
    }
  }

  void forget() {
    writeRepeats();
    seen_.clear();
  }

  std::mutex mutex_;
  std::map<std::string, size_t> seen_;
};

}  // namespace

void publish(const Report& report) {
  if (infoOf(report.rule).severity != Severity::Probe) Journal::instance().add(report);
}

}  // namespace clarify
