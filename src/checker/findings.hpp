#pragma once

#include <functional>

#include "checker/launch_context.hpp"

namespace clarify::checker {

/// One work-item at one site of the source.
struct Occurrence {
  uint32_t site = 0;
  WorkItem who;
};

struct KernelAccess : Occurrence {
  const KernelObject* object = nullptr;
  int64_t offset = 0;
  uint64_t bytes = 0;
  bool writes = false;
};

struct Race {
  KernelAccess access;
  Occurrence other;
  bool otherWrites = false;
  bool isOtherKnown = true;
  bool passedWeakBarrier = false;  ///< One that lacks the fence for this memory.
};

/// Collects what a launch does wrong, once for each cause, and words it.
class Findings {
 public:
  explicit Findings(const LaunchContext& context) : context_(context), lineIdOfSite_(context.tables.sites.size()) {}

  /// It hears of each new cause at once, while the work-item is still there.
  void setListener(std::function<void(const Report&)> listener) { listener_ = std::move(listener); }

  void outOfBounds(const KernelAccess& access);
  void outsideImage(const Occurrence& occurrence, const KernelObject& object, const ImageArgument& image,
                    std::array<int32_t, 3> at);
  void invalidPointer(const KernelAccess& access, uintptr_t address);
  void misaligned(const KernelAccess& access);
  void readOnly(const KernelAccess& access);
  void race(const Race& race);
  void divergentBarrier(const Occurrence& first, size_t arrived, size_t groupSize);
  /// `read` is the first one of unwritten memory at the origin, if the value comes from memory.
  void uninitialised(const Occurrence& use, uint32_t origin, const KernelAccess* read);
  void divisionByZero(const Occurrence& occurrence);

  std::vector<Report> take();

 private:
  struct Cause {
    Report report;
    std::optional<KernelAccess> overrun;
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
  KernelAccess toWholeVector(KernelAccess access) const;
  SourcePlace place(uint32_t site, std::string label) const;
  std::string textOf(const WorkItem& who) const;
  std::string labelOf(const KernelAccess& access) const;
  std::string likelyCause(const Cause& cause) const;

  const LaunchContext& context_;
  std::map<Key, size_t> indices_;
  std::vector<Cause> causes_;
  std::map<Line, uint32_t> lineIds_;
  std::vector<uint32_t> lineIdOfSite_;  ///< Zero until a site is first asked for.
  std::function<void(const Report&)> listener_;
};

}  // namespace clarify::checker
