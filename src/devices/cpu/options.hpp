#pragma once

#include "debug/debug_group.hpp"
#include "host/affinity.hpp"
#include "runtime/device.hpp"
#include "support/check_set.hpp"
#include "toolchain/toolchain.hpp"

namespace clarify {

class LaunchChoice;
struct Settings;

namespace checker {
class HostChecker;
}

namespace cpu {

/// Everything that decides how a CPU device behaves. Nothing below this reads the environment.
struct Options {
  /// Makes the device's launches run with checks, and its contexts be watched by that host checker.
  void enableChecks(std::shared_ptr<checker::HostChecker> hostChecker);

  DeviceOptions device;
  DeviceFacts hostFacts;  ///< What the CPU device says of itself when it imitates nothing.
  host::Cores cores;
  unsigned threads = 1;
  std::shared_ptr<const toolchain::Toolchain> toolchain;
  bool printsRemarks = false;
  bool keepsSourceLines = false;  ///< For a profiler.
  bool triesRivals = false;       ///< Other plans are timed on the launches of kernels that keep running.
  bool compilesAhead = false;     ///< A program's other kernels are compiled while one is waited for.
  std::shared_ptr<const checker::HostChecker> checker;  ///< Null if launches run without checks.
  CheckSet checks = CheckSet::all();                    ///< Only with a checker.
  std::shared_ptr<LaunchChoice> choice;                 ///< Null if every launch is checked.
  bool needsOnlyBounds = false;            ///< Guarded code on another driver's device can do all that is asked for.
  std::optional<debug::Options> debugger;  ///< Only with checks.
  std::shared_ptr<LaunchChoice> debuggerChoice;  ///< The launches in which the debugger stops.
};

/// The options that the CLARIFY_* variables ask for, with the cores that this process may use.
Options optionsFrom(const Settings& settings);

}  // namespace cpu
}  // namespace clarify
