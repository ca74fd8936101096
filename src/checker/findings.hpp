#pragma once

#include <set>

#include "checker/launch_context.hpp"
#include "checker/ordering.hpp"
#include "support/check_set.hpp"

namespace clarify::checker {

/// Reports outlive their module, so they share a copy of each unit's text.
using ProgramTexts = std::map<std::string, ProgramText>;
SourcePlace placeOfSite(const CheckSite& where, std::string label, const Module& module, ProgramTexts& texts);

inline constexpr uint32_t kUnknownSite = UINT32_MAX;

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
  bool isCopy = false;  ///< An asynchronous copy makes the access.
  bool isOtherCopy = false;
  Ordering::Gap gap = Ordering::Gap::None;
  uint32_t interval = 0;  ///< The same for all races behind one barrier.
};

struct ValueUse : Occurrence {
  SiteKind kind;  ///< Branch or Address, or any other for a result.
};

/// Where an uninitialised value comes from: a declaration, or a read of memory that nothing wrote.
struct UnwrittenSource {
  uint32_t site = 0;
  const KernelAccess* read = nullptr;
  const Inheritance* inheritance = nullptr;
  std::string part;  ///< Such as `the component .w`. It may be empty.
};

struct BadNumber : Occurrence {
  std::array<uint64_t, 3> operands;
};

/// The reports of a launch, and what follows from them for later launches.
struct Verdict {
  std::vector<Report> reports;
  std::vector<std::pair<std::string, Report>> races;  ///< With the name of each object that has one.
  std::vector<std::shared_ptr<Shadow>> blamed;        ///< Their unwritten bytes have been reported.
};

/// Adds the report of a race, unless one of the same race is there.
void addUnlessRepeated(std::vector<Report>& reports, const Report& race);

/// Collects what a launch does wrong, once for each cause, and words it.
class Findings {
 public:
  using Listener = std::function<void(const Report&, const WorkItem&)>;

  Findings(const LaunchContext& context, CheckSet checks) : context_(context), checks_(checks) {}

  /// It hears of each new cause at once, while the work-item is still there.
  void setListener(Listener listener) { listener_ = std::move(listener); }

  /// From now on, each finding counts as that many occurrences.
  void setWeight(size_t occurrences) { weight_ = occurrences; }

  // These are in access_findings.cpp.
  void outOfBounds(const KernelAccess& access);
  void leavesMemberArray(const Occurrence& where, int64_t offset, uint64_t arrayBytes, uint64_t elementBytes);
  void invalidPointer(const KernelAccess& access, uintptr_t address);
  void undeclaredSvm(const KernelAccess& access);
  void misaligned(const KernelAccess& access);
  void readOnly(const KernelAccess& access);
  void readOfWriteOnly(const KernelAccess& access);
  void outsideImage(const Occurrence& where, const KernelObject& object, const ImageArgument& image,
                    std::array<int32_t, 3> at);
  void wrongImageFunction(const Occurrence& where, const KernelObject& image, cl_channel_type type);
  void wrongSampler(const Occurrence& where, const KernelObject& image, uint32_t sampler, SamplerFault fault);

  // These are in order_findings.cpp.
  void race(const Race& race);
  void divergentCall(const Occurrence& first, size_t arrived, size_t expected);
  void copyArgumentsDiffer(const Occurrence& first);
  void copyNotAwaited(const Occurrence& start);

  // These are in sub_group_findings.cpp.
  /// `lane` is the one that the shuffle at `site` asked for, unless that is far outside the sub-group.
  void undefinedShuffle(const ValueUse& use, uint32_t site, std::optional<int> lane);
  void operandDiffers(const Occurrence& where, int64_t own, int64_t first, uint32_t firstLane);
  void badClusterSize(const Occurrence& where, uint32_t size);
  void partialBlock(const Occurrence& where, uint32_t items);
  void misalignedBlock(const Occurrence& where, uint32_t excess);
  void reliesOnLockstep(const Race& race);

