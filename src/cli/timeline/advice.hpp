#pragma once

#include <unordered_set>

#include "cli/timeline/process_log.hpp"

namespace clarify::cli {

/// Something that is worth mending. It is no report, since the program is right, so it never fails a run.
struct Advice {
  const char* name;
  std::string message;
  std::string place;
  std::string help;

  std::string text() const;
};

/// Looks through the entries of all processes for time that is wasted.
class Adviser {
 public:
  void add(const ProcessLog& log, const Entry& entry);
  void endProcess(const ProcessLog& log);
  std::vector<Advice> advice() const;

 private:
  struct Waste {
    void operator+=(const Waste& other);

    Entry example{};
    uint64_t count = 0;
    uint64_t nanoseconds = 0;
    uint64_t amount = 0;  ///< Programs, bytes, or the time for which the device was in use.
  };
  struct DeviceUse {
    uint64_t firstStart = UINT64_MAX;
    uint64_t busyUntil = 0;
    std::optional<Entry> wait;  ///< The call that has left it with nothing to do.
    uint64_t excused = 0;       ///< The time since then that was not the application's own.
    /// By label. Each `amount` is the idle time that counts towards the limit.
    std::map<uint32_t, Waste> idleAfter;
  };

  void noteDeviceUse(const ProcessLog& log, const Entry& entry);

  // These are about the present process.
  std::unordered_map<uint64_t, Waste> builds_;  ///< By what was built.
  std::map<std::string, Waste*> rebuilt_;       ///< For each kernel, its latest program if that was built before.
  std::unordered_set<uint64_t> madeCode_;
  std::map<uint32_t, Waste> uploads_;  ///< By label.
  std::map<uint16_t, DeviceUse> devices_;

  std::map<Label, Waste> repeatedBuilds_;
  std::map<Label, Waste> unchangedUploads_;
  std::map<Label, Waste> idleDevices_;
};

}  // namespace clarify::cli
