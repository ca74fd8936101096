#pragma once

#include <functional>

#include "checker/command_trace.hpp"
#include "checker/kernel/scene.hpp"

namespace clarify::checker {

/// Where a work-item does something.
struct Act {
  uint32_t site = 0;
  WorkItem who;
};

struct Access : Act {
  const KernelObject* object = nullptr;
  int64_t offset = 0;
  uint64_t bytes = 0;
  bool writes = false;
};

struct Race {
  Access access;
  Act other;
  bool otherWrites = false;
  bool isOtherKnown = true;
  bool passedWeakBarrier = false;  ///< One that lacks the fence for this memory.
};

/// Collects what a launch does wrong, once for each cause, and words it.
class Findings {
 public:
  explicit Findings(const Scene& scene) : scene_(scene), lineIdOfSite_(scene.tables.sites.size()) {}

  /// It hears of each new cause at once, while the work-item is still there.
  void setListener(std::function<void(const Report&)> listener) { listener_ = std::move(listener); }

  void outOfBounds(const Access& access);
  void outsideImage(const Act& act, const KernelObject& object, const ImageArgument& image, std::array<int32_t, 3> at);
  void invalidPointer(const Access& access, uintptr_t address);
  void misaligned(const Access& access);
  void readOnly(const Access& access);
  void race(const Race& race);
  void divergentBarrier(const Act& first, size_t arrived, size_t groupSize);
  /// `read` is the first one of unwritten memory at the origin, if the value comes from memory.
  void uninitialised(const Act& use, uint32_t origin, const Access* read);
  void divisionByZero(const Act& act);

  Reports take();

 private:
  struct Cause {
    Report report;
    std::optional<Access> overrun;
    int64_t lowest = INT64_MAX;
    int64_t highest = INT64_MIN;
  };
  using Key = std::tuple<Rule, uint32_t, uint32_t, const void*>;
  /// A file, a line in it, and that line's text, which tells apart the headers of linked units that share a name.
  using Line = std::tuple<std::string, uint32_t, std::string>;

  /// `describe` is called only for a new cause.
  template <class Describe>
  Cause& count(Rule rule, uint32_t site, uint32_t otherSite, const void* subject, Describe describe);
  /// Sites have the same id if they are on the same line of the same file.
  uint32_t lineIdOf(uint32_t site);
  /// Indices and sizes are told in whole vectors, also where only some components are accessed.
  Access toWholeVector(Access access) const;
  SourcePlace place(uint32_t site, std::string label) const;
  std::string textOf(const WorkItem& who) const;
  std::string labelOf(const Access& access) const;
  std::string likelyCause(const Cause& cause) const;

  const Scene& scene_;
  std::map<Key, size_t> indices_;
  std::vector<Cause> causes_;
  std::map<Line, uint32_t> lineIds_;
  std::vector<uint32_t> lineIdOfSite_;  ///< Zero until a site is first asked for.
  std::function<void(const Report&)> listener_;
};

}  // namespace clarify::checker