  // These are in value_findings.cpp.
  /// `object` is the memory that was never written, or null for the variable that is declared at `site`.
  void uninitialised(const ValueUse& use, const KernelObject* object, uint32_t site,
                     const std::function<UnwrittenSource()>& findSource);
  /// What a later launch is to blame if it meets a copy of the value.
  std::string originOf(const UnwrittenSource& source) const;
  void divisionByZero(const Occurrence& where);
  void badInteger(const BadNumber& number, const ValueUse& use);
  void notFinite(const BadNumber& number, const ValueUse& use, std::string_view stored);
  void notFiniteInFastMath(const BadNumber& number);

  bool hasRace() const;
  /// Takes over what another thread has found in other groups, with the same code. The result is the same however the
  /// groups were shared out. The other thread's objects must outlive this.
  void absorb(Findings& other);
  /// `isPartial` says that some groups have not run.
  Verdict take(bool isPartial = false);

 private:
  using Key = std::pair<Rule, uintptr_t>;
  struct Cause {
    Report report;
    std::pair<uint64_t, size_t> order;  ///< The group in which it was first met, and how many were met before.
    const KernelObject* object = nullptr;
    std::set<uint32_t> sites;  ///< All at which it shows.
    uint32_t interval = 0;
    bool lacksScope = false;  ///< This and the next describe a race.
    bool isBetweenAtomics = false;
    std::optional<KernelAccess> overrun;
    int64_t lowest = INT64_MAX;
    int64_t highest = INT64_MIN;
  };

  /// Counts an occurrence, and calls `describe` if its cause is new. The cause is the object if there is one, and
  /// otherwise the site `origin`. Returns null if that family of checks is off, or its findings would mean nothing.
  template <class Describe>
  Cause* count(Check family, Rule rule, const Occurrence& where, const KernelObject* object, uint32_t origin,
               Describe describe) {
    if (!checks_.has(family) || (family == Check::Numbers && holdGarbage(context_.parameters))) return nullptr;
    Cause& cause = causes_[{rule, object ? identityOf(*object) : origin}];
    if (cause.sites.empty()) {
      cause = {
          {.rule = rule, .kernel = context_.kernel.name, .occurrences = 0}, {where.who.group, causes_.size()}, object};
      describe(cause.report);
      if (object) noteAllocation(cause.report, *object);
      if (family == Check::Races || family == Check::Numbers)
        nameCauseInKernel(cause.report, object, object ? where.site : origin);
      announce(cause.report, where.who);
    }
    cause.report.occurrences += weight_;
    cause.sites.insert(where.site);
    return &cause;
  }

  static uintptr_t identityOf(const KernelObject& object);
  static std::string nameOf(const KernelObject& object);
  static std::string labelOfUse(const ValueUse& use);
  static void noteAllocation(Report& report, const KernelObject& object);
  static std::string_view verb(bool writes) { return writes ? "writes" : "reads"; }
  const CheckSite& siteAt(uint32_t site) const { return context_.tables.sites[site]; }
  void announce(Report& report, const WorkItem& who) const;
  /// For a mistake in the kernel itself, which is the same from whichever line of the host it is launched.
  void nameCauseInKernel(Report& report, const KernelObject* object, uint32_t site) const;
  /// Indices and sizes are told in whole vectors, also where only some components are accessed.
  KernelAccess toWholeVector(KernelAccess access) const;
  SourcePlace place(uint32_t site, std::string label) const;
  std::string textOf(const WorkItem& who) const;
  std::string labelOf(const KernelAccess& access) const;
  void explainOverrun(Cause& cause) const;
  std::string likelyCause(const Cause& cause) const;
  bool isAtomic(uint32_t site) const;
  std::string helpFor(const Race& race) const;
  void describeSides(const Race& race, Report& report) const;
  uint32_t laneOf(const WorkItem& who) const;
  std::string expressionOf(const BadNumber& number) const;
  bool isEffect(const Cause& cause) const;
  void addOtherPlaces(Cause& cause) const;

  const LaunchContext& context_;
  CheckSet checks_;
  std::map<Key, Cause> causes_;
  Listener listener_;
  size_t weight_ = 1;
  mutable ProgramTexts programTexts_;
};

/// Such as `7` or `(7, 2)`.
template <class Numbers>
std::string tupleOf(const Numbers& numbers, size_t dimensions) {
  const std::string text = join(std::span(numbers).first(dimensions), ", ");
  return dimensions == 1 ? text : format("({})", text);
}

}  // namespace clarify::checker
