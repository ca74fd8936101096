#pragma once

#include <map>

#include "devices/bridge/guarded_kernel.hpp"
#include "support/lazy.hpp"
#include "toolchain/toolchain.hpp"

namespace clarify::bridge {

/// What the checks know of one kernel on one device of another driver. Any thread may call it.
class KernelChecks {
 public:
  /// Counts a launch, and says whether it is among the first few of its shape: its sizes, and those of its memory.
  bool isAmongFirst(const Launch& launch);
  /// Whether a launch of this shape has done on the CPU what might harm the device.
  bool isUnsafe(const Launch& launch);
  void noteUnsafe(const Launch& launch);

  /// Whether the driver takes launches with these groups. Empty until one has been tried.
  std::optional<bool> isAccepted(const Launch& launch);
  void noteAccepted(const Launch& launch, bool isAccepted);

  /// Guarded code for a launch, or why there is none.
  struct Guards {
    std::unique_ptr<GuardedKernel> kernel;
    std::string obstacle;
  };
  const Guards& guardsFor(const Launch& launch, Session& session, const toolchain::Toolchain& toolchain,
                          uint32_t computeCapability);

  /// True the first time that it is called with this text.
  bool isNews(const std::string& text);

  std::atomic<bool> hasMistake = false;  ///< A finding explains any difference in its results.

 private:
  using Shape = std::vector<size_t>;
  using Groups = std::pair<std::optional<Size3>, size_t>;
  static Shape shapeOf(const Launch& launch);
  static Groups groupsOf(const Launch& launch);

  std::mutex mutex_;
  std::map<Shape, uint64_t> launchesLeft_;
  std::set<Shape> unsafe_;
  std::map<Groups, bool> acceptance_;
  std::map<std::array<uint32_t, 3>, Lazy<Guards>> guards_;  ///< By the size of the group, or zeros for any.
  std::set<std::string> told_;
};

}  // namespace clarify::bridge
