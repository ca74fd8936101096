#pragma once

#include "devices/bridge/executable.hpp"

namespace clarify::bridge {

/// A launch on another driver's device. It runs on the host only if the stream does not take it, which happens when a
/// repair leaves it to the CPU.
class BridgedLaunch : public PreparedLaunch {
 public:
  explicit BridgedLaunch(const Launch& launch) : launch_(launch) {}

  /// Gives it to the driver. False if the host must run it. Throws a Refusal.
  virtual bool send(const BridgedExecutable::Sender& sender) { return executable().launch(launch_, sender); }

  std::shared_ptr<const checker::LaunchRecord> run() override {
    executable().runOnCpu(launch_);
    return nullptr;
  }

 protected:
  const Launch& launch() const { return launch_; }
  BridgedExecutable& executable() const { return static_cast<BridgedExecutable&>(*launch_.executable); }

 private:
  const Launch& launch_;
};

}  // namespace clarify::bridge
