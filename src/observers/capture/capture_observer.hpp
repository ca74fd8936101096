#pragma once

#include <set>

#include "observers/capture/recording.hpp"

namespace clarify::capture {

/// Captures the chosen launches of Clarify's own devices, of imitated ones and of other drivers'.
class CaptureObserver final : public Observer {
 public:
  /// Fills in the profile, and whether the device is the plain CPU.
  using DeviceDescriber = std::function<void(const DeviceFacts& device, Description& description)>;
  /// It must come after the host checker, which knows what is unwritten and drops commands that would crash.
  CaptureObserver(const Settings& settings, DeviceDescriber describeDevice);

  Reports commandEnqueued(const EnqueuedCommand& command) override;
  bool isolates(EventId id) override;
  Reports commandStarted(EventId id, const Operation& operation) override;
  bool takeOver(EventId id, const Operation& operation) override;
  void launchSuspected(const Launch& launch) override;
  Reports commandFinished(const FinishedCommand& command) override;

 private:
  /// Only the thread that starts, runs or finishes the command uses this.
  struct Candidate {
    const Operation& operation;
    const Device& device;
    uint64_t number;
    std::optional<Recording> recording;
    std::string failure;
  };

  Candidate* find(EventId id);
  bool isRecordedFromStart(const Candidate& candidate) const;
  void begin(Candidate& candidate, bool holdsShadowMutex);
  /// The first finding for whose cause there is no file yet. From now on all count as having one.
  std::optional<std::pair<Rule, std::string>> takeNewCause(const FinishedCommand& command);
  void end(Candidate& candidate, const FinishedCommand& command);

  Selection selection_;
  bool isChecked_;
  DeviceDescriber describeDevice_;
  std::mutex mutex_;
  std::map<EventId, Candidate> candidates_;
  std::set<std::string> causes_;
};

}  // namespace clarify::capture
