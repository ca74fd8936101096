#pragma once

#include "checker/race_detector.hpp"

namespace clarify::checker {

/// Answers the hooks of checked code during one launch. The groups run in order, and one thread at a time calls it.
class LaunchChecker {
 public:
  /// `recordsAccesses` asks for a record of the bytes that the kernel reads and writes, which costs time.
  LaunchChecker(LaunchContext context, bool recordsAccesses);
  LaunchChecker(const LaunchChecker&) = delete;
  LaunchChecker& operator=(const LaunchChecker&) = delete;

  const CheckHooks* hooks() const { return &hooks_; }
  Findings& findings() { return findings_; }

  void beginGroup(uint64_t group);
  void endGroup() { races_.endGroup(); }
  void finish(LaunchRecord& record);

 private:
  struct TrackedObject : KernelObject {
    bool mayRace = false;
    bool isShadowedByOffset = false;                 ///< Its shadow has no address, so offsets index it.
    std::array<std::optional<ByteSet>, 2> accessed;  ///< The bytes read, and the bytes written.
  };
  /// The bytes of an access, or of one side of a copy, as checked code names them.
  struct Target {
    uint32_t item;
    uint32_t site;
    uint32_t object;
    int64_t offset;
    std::byte* address;
    uint64_t bytes;
  };

  void addObjects();
  void chooseTracking(bool recordsAccesses);
  // The rare paths take copies, so that the common one keeps the target in registers.
  KernelAccess describe(Target target, bool writes) const;
  bool isInside(const Target& target, bool writes) const;
  void reportRefused(Target target, bool writes);
  /// Records the access and looks for a race. Gives its bytes within the shadow.
  template <bool kWrites>
  Range follow(const Target& target, bool isAtomic, bool keepsValue);

  uint32_t read(const Target& target, const CheckSite& site);
  void write(const Target& target, const CheckSite& site, uint64_t bits, uint32_t unwritten);
  void copyPiece(const Target& to, uint8_t* toShadow, const Target* from, const uint8_t* fromShadow);

  static std::remove_pointer_t<decltype(CheckHooks::access)> onAccess;
  static std::remove_pointer_t<decltype(CheckHooks::copy)> onCopy;
  static std::remove_pointer_t<decltype(CheckHooks::locate)> onLocate;
  static std::remove_pointer_t<decltype(CheckHooks::notify)> onNotify;

  std::lock_guard<std::mutex> lock_{shadowMutex()};
  LaunchContext context_;
  Findings findings_{context_};
  RaceDetector races_{context_, findings_};
  std::shared_ptr<Shadow> local_;
  /// The kernel's parameters and variables, shared virtual memory, all local memory, anything else, and nothing.
  std::vector<TrackedObject> objects_;
  std::vector<CheckedObject> table_;
  std::map<uintptr_t, uint32_t> byAddress_;
  std::vector<std::optional<KernelAccess>> unwrittenReads_;  ///< For each site, its first read of unwritten bytes.
  CheckHooks hooks_{};
};

}  // namespace clarify::checker
