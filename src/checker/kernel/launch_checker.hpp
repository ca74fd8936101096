#pragma once

#include "checker/kernel/race_detector.hpp"

namespace clarify::checker {

/// Answers the hooks of checked code during one launch. The groups run in order, and one thread at a time calls it.
class LaunchChecker {
 public:
  /// `recordsTouches` asks for the bytes that the kernel uses, which costs time.
  LaunchChecker(Scene scene, bool recordsTouches);
  LaunchChecker(const LaunchChecker&) = delete;
  LaunchChecker& operator=(const LaunchChecker&) = delete;

  const CheckHooks* hooks() const { return &hooks_; }
  Findings& findings() { return findings_; }

  void beginGroup(uint64_t group);
  void endGroup() { races_.endGroup(); }
  void finish(Effects& effects);

 private:
  struct Tracked : KernelObject {
    bool mayRace = false;
    bool isShadowedByOffset = false;                ///< Its allocation is a stand-in without an address.
    std::array<std::optional<ByteSet>, 2> touched;  ///< Read, and written.
  };
  /// One side of an access.
  struct Target {
    uint32_t item;
    uint32_t site;
    uint32_t object;
    int64_t offset;
    std::byte* address;
    uint64_t bytes;
  };

  void addObjects();
  void chooseTracking(bool recordsTouches);
  // The rare paths take copies, so that the common one keeps the target in registers.
  Access describe(Target target, bool writes) const;
  bool isInside(const Target& target, bool writes) const;
  void reportRefused(Target target, bool writes);
  /// Gives the bytes within the allocation.
  template <bool kWrites>
  Range follow(const Target& target, bool isAtomic, bool keepsValue);

  uint32_t read(const Target& target, const CheckSite& site);
  void write(const Target& target, const CheckSite& site, uint64_t bits, uint32_t unwritten);
  void copyPiece(const Target& to, uint8_t* toShadow, const Target* from, const uint8_t* fromShadow);

  static std::remove_pointer_t<decltype(CheckHooks::access)> onAccess;
  static std::remove_pointer_t<decltype(CheckHooks::copy)> onCopy;
  static std::remove_pointer_t<decltype(CheckHooks::locate)> onLocate;
  static std::remove_pointer_t<decltype(CheckHooks::notify)> onNotify;

  std::lock_guard<std::mutex> lock_{allocationsMutex()};
  Scene scene_;
  Findings findings_{scene_};
  RaceDetector races_{scene_, findings_};
  std::shared_ptr<Allocation> local_;
  /// The kernel's parameters and variables, shared virtual memory, all local memory, anything else, and nothing.
  std::vector<Tracked> objects_;
  std::vector<CheckedObject> table_;
  std::map<uintptr_t, uint32_t> byAddress_;
  std::vector<std::optional<Access>> unwrittenReads_;  ///< The first of each site.
  CheckHooks hooks_{};
};

}  // namespace clarify::checker
