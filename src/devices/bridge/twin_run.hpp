#pragma once

#include "checker/shadow.hpp"
#include "devices/bridge/executable.hpp"

namespace clarify::bridge {

/// What has come of running a launch on the checked CPU device, and then on its own.
struct TwinOutcome {
  /// Null if it was not checked, or if the CPU has used copies of memory that only the driver can reach.
  std::shared_ptr<const checker::LaunchRecord> record;
  Reports findings;      ///< Those that are in no record.
  std::string obstacle;  ///< Why it could not be checked, in words that follow "since". It has then run unchecked.
  bool hasMistake = false;
  bool isUnsafe = false;  ///< It might crash or hang the device, so it has run only on the CPU.
};

/// Runs a launch on both from the same inputs, and leaves the device's results. No other command may use its memory
/// meanwhile. Throws a Refusal if the driver refuses the launch or fails in it.
TwinOutcome runOnBoth(const Launch& launch, bool comparesResults);

}  // namespace clarify::bridge
